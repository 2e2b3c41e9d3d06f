"""This module alone chooses between NumPy and the compiled kernels.

Each step of counting is written in NumPy, and has a faster twin of the same name in `counting.kernels`. The twins give
the same answers in the same form, so any step may follow any other.

A twin has a price: Numba must be loaded and, unless an earlier process left the machine code in its cache, must compile
it. Each price is paid only once the time that would have been saved has passed it. So a process never spends more on
waiting than it has already lost by not waiting.
"""

import os
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from functools import cache, wraps
from importlib import import_module
from typing import Any, TypeVar, cast

from rocsolid.runtime import jit

F = TypeVar("F", bound=Callable[..., Any])

mode = os.environ.get("ROCSOLID_KERNELS")
"""This is "always" or "never" where the user has made the choice."""

# Times are estimated from the rows, in seconds of a machine with two cores. A clock would make runs differ.
_LOADING = 0.8
_SAVED_BY_A_CALL = 30e-6

_forgone_in_all = 0.0
_forgone: dict[Hashable, float] = {}
_not_cached: set[Hashable] = set()


@cache
def _twin(module: str, name: str) -> Any:
    """Returns a function of `counting.kernels`, or None if Numba is set not to compile."""
    return getattr(import_module(f"rocsolid.counting.kernels.{module}"), name) if jit.load() else None


def with_kernel(
    module: str, job: Callable[..., tuple[Any, ...]], *, saves_ns: float, compiles_in: float
) -> Callable[[F], F]:
    """Lets a step be done by its twin, wherever that pays.

    Args:
        module: The module of `counting.kernels` that holds the twin.
        job: Takes the step's arguments, and gives its number of rows and then all that its machine code depends on.
        saves_ns: The nanoseconds that the twin saves on each row.
        compiles_in: The seconds that it takes to compile.
    """

    def decorate(step: F) -> F:
        name = step.__name__

        @wraps(step)
        def choose(*arguments: Any, **keywords: Any) -> Any:
            global _forgone_in_all
            if mode == "never":
                return step(*arguments, **keywords)
            rows, *kind = job(*arguments, **keywords)
            variant, saving = (name, *kind), _SAVED_BY_A_CALL + rows * saves_ns * 1e-9
            if mode != "always" and _forgone_in_all < _LOADING:
                _forgone_in_all += saving
                if _forgone_in_all < _LOADING:
                    return step(*arguments, **keywords)
            # What has gone toward loading Numba does not count again toward compiling.
            forgone = _forgone.get(variant, 0.0) + saving
            may_compile = mode == "always" or forgone >= compiles_in
            if (may_compile or variant not in _not_cached) and (twin := _twin(module, name)):
                try:
                    with jit.permit if may_compile else nullcontext():
                        found = twin(*arguments, **keywords)
                except jit.NotCachedError:
                    _not_cached.add(variant)
                else:
                    _not_cached.discard(variant)
                    _forgone[variant] = 0.0
                    return found
            _forgone[variant] = forgone
            return step(*arguments, **keywords)

        return cast(F, choose)

    return decorate
