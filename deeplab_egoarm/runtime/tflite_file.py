"""The description that travels in our .tflite files, in the zip that the format allows last."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files

DESCRIPTION = "egoarm.json"
LABELS = "labels.txt"


def pack(model: bytes, description: Mapping[str, Any], labels: list[str]) -> bytes:
    """Return the flatbuffer `model` followed by its description and labels."""
    checked = {
        "format_version": files.FORMAT_VERSION,
        "bytes": len(model),
        "crc32": zlib.crc32(model),
    }
    packed = io.BytesIO(model)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr(zipfile.ZipInfo(LABELS), "\n".join(labels) + "\n")
        archive.writestr(
            zipfile.ZipInfo(DESCRIPTION), json.dumps({**checked, **description}, indent=2)
        )
    return packed.getvalue()


def read(path: Path) -> tuple[bytes, dict[str, Any]]:
    """Return a .tflite file's bytes and its description, which only ours have."""
    content = path.read_bytes()
    require(content[4:8] == b"TFL3", f"{path} is not a TFLite model. Give a .tflite file.")
    if b"deeplab-egoarm" not in content and DESCRIPTION.encode() not in content[-512:]:
        return content, {}
    damaged = f"{path} is damaged or cut short. Copy or export it again."
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            description = json.loads(archive.read(DESCRIPTION))
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(damaged) from error
    files.check_version(description, path)
    require(zlib.crc32(content[: description["bytes"]]) == description["crc32"], damaged)
    return content, description
