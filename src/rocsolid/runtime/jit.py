"""This module compiles loops with Numba, which it imports only then. `counting.dispatch` decides when that is."""

import os
import sys
from _thread import allocate_lock
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from inspect import getclosurevars, unwrap
from types import FunctionType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_unregistered: list[Callable[..., Any]] = []
_loops: set[Callable[..., Any]] = set()
_lock = allocate_lock()


class NotCachedError(Exception):
    """A kernel was called whose machine code is not in the cache, and nobody had allowed it to be compiled."""


class _Permit:
    """Kernels may be compiled while any thread is inside `with permit`, since its work may run on all the others."""

    def __init__(self) -> None:
        self.holders: list[None] = []

    def __enter__(self) -> None:
        self.holders.append(None)

    def __exit__(self, *_: object) -> None:
        self.holders.pop()


permit = _Permit()


def portable(formula: F) -> F:
    """Marks an elementwise formula that runs as it stands on arrays and tensors, and on numbers inside kernels."""
    _unregistered.append(formula)
    return formula


@cache
def load() -> bool:
    """Imports Numba, and says whether it will compile, which `NUMBA_DISABLE_JIT` forbids."""
    # Threads that import different parts of Numba at once can meet it half loaded, so it is loaded first.
    import numba
    from numba.core import event

    class CompileListener(event.Listener):  # type: ignore[misc]
        """Numba announces a compilation once it has looked in its cache in vain."""

        def on_start(self, announced: Any) -> None:
            if not permit.holders and getattr(announced.data["dispatcher"], "py_func", None) in _loops:
                raise NotCachedError

        def on_end(self, announced: Any) -> None:
            pass

    event.register("numba:compile", CompileListener())
    return not numba.config.DISABLE_JIT


def kernel(loop: F, *, signature: Any = None) -> F:
    """Compiles `loop` on first use, to run without the GIL. Other kernels may call the result too.

    The machine code is cached on disk. A cache that cannot be read or written costs only the time to compile.
    With a `signature`, the loop is compiled at once for those types, and a call saves time by not checking them.
    """
    from numba import njit
    from numba.extending import overload, register_jitable

    with _lock:
        while _unregistered:
            register_jitable(error_model="numpy", forceinline=True)(_unregistered.pop())
    loop.__qualname__ += _version_of(loop)
    _loops.add(loop)
    options = {"nogil": True, "error_model": "numpy"}
    compiled: Any = None

    def compiler(*, cache: bool) -> Any:
        dispatcher = njit(cache=cache, **options)(loop)
        return dispatcher if signature is None else dispatcher.compile(signature)

    def through_cache(use: Callable[[Any], Any]) -> Any:
        nonlocal compiled
        try:
            if compiled is None:
                with _lock:
                    compiled = compiled or compiler(cache=_may_cache(loop.__code__.co_filename))
            return use(compiled)
        except (MemoryError, NotCachedError):
            raise
        except Exception:
            # A loop raises nothing else, so it has not begun. A damaged cache may raise anything that a pickle can.
            with suppress(OSError, RuntimeError):
                njit(cache=True)(loop).recompile()  # This empties the loop's cache, for the next process to fill.
            compiled = compiler(cache=False)
            return use(compiled)

    if signature is not None:
        return cast(F, through_cache(lambda code: code))

    @wraps(loop)
    def call(*arguments: Any) -> Any:
        return through_cache(lambda code: code(*arguments))

    overload(call, jit_options=options, strict=False)(lambda *_: loop)
    return cast(F, call)


@cache
def _checksum(module_name: str) -> int:
    from zlib import crc32

    module: Any = sys.modules[module_name]
    return crc32(module.__loader__.get_data(module.__file__))


def _modules_behind(function: Any) -> set[str]:
    """Returns the names of the modules of a function and of all our functions that it calls."""
    function = unwrap(function) if callable(function) else function
    if not getattr(function, "__module__", "").startswith("rocsolid."):
        return set()
    if not isinstance(function, FunctionType):
        return {function.__module__}
    used = getclosurevars(function)
    return {function.__module__}.union(*map(_modules_behind, [*used.nonlocals.values(), *used.globals.values()]))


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
def _may_cache(source_file: str) -> bool:
    """Says whether Numba may look for a folder for its cache.

    It first tries the source's folder with `tempfile`, which on Windows retries for hours if it may not write there.
    """
    from pathlib import Path

    from rocsolid.runtime.outputs import try_folder

    if os.name == "nt" and not os.environ.get("NUMBA_CACHE_DIR"):
        folder = Path(source_file).with_name("__pycache__")
        try:
            folder.mkdir(exist_ok=True)
            try_folder(folder)
        except OSError:
            return False
    return True
