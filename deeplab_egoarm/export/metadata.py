"""TFLite metadata, as MediaPipe's ImageSegmenter and Android Studio read it.

Field numbers follow `metadata_schema.fbs` and `image_segmenter_metadata_schema.fbs` in MediaPipe.
"""

from collections.abc import Mapping
from typing import Any

import flatbuffers
import numpy as np

from deeplab_egoarm import __version__
from deeplab_egoarm.runtime import tflite_file

BUFFER_NAME = "TFLITE_METADATA"
_RGB, _GREY = 1, 2
_IMAGE_PROPERTIES, _NORMALIZATION_OPTIONS, _TENSOR_AXIS_LABELS = 2, 1, 2


def build(description: Mapping[str, Any]) -> bytes:
    """Return the `ModelMetadata` flatbuffer of a model with this description."""
    floats = np.array([127.5], np.float32)
    image = {  # TensorMetadata
        0: "image",
        1: description["input"],
        3: {0: _IMAGE_PROPERTIES, 1: {0: _RGB}},
        4: [{0: _NORMALIZATION_OPTIONS, 1: {0: floats, 1: floats}}],
    }
    mask = {
        0: "probability",
        1: description["output"],
        3: {0: _IMAGE_PROPERTIES, 1: {0: _GREY}},
        6: [{0: tflite_file.LABELS, 2: _TENSOR_AXIS_LABELS}],
    }
    no_activation = np.frombuffer(_serialise({0: 0, 1: "1.0.0"}, b"V001"), np.uint8)
    subgraph = {2: [image], 3: [mask], 9: [{0: "SEGMENTER_METADATA", 1: no_activation}]}
    model = {
        0: "deeplab-egoarm",
        1: "Egocentric arm segmentation.",
        2: __version__,
        3: [subgraph],
        7: "1.5.0",
    }
    return _serialise(model, b"M001")


def _serialise(table: Mapping[int, Any], identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(_add(builder, table), identifier)
    return bytes(builder.Output())


def _add(builder: flatbuffers.Builder, value: Any) -> int:
    """Write a string, an array, a list of tables, or a table whose whole numbers are enums."""
    if isinstance(value, str):
        return int(builder.CreateString(value))
    if isinstance(value, np.ndarray):
        builder.Prep(16, value.nbytes)
        return int(builder.CreateNumpyVector(value))
    if isinstance(value, list):
        offsets = [_add(builder, item) for item in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())
    children = {
        slot: _add(builder, item) for slot, item in value.items() if not isinstance(item, int)
    }
    builder.StartObject(max(value) + 1)
    for slot, item in value.items():
        if slot in children:
            builder.PrependUOffsetTRelativeSlot(slot, children[slot], 0)
        else:
            builder.PrependInt8Slot(slot, item, 0)
    return int(builder.EndObject())
