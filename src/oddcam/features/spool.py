"""An even sample of an endless stream, kept in a temporary file so that memory stays flat."""

import pickle
import tempfile
import weakref
import zlib
from collections.abc import Iterator


class Spool[T]:
    """When it is full it drops every other item, and takes half as many from then on."""

    def __init__(self, most_items: int, most_bytes: int) -> None:
        self._limits = most_items, most_bytes
        # It has no name, so nobody else can write what is unpickled, and a crash leaves nothing.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._extents: list[tuple[int, int]] = []
        self._offered, self._stride = 0, 1

    def add(self, item: T) -> None:
        self._offered += 1
        if (self._offered - 1) % self._stride:
            return
        self._append(zlib.compress(pickle.dumps(item), 1))
        if len(self._extents) > self._limits[0] or sum(self._extents[-1]) > self._limits[1]:
            kept, self._extents = self._extents[::2], []
            for extent in kept:
                self._append(self._read(extent))
            self._stride *= 2

    def __len__(self) -> int:
        return len(self._extents)

    def __iter__(self) -> Iterator[T]:
        return self.every(1)

    def every(self, step: int) -> Iterator[T]:
        return (pickle.loads(zlib.decompress(self._read(each))) for each in self._extents[::step])

    def close(self) -> None:
        self._file.close()

    def _append(self, data: bytes) -> None:
        start = sum(self._extents[-1]) if self._extents else 0
        self._file.seek(start)
        self._file.write(data)
        self._extents.append((start, len(data)))

    def _read(self, extent: tuple[int, int]) -> bytes:
        self._file.seek(extent[0])
        return self._file.read(extent[1])
