"""The options that choose an interval."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from rocsolid.cli.parameters import INTERVALS, SHARE
from rocsolid.cli.values import given, refuse
from rocsolid.inference.options import IntervalOptions

ConfidenceLevel = Annotated[float, SHARE, Parameter(group=INTERVALS, metavar="C", help="The level of every interval.")]


@Parameter(name="*", group=INTERVALS)
@dataclass(frozen=True, kw_only=True)
class Intervals:
    """How to find intervals."""

    confidence_level: ConfidenceLevel = 0.95
    method: Literal["auto", "delong", "bootstrap"] = "auto"
    """auto holds in small samples too; delong is the textbook interval."""
    n_resamples: Annotated[int | None, Parameter(metavar="N")] = None
    """The replicates of the bootstrap, 2000 by default."""
    rng: Annotated[int | None, Parameter(metavar="SEED")] = None
    """The seed of the bootstrap. Without one, every run is the same too."""

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords for any method that gives an estimate."""
        return given(self)

    @property
    def chosen_method(self) -> str | None:
        """The method, unless it is the default."""
        return None if self.method == "auto" else self.method

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.method != "bootstrap":
            refuse("is for the bootstrap. Add --method bootstrap.", n_resamples=self.n_resamples, rng=self.rng)
        asked = IntervalOptions(**self.keywords)
        if self.rng is not None:
            asked.generator()

    def remarks(self, *exceptions: str | bool) -> list[str]:
        """Which intervals are by the method asked for. Tables have the default ones, and are named as `exceptions`."""
        if self.method == "auto":
            return []
        tables = " and of ".join(name for name in exceptions if isinstance(name, str))
        return [f"The intervals are by --method {self.method}" + f", except those of {tables}" * bool(tables) + "."]
