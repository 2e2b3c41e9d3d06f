"""The records of a leaderboard, with their text, charts and methods."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocsolid.curves.readings import note_on, reading
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest
from rocsolid.display.document import Bold, Document, Facts, Heading, Table, mid_sentence, remarks
from rocsolid.display.keys import SEGMENTS_SHOWN
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.errors import listed, quoted
from rocsolid.experiments.predictions import KeptBinary, Multiclass
from rocsolid.experiments.reading import Entrants
from rocsolid.inference.result import Estimate, methods_on, with_interval
from rocsolid.inference.wording import in_words
from rocsolid.subject import methods_on_design, methods_on_dropped, row_facts

if TYPE_CHECKING:
    import polars as pl

_COVERED = {"rows": "the rows", "seeds": "the seeds", "folds": "the folds with their training rows"}
_METHODS = {
    "rows": "The influences of all the predictions for one case were added up before squaring.",
    "seeds": (
        "Runs were taken as a random sample, as the readers are in the method of Obuchowski and Rockette (1995), with "
        "degrees of freedom after Hillis (2007)."
    ),
    "folds": (
        "The metric was taken within each fold of the cross-validation (LeDell, Petersen and van der Laan, 2015). To "
        "allow for the folds sharing their training rows, about the variance of one repeat was added once more."
    ),
}
_ON_SELECTION = (
    "A model was called tied with the best unless a one-sided test showed its largest shortfall from another (after "
    "Hsu, 1984). That shortfall and the best model's figure were corrected for their selection (after Tsamardinos and "
    "others, 2018), on normal draws from the estimated covariance."
)


@dataclass(frozen=True, repr=False)
class Experiment(Result):
    """The record of what a leaderboard rests on."""

    title = "Evaluated"

    n_models: int
    n_datasets: int
    n_runs: tuple[int, int]
    """The fewest and the most runs that a model has on a data set."""
    n_folds: tuple[int, int] | None
    """The fewest and the most folds of a run, or None if the predictions are not out of fold."""
    n_cases: int
    """The cases that each model scored, in all data sets together."""
    classes: tuple[Any, ...]
    positive: Any
    """The positive class, or None if there is a score for each class."""
    lower: tuple[Any, ...]
    """The models whose lower scores mean positive."""
    is_weighted: bool
    is_prevalence_stated: bool
    n_clusters: int | None
    n_dropped: int
    dropped_for: str = field(metadata=UNEXPORTED)
    """What each dropped row has, in words."""

    @classmethod
    def of(cls, read: Entrants) -> "Experiment":
        """Returns the record of some models."""
        entrants = read.by_name
        (first, layout), *_ = entrants.values()
        layouts, rows = [own.layout for own in entrants.values()], first.rows
        runs, folds = ([getattr(own, name) for own in layouts] for name in ("n_runs", "n_folds"))
        n_runs, n_folds = ((int(min(map(min, own))), int(max(map(max, own)))) for own in (runs, folds))
        n_clusters = None if rows.cluster is None else int(rows.cluster.max()) + 1
        return cls(
            n_models=len(entrants),
            n_datasets=int(layout.dataset_of_run[-1]) + 1,
            n_runs=n_runs,
            n_folds=None if layout.fold.names is None else n_folds,
            n_cases=layout.n_cases(rows.count),
            classes=tuple(first.classes),
            positive=None if isinstance(first, Multiclass) else first.classes[1],
            lower=tuple(name for name, own in entrants.items() if own.predictions.direction == "lower"),
            is_weighted=rows.weight is not None,
            is_prevalence_stated=first.prevalence is not None,
            n_clusters=first.n_clusters if isinstance(first, KeptBinary | Multiclass) else n_clusters,
            n_dropped=read.n_dropped,
            dropped_for=read.dropped_for,
        )

    @property
    def covers(self) -> tuple[str, ...]:
        """The sources of noise that the intervals allow for."""
        return ("rows", *["seeds"] * (self.n_runs[1] > 1), *["folds"] * (self.n_folds is not None))

    def describe(self) -> Document:
        """Returns the cases, the classes and the runs."""
        cases = f"{self.n_cases:,}" + f" in {self.n_datasets:,} data sets" * (self.n_datasets > 1)
        cases += ", weighted" * self.is_weighted + ", at the stated prevalence" * self.is_prevalence_stated
        classes, means = listed(self.classes), "favour a class"
        if self.positive is not None:
            classes, means = (
                f"{quoted(self.positive)} is positive, and {quoted(self.classes[0])} negative",
                "mean positive",
            )
        direction = f"higher scores {means}" + f", but lower ones for {listed(self.lower)}" * bool(self.lower)
        items = [
            ("Cases", cases),
            ("Classes", classes),
            ("Direction", f"lower scores {means}" if len(self.lower) == self.n_models else direction),
            *([("Runs", f"{_range(self.n_runs)} of each model")] if self.n_runs[1] > 1 else []),
            *([] if self.n_folds is None else [("Folds", _range(self.n_folds) + " a run" * (self.n_runs[1] > 1))]),
        ]
        return [Facts([*items, *row_facts(self.n_clusters, self.n_dropped, self.dropped_for)])]

    def coverage(self) -> str:
        """Says what the intervals allow for, and what they leave out."""
        left_out = [
            *["other seeds"] * (self.covers == ("rows",)),
            *["other training rows"] * (self.n_folds is None),
            *["other data sets"] * (self.n_datasets > 1),
        ]
        covered = f"The intervals cover the luck of {in_words([_COVERED[source] for source in self.covers])}."
        return covered + (f" They leave out {in_words(left_out)}." if left_out else "")

    def methods(self) -> list[str]:
        """Says how the variances were found."""
        stated = ["Classes were reweighted to their stated shares of the population."] * self.is_prevalence_stated
        dropped = methods_on_dropped(self.n_dropped, self.dropped_for)
        design = methods_on_design(self.is_weighted, self.n_clusters)
        return [*dropped, *design, *stated, *(_METHODS[source] for source in self.covers)]


def _range(ends: tuple[int, int]) -> str:
    return " to ".join(f"{end:,}" for end in dict.fromkeys(ends))


@dataclass(frozen=True, repr=False)
class Standings(Result):
    """Some models in order of one metric."""

    estimates: dict[Any, Estimate]
    """Each model's estimate, with the best first."""
    tied_with_best: tuple[Any, ...] | None
    """The models that could be the best, which include the first, or None if the metric has no better direction."""

    @property
    def confidence_level(self) -> float:
        """The level of the intervals."""
        return next(iter(self.estimates.values())).confidence_level

    @property
    def is_contest(self) -> bool:
        """Whether several models are ranked."""
        return self.tied_with_best is not None and len(self.estimates) > 1

    def is_tied(self, name: Any) -> bool | None:
        """Tells whether a model could be the best, if any can be."""
        return None if self.tied_with_best is None else name in self.tied_with_best

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each model, with the best first: `model`, `value`, `low`, `high` and `tied_with_best`."""
        import polars as pl

        rows = [(str(name), own.value, own.low, own.high, self.is_tied(name)) for name, own in self.estimates.items()]
        figures = dict.fromkeys(("value", "low", "high"), pl.Float64)
        return pl.DataFrame(rows, {"model": pl.String, **figures, "tied_with_best": pl.Boolean}, orient="row")

    def cell(self, name: Any) -> str:
        """Returns a model's value for a table, in bold if it is tied with the best of several."""
        figure = numbers.figure(self.estimates[name].value)
        return Bold(figure) if self.is_contest and self.is_tied(name) else figure

    def describe(self) -> Document:
        """Returns a row for each model."""
        return [self._models({})]

    def _models(self, datasets: Mapping[Any, "Standings"]) -> Table:
        interval = numbers.interval(self.confidence_level)
        rows = [
            [str(name), *(within.cell(name) for within in (*datasets.values(), self)), numbers.span(own.low, own.high)]
            for name, own in self.estimates.items()
        ]
        return Table(["Model", *map(str, datasets), "Mean" if datasets else "Value", interval], rows)


@dataclass(frozen=True, repr=False)
class LeaderboardSummary(Standings):
    """All that a leaderboard has found."""

    name: str
    """The title of the metric."""
    metric: str
    """The name by which the metric is asked for."""
    best: Any
    """The name of the first model. It is None, as is the next, if the metric has no better direction."""
    on_new_data: Estimate | None
    """The estimate of the best model, corrected for its having been picked on these rows."""
    covers: tuple[str, ...]
    """Those of `"rows"`, `"seeds"` and `"folds"` whose noise the intervals allow for."""
    datasets: dict[Any, Standings]
    """The standings on each data set, if there are several."""
    experiment: Experiment
    remarks: tuple[str, ...]

    def describe(self) -> Document:
        """Returns what was evaluated, the table of the models, and what it shows."""
        return [*self.experiment.describe(), *self._figures()]

    def _figures(self) -> Document:
        direction = ", where lower is better" * (next(iter(self.estimates.values())).better == "lower")
        parts: Document = [Heading(self.name + direction), self._models(self.datasets)]
        if self.is_contest:
            parts += ["The marked figures are tied with the best" + " of their column" * bool(self.datasets) + "."]
        if len(self.estimates) > 1:
            parts += [self._finding()]
        return [*parts, *self._on_new_data(), self.experiment.coverage(), *remarks(self.remarks)]

    def _finding(self) -> str:
        (first, estimate), *rest = self.estimates.items()
        if not rest:
            return f"The {mid_sentence(self.name)} of {quoted(first)} is {with_interval(estimate)}."
        if self.tied_with_best is None:
            return f"{self.name} is better neither when higher nor when lower, so the models are not ranked."
        if not (others := self.tied_with_best[1:]):
            return f"{quoted(first)} is the best, and no other model is tied with it."
        return f"{quoted(first)} leads, but the data cannot tell it from {listed(others, 4)}."

    def _on_new_data(self) -> Iterator[str]:
        if self.is_contest and self.on_new_data is not None:
            yield (
                f"On new data, expect {with_interval(self.on_new_data)} from {quoted(self.best)}. That allows for its "
                f"having been picked as the best of {len(self.estimates):,}."
            )

    def charts(self) -> list[Chart]:
        """Returns the forest plot of the first models, with the winner's corrected figure under them."""
        shown = list(self.estimates.items())[:SEGMENTS_SHOWN]
        rows = [reading(own, "* " * bool(self.is_contest and self.is_tied(name)) + str(name)) for name, own in shown]
        cut = note_on("The first {} models", len(rows), len(self.estimates))
        if not self.is_contest or self.on_new_data is None:
            return [Forest(self.name, rows, self.confidence_level, note=cut)]
        corrected, note = (
            reading(self.on_new_data, "Best, on new data"),
            f"{cut}. " * bool(cut) + "* Tied with the best",
        )
        return [Forest(self.name, rows, self.confidence_level, corrected, note=note)]

    def methods(self) -> list[str]:
        """Says how the models were ranked and the winner's figure was corrected."""
        intervals = methods_on(self.estimates.values(), f"each model's {mid_sentence(self.name)}")
        return [self._averaging(), *intervals, *self.experiment.methods(), *[_ON_SELECTION] * self.is_contest]

    def _averaging(self) -> str:
        own = self.experiment
        levels = {"folds": own.n_folds is not None, "runs": own.n_runs[1] > 1, "data sets": own.n_datasets > 1}
        over = ", then ".join(name for name, is_averaged in levels.items() if is_averaged)
        return (
            f"We evaluated {numbers.counted(own.n_models, 'model')} on {numbers.counted(own.n_cases, 'case')} by "
            f"{mid_sentence(self.name)}{f', as a plain mean over {over}' * bool(over)}."
        )

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        support = next(self._on_new_data(), self.experiment.coverage())
        return Opening.of("Leaderboard", self._finding(), support, subject.describe(), self._figures())
