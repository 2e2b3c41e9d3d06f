"""This module decides when compiled kernels are used, and compiles them. Numba is imported only once they are used."""

import math
import os
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from inspect import getclosurevars, unwrap
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

# Importing Numba and loading its kernels takes as long as NumPy does for some millions of rows. A process that has
# come this far will usually go on, so it pays that price once. Each call counts for its overhead as well.
_ROWS_THAT_PAY = 2_000_000
_ROWS_PER_CALL = 1_000
# A process that ends with its job has only that job to earn the price back in.
_ROWS_THAT_PAY_ALONE = 5_000_000

_rows_to_go: float = _ROWS_THAT_PAY
_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()


def _change_over() -> None:
    """Makes all later jobs use the kernels, unless Numba is set not to compile, as by `NUMBA_DISABLE_JIT`."""
    global _rows_to_go
    # Threads that import different parts of Numba at once can meet it half loaded, so it is loaded first.
    import numba

    _rows_to_go = math.inf if numba.config.DISABLE_JIT else 0


match os.environ.get("ROCSOLID_KERNELS"):
    case "always":
        _change_over()
    case "never":
        _rows_to_go = math.inf


def in_use() -> bool:
    """Says whether this process has changed over to the kernels."""
    return _rows_to_go <= 0


def pays_for(rows: int) -> bool:
    """Notes a job of this size, and says whether it and all later ones use the kernels."""
    global _rows_to_go
    if (left := _rows_to_go - rows - _ROWS_PER_CALL) > 0:
        _rows_to_go = left
    elif not in_use():
        _change_over()
    return in_use()


def would_pay_for(rows: int) -> bool:
    """Says whether to use the kernels while preparing a job of this size. The job is noted only if so."""
    return in_use() or (rows >= _rows_to_go and pays_for(rows))


def plan_for(rows: int) -> None:
    """Notes that this process will count about this many rows in all, so that it need not change over midway."""
    global _rows_to_go
    if rows >= _ROWS_THAT_PAY_ALONE:
        pays_for(rows)
    elif not in_use():
        _rows_to_go = max(_rows_to_go, _ROWS_THAT_PAY_ALONE)


def portable(formula: F) -> F:
    """Marks an elementwise formula that runs as it stands on arrays and tensors, and on numbers inside kernels."""
    _unregistered.append(formula)
    return formula


@cache
def _checksum(module_name: str) -> int:
    module: Any = sys.modules[module_name]
    return zlib.crc32(module.__loader__.get_data(module.__file__))


def _modules_behind(function: Any) -> set[str]:
    """Returns the names of the modules of a function and of all our functions that it calls."""
    function = unwrap(function) if callable(function) else function
    if not getattr(function, "__module__", "").startswith("rocsolid."):
        return set()
    if not isinstance(function, FunctionType):
        return {function.__module__}
    used = getclosurevars(function)
    return {function.__module__}.union(*map(_modules_behind, [*used.nonlocals.values(), *used.globals.values()]))


def kernel(loop: F, *, signature: Any = None) -> F:
    """Compiles `loop` on first use, to run without the GIL. Other kernels may call the result too.

    The machine code is cached on disk. A cache that cannot be read or written costs only the time to compile.
    With a `signature`, the loop is compiled once for those types, and a call saves time by not checking them.
    """
    from numba import njit
    from numba.extending import overload, register_jitable

    with _lock:
        while _unregistered:
            register_jitable(error_model="numpy", forceinline=True)(_unregistered.pop())
    loop.__qualname__ += _version_of(loop)
    options = {"nogil": True, "error_model": "numpy"}
    compiled: Callable[..., Any]

    def compiler(*, cache: bool) -> Any:
        dispatcher = njit(cache=cache, **options)(loop)
        return dispatcher if signature is None else dispatcher.compile(signature)

    def first_call(*arguments: Any) -> Any:
        nonlocal compiled
        with _lock:
            if compiled is first_call:
                compiled = compiler(cache=_may_cache(Path(loop.__code__.co_filename).parent))
        return compiled(*arguments)

    compiled = first_call

    @wraps(loop)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except MemoryError:
            raise
        except Exception:
            # A loop raises nothing else, so it has not begun. A damaged cache may raise anything that a pickle can.
            with suppress(OSError, RuntimeError):
                njit(cache=True)(loop).recompile()  # This empties the loop's cache, for the next process to fill.
            compiled = compiler(cache=False)
            return compiled(*arguments)

    overload(call, jit_options=options, strict=False)(lambda *_: loop)
    return cast(F, call)


def _version_of(loop: Callable[..., Any]) -> str:
    """Returns a suffix for a loop's name that changes with all the source and the constants behind it.

    Numba names its cache after the loop, and by itself notices a change only in the loop's own file.
    """
    enclosed = [
        getattr(value, "__name__", str(value) if isinstance(value, int) else "")
        for value in getclosurevars(loop).nonlocals.values()
    ]
    return f".{''.join(enclosed)}.{sum(map(_checksum, _modules_behind(loop))):x}"


@cache
def _may_cache(source_folder: Path) -> bool:
    """Says whether Numba may look for a folder for its cache.

    It first tries the source's folder with `tempfile`, which on Windows retries for hours if it may not write there.
    """
    from rocsolid.outputs import try_folder

    if os.name == "nt" and not os.environ.get("NUMBA_CACHE_DIR"):
        try:
            (source_folder / "__pycache__").mkdir(exist_ok=True)
            try_folder(source_folder / "__pycache__")
        except OSError:
            return False
    return True
