"""When to use compiled kernels, and how they are compiled. Numba is imported only once they are used."""

import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from inspect import getclosurevars
from types import FunctionType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

# Importing Numba and loading its kernels takes as long as NumPy does for some millions of rows. A process that has
# come this far will usually go on, so it pays that price once. Each call counts for its overhead as well.
_ROWS_THAT_PAY = 2_000_000
_ROWS_PER_CALL = 1_000
# A process that ends with its job has only that job to earn the price back in.
_ROWS_THAT_PAY_ALONE = 5_000_000

_rows_to_go = {"always": 0, "never": float("inf")}.get(os.environ.get("ROCSOLID_KERNELS", ""), _ROWS_THAT_PAY)
_unregistered: list[Callable[..., Any]] = []


def in_use() -> bool:
    """Whether this process has changed over to the kernels."""
    return _rows_to_go <= 0


def pays_for(rows: int) -> bool:
    """Notes a job of this size, and says whether it and all later ones use the kernels."""
    global _rows_to_go
    left = _rows_to_go - rows - _ROWS_PER_CALL
    if left <= 0:
        # Threads that import different parts of Numba at once can meet it half loaded, so it is loaded first.
        import_module("numba")
    _rows_to_go = left
    return in_use()


def would_pay_for(rows: int) -> bool:
    """Whether to use the kernels on the way to a job of this size, which is noted only if they are."""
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
    """The modules of a function and of all of ours that it calls."""
    function = getattr(function, "py_func", function)
    if not getattr(function, "__module__", "").startswith("rocsolid."):
        return set()
    if not isinstance(function, FunctionType):
        return {function.__module__}
    used = getclosurevars(function)
    return {function.__module__}.union(*map(_modules_behind, [*used.nonlocals.values(), *used.globals.values()]))


def kernel(loop: F, *, signature: Any = None) -> F:
    """`loop` compiled on first use, free of the GIL, and cached on disk where there is a folder to write to.

    With a `signature` it is compiled at once, and a call does not check the types of its arguments.
    """
    from numba import njit
    from numba.core.compiler_lock import global_compiler_lock
    from numba.extending import register_jitable

    with global_compiler_lock:
        while _unregistered:
            register_jitable(error_model="numpy", forceinline=True)(_unregistered.pop())
    # Numba names its cache after the loop, and notices a change only in the loop's own file.
    enclosed = [
        getattr(value, "__name__", str(value) if isinstance(value, int) else "")
        for value in getclosurevars(loop).nonlocals.values()
    ]
    loop.__qualname__ += f".{''.join(enclosed)}.{sum(map(_checksum, _modules_behind(loop))):x}"
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(loop)
    with suppress(RuntimeError):  # Numba found no folder for its cache.
        compiled.enable_caching()
        compiled._cache.save_overload = _if_there_is_room(compiled._cache.save_overload)
    return cast(F, compiled if signature is None else compiled.compile(signature))


def _if_there_is_room(save: Callable[..., None]) -> Callable[..., None]:
    def attempt(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    return attempt
