"""Finds the files behind a path, a folder, a glob or standard input."""

import errno
import glob
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from rocsolid.errors import InputError

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_BAD_PATH = errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP
# What marks the folder of each kind of versioned table, and how Polars or its own tools read one.
_VERSIONED_TABLES = {
    "_delta_log": ("a Delta", "pl.scan_delta"),
    "metadata/*.metadata.json*": ("an Iceberg", "pl.scan_iceberg"),
    ".hoodie": ("a Hudi", "Spark"),
}
_TABLE_PARTS = (".parquet", ".orc", ".avro")


@dataclass(frozen=True)
class Source:
    """A source is one file that can be read more than once."""

    path: Path
    name: str
    partition: dict[str, str | None] = field(default_factory=dict)
    """These are the columns that its `key=value` folders stand for."""
    stem: str = "values"
    """This names an array that has no name. It is the file's own name, unless the file is a part or a pipe."""


def shown(path: str | os.PathLike[str]) -> str:
    """Spells a path for a message: whole, and with nothing that a terminal would act on."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Got {type(path).__name__} for a path. Pass the path of a file, a folder or a glob.")
    name = os.fspath(path)
    return "standard input" if name == "-" else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Within this context, a file that cannot be opened is the caller's to fix."""
    try:
        yield
    except OSError as error:
        if error.errno not in _BAD_PATH:
            raise
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from None


def sources(path: str | os.PathLike[str]) -> list[Source]:
    """Gives the part files that `path` stands for, in order of name."""
    name, typed = shown(path), os.fspath(path)
    if typed == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a file in, or give its name.")
        return [_spooled(sys.stdin.buffer, name)]
    found = Path(os.path.expanduser(typed))  # noqa: PTH111 (Path.expanduser raises on a name such as "~$book.xlsx")
    with opening(name):
        if typed and found.is_dir():
            return _parts([found], found, name)
        if found.is_file():
            return [Source(found.absolute(), name, stem=found.name.partition(".")[0] or found.name)]
        if typed and found.exists():
            with found.open("rb") as pipe:
                return [_spooled(pipe, name)]
        if glob.has_magic(typed) and (matched := glob.glob(str(found), recursive=True)):  # noqa: PTH207
            root = next(folder for folder in found.parents if not glob.has_magic(str(folder)))
            return _parts([Path(each) for each in matched], root, name)
    fix = "Download it first: only local files are read." if "://" in typed else "Check the path."
    raise InputError(f"There is no file {name}. {fix}")


def _spooled(pipe: IO[bytes], name: str) -> Source:
    """Copies a pipe to a temporary file, which lasts as long as the source does."""
    with tempfile.NamedTemporaryFile(prefix="rocsolid-", delete=False) as spool:
        source = Source(Path(spool.name), name)
        weakref.finalize(source, source.path.unlink, missing_ok=True)
        shutil.copyfileobj(pipe, spool)
    return source


def _parts(paths: list[Path], root: Path, name: str) -> list[Source]:
    files: dict[Path, Path] = {}
    for path in paths:
        if not any(map(_is_bookkeeping, path.relative_to(root).parts)):
            _gather(path, files)
    parts = [path for path in sorted(files.values()) if path.is_file() and path.stat().st_size]
    # Above the folder that was given, only the files that such tables are made of can belong to one.
    above = {folder for part in parts if part.suffix in _TABLE_PARTS for folder in part.resolve().parents}
    within = {root, *(folder for part in parts for folder in part.parents if folder.is_relative_to(root))}
    _refuse_versioned_tables(within | above, name)
    if not parts:
        raise InputError(f"{name} holds no data files. Check the path.")
    return [Source(path.absolute(), shown(path), _partition(path.relative_to(root))) for path in parts]


def _refuse_versioned_tables(folders: set[Path], name: str) -> None:
    for folder in sorted(folders):
        for marker, (kind, reader) in _VERSIONED_TABLES.items():
            if glob.glob(marker, root_dir=folder):  # noqa: PTH207 (Path.glob raises on a folder that may not be listed)
                raise InputError(
                    f"{name} has files of {kind} table, {shown(folder)}, and those keep the rows that were deleted. "
                    f"Read the table with {reader}, and evaluate that or save it as one Parquet file."
                )


def _gather(path: Path, seen: dict[Path, Path]) -> None:
    """Adds `path` and all under it, once each however many links lead there."""
    target = path.resolve(strict=True)
    if target not in seen:
        seen[target] = path
        for child in sorted(path.iterdir()) if path.is_dir() else ():
            if not _is_bookkeeping(child.name):
                _gather(child, seen)


def _is_bookkeeping(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name) or name.endswith(".crc")


def _partition(relative: Path) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in relative.parts[:-1] if "=" in folder)
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}
