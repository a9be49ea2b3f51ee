import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.evaluation import baselines, metrics, scoring
from deeplab_egoarm.media import images, tables
from tests.helpers import arm_set, noise, save, square


def dataset(*triples):
    """From (prediction, mask, attributes). The prediction travels as the picture's red channel."""
    samples = [
        Sample(str(i), lambda p=p: images.encode(np.dstack([p] * 3)), lambda m=m: m, attributes)
        for i, (p, m, attributes) in enumerate(triples)
    ]
    return Dataset("set", samples)


def red(frame):
    return frame[..., 0]


def test_pain_09_an_arm_against_hand_labels_has_half_the_iou_and_no_misses():
    counts = metrics.count(square(255) | np.roll(square(255), 8, 0), square(1))
    assert (counts.iou, counts.miss_rate, counts.false_positive_area) == (0.5, 0, 64 / 1024)


def test_pain_03_an_all_background_model_scores_zero():
    counts = metrics.count(square(127), square(1))
    assert (counts.iou, counts.miss_rate) == (0, 1)


@given(st.integers(0, 999))
def test_counts_match_the_definition_and_leave_ignored_pixels_out(seed):
    alpha, mask = (
        noise(seed=seed)[..., 0],
        np.array([0, 1, 255], np.uint8)[noise(seed=seed)[..., 1] % 3],
    )
    arm = alpha >= 128
    expected = [(arm & (mask == 1)).sum(), (arm & (mask == 0)).sum(), (~arm & (mask == 1)).sum()]
    assert list(metrics.count(alpha, mask)[:4]) == [*expected, (mask != 255).sum()]


def test_the_boundary_score_feels_a_small_shift_that_iou_hardly_does():
    mask = np.pad(np.ones((200, 200), np.uint8), 100)
    counts = metrics.count(np.roll(mask, 3, (0, 1)) * 255, mask)
    assert counts.boundary_iou < 0.1 < 0.9 < counts.iou


def test_pain_23_scores_do_not_depend_on_how_images_are_grouped():
    half, empty = square(255) * (np.arange(32) < 12).astype(np.uint8), (square(0), square(0))
    pairs = [(square(255), square(1))] * 4 + [(half, square(1)), empty, empty]
    for size in (1, 3, 7):
        scores = scoring.score(
            red, dataset(*((*p, {"batch": str(i // size)}) for i, p in enumerate(pairs)))
        )
        assert sum(part.pooled.hits for part in scores.by("batch").values()) == 288
        assert (scores.pooled.iou, scores.per_image_iou()) == (0.9, 0.9)
    assert math.isnan(scores.each()[-1].iou)


def test_mean_iou_weighs_sources_equally_and_intervals_resample_groups():
    good, bad = (square(255), square(1)), (square(0), square(1))
    rows = [(*good, {"source": "a", "group": "1"})] * 9 + [(*bad, {"source": "b", "group": "2"})]
    scores = scoring.score(red, dataset(*rows))
    assert (scores.pooled.iou, scores.mean_iou(), scores.interval()) == (0.9, 0.5, (0, 1))
    assert scores.by("source")["a"].interval() is None


def test_views_are_averaged_back_into_place():
    frame = np.dstack([np.kron(square(255), np.ones((4, 4), np.uint8))] * 3)
    assert (
        scoring.agreement(baselines.averaged(red, (0.5, 1, 2), flip=True)(frame), red(frame))
        > 0.999
    )
    left_only = baselines.averaged(lambda f: np.uint8([[200, 0]]), (1,), flip=True)
    assert left_only(frame[:1, :2]).tolist() == [[100, 100]]


def test_the_skin_baseline_goes_by_colour():
    assert baselines.skin(
        np.uint8([[(205, 150, 125), (40, 180, 60), (128, 128, 128)]])
    ).tolist() == [[255, 0, 0]]


def test_pain_26_the_report_breaks_down_by_any_column_and_keeps_names_as_text(tmp_path, egoarm):
    arm_set(tmp_path, 2)
    name = "=<script>_%"
    (tmp_path / "a.csv").write_text(
        f"image,mask,glove\nimages/0.png,masks/0.png,{name}\nimages/1.png,masks/1.png,no"
    )
    save(tmp_path / "wood/a.png", np.full((32, 32, 3), (190, 140, 100), np.uint8))
    sets = [f"{tmp_path / 'a.csv'}?covers=hands only&name=<b>", f"{tmp_path / 'wood'}?masks=empty"]
    out = egoarm(
        "eval",
        dataset_dir=sets,
        model=["shipped", "skin"],
        by="glove",
        eval_logdir=tmp_path / "out",
    ).out
    rows = tables.read_rows(tmp_path / "out/summary.csv", ["model"])
    assert {row["value"] for row in rows} == {"", name, "no"}
    assert (rows[-1]["model"], rows[-1]["false_positive_area"]) == ("skin", "100.0")
    assert f",'{name}," in (tmp_path / "out/images.csv").read_text().replace("\n", ",")
    page = (tmp_path / "out/report.html").read_text()
    assert "Labels cover: hands only" in page
    assert "<script>" not in page
    assert "1. shipped" in out
    assert len(list((tmp_path / "out/overlays").rglob("*.jpg"))) == 6


def test_egogesture_gives_table_iv_with_the_depth_baseline(tmp_path, egoarm):
    for scene in ("Scene1", "Scene2"):
        save(tmp_path / f"frames/Subject01/{scene}/Color/rgb1/000001.jpg", noise())
        save(
            tmp_path / f"frames/Subject01/{scene}/Depth/depth1/000001.jpg", square(90), quality=100
        )
        save(tmp_path / f"labels/Subject01/{scene}/Color/rgb1/000001.png", square(255))
    spec = f"egogesture:{tmp_path / 'frames'}?masks={tmp_path / 'labels'}"
    egoarm("eval", dataset_dir=spec, model=["depth", "skin"], eval_logdir=tmp_path / "out")
    (line,) = (
        row for row in (tmp_path / "out/tables.tex").read_text().splitlines() if "Scene1" in row
    )
    assert "& 100.0 (0.0) &" in line
    assert "77.57 (14.42)" in line


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"by": "colour"}, "--by is 'colour'"),
        ({"model": "depth"}, "needs a dataset with depth"),
        ({"model": "a.tflite"}, "does not exist"),
    ],
)
def test_mistakes_are_found_before_any_scoring(tmp_path, refused, flags, message):
    assert message in refused(
        "eval", dataset_dir=arm_set(tmp_path, 1), eval_logdir=tmp_path / "out", **flags
    )
    assert not (tmp_path / "out").exists()


def test_stock_deeplab_finds_people(shared, tmp_path, egoarm):
    voc = f"voc:{shared / 'data/layouts/VOC2012'}?per_group=10"
    egoarm(
        "eval",
        dataset_dir=voc,
        model=shared / "data/peers/deeplabv3_257_mv_gpu.tflite",
        eval_logdir=tmp_path,
    )
    assert float(tables.read_rows(tmp_path / "summary.csv", ["iou"])[0]["iou"]) > 60
