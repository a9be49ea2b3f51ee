import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm import InputError, Segmenter, runs
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.runtime import edges, litert
from deeplab_egoarm.synthesis import generated, textures
from tests.helpers import arm_frames, iou, noise


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


@given(st.integers(1, 300), st.integers(1, 300))
def test_any_size_gives_an_alpha_of_that_size(segmenter, height, width):
    alpha = segmenter(generated.example_frame(300, 300)[-height:, :width, ::-1])
    assert (alpha.shape, alpha.dtype) == ((height, width), np.uint8)


@pytest.mark.parametrize(
    "frame", [np.zeros((8, 8), np.uint8), np.zeros((8, 8, 3)), np.zeros((0, 8, 3), np.uint8), None]
)
def test_a_wrong_frame_is_described(segmenter, frame):
    with pytest.raises(InputError, match="Give uint8 RGB"):
        segmenter(frame)


def test_threads_get_the_same_answers_and_calls_keep_no_state(segmenter):
    frames = [frame for frame, _ in arm_frames(6)] * 8
    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(
            list(pool.map(segmenter, frames)), [Segmenter()(f) for f in frames[:6]] * 8
        )


def test_it_runs_silently_and_without_tensorflow():
    code = (
        "import sys, numpy; from deeplab_egoarm import Segmenter\n"
        "Segmenter()(numpy.zeros((9, 9, 3), 'uint8'))\n"
        "import deeplab_egoarm.serving.server, deeplab_egoarm.runtime.segment_stage\n"
        "assert 'tensorflow' not in sys.modules"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
    )


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: d[:9999] + b"??" + d[10001:]]
)
def test_a_corrupt_model_is_named(tmp_path, damage):
    (tmp_path / "bad.tflite").write_bytes(damage(runs.SHIPPED_MODEL.read_bytes()))
    with pytest.raises(InputError, match=r"bad\.tflite"):
        Segmenter(tmp_path / "bad.tflite")


@pytest.mark.parametrize("size", [(1080, 1920), (607, 1079)])
@pytest.mark.parametrize("pads", [False, True])
def test_pain_24_a_square_keeps_its_centre(size, pads):
    frame = np.zeros((*size, 3), np.uint8)
    frame[301:500, 703:950, 0] = 255
    _, small = litert.fit(frame, (720, 720) if pads else (160, 160), pads)
    red = (
        small[..., 0] if pads else cv2.resize(small[..., 0], (40, 40), interpolation=cv2.INTER_AREA)
    )
    odds = (red.astype(np.float32) - 127.5) / 20
    alpha = edges.upsample(odds, frame) if pads else edges.refine(odds, small, frame)
    assert np.argwhere(alpha >= 128).mean(axis=0) == pytest.approx([400, 826], abs=1)


def test_refinement_finds_an_edge_that_the_grid_cannot_hold_and_leaves_no_halo():
    truth = cv2.circle(np.zeros((720, 720), np.uint8), (333, 400), 150, 255, -1)
    frame = np.dstack([truth // 2 + 40] * 3)
    odds = (cv2.resize(truth, (40, 40), interpolation=cv2.INTER_AREA) > 127).astype(
        np.float32
    ) * 12 - 6
    refined, plain = (
        edges.refine(odds, cv2.resize(frame, (160, 160)), frame),
        edges.upsample(odds, frame),
    )
    assert 1 - iou(refined >= 128, truth > 0) < (1 - iou(plain >= 128, truth > 0)) / 3
    assert not refined[cv2.dilate(truth, np.ones((15, 15))) == 0].any()


@given(st.integers(0, 10**6))
def test_refinement_follows_an_edge_that_only_colour_shows(seed):
    centre = np.random.default_rng(seed).integers(200, 520, 2).tolist()
    truth = cv2.circle(np.zeros((720, 720), np.uint8), centre, 120, 255, -1)
    frame = np.where(truth[..., None], (180, 120, 100), (100, 152, 145)).astype(np.uint8)
    assert np.ptp(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)) <= 1
    odds = np.where(cv2.resize(truth, (40, 40)) > 127, np.float32(6), np.float32(-6))
    refined = edges.refine(odds, cv2.resize(frame, (160, 160)), frame)
    errors = [np.sum((a >= 128) != (truth > 0)) for a in (refined, edges.upsample(odds, frame))]
    assert errors[0] < 0.6 * errors[1]


def test_a_doubtful_piece_is_dropped_unless_it_reaches_the_edge():
    odds, frame = np.full((40, 40), -6, np.float32), np.zeros((160, 160, 3), np.uint8)
    odds[5:12, 5:12], odds[5:12, 25:32], odds[30:, 15:22] = 3, 6, 3
    assert edges.refine(odds, frame, frame)[(34, 34, 140), (34, 114, 74)].tolist() == [0, 255, 255]


def flips(alphas):
    labels = np.array(alphas) >= 128
    return np.sum(labels[1:] != labels[:-1])


def test_pain_25_a_stream_halves_flicker_on_a_still_scene(segmenter):
    random, still = np.random.default_rng(0), generated.example_frame(360, 360)
    frames = [textures.add_grain(random, still, 5) for _ in range(30)]
    assert flips(list(map(segmenter.stream(), frames))) <= flips(list(map(segmenter, frames))) / 2


def test_pain_25_a_stream_does_not_lag_and_streams_share_nothing(segmenter):
    wide, truth = next(arm_frames(1, 480, 900))
    views = [np.s_[:, 20 * step : 20 * step + 640] for step in range(12)]
    labels, stream = np.array([truth[view] >= 128 for view in views]), segmenter.stream()
    plain, steady = (
        np.array([run(wide[view]) >= 128 for view in views]) for run in (segmenter, stream)
    )
    assert iou(steady, labels) > iou(plain, labels) - 0.02
    assert np.array_equal(segmenter.stream()(wide), segmenter(wide))
    assert stream(noise()).shape == (32, 32)


def test_the_shipped_model_is_small_and_holds_on_real_frames(segmenter, shared):
    assert runs.SHIPPED_MODEL.stat().st_size <= 3e6
    dataset = catalogue.open_dataset(Spec(shared / "data/arms/val.csv"))
    refined, plain = (
        scoring.score(model, dataset) for model in (segmenter, Segmenter(refine=False))
    )
    assert refined.mean_iou() >= max(0.75, plain.mean_iou())
    assert refined.pooled.boundary_iou > plain.pooled.boundary_iou
