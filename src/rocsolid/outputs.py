"""Files that we write: refused before the work if they cannot be written, and never left half done."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rocsolid.errors import InputError, quoted


def check_output(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """The file that `path` leads to, if it can be written and is none of `inputs`."""
    target, name = Path(path).expanduser().resolve(), quoted(os.fspath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {name}: it is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {name}: its folder does not exist. Create it, or choose another.")
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"Cannot write {name}: it is an input, and would be lost. Choose another name.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {name}: permission denied. Choose another place.")
    return target


@contextmanager
def written_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft with the same suffix to write to, which takes the place of `path` only once it is whole."""
    target = check_output(path)
    draft = target.with_name(f".rocsolid-{secrets.token_hex(8)}{target.suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
