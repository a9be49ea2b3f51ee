"""Results noted one by one, so that a killed job can go on from the last whole one."""

import contextlib
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_HEADER = struct.Struct("<II")  # an entry's length and checksum


class Journal:
    """`count` entries from earlier runs, to `replay` in order, and then new ones to `append`."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader, self._writer = reader, writer
        self.count = end = 0
        while self.replay():
            self.count, end = self.count + 1, reader.tell()
        writer.truncate(end)
        reader.seek(0)

    def replay(self) -> bytes:
        """Return the next earlier entry, or nothing if it was cut short."""
        length, checksum = _HEADER.unpack(
            self._reader.read(_HEADER.size).ljust(_HEADER.size, b"\0")
        )
        entry = self._reader.read(length)
        return entry if zlib.crc32(entry) == checksum else b""

    def append(self, entry: bytes) -> None:
        self._writer.write(_HEADER.pack(len(entry), zlib.crc32(entry)) + entry)
        self._writer.flush()


@contextlib.contextmanager
def opened(path: Path | None) -> Iterator[Journal | None]:
    """Open or start the journal at `path`. Work that cannot resume gives None, and gets None."""
    if path is None:
        yield None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as writer, path.open("rb") as reader:
        yield Journal(reader, writer)
