import av
import numpy as np
import pytest

from deeplab_egoarm import InputError
from deeplab_egoarm.media import video, video_writer
from tests.helpers import lossless_video, noise, read_video


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_pain_12_frames_stand_as_a_player_shows_them(tmp_path, degrees, mirrored):
    stored = noise(48, 64)
    path = lossless_video(tmp_path / "a.mov", [stored], rotation=degrees, mirrored=mirrored)
    shown = np.rot90(stored, degrees // 90)
    assert np.array_equal(read_video(path)[0][0], np.fliplr(shown) if mirrored else shown)


def test_pain_13_variable_rate_keeps_every_frame_and_its_time(tmp_path, egoarm):
    times = [100 * i for i in range(15)] + [1500 + 33 * i for i in range(15)]
    path = lossless_video(
        tmp_path / "a.mov", [np.full((48, 64, 3), i, np.uint8) for i in range(30)], times
    )
    with video.Reader(path) as reader:
        assert [frame.image[0, 0, 0] for frame in reader.frames(every=5)] == [0, 5, 10, 15, 20, 25]
    for suffix in (".mp4", ".mkv", ".webm"):
        egoarm("segment", input=path, output=tmp_path / f"out{suffix}", background="navy")
        assert read_video(tmp_path / f"out{suffix}")[1] == pytest.approx(
            np.array(times) / 1000, abs=1e-3
        )


def flat_video(path, yuv, layout, **tags):
    with av.open(str(path), "w") as container:
        track = container.add_stream("ffv1", rate=25)
        track.codec_context.width, track.codec_context.height, track.codec_context.pix_fmt = (
            32,
            32,
            layout,
        )
        frame = av.VideoFrame(32, 32, layout)
        for plane, value in zip(frame.planes, yuv, strict=True):
            kind = np.uint16 if "10" in layout else np.uint8
            plane.update(np.full(plane.buffer_size // kind().itemsize, round(value), kind))
        for name, value in tags.items():
            setattr(track.codec_context, name, value)
            setattr(frame, name, value)
        container.mux(track.encode(frame) + track.encode())
    return read_video(path)[0][0][16, 16].astype(int)


@pytest.mark.parametrize(("tag", "red", "blue"), [(6, 0.299, 0.114), (1, 0.2126, 0.0722)])
@pytest.mark.parametrize("full_range", [False, True])
def test_bt601_and_bt709_give_the_same_rgb(tmp_path, tag, red, blue, full_range):
    r, g, b = colour = np.array([200, 60, 40])
    y = red * r + (1 - red - blue) * g + blue * b
    luma, chroma = (y, 1) if full_range else (16 + y * 219 / 255, 224 / 255)
    yuv = luma, 128 + chroma * (b - y) / (2 - 2 * blue), 128 + chroma * (r - y) / (2 - 2 * red)
    found = flat_video(
        tmp_path / "a.mkv", yuv, "yuv420p", colorspace=tag, color_range=1 + full_range
    )
    assert np.abs(found - colour).max() <= 3


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_reference_levels_land_where_sdr_has_them(tmp_path, transfer, grey, white):
    """ITU-R BT.2408 gives the signal of a grey card and of diffuse white, for PQ and for HLG."""
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "color_range": 1}
    for level, expected in ((0, 0), (grey, 102), (white, 232)):
        found = flat_video(tmp_path / "a.mkv", (64 + 876 * level, 512, 512), "yuv420p10le", **tags)
        assert np.abs(found - expected).max() <= 8


@pytest.mark.parametrize("suffix", video_writer.CONTAINERS)
@pytest.mark.parametrize("size", [(48, 64), (37, 53)])
def test_written_colours_and_odd_sizes_come_back(tmp_path, suffix, size):
    with video_writer.writing(tmp_path / f"a{suffix}") as writer:
        for _ in range(3):
            writer.write(np.full((*size, 3), (200, 60, 40), np.uint8))
    frames, _ = read_video(tmp_path / f"a{suffix}")
    assert [frame.shape for frame in frames] == [(*size, 3)] * 3
    assert np.abs(frames[0].astype(int) - (200, 60, 40)).max() <= 4


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_truncated_video_is_refused(tmp_path, refused, suffix):
    path = tmp_path / f"cut{suffix}"
    with video_writer.writing(path) as writer:
        for seed in range(40):
            writer.write(noise(64, 64, seed))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert path.name in refused("segment", input=path, output=tmp_path / "out.mp4")
    assert list(tmp_path.iterdir()) == [path]


def test_a_playlist_in_disguise_is_not_followed(tmp_path):
    lossless_video(tmp_path / "private.mov", [noise()])
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.mov\n")
    with pytest.raises(InputError, match="cannot be read as video"):
        video.Reader(tmp_path / "a.mp4")
