"""Pictures to and from files."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files, png
from deeplab_egoarm.media.limits import MAX_PIXELS, TooLarge, check_size

JPEG_QUALITY = 95
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "HEIF", "AVIF", "TIFF", "GIF", "PPM")

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our limit is lower


@contextlib.contextmanager
def opened(
    source: Path | bytes, name: object = None, limit: int = MAX_PIXELS
) -> Iterator[Image.Image]:
    """Open a picture by its content. Any failure to decode it becomes an `InputError`."""
    name = name or (source if isinstance(source, Path) else "The picture")
    if isinstance(source, Path):
        require(source.is_file(), f"{name} does not exist. Check the path.")
        source = source.read_bytes()
    require(source, f"{name} is empty. Replace or remove it.")
    try:
        with Image.open(io.BytesIO(source), formats=_FORMATS) as picture:
            check_size(*picture.size, name, limit)
            yield picture
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLarge(f"{name} is over the limit of {limit:,} pixels. Shrink it.") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name} is not a picture in a known format. Replace it.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is damaged ({error}). Replace or remove it.") from error


def upright(picture: Image.Image) -> Image.Image:
    """Decode a picture, turned and mirrored as its EXIF tag says."""
    ImageOps.exif_transpose(picture, in_place=True)
    return picture


def read_image(source: Path | bytes, name: object = None, limit: int = MAX_PIXELS) -> np.ndarray:
    """Return a picture as upright RGB uint8. Transparent parts lie on black."""
    with opened(source, name, limit) as picture:
        picture = upright(picture)
        if picture.mode.startswith("I"):
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        if picture.has_transparency_data:
            black = Image.new("RGBA", picture.size, "black")
            picture = Image.alpha_composite(black, picture.convert("RGBA"))
        return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def portable(source: Path | bytes, name: object) -> tuple[bytes, str, tuple[int, int]]:
    """Return bytes that any decoder reads as `read_image` does, their format, and (height, width).

    An upright RGB JPEG or PNG is checked and passed on as it is. Anything else becomes a PNG.
    """
    with opened(source, name) as picture:
        kind, size = (picture.format or "").lower(), (picture.height, picture.width)
        plain = (
            kind in ("jpeg", "png") and picture.mode == "RGB" and not picture.has_transparency_data
        )
        if plain and picture.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            picture.draft(
                "L", (1, 1)
            )  # every JPEG block is still parsed, at a fraction of the cost
            picture.load()
            return source.read_bytes() if isinstance(source, Path) else source, kind, size
    image = read_image(source, name)
    return encode(image), "png", (image.shape[0], image.shape[1])


def read_rgba(source: Path | bytes, name: object = None) -> np.ndarray:
    """Return a cut-out as upright RGBA uint8."""
    with opened(source, name) as picture:
        require(picture.has_transparency_data, f"{name or source!r} has no alpha channel.")
        picture = upright(picture)
        return np.asarray(picture if picture.mode == "RGBA" else picture.convert("RGBA"))


def encode(pixels: np.ndarray, suffix: str = ".png", quality: int = JPEG_QUALITY) -> bytes:
    """Encode a grey, RGB or RGBA array in the format of `suffix`."""
    if suffix.lower() == ".png":
        return png.encode(pixels)
    if pixels.ndim == 3:
        swap = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
        pixels = cv2.cvtColor(pixels, swap)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix.lower() in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def write_image(path: Path, pixels: np.ndarray) -> None:
    files.write_bytes(path, encode(pixels, path.suffix))


def write_mask(path: Path, alpha: np.ndarray) -> None:
    """Write an alpha as 0 and 255, which can be seen in a viewer, cut at 128."""
    write_image(path, cv2.threshold(alpha, 127, 255, cv2.THRESH_BINARY)[1])


def shrink(image: np.ndarray, longest_side: int, nearest: bool = False) -> np.ndarray:
    """Return `image` scaled down, if need be, so that no side exceeds `longest_side`."""
    scale = longest_side / max(image.shape[:2])
    if scale >= 1:
        return image
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    method = cv2.INTER_LINEAR if scale >= 0.5 else cv2.INTER_AREA
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT if nearest else method)


def cover(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Return the centre of `image`, scaled to fill height × width without distortion."""
    scale = min(image.shape[0] / height, image.shape[1] / width)
    rows, columns = max(1, round(height * scale)), max(1, round(width * scale))
    top, left = (image.shape[0] - rows) // 2, (image.shape[1] - columns) // 2
    method = cv2.INTER_AREA if scale > 2 else cv2.INTER_LINEAR
    window = image[top : top + rows, left : left + columns]
    return cv2.resize(window, (width, height), interpolation=method)


def blend(front: np.ndarray, alpha: np.ndarray, back: np.ndarray) -> np.ndarray:
    """Return `front` over `back`. Only the pixels with a partial alpha cost arithmetic."""
    left, top, width, height = cv2.boundingRect(alpha)
    result, box = back.copy(), np.s_[top : top + height, left : left + width]
    if width:
        alpha, part = np.ascontiguousarray(alpha[box]), result[box].copy()
        edge = np.flatnonzero(cv2.inRange(alpha, 1, 254).view(bool))
        weight = alpha.reshape(-1, 1).take(edge, axis=0).astype(np.uint16)
        far = part.reshape(-1, 3).take(edge, axis=0)
        near = cv2.copyTo(front[box], alpha, part).reshape(-1, 3).take(edge, axis=0)
        part.reshape(-1, 3)[edge] = (near * weight + far * (255 - weight) + 127) // 255
        result[box] = part
    return result
