"""Reads a text file, however it is compressed and encoded, as blocks of whole lines in UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any, TypeVar

from rocsolid.errors import InputError, quoted
from rocsolid.files import limits
from rocsolid.files.formats.foreign import refuse_foreign
from rocsolid.files.sources import Source

Block = TypeVar("Block")
T = TypeVar("T")

BLOCK_BYTES = 8 << 20
_HEAD_BYTES = 16 << 20
_START_BYTES = 1 << 18
_BINARY_STARTS = b"PAR1\x15", b"%PDF", b"<stata_dta>", b"$FL2"
_LONE_CARRIAGE_RETURN = re.compile(rb"\r[^\n]")


def two_at_a_time(parse: Callable[[Block], T], blocks: Iterable[Block]) -> Iterator[T]:
    """Parses blocks in order on two threads, so that Polars is busy while a block is read or checked."""
    with ThreadPoolExecutor(2) as pool:
        pending: deque[Future[T]] = deque()
        for block in blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) == 2:
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


def line_too_long(source: Source, what: str) -> InputError:
    """Makes the error for a line, or the like, that is past the limit."""
    return InputError(
        f"{source.name} has {what} longer than the limit of {limits.LINE_BYTES >> 20} MB. "
        "Save it with a line for each row."
    )


class _Zstandard(io.RawIOBase):
    """This streams Zstandard frames, because the library's own reader takes a cut-off file for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._pieces = self._unpacked(file)
        self._piece = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._piece.readinto(buffer)) and (piece := next(self._pieces, None)) is not None:
            self._piece = io.BytesIO(piece)
        return size

    @staticmethod
    def _unpacked(file: IO[bytes]) -> Iterator[bytes]:
        import zstandard

        frame, packed = None, b""
        # The output of one step cannot be capped, so its input is: 2 kB unpack to 64 MB at most.
        while packed := packed or file.read(2048):
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            try:
                yield frame.decompress(packed)
            except zstandard.ZstdError as error:
                raise EOFError from error
            frame, packed = (None, frame.unused_data) if frame.eof else (frame, b"")
        if frame is not None:
            raise EOFError


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    # Parallel compressors start with a frame that is to be skipped.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: io.BufferedReader(_Zstandard(file)),
    rb"BZh[1-9](?:1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


class Text:
    """This is a file's text, with line ends that Polars knows."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with source.path.open("rb") as file:
            magic = file.read(8)
            self._unpack = next((unpack for start, unpack in _UNPACKERS.items() if re.match(start, magic)), None)
            file.seek(0)
            with self._unpacked(file) as stream:
                head = stream.read(_HEAD_BYTES)
                unpacked_size = source.path.stat().st_size * len(head) / max(file.tell(), 1)
        refuse_foreign(source, head[:_START_BYTES].removeprefix(codecs.BOM_UTF8))
        self._encoding = _encoding(head)
        self.estimated_bytes = unpacked_size / (2 if self._encoding == "utf_16" else 1)
        self._recoded = self._encoding != "utf_8" or bool(_LONE_CARRIAGE_RETURN.search(head, 0, 1 << 16))
        self.start = next(self.blocks(_START_BYTES, whole_lines=False), b"")
        """These are the first bytes, which may end within a line."""
        if b"\0" in self.start[:8] or self.start.startswith(_BINARY_STARTS):
            raise self._not_text()

    def estimated_lines(self) -> int:
        """Estimates the number of lines from the first ones."""
        return round(self.estimated_bytes * max(self.start.count(b"\n"), 1) / max(len(self.start), 1))

    def blocks(self, size: int | None = None, whole_lines: bool = True) -> Iterator[bytes]:
        """Reads the text about `size` bytes at a time."""
        with self.source.path.open("rb") as file, self._unpacked(file) as stream:
            reader: Any = io.TextIOWrapper(stream, self._encoding) if self._recoded else stream
            first, size = True, size or BLOCK_BYTES
            while block := self._lines(reader, size, reader is file) if whole_lines else reader.read(size):
                data = block.encode() if self._recoded else block
                yield data.removeprefix(codecs.BOM_UTF8) if first else data
                first = False

    def _lines(self, reader: IO[Any], size: int, is_file: bool) -> Any:
        """Reads the next `size` bytes or characters, and the rest of their last line."""
        if not is_file:
            return reader.read(size) + self._rest_of_line(reader)
        # Looking ahead saves copying the block to add to it.
        start = reader.seek(size, io.SEEK_CUR) - size
        size += len(self._rest_of_line(reader))
        reader.seek(start)
        return reader.read(size)

    def _rest_of_line(self, reader: IO[Any]) -> Any:
        if len(rest := reader.readline(limits.LINE_BYTES)) == limits.LINE_BYTES:
            raise line_too_long(self.source, "a line")
        return rest

    def decoded(self, block: bytes | bytearray) -> str:
        """Decodes a block, or refuses it if it is not in the file's encoding."""
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            near = block[max(error.start - 30, 0) : error.end + 30].decode(errors="replace")
            raise self._not_text(f" throughout: it has {quoted(near)}") from None

    def _not_text(self, evidence: str = "") -> InputError:
        other = "Unpack it if it has another format" if self._unpack else "It has no other format that is read"
        return InputError(
            f"{self.source.name} is not text in one of UTF-8, UTF-16 and cp1252{evidence}. {other}, such as Parquet. "
            "Save text as CSV in UTF-8."
        )

    @contextmanager
    def _unpacked(self, file: IO[bytes]) -> Iterator[Any]:
        try:
            yield self._unpack(file) if self._unpack else file
        except UnicodeError:
            raise self._not_text() from None
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(
                f"{self.source.name} is a compressed file that is cut off or damaged. Copy or write it again."
            ) from None


def _encoding(head: bytes) -> str:
    if len(head) == _HEAD_BYTES:
        # An even cut after an ASCII byte splits no character.
        head = head[: next((end for end in range(len(head), 0, -2) if head[end - 1] < 0x80), 0)]
    # By the default threshold, which is set for prose, a table of numbers and signs can be too untidy for text.
    import charset_normalizer

    fits = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    # Its ranking is also for prose, and can put cp1252 above valid UTF-8, which is never an accident.
    return min((fit.encoding for fit in fits), key=lambda encoding: encoding != "utf_8", default="utf_8")
