import av
import numpy as np
import pytest
from PIL import Image

from deeplab_egoarm import Segmenter
from deeplab_egoarm.media import images, masks, video
from deeplab_egoarm.synthesis import generated
from tests.helpers import contents, lossless_video, read_video, save

FRAME = generated.example_frame(120, 160)


@pytest.fixture
def picture(tmp_path):
    return save(tmp_path / "in/a.png", FRAME)


def test_pain_04_masks_are_visible_and_load_back_as_the_same_labels(picture, tmp_path, egoarm):
    egoarm("segment", input=picture, output=tmp_path / "out")
    path = tmp_path / "out/a.png"
    assert set(np.unique(Image.open(path))) == {0, 255}
    assert np.array_equal(masks.decide([path]).read(path), Segmenter()(FRAME) >= 128)


def test_a_folder_keeps_its_shape_and_its_junk_is_passed_over(tmp_path, egoarm):
    for name in ("x/a.JPG", "y/a.webp", "b.c.png"):
        save(tmp_path / "in" / name, FRAME)
    for junk in (".DS_Store", "x/._a.JPG", "Thumbs.db"):
        (tmp_path / "in" / junk).write_text("junk")
    lossless_video(tmp_path / "in/clip.mov", [FRAME] * 2)
    for _ in range(2):  # the second time, the first's output lies in the input
        egoarm("segment", input=tmp_path / "in", output=tmp_path / "in/out", overwrite=True)
    assert set(contents(tmp_path / "in/out")) == {
        "x/a.png",
        "y/a.png",
        "b.c.png",
        "clip/000000.png",
        "clip/000001.png",
    }


def test_nothing_is_overwritten_unasked_and_the_input_never(picture, tmp_path, refused):
    (tmp_path / "a.png").write_text("mine")
    before = contents(tmp_path)
    assert "--overwrite" in refused("segment", input=picture, output=tmp_path)
    assert "--overwrite" in refused("segment", input=picture, output=tmp_path / "a.png")
    assert "its own input" in refused(
        "segment", input=picture.parent, output=picture.parent, overwrite=True
    )
    assert "is the input" in refused("segment", input=picture, output=picture, overwrite=True)
    assert contents(tmp_path) == before


def test_bad_input_leaves_nothing(picture, tmp_path, refused):
    flags = {"input": picture.parent, "output": tmp_path / "out"}
    assert "not a file or a colour" in refused("segment", **flags, background="absent.jpg")
    picture.with_name("empty.jpg").touch()
    assert "empty.jpg is empty" in refused("segment", **flags)
    save(picture.with_suffix(".jpg"), FRAME)
    assert "differ only in suffix" in refused("segment", **flags)
    assert not (tmp_path / "out").exists()


def test_arms_go_over_a_colour_or_over_nothing(picture, tmp_path, egoarm):
    alpha = Segmenter()(FRAME)
    egoarm("segment", input=picture, output=tmp_path / "blue.png", background="#0000ff")
    result = images.read_image(tmp_path / "blue.png")
    assert (result[alpha == 0] == (0, 0, 255)).all()
    assert np.array_equal(result[alpha == 255], FRAME[alpha == 255])
    egoarm("segment", input=picture, output=tmp_path / "clear.png", background="transparent")
    result = images.read_rgba(tmp_path / "clear.png")
    assert np.array_equal(result[..., 3], alpha)
    assert not result[alpha == 0].any()


def test_transparent_video(tmp_path, egoarm, refused):
    flags = {"input": lossless_video(tmp_path / "a.mov", [FRAME] * 2), "background": "transparent"}
    assert "transparency is written as" in refused("segment", **flags, output=tmp_path / "out.mp4")
    for name in ("out.mov", "out.mkv"):
        egoarm("segment", **flags, output=tmp_path / name)
        with av.open(str(tmp_path / name)) as container:
            assert np.array_equal(
                next(container.decode(video=0)).to_ndarray(format="rgba")[..., 3],
                Segmenter()(FRAME),
            )


def test_a_video_background_plays_at_its_own_speed_and_loops(tmp_path, egoarm):
    scene = lossless_video(
        tmp_path / "scene.mov", [np.full((8, 8, 3), v, np.uint8) for v in (50, 200)]
    )
    source = lossless_video(tmp_path / "a.mov", [FRAME] * 6, range(0, 120, 20))
    egoarm("segment", input=source, output=tmp_path / "out.mp4", background=scene)
    greys = [np.median(frame[:20]) for frame in read_video(tmp_path / "out.mp4")[0]]
    assert greys == pytest.approx([50, 50, 200, 200, 50, 50], abs=4)


@pytest.mark.parametrize(
    ("yaw", "pitch", "expected"), [(0, 0, (128, 128)), (90, 0, (191, 128)), (-90, 45, (64, 64))]
)
def test_a_panorama_is_seen_in_the_given_direction(tmp_path, egoarm, yaw, pitch, expected):
    rows, columns = np.indices((256, 256), np.uint8)
    scene = save(tmp_path / "scene.png", np.dstack([columns, rows, rows]))
    source = save(tmp_path / "a.png", np.zeros((65, 65, 3), np.uint8))
    egoarm(
        "segment",
        input=source,
        output=tmp_path / "out.png",
        background=scene,
        panorama=True,
        yaw=yaw,
        pitch=pitch,
    )
    assert images.read_image(tmp_path / "out.png")[32, 32, :2].tolist() == pytest.approx(
        expected, abs=2
    )


def test_stereo_is_segmented_eye_by_eye(tmp_path, egoarm):
    eyes = [FRAME, np.roll(FRAME, 6, axis=1)]
    egoarm(
        "segment",
        input=save(tmp_path / "a.png", np.hstack(eyes)),
        output=tmp_path / "out.png",
        stereo=True,
        soft=True,
    )
    assert np.array_equal(
        masks.read_values(tmp_path / "out.png"), np.hstack([Segmenter()(eye) for eye in eyes])
    )


def test_a_camera_is_recorded_for_the_given_time(tmp_path, egoarm, refused, monkeypatch):
    assert "camera:99 cannot be read" in refused(
        "segment", input="camera:99", output=tmp_path / "out.mp4"
    )
    monkeypatch.setattr(
        video, "_open_camera", lambda name: av.open("testsrc=size=64x48:rate=10", format="lavfi")
    )
    egoarm("segment", input="camera:0", output=tmp_path / "out.mp4", seconds=1, background="navy")
    assert read_video(tmp_path / "out.mp4")[1] == pytest.approx(np.arange(10) / 10)
