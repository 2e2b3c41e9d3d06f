"""The interval that a caller asks for."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from rocsolid.errors import InputError, option
from rocsolid.inputs import options

Method: TypeAlias = Literal["auto", "delong", "bootstrap"]
Seed: TypeAlias = "int | np.random.Generator | None"

MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True)
class IntervalOptions:
    """The keywords of every method that gives an `Estimate`, checked."""

    confidence_level: float = 0.95
    method: Method = "auto"
    n_resamples: int = 2000
    rng: Any = None

    def __post_init__(self) -> None:
        options.one_of("method", self.method, ("auto", "delong", "bootstrap"))
        object.__setattr__(self, "confidence_level", options.share("confidence_level", self.confidence_level))
        object.__setattr__(
            self, "n_resamples", options.whole_number("n_resamples", self.n_resamples, 2, MOST_RESAMPLES)
        )

    def generator(self) -> "np.random.Generator":
        """The caller's random numbers or, with none given, the same ones every time."""
        try:
            return np.random.default_rng(0 if self.rng is None else self.rng)
        except (TypeError, ValueError):
            raise InputError(
                f"{option('rng', self.rng)} is no seed. Pass a whole number from 0 up or, in Python, a Generator."
            ) from None
