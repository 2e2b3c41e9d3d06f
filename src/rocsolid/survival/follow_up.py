"""How long each row was followed and how that ended, and the chance of having been followed so long."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.errors import InputError, option
from rocsolid.inputs import options
from rocsolid.inputs.rows import Rows
from rocsolid.runtime.caching import cached_property


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The outcome of each row in use. A row that neither had the event nor was censored had a competing event."""

    times: Floats
    """The distinct times, in rising order."""
    rank: Ints
    """The index of each row's time in `times`."""
    is_event: Flags
    is_censored: Flags
    rows: Rows

    @property
    def is_competing(self) -> Flags:
        """Whether each row had another event, after which it cannot have this one."""
        return ~(self.is_event | self.is_censored)

    @property
    def mass(self) -> Floats:
        """Each row's weight times its count."""
        return np.broadcast_to(1.0 if self.rows.mass is None else self.rows.mass, self.rank.shape)

    def n_rows(self, chosen: Flags) -> int:
        """Counts some of the rows, with `count` expanded."""
        return int(np.count_nonzero(chosen) if self.rows.count is None else self.rows.count @ chosen)

    def redrawn(self, count: Floats) -> "FollowUp":
        """Returns the follow-up in which each row occurs so many times."""
        return replace(self, rows=replace(self.rows, count=count))

    @cached_property
    def observed(self) -> Floats:
        """The Kaplan-Meier chance of staying uncensored until just before each time, and then past the last.

        Events come first at a shared time, so their rows are not at risk of being censored then.
        """
        mass, size = self.mass, len(self.times)
        censored = np.bincount(self.rank, mass * self.is_censored, size)
        later = np.append(np.cumsum(np.bincount(self.rank, mass, size)[:0:-1])[::-1], 0.0)
        stays = np.divide(later, later + censored, out=np.ones(size), where=censored > 0)
        return np.append(1.0, np.cumprod(stays))

    def n_times_by(self, horizon: Any) -> int:
        """Counts the distinct times up to and including a horizon, and refuses one that shows nothing."""
        horizon = options.at_least("horizon", horizon, 0)
        n_times, first = int(np.searchsorted(self.times, horizon, "right")), self.rank[self.is_event].min()
        if n_times <= first:
            raise InputError(
                f"No row has the event by {option('horizon', horizon)}: the first has it at {self.times[first]:g}. "
                "Pass a later horizon, in the unit of the times."
            )
        if horizon > self.times[-1]:
            raise self.past_the_end(horizon)
        return n_times

    def past_the_end(self, horizon: float) -> InputError:
        """Returns the error for a horizon at which no row is still observed."""
        return InputError(
            f"No row is followed past {option('horizon', horizon)}: the longest time is {self.times[-1]:g}. "
            "Pass an earlier horizon, in the unit of the times."
        )
