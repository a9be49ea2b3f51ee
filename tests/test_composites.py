import collections

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from deeplab_egoarm import cli
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import images, masks, tables
from deeplab_egoarm.synthesis import arms, bystanders, scenes, stock
from deeplab_egoarm.synthesis.canvas import Canvas
from tests.helpers import arm_frames, as_flags, contents, green_clip, save

BLUE = (10, 20, 250)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    root = tmp_path_factory.mktemp("José 手 [1]")
    for seed in range(4):
        green_clip(root / f"footage/clip{seed}.mp4", count=10, seed=seed)
    (root / "footage/attributes.csv").write_text(
        "clip,person\nclip0,A\nclip1,a\nclip2,B\nclip3,C\n"
    )
    assert (
        cli.main(
            ["key", *as_flags({"input": root / "footage", "output": root / "keyed", "every": 2})]
        )
        == 0
    )
    for name, size in (("square", (40, 40)), ("wide", (30, 50)), ("tall", (50, 30))):
        save(root / f"rooms/{name}.png", np.full((*size, 3), BLUE, np.uint8))
    return {"cutouts": root / "keyed", "backgrounds": root / "rooms"}


def manifest(folder):
    return tables.read_rows(folder / "manifest.csv", ["image"])


def test_pain_08_splits_share_no_person_and_no_clip(inputs, tmp_path, egoarm):
    egoarm("composite", **inputs, output=tmp_path, size=64, copies=3)
    rows, splits = manifest(tmp_path), collections.defaultdict(set)
    for row in rows:
        splits[row["person"].lower()].add(row["split"])
    assert len(rows) == 60
    assert sorted(split for found in splits.values() for split in found) == ["test", "train", "val"]


def test_pain_08_a_single_clip_draws_a_warning(inputs, tmp_path, egoarm):
    egoarm("key", input=green_clip(tmp_path / "a.mp4"), output=tmp_path / "keyed")
    result = egoarm(
        "composite", **inputs | {"cutouts": tmp_path / "keyed"}, output=tmp_path / "out", size=32
    )
    assert "no validation split" in result.err


def test_the_mask_marks_what_covers_the_background(inputs, tmp_path, egoarm):
    egoarm("composite", **inputs, output=tmp_path, ade20k_rule=True)
    rows = manifest(tmp_path)
    image, mask = (
        images.read_image(tmp_path / rows[0]["image"]),
        masks.read_values(tmp_path / rows[0]["mask"]),
    )
    covered = np.abs(image.astype(int) - BLUE).max(axis=2) > 100
    assert image.shape == (720, 720, 3)
    assert np.mean(covered == (mask == 255)) > 0.99 > np.mean(mask == 0)
    assert {row["background"] for row in rows} == {"square.png"}


def test_pain_14_shards_give_the_same_files_as_one_machine_under_an_odd_path(
    inputs, tmp_path, egoarm
):
    footage, results = inputs["cutouts"].with_name("footage"), []
    for shards in (["0/1"], ["1/2", "0/2"]):
        root = tmp_path / f"José 手 [{len(shards)}]"
        for verb, flags in (
            ("key", {"input": footage, "output": root / "keyed"}),
            ("composite", inputs | {"cutouts": root / "keyed", "output": root / "set", "size": 48}),
            ("tfrecords", {"input": root / "set", "output": root / "records"}),
        ):
            for shard in shards:
                egoarm(verb, **flags, shard=shard)
        results.append(
            {k: v for k, v in contents(root).items() if k.count("/") > 1 or "records/" in k}
        )
    assert len(results[0]) == 8 * 4 + 12
    assert results[0] == results[1]


def test_a_missing_shard_is_noticed(inputs, tmp_path, egoarm, refused):
    egoarm("composite", **inputs, output=tmp_path / "set", size=32, shard="0/2")
    assert "Add the missing" in refused(
        "tfrecords", input=tmp_path / "set", output=tmp_path / "out"
    )


@given(st.integers(0, 10**6), st.floats(-180, 180), st.floats(6, 20))
def test_a_placed_arm_enters_from_the_edge(seed, degrees, radius):
    arm = arms.find_arms(*next(arm_frames(1, seed=seed)))[0]
    alpha = arms.place(np.random.default_rng(seed), arm, (96, 128), degrees, radius).alpha
    rim = np.r_[alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]]
    assert rim.any() or not alpha.any()


@given(st.integers(0, 10**6), st.floats(-180, 180))
def test_an_attached_arm_starts_at_the_elbow_and_points_away_from_it(seed, degrees):
    found = arms.find_arms(*next(arm_frames(1, seed=seed)))
    assume(len(found) == 2)  # hands that touch make one piece, with no single elbow
    arm, elbow = found[0], np.array([150.0, 140.0])
    attached = arms.attach(np.random.default_rng(seed), arm, (300, 300), degrees, 8, elbow)
    offsets = np.argwhere(attached.alpha >= 128)[:, ::-1] - elbow
    direction = np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))])
    assert np.hypot(*offsets.T).min() < 8
    assert (offsets @ direction).max() == pytest.approx(attached.length, abs=8)


@given(st.integers(0, 10**6))
def test_a_person_opposite_is_seen_but_labelled_as_background(seed):
    arm = arms.find_arms(*next(arm_frames(1, seed=seed)))[0]
    canvas = Canvas(np.full((96, 96, 3), 255, np.uint8), np.zeros((96, 96), np.uint8))
    bystanders.add_opposite(np.random.default_rng(seed), canvas, lambda: arm, np.full(3, 0.5))
    assert np.mean(canvas.image[..., 0] < 200) > 0.03
    assert not canvas.mask.any()


def test_scenes_are_seeded_and_varied(inputs):
    cutouts = stock.cutouts([Spec(inputs["cutouts"])], 128, arms.find_arms)
    rooms = stock.backgrounds([Spec(inputs["backgrounds"])], 128)
    maker = scenes.Scenes((64, 80), stock.Stock(), cutouts, rooms, stock.Stock(), 1)
    drawn = [maker.draw(np.random.default_rng(seed)) for seed in range(60)]
    assert np.array_equal(drawn[3][0], maker.draw(np.random.default_rng(3))[0])
    assert {(image.shape, mask.shape) for image, mask in drawn} == {((64, 80, 3), (64, 80))}
    tones = [image[mask == 1].mean() for image, mask in drawn if mask.any()]
    assert 30 < len(tones) < 60
    assert min(tones) < 50 < 130 < max(tones)


def test_a_stock_weights_its_sets_and_evens_out_sources():
    pool, random = stock.Stock(), np.random.default_rng(0)
    pool.add([lambda: "large"] * 90 + [lambda: "small"] * 10, 1, ["a"] * 90 + ["b"] * 10)
    pool.add([lambda: "other"], 1, [""])
    counts = collections.Counter(pool.draw(random) for _ in range(4000))
    assert [counts[key] / 4000 for key in ("large", "small", "other")] == pytest.approx(
        [3 / 8, 1 / 8, 1 / 2], abs=0.03
    )
