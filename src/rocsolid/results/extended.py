"""Summaries that go on to further results, for the figures of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocsolid.results.comparison import ComparisonSummary
from rocsolid.results.evaluation import Summary
from rocsolid.results.record import Record


@dataclass(frozen=True, repr=False)
class SummaryAndMore(Summary):
    """The main figures of an evaluation, and further results under their names."""

    more: Mapping[str, Sequence[Record]]


@dataclass(frozen=True, repr=False)
class ComparisonAndMore(ComparisonSummary):
    """The main figures of a comparison, and further results under their names."""

    more: Mapping[str, Sequence[Record]]
