import av
import numpy as np
import pytest
from PIL import Image

from deeplab_egoarm.media import files, images

UPRIGHT = {
    "bbb_642x642_768kbps_30fps_vp9.webm": (642, 642),
    "bt601.mov": (640, 428),
    "dolbyVision-hdr.MOV": (720, 1280),
    "h265_with_metadata_track.mp4": (1080, 1920),
    "hlg10-color-test.mp4": (1920, 1080),
    "sample_android_slow_motion.mp4": (1280, 720),
    "sample_portrait.mp4": (720, 1080),
    "sample_with_colr_mdcv_and_clli.mp4": (1920, 1080),
}


def facts(path):
    with av.open(str(path)) as container:
        frames = [(frame.width, frame.height) for frame in container.decode(video=0)]
        return frames, container.duration / 1e6, len(container.streams.audio)


@pytest.mark.parametrize("name", UPRIGHT)
def test_phone_videos_keep_their_frames_duration_and_sound(shared, tmp_path, egoarm, name):
    source = shared / "data/media/video" / name
    egoarm("segment", input=source, output=tmp_path / "out.mp4", background="navy")
    (before, seconds, sounds), (after, *rest) = facts(source), facts(tmp_path / "out.mp4")
    assert after == [UPRIGHT[name]] * len(before)
    assert rest == [pytest.approx(seconds, abs=0.07), sounds]


def test_sound_is_converted_where_it_cannot_be_copied(shared, tmp_path, egoarm):
    egoarm("segment", input=shared / "data/media/video/bt601.mov", output=tmp_path / "out.webm")
    with av.open(str(tmp_path / "out.webm")) as container:
        assert sum(f.samples / f.sample_rate for f in container.decode(audio=0)) == pytest.approx(
            1.05, abs=0.1
        )


def test_a_file_with_only_sound_says_so(shared, tmp_path, refused):
    for verb in ("segment", "key"):
        source = shared / "data/media/video/sample_audio_only.mp4"
        assert "has only sound" in refused(verb, input=source, output=tmp_path / "out")


def test_real_exif_turns_show_one_picture(shared):
    first, *others = map(images.read_image, files.find(shared / "data/media/exif"))
    assert max(np.abs(first.astype(int) - other).mean() for other in others) < 8


def test_every_png_type_is_segmented(shared, tmp_path, egoarm):
    egoarm("segment", input=shared / "data/media/pngsuite", output=tmp_path)
    assert [Image.open(path).size for path in tmp_path.iterdir()] == [(32, 32)] * 15


def test_key_refuses_what_has_no_even_backdrop(shared, tmp_path, refused):
    media = shared / "data/media"
    sources = [
        media / "exif",
        media / "pngsuite",
        media / "panorama.jpg",
        media / "stereo_side_by_side.jpg",
    ]
    for source in sources + [media / "video" / name for name in UPRIGHT]:
        assert "could be keyed" in refused("key", input=source, output=tmp_path / "out"), source
