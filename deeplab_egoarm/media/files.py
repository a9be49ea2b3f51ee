"""Finding input files, and writing single files so that they are whole or absent."""

import contextlib
import json
import os
import secrets
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from deeplab_egoarm.errors import InputError, require

FORMAT_VERSION = 1  # of records, runs, checkpoints and exports
IMAGE_SUFFIXES = frozenset(
    ".jpg .jpeg .jfif .png .bmp .webp .heic .heif .avif .tif .tiff .gif .ppm .pgm".split()
)
VIDEO_SUFFIXES = frozenset(".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .3gp .wmv".split())


MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def find(
    root: Path, suffixes: Collection[str] = IMAGE_SUFFIXES, leave_out: Path | None = None
) -> list[Path]:
    """Return `root` if it is a file, or the files below it with one of `suffixes`, sorted.

    Hidden files and folders, such as `.DS_Store` and `._*`, are passed over, and so is the
    folder `leave_out`: a job must not take its own earlier output for input.
    """
    require(root.exists(), f"{root} does not exist. Check the path.")
    if not root.is_dir():
        return [root]
    found, seen = [], {os.path.realpath(leave_out or root)}
    for folder, subfolders, names in os.walk(root, followlinks=True):
        seen.add(os.path.realpath(folder))
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(os.path.join(folder, name)) not in seen
        ]
        found += [
            Path(folder, name)
            for name in names
            if not name.startswith(".") and os.path.splitext(name)[1].lower() in suffixes
        ]
    require(found, f"{root} holds no {' '.join(sorted(suffixes)).strip()} files. Check the path.")
    return sorted(found)


def by_stem(paths: Sequence[Path], root: Path) -> dict[str, Path]:
    """Key files by their path below `root`, less the suffix. Two with one key are an error."""
    named: dict[str, Path] = {}
    for path in paths:
        stem = path.stem if path == root else path.relative_to(root).with_suffix("").as_posix()
        require(
            stem not in named, f"{named.get(stem)} and {path} differ only in suffix. Rename one."
        )
        named[stem] = path
    return named


def check_free(path: Path, overwrite: bool) -> None:
    require(
        overwrite or not path.exists(),
        f"{path} already exists. Choose another output, or pass --overwrite.",
    )


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden temporary path, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def without_wildcards(folder: Path) -> Iterator[Path]:
    """Yield another name for `folder`: TensorFlow reads a checkpoint's path as a glob pattern."""
    if not set("[]*?") & set(str(folder)):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        (link := Path(scratch, "folder")).symlink_to(folder.resolve(), target_is_directory=True)
        yield link


def write_bytes(path: Path, data: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(data)


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, less any byte-order mark."""
    require(path.is_file(), f"{path} does not exist. Check the path.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    """Write `content` with the format version."""
    text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=2, default=str)
    write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote."""
    try:
        content = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it or make it again.") from error
    check_version(content, path)
    return content


def check_version(content: Mapping[str, Any], path: Path) -> None:
    version = content.get("format_version", FORMAT_VERSION)
    require(
        version in range(1, FORMAT_VERSION + 1),
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade deeplab-egoarm.",
    )
