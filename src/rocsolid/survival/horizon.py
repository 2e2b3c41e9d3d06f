"""Whether the event has come by a horizon, as a sample of two classes that is weighted for its censoring."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.counting.ranking import Ranking
from rocsolid.display import numbers
from rocsolid.engines.job import Counted
from rocsolid.inputs.labels import Classes
from rocsolid.inputs.sample import Sample
from rocsolid.survival.expected import unobserved
from rocsolid.survival.follow_up import FollowUp
from rocsolid.survival.reading import Followed

FEW_OBSERVED = 30
"""With fewer rows than this past a horizon, a figure there rests on a few heavy ones."""


def doubts_of_horizon(follow_up: FollowUp, n_times: int) -> Iterator[str]:
    """Says so if censoring leaves few rows past a horizon, given the number of times up to it."""
    n_past, chance = follow_up.n_rows(follow_up.rank >= n_times), follow_up.observed[n_times]
    if n_past < FEW_OBSERVED and chance < 1 / 2:
        yield (
            f"Past this horizon, censoring leaves only {numbers.counted(n_past, 'row')} observed. They stand for all "
            "that are still waiting, so the figures are unsteady. Choose an earlier horizon."
        )


def _remarks(follow_up: FollowUp, horizon: float, n_times: int, is_censored: Flags) -> Iterator[str]:
    if n_censored := follow_up.n_rows(is_censored):
        yield (
            f"The outcome at {horizon:g} is not known for {numbers.counted(n_censored, 'censored row')}. The other "
            "rows are weighted by the inverse of their chance of being observed, to stand for those too."
        )
    yield from doubts_of_horizon(follow_up, n_times)


def at_horizon(models: Sequence[Followed], horizon: float) -> Iterator[Counted]:
    """Counts each model's rows whose outcome at a horizon is known, with the weights of Uno and others (2007)."""
    follow_up = models[0].follow_up
    n_times = follow_up.n_times_by(horizon)
    if n_times == len(follow_up.times) and (follow_up.observed[-1] == 0 or not follow_up.is_competing.any()):
        raise follow_up.past_the_end(horizon)
    has_ended = follow_up.rank < n_times
    is_censored = has_ended & follow_up.is_censored
    remarks = tuple(_remarks(follow_up, horizon, n_times, is_censored))
    ended_at = np.minimum(follow_up.rank, n_times)
    stages, chance = follow_up.as_given(2 * ended_at + is_censored), follow_up.observed[ended_at]
    rows, is_known, is_positive = follow_up.rows, stages & 1 == 0, follow_up.as_given(has_ended & follow_up.is_event)
    if has_censored := is_censored.any():
        rows = rows.where(is_known).divided_by(follow_up.observed[stages[is_known] >> 1])
    classes = Classes(f"event by {horizon:g}", f"no event by {horizon:g}")
    origin = (
        f"A positive had the event by a time of {horizon:g}, and any with a competing event was a negative. Those "
        "censored by then were left out, and the others weighted by the inverse of their Kaplan-Meier chance of being "
        "observed (Uno and others, 2007), which intervals take as known."
    )
    for model in models:
        followed = replace(model.counted.ranking.require_sample("A horizon"), is_positive=is_positive, stages=stages)
        sample = Sample(is_positive[is_known], followed.scores[is_known], rows, followed.direction)
        naming = replace(model.counted.naming, classes=classes, labels=None, origin=origin)
        ranking = Ranking.of(sample, by_row=len(models) > 1)
        if has_censored:
            ranking = replace(ranking, unobserved=unobserved(follow_up, followed, is_censored, chance))
        counted = replace(model.counted, ranking=ranking, naming=naming, remarks=remarks)
        yield replace(counted, followed=followed) if has_censored else counted


def usual_horizons(follow_up: FollowUp) -> list[float]:
    """Returns the times by which 10%, 15% and so on to 90% of the events have come, short of the last time of all."""
    events = np.cumsum(np.bincount(follow_up.rank, follow_up.is_event * follow_up.mass))
    chosen = np.unique(np.searchsorted(events, np.linspace(0.1, 0.9, 17) * events[-1]))
    if chosen[0] == len(follow_up.times) - 1:
        raise follow_up.past_the_end(follow_up.times[-1])
    return list(follow_up.times[chosen[chosen < len(follow_up.times) - 1]].tolist())
