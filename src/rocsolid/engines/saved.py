"""Counts are saved as a Parquet file, which docs/saved-format.md lays out."""

import json
import math
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import NEGATIVE, POSITIVE, Array, Floats
from rocsolid.counting.bins import EXACT, Bins
from rocsolid.counting.keys import Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.tally import BLOCK_SIZE, Block, Tally
from rocsolid.engines.metadata import CountsMetadata
from rocsolid.errors import InputError, quoted
from rocsolid.inputs.batch_stats import BatchStats, Titles, exact_types
from rocsolid.inputs.batches import check_options
from rocsolid.inputs.forks import require_polars_threads
from rocsolid.measures.bounds import BinningError
from rocsolid.runtime.outputs import written_atomically

VERSION = 1
_KEY, _CHECKSUMS = "rocsolid", "rocsolid.crc32"
_WEIGHTS, _SQUARES = ("negatives", "positives"), ("negative_squares", "positive_squares")
_TOTALS = ("n_read", "n_negative", "n_positive", "n_dropped")
_SCORE_TYPES = {"float32": pl.Float32, "float64": pl.Float64, "int32": pl.Int32, "int64": pl.Int64, "uint64": pl.UInt64}
_BLOCKS_AT_ONCE, _ROW_GROUP = 16, 4 * BLOCK_SIZE


class SavedHeader(NamedTuple):
    """Everything that a saved file says apart from its table."""

    metadata: CountsMetadata
    n_entries: int = 0
    unit: float = 1.0
    shift: int = EXACT

    @property
    def schema(self) -> dict[str, Any]:
        """The columns of the table."""
        stats = self.metadata.stats
        scores = dict.fromkeys(["score"] + ["first_score"] * (self.shift != EXACT), _SCORE_TYPES[stats.dtype.name])
        if stats.is_weighted:
            return scores | dict.fromkeys(_WEIGHTS + _SQUARES, pl.Float64)
        return scores | dict.fromkeys(_WEIGHTS, pl.Int64)

    def to_json(self) -> str:
        """Returns the header as the text that the file holds."""
        positive, direction, max_bins, stats = self.metadata
        for label in (positive, *stats.labels):
            if not isinstance(label, str | int | float | None) or label in (math.inf, -math.inf):
                raise InputError(
                    f"Cannot save the label {quoted(label)} ({type(label).__name__}). "
                    "Use text, finite numbers or booleans as labels."
                )
        return json.dumps(
            {
                "version": VERSION,
                "positive": positive,
                "direction": direction,
                "labels": list(stats.labels.items()),
                **{name: getattr(stats, name) for name in _TOTALS},
                "n_entries": self.n_entries,
                "score_types": stats.score_types,
                "narrow_type": stats.narrow_type,
                "weight_unit": self.unit if stats.is_weighted else None,
                "max_bins": max_bins,
                "shift": self.shift,
                "has_checksums": True,
            }
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "SavedHeader":
        """Reads a file's header. A wrong one raises a `KeyError`, a `TypeError` or a `ValueError`."""
        totals: dict[str, Any] = {name: _whole(fields[name]) for name in _TOTALS}
        unit, max_bins, shift = fields["weight_unit"], fields["max_bins"], _whole(fields["shift"], most=63)
        stats = BatchStats(
            labels={label: _whole(size) for label, size in fields["labels"]},
            score_types=tuple(name for name in BatchStats().score_types if name in fields["score_types"]),
            narrow_type=fields["narrow_type"],
            is_weighted=unit is not None,
            **totals,
        )
        positive = check_options(fields["positive"], fields["direction"], "raise")
        stats.check(Titles(), positive)
        _require(unit is None or 0 < unit < math.inf)
        _require(shift == EXACT if max_bins is None else _whole(max_bins) >= 2)
        _require(stats.narrow_type in (None, "float16", "bfloat16"))
        metadata = CountsMetadata(positive, fields["direction"], max_bins, stats)
        return cls(metadata, _whole(fields["n_entries"]), unit or 1.0, shift)


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError


def _whole(value: Any, most: int = 2**63) -> int:
    _require(type(value) is int and 0 <= value <= most)
    return int(value)


class _Checksums(dict[str, int]):
    """The CRC-32 of a header's text, and of each column of the rows so far."""

    def __init__(self, header: str) -> None:
        super().__init__(header=zlib.crc32(header.encode()))

    def noting(self, table: pl.DataFrame) -> pl.DataFrame:
        """Adds the next rows to the checksums, and returns them unchanged."""
        for column in table:
            values = column.to_numpy()
            in_bytes = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data
            self[column.name] = zlib.crc32(in_bytes, self.get(column.name, 0))
        return table


def save(path: str | os.PathLike[str], metadata: CountsMetadata, ranking: Ranking | None) -> None:
    """Writes a ranking of one group, or of no rows, atomically and a few blocks at a time."""
    from polars.io.plugins import register_io_source

    require_polars_threads("Saving counts")
    header, first_scores = SavedHeader(metadata), None
    if ranking is not None:
        header = SavedHeader(metadata, int(ranking.tally.entry_starts[-1]), ranking.weight_unit)
        if isinstance(binned := ranking.error_bound, BinningError):
            header = header._replace(metadata=metadata._replace(max_bins=binned.max_bins), shift=binned.shift)
            first_scores = binned.first_scores
    text = header.to_json()
    checksums = _Checksums(text)

    def footer(_: Any) -> dict[str, str]:
        """Returns the file's key-value metadata, which Polars asks for after the last row."""
        return {_KEY: text, _CHECKSUMS: json.dumps(checksums)}

    def tables(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            for table in () if ranking is None else _tables(header, ranking.tally, first_scores):
                if sink.failure is not None:
                    break
                yield checksums.noting(table)
        except Exception as failure:
            sink.failure = failure

    with written_atomically(path) as draft, draft.open("wb") as file:
        sink: Any = _Sink(file)
        table = register_io_source(tables, schema=header.schema)
        table.sink_parquet(sink, metadata=footer, compression_level=1, row_group_size=_ROW_GROUP)
        if sink.failure is not None:
            raise sink.failure


@dataclass
class _Sink:
    """A file for Polars to write to, which holds back the first failure until Polars has finished.

    Polars would keep only the error's text, and leave threads running that abort the interpreter as it exits.
    """

    file: BinaryIO
    failure: Exception | None = None

    def write(self, data: bytes) -> int:
        if self.failure is None:
            try:
                self.file.write(data)
            except OSError as failure:
                self.failure = failure
        return len(data)

    def flush(self) -> None:
        """Leaves the flushing to the owner of the file."""


def _tables(header: SavedHeader, tally: Tally, first_scores: Array | None) -> Iterator[pl.DataFrame]:
    blocks, schema = range(len(tally.block_starts) - 1), header.schema
    for start in blocks[::_BLOCKS_AT_ONCE]:
        for block in tally.map(Block._make, blocks[start : start + _BLOCKS_AT_ONCE]):
            columns = {"score": tally.order.scores(block.keys)}
            if first_scores is not None:
                columns["first_score"] = first_scores[tally.entry_starts[block.first_piece] :][: len(block.keys)]
            columns |= zip(_WEIGHTS + _SQUARES, [*block.weights.T, *block.squares.T], strict=True)
            yield pl.DataFrame({name: np.ascontiguousarray(columns[name]) for name in schema}).cast(pl.Schema(schema))


def _readable(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Cannot read saved counts from a {type(path).__name__}. Give the name of a file.")
    with suppress(OSError, RuntimeError):
        if (found := Path(os.fsdecode(path)).expanduser()).is_file() and os.access(found, os.R_OK):
            return found
    raise InputError(
        f"Cannot read {quoted(os.fspath(path))}: there is no such file, or it may not be read. Check the path."
    )


class SavedFile:
    """A file whose header has been checked. Its table is checked as it is read."""

    def __init__(self, path: Any) -> None:
        require_polars_threads("Reading saved counts")
        self.path, self.name = _readable(path), quoted(os.fspath(path))
        with self._reading(), self.path.open("rb") as file:
            footer = pl.read_parquet_metadata(file) if file.read(4) == b"PAR1" and not file.seek(0) else {}
        if (text := footer.get(_KEY)) is None:
            raise InputError(
                f"{self.name} is not a file of saved counts. Pass one that Accumulator.save or rocsolid eval --save "
                "wrote; for rows of predictions, use rocsolid eval or evaluate()."
            )
        with self._reading():
            fields = json.loads(text)
            version = _whole(fields["version"])
        if version > VERSION:
            raise InputError(
                f"{self.name} has format version {version}, which is newer than this rocsolid reads ({VERSION}). "
                "Upgrade rocsolid."
            )
        with self._reading():
            # Either sign calls for the check, so that no damage to one of them turns it off.
            has_checksums = "has_checksums" in fields or _CHECKSUMS in footer
            self._expected = json.loads(footer[_CHECKSUMS]) if has_checksums else None
            _require(self._expected is None or self._expected["header"] == _Checksums(text)["header"])
            self.header, self._text = SavedHeader.from_json(fields), text

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, KeyError, TypeError, ValueError):
            raise InputError(f"{self.name} is cut off or damaged. Copy it again, or save the counts anew.") from None

    def bins(self, at_once: int = _ROW_GROUP) -> Iterator[Bins]:
        """Yields the table some rows at a time, as bins in no order."""
        header, stats = self.header, self.header.metadata.stats
        totals, last_key, checksums = np.zeros(2), -(2**64), _Checksums(self._text)
        with self._reading():
            table = pl.scan_parquet(self.path, glob=False, hive_partitioning=False)
            _require(dict(table.collect_schema()) == header.schema)
            _require(table.select(pl.len()).collect().item() == header.n_entries)
            for start in range(0, header.n_entries, at_once):
                bins, last_key = self._checked(checksums.noting(table.slice(start, at_once).collect()), last_key)
                totals += bins.weights.sum(axis=0)
                yield bins
            _require(self._expected in (None, checksums))
            rows = [stats.n_negative, stats.n_positive]
            _require(np.array_equal(totals > 0, np.sign(rows)) if stats.is_weighted else totals.tolist() == rows)

    def _checked(self, table: pl.DataFrame, key_before: int) -> tuple[Bins, int]:
        """Checks part of the table. Returns it as bins, and its last key."""
        header, stats = self.header, self.header.metadata.stats
        order = Order(stats.dtype, header.metadata.direction)
        _require(not any(column.has_nulls() for column in table))
        lasts, firsts = table["score"].to_numpy(), table["score" if header.shift == EXACT else "first_score"].to_numpy()
        last_keys, first_keys = order.keys(lasts), order.keys(firsts)
        _require(key_before < int(first_keys[0]) and (first_keys[1:] > last_keys[:-1]).all())
        _require((first_keys <= last_keys).all() and not np.isnan(lasts).any() and not np.isnan(firsts).any())
        _require(set(stats.score_types) <= set(exact_types(lasts)))
        weights, squares = _sums(table, _WEIGHTS), _sums(table, _SQUARES) if stats.is_weighted else None
        _require(stats.is_weighted or weights.any(axis=1).all())
        lows, highs = (lasts, firsts) if order.direction == "higher" else (firsts, lasts)
        return Bins(lows, highs, weights, squares, header.shift, header.unit), int(last_keys[-1])


def open_all(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[SavedFile], CountsMetadata]:
    """Opens saved files that can be merged. Returns them, and the metadata of all their rows."""
    is_several = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    files, seen = [SavedFile(path) for path in (paths if is_several else [paths])], set()
    if not files:
        raise InputError("There are no files to merge. Name at least one.")
    metadata = files[0].header.metadata._replace(stats=BatchStats())
    for file in files:
        if (place := file.path.resolve()) in seen:
            raise InputError(f"{file.name} is named twice, and its rows would count twice. Name each file once.")
        seen.add(place)
        try:
            metadata = metadata.merged(file.header.metadata)
        except InputError as error:
            raise InputError(f"{file.name} does not go with the files before it. {error}") from None
    return files, metadata


def _sums(table: pl.DataFrame, names: tuple[str, str]) -> Floats:
    sums = np.empty((len(table), 2))
    sums[:, NEGATIVE], sums[:, POSITIVE] = (table[name].to_numpy() for name in names)
    _require(sums.min() >= 0 and sums.max() < math.inf)
    return sums


def holds_counts(path: Any) -> bool:
    """Says whether this is a file of saved counts, as far as its header shows."""
    try:
        SavedFile(path)
    except InputError:
        return False
    return True
