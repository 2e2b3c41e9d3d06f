"""Files that we write: refused before the work if they cannot be written, and never left half done."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rocsolid.errors import InputError, quoted


def check_output(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """The file that `path` leads to, if it can be written and is none of `inputs`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Cannot write to {quoted(path)}. Give the name of a file.")
    try:
        target = Path(path).expanduser().resolve()
        obstacle = _obstacle(target, inputs)
    except (OSError, RuntimeError, ValueError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        obstacle = f"{str(getattr(error, 'strerror', None) or error).lower().rstrip('.')}. Choose another place."
    if obstacle is not None:
        raise InputError(f"Cannot write {quoted(os.fspath(path))}: {obstacle}")
    return target


def _obstacle(target: Path, inputs: Iterable[Path]) -> str | None:
    if target.exists() and not target.is_file():
        return "it is a folder or a device. Give the name of a file."
    if not target.parent.is_dir():
        return "its folder does not exist. Create it, or choose another."
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        return "it is an input, and would be lost. Choose another name."
    if target.exists() and not os.access(target, os.W_OK):
        return "permission denied. Choose another place."
    # Only a trial tells whether a folder takes a file.
    with tempfile.TemporaryFile(dir=target.parent):
        return None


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
