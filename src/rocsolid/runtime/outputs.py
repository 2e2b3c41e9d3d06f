"""An output is refused before the work if it cannot be written, and is never left half written."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from rocsolid.errors import InputError, quoted

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""These are the system's error numbers for a full disk, a used-up quota and a limit on the size of a file."""


def check_output(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """Returns the file that `path` leads to, if it can be written and is none of `inputs`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Cannot write to {quoted(path)}. Give the name of a file.")
    try:
        target = Path(path).expanduser().resolve()
        with _needing_room_for(path):
            obstacle = _obstacle(target, inputs)
    except (OSError, RuntimeError, ValueError) as error:
        if getattr(error, "errno", None) in NO_ROOM:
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
    try_folder(target.parent)
    return None


def try_folder(folder: Path) -> None:
    """Creates a file in a folder and removes it, since only a trial tells whether the folder takes one.

    `tempfile` will not do: on Windows it retries for hours where it may not write (cpython#66305).
    """
    trial = _draft_in(folder)
    trial.touch(exist_ok=False)
    trial.unlink()


def _draft_in(folder: Path, suffix: str = "") -> Path:
    return folder / f".rocsolid-{os.urandom(8).hex()}{suffix}"


@contextmanager
def needing_room(task: str, other_fix: str) -> Iterator[None]:
    """Within this context, the `OSError` for a full disk names the task and the fixes."""
    try:
        yield
    except Exception as error:
        # A library may fail again as it cleans up, as Matplotlib's writer of PDF does.
        cause: BaseException | None = error
        while cause is not None and getattr(cause, "errno", None) not in NO_ROOM:
            cause = cause.__context__
        if not isinstance(cause, OSError) or cause.errno is None:
            raise
        message = f"There is no room to {task}: {os.strerror(cause.errno).lower()}. Free some room, or {other_fix}."
        raise OSError(cause.errno, message) from None


def _needing_room_for(path: str | os.PathLike[str]) -> AbstractContextManager[None]:
    return needing_room(f"write {quoted(os.fspath(path))}", "choose another place")


@contextmanager
def written_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a draft with the same suffix to write to, which takes the place of `path` only once it is whole."""
    target = check_output(path)
    draft = _draft_in(target.parent, target.suffix)
    try:
        with _needing_room_for(path):
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
