"""A TFRecord's bytes, made without importing TensorFlow, which takes longer than most jobs.

The format is TensorFlow's `record_writer.h`: a length, its checksum, the data, its checksum. The
data is a `tf.train.Example`, described here from `example.proto` and `feature.proto`.
"""

import struct
from collections.abc import Mapping

import google_crc32c


def record(features: Mapping[str, bytes | int]) -> bytes:
    """Return one framed `Example` whose features each hold one byte string or whole number."""
    entries = []
    for key, value in features.items():
        if isinstance(value, bytes):
            feature = _field(1, _field(1, value))  # Feature.bytes_list, BytesList.value
        else:
            feature = _field(3, _field(1, _varint(value)))  # Feature.int64_list, packed
        entries.append(_field(1, _field(1, key.encode()) + _field(2, feature)))  # Features.feature
    data = _field(1, b"".join(entries))  # Example.features
    length = struct.pack("<Q", len(data))
    return b"".join([length, _checksum(length), data, _checksum(data)])


def _field(number: int, payload: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
