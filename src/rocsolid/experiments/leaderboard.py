"""`leaderboard`, and the methods of its result."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from rocsolid.differences.result import Compared
from rocsolid.display.chart_data import PAGE_PIXELS, PRINT_PIXELS, Chart
from rocsolid.display.findings import Findings
from rocsolid.display.result import Result
from rocsolid.engines import in_memory_if_it_fits
from rocsolid.engines.job import Job
from rocsolid.errors import InputError, option
from rocsolid.experiments.kept import kept_entrants
from rocsolid.experiments.means import ModelMeans, means_of
from rocsolid.experiments.reading import EntrantReader
from rocsolid.experiments.result import LeaderboardSummary
from rocsolid.experiments.standings import summary_of
from rocsolid.inference.options import IntervalOptions, Seed
from rocsolid.inference.result import Estimate
from rocsolid.inputs import models
from rocsolid.inputs.frames import lazy_library
from rocsolid.inputs.rows import Missing
from rocsolid.inputs.sample import Direction
from rocsolid.measures.metric import Metric, checked_margin
from rocsolid.measures.names import metric_named
from rocsolid.multiclass.averages import Average, Strategy

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from rocsolid.display.report.contents import Report


def leaderboard(
    labels: Any,
    scores: Any,
    *,
    data: Any = None,
    model: Any = None,
    id: Any = None,
    run: Any = None,
    fold: Any = None,
    dataset: Any = None,
    metric: str | Metric = "roc_auc",
    positive: Any = None,
    direction: Direction | Mapping[Any, Direction] = "higher",
    predicted: Any = None,
    weight: Any = None,
    count: Any = None,
    cluster: Any = None,
    amount: Any = None,
    prevalence: Any = None,
    missing: Missing = "raise",
    ignore: Any = None,
    classes: Any = None,
    softmax: bool = False,
    strategy: Strategy = "ovr",
    average: Average = "macro",
    confidence_level: float = 0.95,
    rng: Seed = None,
    max_memory: int | str | None = None,
) -> "Leaderboard":
    """Ranks models by a metric, with intervals that allow for folds, for seeds and for picking the winner.

    A model's value is the plain mean of the metric over its folds, then its runs, then the data sets.

    Args:
        labels: The true class of each row, or with `data` a column's name.
        scores: One long column, with a row for each model, run and case; or each model's scores, as `compare` takes
            them. For more than two classes, each of those has a column a class, as for `evaluate_multiclass`.
        data: A table or a stream, as for `evaluate`. Rows that are not in memory need a column for each model.
        model: The model that each row of a long column is from. By default it is the column `"model"`, if any.
        id: The case that each row is of. Beside a long column it is by default the column `"id"`, if any. Like the
            other keys, it may be a list of columns.
        run: What tells apart the seeds of a model, or the repeats of a cross-validation.
        fold: The fold in which each row was held out, which says that the scores are out-of-fold predictions.
        dataset: The data set that each row is from.
        metric: The name of any metric. On one without a better direction, such as `calibration_slope`, the models get
            their estimates and no ranking.
        positive: The label of the positive class, as for `evaluate`.
        direction: Whether `"higher"` or `"lower"` scores mean positive: for all models, or as a dict by model.
        predicted: The predicted classes, where a score is the confidence in them: one column beside a long one, or a
            dict as for `compare`. `False` says that scores from 0.5 to 1 are no such confidence.
        weight: Each row's sampling or importance weight.
        count: The number of identical rows that each row stands for.
        cluster: Rows that share a value are not independent.
        amount: What each row is worth, for the rate `amount_recall`.
        prevalence: The share of positives, or of each class, in the population. Each fold is taken at it.
        missing: `"raise"` refuses missing values, and `"drop"` leaves their cases out for all models and runs.
        ignore: A label, or a list of them, whose rows are left out and counted in `n_dropped`.
        classes: The class of each column of scores, as for `evaluate_multiclass`.
        softmax: Ranks the softmax of each row, where the columns are logits.
        strategy: Whether each class is ranked against the rest, `"ovr"`, or against each other class, `"ovo"`.
        average: Whether the classes have a `"macro"`, a `"weighted"` or a `"micro"` average.
        confidence_level: The level of the intervals, and the chance that the tied models include the best.
        rng: The seed of the draws behind the ties and the correction. Without one, every call is the same too.
        max_memory: For a LazyFrame or an Arrow stream, the memory to stay within, as for `evaluate`.

    Raises:
        InputError: The input cannot be evaluated. The message names the cause and the fix.
    """
    chosen, asked = metric_named(metric), IntervalOptions(confidence_level, rng=rng)
    of_rows = {"weight": weight, "count": count, "cluster": cluster, "amount": amount}
    keys = {"model": model, "dataset": dataset, "run": run, "fold": fold, "id": id}
    job = Job(labels, scores, data, positive, missing=missing, max_memory=max_memory, ignore=ignore, **of_rows)
    job = in_memory_if_it_fits(job, [predicted, *keys.values(), "model", "id", "fold"])
    reader = EntrantReader(job, direction, predicted, prevalence, classes, softmax, strategy, average)
    entrants = kept_entrants(reader, keys) if lazy_library(job.data) else reader.entrants(keys)
    means = means_of(entrants.by_name, chosen)
    return Leaderboard(means, summary_of(means, entrants, asked))


@dataclass(frozen=True, repr=False, eq=False)
class Leaderboard(Result):
    """Models in order of a metric. Make one with `leaderboard` or `cross_validate`, and print it."""

    plot_kinds: ClassVar = ("forest", "roc", "pr")

    _means: ModelMeans
    _summary: LeaderboardSummary
    _predictions: "pl.DataFrame | None" = None

    def summary(self) -> LeaderboardSummary:
        """Returns the record that `print` and `to_dict` show."""
        return self._summary

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each model, with the best first: `model`, `value`, `low`, `high` and `tied_with_best`."""
        return self._summary.table

    @property
    def by_dataset(self) -> "pl.DataFrame":
        """The rows of `table` for each data set alone, after a column `dataset`."""
        import polars as pl

        if not self._summary.datasets:
            raise InputError(f"This leaderboard has one data set. Use its table, or pass {option('dataset')}.")
        datasets = self._summary.datasets.items()
        return pl.concat(own.table.select(pl.lit(str(name)).alias("dataset"), pl.all()) for name, own in datasets)

    @property
    def best(self) -> Any:
        """The name of the model with the best value."""
        _ = self._means.metric.sign
        return self._summary.best

    @property
    def on_new_data(self) -> Estimate:
        """The estimate of the best model, corrected for its having been picked on these rows."""
        _ = self._means.metric.sign
        assert self._summary.on_new_data is not None
        return self._summary.on_new_data

    @property
    def predictions(self) -> "pl.DataFrame":
        """The out-of-fold predictions of `cross_validate`: `model`, `run`, `fold`, `id`, `label` and the scores.

        `id` is the row's position in `X`. The scores are in `score` or, for more classes, in `score_` and each class.
        They are probabilities, unless a model has none or rounding has cost them the order of its decision values.
        """
        if self._predictions is None:
            raise InputError("Only the leaderboard of cross_validate has predictions. Use those that you passed.")
        return self._predictions.clone()

    def __getitem__(self, name: Any) -> Estimate:
        models.require_model(name, list(self._summary.estimates), "")
        return self._summary.estimates[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._summary.estimates)

    def __len__(self) -> int:
        return len(self._summary.estimates)

    def compare(self, baseline: Any = None, margin: float = 0.0, *, confidence_level: float | None = None) -> Compared:
        """Compares each model with a baseline, which is by default the best, as `Comparison.estimate` does.

        The intervals and verdicts allow for all pairs of models, so the baseline may be chosen after seeing the board.
        """
        level = self._summary.confidence_level if confidence_level is None else confidence_level
        names = models.baseline_first(list(self), baseline)
        models.check_names(names)
        return self._means.compare(names, checked_margin(margin, self._means.metric), IntervalOptions(level))

    def plot(
        self,
        kind: Literal["forest", "roc", "pr"] = "forest",
        ax: "Axes | None" = None,
        *,
        title: str | None = None,
        log_fpr: bool = False,
    ) -> "Axes":
        """Draws the models' values with their intervals, or the mean ROC or precision-recall curves of the best."""
        from rocsolid.display import show

        show.checked_kind(kind, self.plot_kinds, log_fpr)
        chart = self._summary.charts()[0] if kind == "forest" else self._curves(kind, PRINT_PIXELS, log_fpr=log_fpr)
        return show.plot(chart, ax, title)

    def _curves(self, kind: Literal["roc", "pr"], pixels: int, *, log_fpr: bool = False) -> Chart:
        from rocsolid.experiments.curves import mean_curves

        entrants = {name: self._means.entrants[name] for name in self}
        return mean_curves(kind, entrants, self._summary.confidence_level, pixels, log_fpr=log_fpr)

    def report(
        self, path: str | os.PathLike[str], title: str | None = None, *, baseline: Any = None, margin: float = 0.0
    ) -> None:
        """Writes the table, the forest plot and the mean curves as one HTML file. A `baseline` adds `compare`."""
        from rocsolid.display import show

        show.write(path, title, lambda: self.report_on(self.findings(baseline, margin)))

    def findings(self, baseline: Any, margin: float) -> Findings[LeaderboardSummary]:
        """Returns the summary and, if there is a baseline or a margin, the comparison."""
        is_asked = baseline is not None or margin != 0
        return Findings(self._summary, {"compared": self.compare(baseline, margin)} if is_asked else {})

    def report_on(self, findings: Findings[LeaderboardSummary]) -> "Report":
        """Returns the contents of the report on what a command has found already."""
        from rocsolid.display.report.contents import Report, Section
        from rocsolid.experiments.curves import MeanCurves

        curves = MeanCurves([self._curves("roc", PAGE_PIXELS), self._curves("pr", PAGE_PIXELS)])
        more = list(map(Section, [*findings.further, curves]))
        return Report(Section(findings.main), findings.main.experiment, [], more=more)
