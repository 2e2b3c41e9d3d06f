"""A spill file holds on disk what does not fit in memory."""

import mmap
import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from rocsolid.runtime.outputs import needing_room, try_folder

T = TypeVar("T")

_ALIGNMENT, _GRAIN = 64, 1 << 21
# The usual temporary folder is often in memory, and this one never is.
_ON_DISK = Path("/var/tmp")


class Spilled(NamedTuple):
    """The record of an object in a spill file: its pickle without its arrays, and where each array starts and ends."""

    skeleton: bytes
    extents: list[tuple[int, int]]


def _spill_folder() -> Path:
    """Returns the temporary folder that the user chose, or else one that is on disk."""
    if tempfile.tempdir in (None, "/tmp") and "TMPDIR" not in os.environ:
        with suppress(OSError):
            try_folder(_ON_DISK)
            return _ON_DISK
    return Path(tempfile.gettempdir())


class Spill:
    """A file with no name. No other user can open it, and the system frees it however the process ends."""

    def __init__(self) -> None:
        folder = _spill_folder()
        self._needing_room = partial(needing_room, f"spill counts to {folder}", "set TMPDIR to a larger disk")
        with self._needing_room():
            self._file = tempfile.TemporaryFile(prefix="rocsolid-", dir=folder, buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self.size = 0

    def keep(self, value: Any) -> Spilled:
        """Writes an object that holds arrays."""
        buffers: list[pickle.PickleBuffer] = []
        skeleton = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        with self._needing_room():
            return Spilled(skeleton, [self._append(buffer.raw()) for buffer in buffers])

    def _append(self, data: memoryview) -> tuple[int, int]:
        start = self._file.seek(self.size + -self.size % _ALIGNMENT)
        self.size = start + len(data)
        while len(data):
            data = data[self._file.write(data) :]
        return start, self.size

    def open(self, kept: Spilled) -> Any:
        """Reads an object back. Its arrays take memory only where they are read, and only while they are held."""
        first = kept.extents[0][0] - kept.extents[0][0] % mmap.ALLOCATIONGRANULARITY
        pages = mmap.mmap(self._file.fileno(), kept.extents[-1][1] - first, access=mmap.ACCESS_COPY, offset=first)
        view = memoryview(pages)
        return pickle.loads(kept.skeleton, buffers=[view[start - first : stop - first] for start, stop in kept.extents])

    def discard(self, kept: Spilled, start: float, stop: float) -> None:
        """Frees the room of each array of an object between two shares of its length, where the system can."""
        for first, end in kept.extents:
            # A little short of the share, so that no rounding reaches what is still to be read.
            low, high = ((first + int(share * (end - first)) - _ALIGNMENT) // _GRAIN for share in (start, stop))
            low = max(low, -(-first // _GRAIN))
            if low < high:
                with (
                    suppress(AttributeError, OSError),
                    mmap.mmap(self._file.fileno(), (high - low) * _GRAIN, offset=low * _GRAIN) as pages,
                ):
                    pages.madvise(mmap.MADV_REMOVE)


class SpilledList(Sequence[T]):
    """A list of objects in a spill file, each of which is opened when it is asked for."""

    def __init__(self, spill: Spill, values: Iterable[T]) -> None:
        self._spill, self._kept = spill, [spill.keep(value) for value in values]

    def __getitem__(self, index: Any) -> Any:
        return self._spill.open(self._kept[index])

    def __len__(self) -> int:
        return len(self._kept)
