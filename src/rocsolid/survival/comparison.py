"""`compare_survival`, and the methods of a comparison of models on times to an event."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from rocsolid.comparison.comparison import Comparison
from rocsolid.differences.contrasts import Estimator, covariance_of_replicates, paired_covariance
from rocsolid.differences.result import Compared
from rocsolid.differences.verdicts import compare_estimates
from rocsolid.display import show
from rocsolid.display.findings import Findings
from rocsolid.display.report.contents import Report, Section
from rocsolid.display.result import Result
from rocsolid.engines.job import Job
from rocsolid.evaluation import Evaluation
from rocsolid.inference.options import IntervalOptions, Method, Seed
from rocsolid.inputs import models
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.metric import checked_margin
from rocsolid.survival.concordance import Concordance, Weighting
from rocsolid.survival.evaluation import SurvivalEvaluation
from rocsolid.survival.horizon import at_horizon
from rocsolid.survival.reading import Followed, read_followed
from rocsolid.survival.result import Cohort, SurvivalComparisonSummary

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


def compare_survival(
    time: Any,
    event: Any,
    scores: Any,
    *,
    baseline: Any = None,
    data: Any = None,
    positive: Any = 1,
    censored: Any = 0,
    direction: Direction | Mapping[Any, Direction] = "higher",
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    missing: Missing = "raise",
    ignore: Any = None,
) -> "SurvivalComparison":
    """Compares models of the time to an event that scored the same rows.

    `scores`, `baseline` and `direction` are as for `compare`, and the rest as for `evaluate_survival`.
    """
    columns = models.read_models(scores, data)
    names = models.baseline_first(list(columns), baseline)
    job = Job(
        event,
        scores,
        data,
        positive,
        weight=weight,
        count=count,
        cluster=cluster,
        missing=missing,
        amount=amount,
        ignore=ignore,
    )
    followed = read_followed(
        time, job, censored, [columns[name] for name in names], models.directions_of(names, direction)
    )
    return SurvivalComparison(dict(zip(names, followed, strict=True)))


@dataclass(frozen=True, repr=False, eq=False)
class SurvivalComparison(Result):
    """Several models of the time to an event, with the baseline first. `comparison[name]` is one model's evaluation."""

    _models: Mapping[Any, Followed]

    def __getitem__(self, name: Any) -> SurvivalEvaluation:
        models.require_model(name, list(self), "")
        return SurvivalEvaluation(self._models[name])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    @property
    def subject(self) -> Cohort:
        """The rows that were followed."""
        return Cohort.of(next(iter(self._models.values())))

    @property
    def table(self) -> "pl.DataFrame":
        """The table of `concordance()`, which has a row for each model."""
        return self.concordance().table

    def summary(self, **keywords: Any) -> SurvivalComparisonSummary:
        """Returns the record that `print` and `to_dict` show. It takes the keywords of `concordance`."""
        return SurvivalComparisonSummary(**vars(self.subject), concordance=self.concordance(**keywords))

    def concordance(
        self,
        weighting: Weighting = "harrell",
        horizon: float | None = None,
        *,
        margin: float = 0.0,
        confidence_level: float = 0.95,
        method: Method = "auto",
        n_resamples: int = 2000,
        rng: Seed = None,
    ) -> Compared:
        """Compares the models on the concordance. `margin` is the loss that is still "not worse"."""
        kind, asked = Concordance(weighting, horizon), IntervalOptions(confidence_level, method, n_resamples, rng)
        margin, followed = checked_margin(margin, kind.metric), list(self._models.values())
        fits = list(map(kind.fit, followed))
        estimators = {
            name: Estimator(partial(kind.estimate, model, fit), partial(kind.tails, model, fit))
            for name, model, fit in zip(self, followed, fits, strict=True)
        }
        if asked.method == "bootstrap":
            covariance = covariance_of_replicates(kind.replicates(followed, asked))
        else:
            covariance = paired_covariance([model.counted.ranking for model in followed], fits, kind.metric, asked)
        remarks = list(kind.remarks(followed[0].follow_up))
        return compare_estimates(kind.metric, estimators, covariance, margin, asked, remarks)

    def at_horizon(self, horizon: float) -> Comparison:
        """Compares the scores for having the event by a time, with weights that make up for the censored rows."""
        evaluations = map(Evaluation, at_horizon(list(self._models.values()), horizon))
        return Comparison(dict(zip(self, evaluations, strict=True)), paired=True)

    def plot(self, *, ax: "Axes | None" = None, title: str | None = None, **keywords: Any) -> "Axes":
        """Draws each model's difference from the baseline. It takes the keywords of `concordance`."""
        return show.plot(self.concordance(**keywords).charts()[0], ax, title)

    def report(self, path: str | os.PathLike[str], title: str | None = None, **keywords: Any) -> None:
        """Writes the verdicts on the concordance as one HTML file. It takes the keywords of `concordance`."""
        show.write(path, title, lambda: self.report_on(Findings(self.summary(**keywords))))

    def report_on(self, findings: Findings[SurvivalComparisonSummary]) -> Report:
        """Returns the contents of the report on what a command has found already."""
        return Report(Section(findings.main.concordance), self.subject, self.subject.general_methods())
