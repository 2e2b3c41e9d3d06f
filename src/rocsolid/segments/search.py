"""Searches columns for the segments in which a metric is worse than elsewhere, beyond the luck of the search.

Influences screen all segments at once. The few best are then fitted on their own rows and tested against the rest, at
a level that is divided among all that were screened (Bonferroni). The rows of each finding are set aside before the
next is sought, so that its parents and neighbours are not found for its sake.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import Flags
from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted
from rocsolid.errors import InputError, method_name
from rocsolid.inference.estimates import estimate, estimates
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample
from rocsolid.inputs.segments import key_columns, rows_with_values
from rocsolid.measures.fit import ratio
from rocsolid.measures.metric import Metric
from rocsolid.segments.conditions import Conditions
from rocsolid.segments.grouping import with_context_of
from rocsolid.segments.screen import Candidate, Screen
from rocsolid.segments.weak import WeakSegment, WeakSegments
from rocsolid.segments.wording import noun
from rocsolid.subject import Subject

MOST_COLUMNS = 50
MOST_FINDINGS = 10
# So many of the best screened segments are fitted for each finding.
_FITTED = 8
# A segment is fitted if the screen puts it at this share of the statistic that its test needs.
_PROMISING = 0.8
# The chance of a positive at each score is read from this many stretches of the scores, cut by a sample of them.
_STRETCHES, _SAMPLED = 100, 20_000


class _Finding(NamedTuple):
    """A segment whose statistic has been fitted, with a flag for each row that is in it."""

    candidate: Candidate
    text: str
    rows: Flags


def weak_segments(counted: Counted, columns: Any, metric: Metric, asked: IntervalOptions) -> WeakSegments:
    """Searches some columns of an evaluation's rows, singly and in pairs."""
    whole, sign = counted.ranking, metric.sign
    sample, fit = whole.require_sample(method_name("weak_segments")), metric.fit(whole)
    if not np.isfinite(metric.require_defined(fit.value[0])):
        raise InputError(f"The {noun(metric)} is infinite, so no segment can be worse. Search by a bounded metric.")
    if metric.depends_on_size:
        raise InputError(
            f"The {noun(metric)} changes with the number of rows, so any small segment would look weak. Search by a "
            "share of the rows, such as top=10%, or at a threshold."
        )
    if counted.followed is not None and (metric.depends_on_prevalence or metric.needs == "probabilities"):
        raise InputError(
            f"A search cannot weight each segment for its own censoring, on which the {noun(metric)} depends. Search "
            f"by the AUC, or name the segments with {method_name('by')}."
        )
    given = key_columns(columns, sample.rows, counted.data)
    if len(given) > MOST_COLUMNS:
        raise InputError(f"A search takes at most {MOST_COLUMNS} columns, and there are {len(given):,}. Pass fewer.")
    conditions = []
    for column in given:
        (present,), has_value, _ = rows_with_values([column], sample.rows)
        conditions.append(Conditions.of(column.name or "segment", present, has_value))
    screen = Screen(whole, metric, fit, conditions)
    findings = list(islice(_Search(whole, metric, conditions, screen, 1 - asked.confidence_level), MOST_FINDINGS))
    rows = sorted((_figures(whole, metric, own, asked) for own in findings), key=lambda row: sign * row.value)
    return WeakSegments(
        columns=tuple(own.name for own in conditions),
        metric=metric.name,
        definition=metric,
        segments=tuple(rows),
        overall=estimate(whole, metric, asked, fit),
        n_searched=screen.n_segments,
        has_enough_rows=screen.has_enough_rows,
        cut_short=tuple(own.name for own in conditions if own.is_cut_short),
        is_complete=len(findings) < MOST_FINDINGS,
        confidence_level=asked.confidence_level,
        subject=Subject.of(counted),
    )


@dataclass(frozen=True)
class _Search:
    """Iterating gives the clearest weak segment among the rows that are left, until there is none."""

    whole: Ranking
    metric: Metric
    columns: Sequence[Conditions]
    screen: Screen
    alpha: float

    def __iter__(self) -> Iterator[_Finding]:
        is_left = np.ones(len(self.columns[0].levels), np.bool_)
        while (found := self._clearest(is_left)) is not None:
            found = self._simplified(found, is_left)
            yield found
            self.screen.remove(found.rows & is_left)
            is_left &= ~found.rows

    def _clearest(self, is_left: Flags) -> _Finding | None:
        """Fits the best screened segments, and returns the best of those that pass."""
        best, most = None, -np.inf
        promising = (own for own in self.screen.candidates() if own.statistic > _PROMISING * self._critical(own.share))
        for candidate in islice(promising, _FITTED):
            # The screen's merit is seldom below the fit's, so a candidate that lags there is not worth fitting.
            if candidate.merit < most:
                break
            if (found := self._tested(candidate, is_left)) is not None and found.candidate.merit > most:
                best, most = found, found.candidate.merit
        return best

    def _simplified(self, found: _Finding, is_left: Flags) -> _Finding:
        """Drops a condition that leaves out few rows, unless those do better beyond the luck of choosing it."""
        for simpler in self.screen.parts_of(found.candidate):
            among = self._rows(simpler) & is_left
            if not _is_most(found.rows, among):
                continue
            critical = self._critical(found.candidate.share / simpler.share)
            is_needed = self._statistic(found.rows, among, critical) > critical
            if not is_needed and (wider := self._tested(simpler, is_left)) is not None:
                return wider
        return found

    def _tested(self, candidate: Candidate, is_left: Flags) -> _Finding | None:
        """Returns a segment if it is mostly new, and worse than the other rows that are left."""
        rows, critical = self._rows(candidate), self._critical(candidate.share)
        if not _is_most(is_left, rows) or not (statistic := self._statistic(rows, is_left, critical)) > critical:
            return None
        # Setting rows aside can make a segment look weak that is not so as a whole, which is how it is reported.
        plain = self._critical(1)
        if not is_left.all() and not self._statistic(rows, np.ones_like(rows), plain) > plain:
            return None
        text = " and ".join(self.columns[column].texts[condition] for column, condition in candidate.conditions)
        return _Finding(candidate._replace(statistic=statistic), text, rows)

    def _rows(self, candidate: Candidate) -> Flags:
        """Flags the rows that meet all the conditions of a segment."""
        meets = [self.columns[column].rows(condition) for column, condition in candidate.conditions]
        return np.asarray(np.logical_and.reduce(meets))

    def _critical(self, share: float) -> float:
        """Returns the standard errors that a test needs, given its share of the chance of a false finding."""
        return -NormalDist().inv_cdf(min(max(self.alpha * share, 1e-15), 0.25))

    def _statistic(self, rows: Flags, among: Flags, critical: float) -> float:
        """Returns by how many standard errors a segment is worse than the rest, or NaN if that is not known.

        The standard error is read from the ends of their own intervals at the critical value that face each other
        (Newcombe, 1998), which allows for clusters, few rows and a value near its bound.
        """
        if not (among & ~rows).any():
            return np.nan
        asked, sign = IntervalOptions(1 - 2 * NormalDist().cdf(-critical)), self.metric.sign
        found = estimates(_split(self.whole, rows, among), self.metric, asked)
        (rest, own), ends = found.value, (found.low, found.high)[::sign]
        return float(critical * ratio(sign * (rest - own), np.hypot(ends[0][0] - rest, ends[1][1] - own)))


def _is_most(rows: Flags, among: Flags) -> bool:
    """Tells whether some rows hold more than half of others."""
    return bool(2 * np.count_nonzero(rows & among) > np.count_nonzero(among))


def _split(whole: Ranking, rows: Flags, among: Flags) -> Ranking:
    """Counts the rows `among` all in two groups: those that are not in a segment, and those that are."""
    sample = whole.require_sample("A search")
    if not among.all():
        sample, rows = sample.where(among), rows[among]
    return with_context_of(whole, Ranking.of(sample, rows.astype(np.int64)))


def _figures(whole: Ranking, metric: Metric, finding: _Finding, asked: IntervalOptions) -> WeakSegment:
    """Estimates the metric on all the rows of a finding, and on the others."""
    split = _split(whole, finding.rows, np.ones(1, np.bool_))
    found, (negatives, positives) = estimates(split, metric, asked), map(int, split.tally.rows[1])
    return WeakSegment(
        segment=finding.text,
        n_rows=positives + negatives,
        value=float(found.value[1]),
        low=float(found.low[1]),
        high=float(found.high[1]),
        elsewhere=float(found.value[0]),
        expected=_expected(whole, metric, finding.rows),
        n_positive=positives,
        n_negative=negatives,
    )


def _expected(whole: Ranking, metric: Metric, rows: Flags) -> float:
    """Returns the metric that a segment's scores would have if each meant the same there as in all rows.

    This is the case-mix-corrected value of Vergouwe, Moons and Steyerberg (2010). Each stretch of the scores has the
    share of positives that it has overall, and each row counts as both a positive and a negative in those shares.
    """
    sample = whole.require_sample("A search")
    mass = np.ones(len(rows)) if sample.rows.mass is None else sample.rows.mass
    sampled = np.sort(sample.scores[:: len(rows) // _SAMPLED + 1])
    stretch = np.searchsorted(sampled[np.arange(_STRETCHES) * len(sampled) // _STRETCHES], sample.scores, "right")
    chance = ratio(np.bincount(stretch, mass * sample.is_positive), np.bincount(stretch, mass))[stretch[rows]]
    weight, scores = (mass[rows] * np.stack([chance, 1 - chance])).ravel(), np.tile(sample.scores[rows], 2)
    amount = None if sample.rows.amount is None else np.tile(sample.rows.amount[rows], 2)
    both = Rows(weight.shape, weight=weight, weight_unit=sample.rows.weight_unit, amount=amount)
    doubled = Sample(np.arange(len(weight)) < len(chance), scores, both, sample.direction).where(weight > 0)
    return float(metric.fit(with_context_of(whole, Ranking.of(doubled))).value_alone()[0])
