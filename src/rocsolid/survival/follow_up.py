"""How long each row was followed and how that ended, and the chance of having been followed so long."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsolid.arrays import Array, Flags, Floats, Ints, Numbers
from rocsolid.counting.keys import Order
from rocsolid.counting.packed import Unsorted
from rocsolid.counting.sort import sort_rows
from rocsolid.errors import InputError, option
from rocsolid.inputs import options
from rocsolid.inputs.rows import Rows
from rocsolid.measures.kaplan_meier import chance_uncensored
from rocsolid.runtime.caching import cached_property


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The outcome of each row in use, in the order of the times, with the censored rows last at each.

    A row that neither had the event nor was censored had a competing event.
    """

    times: Floats
    """The distinct times, in rising order."""
    rank: Ints
    """The index of each row's time in `times`."""
    is_event: Flags
    is_censored: Flags
    order: Ints
    """The position of each row among `rows`, which stand as they were given."""
    rows: Rows

    @classmethod
    def of(cls, times: Floats, is_event: Flags, is_censored: Flags, rows: Rows) -> "FollowUp":
        """Sorts the outcomes of some rows."""
        # Times are 0 or more, so their bits rise with them, and the sign's bit can make room for another.
        stages = times.astype(np.float64, copy=False).view(np.uint64) << np.uint64(1) | is_censored
        unsorted = Unsorted(Order(stages.dtype, "lower"), stages, is_censored, carries="numbers")
        order = np.asarray(sort_rows(unsorted)[0].payload, np.int64)
        times = times.take(order)
        is_new = np.append(True, times[1:] != times[:-1])
        return cls(times[is_new], np.cumsum(is_new) - 1, is_event.take(order), is_censored.take(order), order, rows)

    def by_time(self, of_rows: Numbers | None) -> Numbers:
        """Puts a value for each of `rows` in the order of the times. None stands for 1 in every row."""
        return 1.0 if of_rows is None else np.take(of_rows, self.order)

    def as_given(self, values: Array) -> Array:
        """Undoes `by_time`."""
        placed = np.empty_like(values)
        placed[self.order] = values
        return placed

    @property
    def is_competing(self) -> Flags:
        """Whether each row had another event, after which it cannot have this one."""
        return ~(self.is_event | self.is_censored)

    @cached_property
    def mass(self) -> Floats:
        """Each row's weight times its count."""
        return np.broadcast_to(self.by_time(self.rows.mass), self.rank.shape)

    def n_rows(self, chosen: Flags) -> int:
        """Counts some of the rows, with `count` expanded."""
        return int(np.count_nonzero(chosen) if self.rows.count is None else self.by_time(self.rows.count) @ chosen)

    def redrawn(self, count: Floats) -> "FollowUp":
        """Returns the follow-up in which each row occurs so many times."""
        return replace(self, rows=replace(self.rows, count=count))

    @cached_property
    def ties(self) -> tuple[Ints, Ints]:
        """Where the run of each row starts and stops. A run shares one time, and is all censored or not at all."""
        stages = 2 * self.rank + self.is_censored
        edges = np.flatnonzero(np.r_[True, stages[1:] != stages[:-1], True])
        if len(edges) > len(stages):
            return edges[:-1], edges[1:]
        return np.repeat(edges[:-1], np.diff(edges)), np.repeat(edges[1:], np.diff(edges))

    @cached_property
    def observed(self) -> Floats:
        """The Kaplan-Meier chance of staying uncensored until just before each time, and then past the last."""
        ended, censored = (np.bincount(self.rank, mass) for mass in (self.mass, self.mass * self.is_censored))
        return np.append(1.0, chance_uncensored(ended, censored))

    def n_times_by(self, horizon: Any) -> int:
        """Counts the distinct times up to and including a horizon, and refuses one that shows nothing."""
        horizon = options.at_least("horizon", horizon, 0)
        n_times, first = int(np.count_nonzero(self.times <= horizon)), self.rank[self.is_event.argmax()]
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
