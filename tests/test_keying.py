import collections

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm.media import files, images, masks, tables
from deeplab_egoarm.synthesis import generated, keying
from tests.helpers import ROOT, green_clip, iou, lossless_video, noise, save

GREEN, SKIN = (40, 180, 60), (205, 150, 125)


def test_pain_10_no_green_rim_is_left():
    truth = cv2.circle(np.zeros((240, 240), np.uint8), (120, 140), 50, 255, -1)
    truth[30:100, 118:122] = 255
    soft = cv2.GaussianBlur(truth, (5, 5), 1)
    skin, green, grey = (np.full((240, 240, 3), c, np.uint8) for c in (SKIN, GREEN, (128,) * 3))
    keyed = keying.key_auto(images.blend(skin, soft, green))
    result = images.blend(keyed.colour, keyed.alpha, grey).astype(int)
    assert (result[..., 1] - result[..., [0, 2]].max(axis=2)).max() <= 5
    assert (result[120:160, 100:140] == SKIN).all()
    assert (keyed.alpha[35:90, 119:121] >= 128).all()
    assert ((keyed.alpha > 0) & (keyed.alpha < 255)).sum() > 200


def test_pain_11_a_fading_backdrop_with_dark_skin_and_black_and_white_sleeves():
    image = (np.linspace(1, 0.3, 360)[None, :, None] * np.full((240, 1, 3), GREEN)).astype(np.uint8)
    truth = np.zeros((240, 360), bool)
    for left, colour in ((40, (70, 45, 35)), (150, (240, 240, 240)), (260, (18, 18, 18))):
        image[80:, left : left + 60], truth[80:, left : left + 60] = colour, True
    assert iou(keying.key_auto(image).alpha >= 128, truth) > 0.97


@given(st.integers(0, 10**6), st.sampled_from([(0, 1, 2), (0, 2, 1)]))
def test_generated_arms_are_keyed_on_green_and_on_blue(seed, order):
    random = np.random.default_rng(seed)
    person = generated.Person.draw(random)
    person.sleeve[1:] = np.minimum(person.sleeve[1:], person.sleeve[0])  # not a screen's colour
    screen = np.ascontiguousarray(generated.green_screen(random, 300, 300)[..., order])
    frame, truth = next(generated.footage(random, person, screen, 1))
    assert iou(keying.key_auto(frame).alpha >= 128, truth >= 128) > 0.93


def test_a_backdrop_that_changes_midway_is_found_again(tmp_path, egoarm):
    frames = [
        np.full((96, 96, 3), colour, np.uint8) for colour in [GREEN] * 2 + [(30, 60, 200)] * 2
    ]
    for index, frame in enumerate(frames):
        frame[40:, 10 * index + 10 : 10 * index + 40] = SKIN
    egoarm("key", input=lossless_video(tmp_path / "a.mov", frames), output=tmp_path, every=1)
    for frame, path in zip(frames, files.find(tmp_path / "masks"), strict=True):
        assert iou(masks.read_values(path) >= 128, frame[..., 0] == SKIN[0]) > 0.97


def test_the_papers_thresholds_remove_the_green_not_the_arm(tmp_path, egoarm):
    image = np.full((64, 64, 3), GREEN, np.uint8)
    image[20:, 20:40], image[3, 3] = SKIN, SKIN
    source = save(tmp_path / "a.png", image)
    egoarm(
        "key", flagfile=ROOT / "data_prep/paper_key.flags", input=source, output=tmp_path / "out"
    )
    mask = masks.read_values(tmp_path / "out/masks/a.png")
    assert (mask[20:, 20:40] == 255).all()
    assert np.count_nonzero(mask) == 44 * 20


def test_every_fifth_frame_is_keyed_and_bad_frames_are_set_aside(tmp_path, egoarm):
    green_clip(tmp_path / "in/take.mp4", count=11)
    save(tmp_path / "in/empty.png", np.full((64, 64, 3), GREEN, np.uint8))
    save(tmp_path / "in/room.png", noise(64, 64))
    (tmp_path / "in/attributes.csv").write_text("clip,person\ntake,Ann\n")
    egoarm("key", input=tmp_path / "in", output=tmp_path / "out")
    assert [p.stem for p in files.find(tmp_path / "out/masks")] == [
        f"take_{i:06}" for i in (0, 5, 10)
    ]
    rows = {row["name"]: row for row in tables.read_rows(tmp_path / "out/frames.csv", ["name"])}
    assert rows["empty"]["reason"] == "nothing in front of the backdrop"
    assert rows["room"]["reason"] == keying.NO_BACKDROP
    assert rows["take_000005"]["person"] == "Ann"
    assert images.read_image(tmp_path / "out/review.jpg").shape[1] > 800


@pytest.mark.parametrize("method", ["auto", "hsv"])
@pytest.mark.parametrize("wall", [(128, 128, 128), (150, 100, 60)])
def test_pain_11_footage_with_no_green_is_refused(tmp_path, refused, method, wall):
    image = np.full((64, 64, 3), wall, np.uint8)
    image[20:, 20:40] = SKIN
    assert "green" in refused(
        "key", input=save(tmp_path / "a.png", image), output=tmp_path / "out", method=method
    )
    assert not (tmp_path / "out").exists()


def test_every_hgr_subject_keeps_its_skin_and_loses_its_backdrop(shared):
    totals = collections.defaultdict(lambda: np.zeros(4))
    for path in files.find(shared / "data/green/hgr/images"):
        skin = masks.read_values(path.parent.parent / "masks" / f"{path.stem}.bmp") == 0
        kept = keying.key_auto(images.read_image(path)).alpha >= 128
        far = cv2.distanceTransform((~skin).view(np.uint8), cv2.DIST_L2, 5) > 8
        far[int(0.4 * len(far)) :] = False
        totals[path.stem.split("_")[-2]] += (
            (kept & skin).sum(),
            skin.sum(),
            (kept & far).sum(),
            far.sum(),
        )
    assert len(totals) == 8
    for subject, (skin_kept, skin, backdrop_kept, backdrop) in totals.items():
        assert skin_kept / skin >= 0.99, subject
        assert backdrop_kept / backdrop <= 0.005, subject
