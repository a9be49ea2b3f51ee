import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from deeplab_egoarm import InputError
from deeplab_egoarm.media import images, masks
from tests.helpers import noise, save, square

# How a picture is stored so that its EXIF orientation shows it upright.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, 1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("width", [32, 48])
def test_pain_07_exif_turns_match_the_upright_mask(tmp_path, orientation, width):
    arm = np.zeros((32, width), np.uint8)
    arm[8:, :8] = arm[24:, :24] = 255
    exif = Image.Exif()
    exif[274] = orientation
    path = save(tmp_path / "a.jpg", STORED[orientation](np.dstack([arm] * 3)), exif=exif)
    assert np.array_equal(images.read_image(path)[..., 0] > 127, arm > 0)
    portable, _, size = images.portable(path, "a")
    assert size == arm.shape
    assert np.array_equal(images.read_image(portable), images.read_image(path))


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        (".JPG", "CMYK"),
        (".webp", "RGB"),
        (".heic", "RGB"),
        (".png", "RGBA"),
        (".bmp", "RGB"),
        (".tif", "CMYK"),
    ],
)
def test_formats_give_the_same_colour(tmp_path, suffix, mode):
    path = save(tmp_path / f"a{suffix}", Image.new("RGB", (64, 64), (200, 90, 30)).convert(mode))
    assert np.abs(images.read_image(path).astype(int) - (200, 90, 30)).max() <= 4


def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path):
    path = save(tmp_path / "a.png", np.full((4, 4), 0x8000, np.uint16))
    assert (images.read_image(path) == 128).all()


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_truncated_pictures_are_named(tmp_path, suffix):
    path = save(tmp_path / f"cut{suffix}", noise(64, 64))
    path.write_bytes(path.read_bytes()[:-400])
    for read in (images.read_image, lambda p: images.portable(p, p)):
        with pytest.raises(InputError, match=f"cut{suffix} is damaged"):
            read(path)


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_picture_is_refused_from_its_header(side):
    data = bytearray(images.encode(noise()))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="over the limit of 67,108,864 pixels"):
        images.read_image(bytes(data))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_blend_is_the_weighted_mean(height, width, seed):
    front, back = noise(height, width, seed), noise(height, width, seed + 1)
    alpha = np.clip(noise(height, width, seed + 2)[..., 0].astype(int) * 2 - 128, 0, 255).astype(
        np.uint8
    )
    weight = alpha[..., None] / 255
    exact = front * weight + back * (1 - weight)
    assert np.abs(images.blend(front, alpha, back) - exact).max() <= 0.51


@given(st.integers(1, 50), st.integers(1, 50), st.sampled_from([0, [0, 1, 2], [2, 1, 0, 1]]))
def test_our_pngs_decode_to_the_same_pixels(height, width, channels):
    pixels = noise(height, width)[..., channels]
    assert np.array_equal(Image.open(io.BytesIO(images.encode(pixels))), pixels)


def labels_of(tmp_path, *pictures, suffix=".png"):
    paths = [save(tmp_path / f"{i}{suffix}", picture) for i, picture in enumerate(pictures)]
    encoding = masks.decide(paths)
    return [encoding.read(path) for path in paths]


@pytest.mark.parametrize("value", [1, 255])
def test_pain_01_both_usual_encodings_give_the_same_arm(tmp_path, value):
    assert np.array_equal(labels_of(tmp_path, square(value))[0], square(1))


def test_pain_01_255_is_ignore_in_a_set_that_uses_1_even_in_a_file_with_no_1(tmp_path):
    assert np.array_equal(labels_of(tmp_path, square(1), square(255))[1], square(255))


def test_pain_02_palette_one_bit_and_rgb_masks_agree(tmp_path):
    def palette(indices, colours):
        picture = Image.fromarray(indices, "P")
        picture.putpalette(colours)
        return picture

    for picture in (
        palette(square(1), [0, 0, 0, 128, 0, 0]),
        palette(1 - square(1), [255, 255, 255, 0, 0, 0]),
        Image.fromarray(square(1) > 0),
        np.dstack([square(255)] * 3),
        np.dstack([square(0)] * 3 + [square(255)]),
        square(1).astype(np.uint16) * 65535,
    ):
        assert np.array_equal(labels_of(tmp_path, picture)[0], square(1))


def test_pain_05_a_stray_value_is_named_and_jpeg_masks_are_cut(tmp_path):
    with pytest.raises(InputError, match=r"1\.png holds the value 7"):
        labels_of(tmp_path, square(1), square(7))
    assert np.array_equal(labels_of(tmp_path, square(255), suffix=".jpg")[0], square(1))
    shrunk = images.shrink(square(1) + square(255).T * (square(1) == 0), 21, nearest=True)
    assert set(np.unique(shrunk)) == {0, 1, 255}


def test_soft_masks_are_cut_at_128(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (2, 1))
    assert np.array_equal(labels_of(tmp_path, ramp)[0], ramp >= 128)
