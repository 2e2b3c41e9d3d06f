"""The counted rows of the models that are compared, and the remarks that hold for any figure of theirs."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from rocsolid.caching import cached_property
from rocsolid.comparison import contrasts
from rocsolid.comparison.crossing import Outline, crossing_remarks
from rocsolid.comparison.result import Compared, Models
from rocsolid.comparison.verdicts import checked_margin, judged
from rocsolid.counting.ranking import Ranking
from rocsolid.engines.job import Counted
from rocsolid.errors import option, quoted
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.variance import Clusters, effective_sizes
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.metric import Metric
from rocsolid.subject import Subject

_CHANGES_THAT_IDENTIFY = 10


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Several models, the baseline first."""

    counted: Mapping[Any, Counted]
    paired: bool
    """Whether the models scored the same rows."""

    @property
    def names(self) -> list[Any]:
        """The names of the models."""
        return list(self.counted)

    @property
    def baseline(self) -> Any:
        """The name of the model that the others are compared with."""
        return self.names[0]

    @property
    def rankings(self) -> list[Ranking]:
        """The ranking of each model."""
        return [own.ranking for own in self.counted.values()]

    @cached_property
    def subject(self) -> Models:
        """What was compared."""
        return Models(self.baseline, self.paired, {name: Subject.of(own) for name, own in self.counted.items()})

    def compare_on(self, each: list[Metric], margin: float, asked: IntervalOptions, remarks: list[str]) -> Compared:
        """The models compared on a figure, given as `each` model has it."""
        margin = checked_margin(margin, each[0])
        if self.paired:
            found, about_rows = contrasts.paired(self.rankings, each[0], asked), self.dropped()
        else:
            found, about_rows = contrasts.independent(self.rankings, each, asked), self._shared_rows
        return judged(self.names, found, each[0], margin, asked, [*self.backwards, *about_rows, *remarks])

    @cached_property
    def backwards(self) -> list[str]:
        """Any model beats a baseline that is read the wrong way round, on any figure."""
        suspects = (name for name, own in self.counted.items() if ROC_AUC.fit(own.ranking).value[0] < 0.5)
        return [
            f"The AUC of {quoted(name)} is below 0.5 beyond doubt. Check the positive class and its "
            f"{option('direction')}."
            for name in suspects
            if (high := estimate(self.counted[name].ranking, ROC_AUC, IntervalOptions()).high) is not None
            and high < 0.5
        ]

    @cached_property
    def crossings(self) -> list[str]:
        """Remarks on the candidates whose ROC curve crosses the baseline's."""
        baseline, *others = (
            Outline.of(ranking.tally, effective_sizes(ranking, Clusters.of(ranking))[0]) for ranking in self.rankings
        )
        candidates = zip(self.names[1:], others, strict=True)
        return [remark for name, own in candidates for remark in crossing_remarks(name, own, self.baseline, baseline)]

    def dropped(self) -> list[str]:
        """A remark on the rows that paired models lost to missing values, if any."""
        rows = self.rankings[0].require_sample("A paired comparison").rows
        if not rows.n_dropped:
            return []
        causes = ", ".join(f"{size:,} in {title}" for title, size in rows.gaps.items())
        return [f"Missing values cost all models {rows.n_dropped:,} of the rows: {causes}."]

    def unequal_prevalences(self) -> list[str]:
        """A remark on samples whose prevalences differ, if they do."""
        prevalences = [own.prevalence for own in self.counted.values()]
        if max(prevalences) <= 1.01 * min(prevalences):
            return []
        return [
            f"The prevalence runs from {min(prevalences):.3g} to {max(prevalences):.3g}, and average precision rises "
            f"with it. To compare the ranking alone, evaluate each sample with the same {option('prevalence')}."
        ]

    @cached_property
    def _shared_rows(self) -> list[str]:
        samples = zip(self.names, (ranking.sample for ranking in self.rankings), strict=True)
        labels = [(name, sample.is_positive) for name, sample in samples if sample is not None]
        for (first, a), (second, b) in combinations(labels, 2):
            # Labels in blocks of one class match by design, and a few match by chance.
            if np.array_equal(a, b) and np.count_nonzero(a[1:] != a[:-1]) > _CHANGES_THAT_IDENTIFY:
                return [
                    f"{quoted(first)} and {quoted(second)} have the same labels in the same order. If these are the "
                    "same rows, this test is the wrong one: use compare."
                ]
        return []
