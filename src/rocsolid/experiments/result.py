"""The records of a leaderboard, with their text, charts and methods."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocsolid.curves.readings import note_on, reading
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest
from rocsolid.display.document import Bold, Document, Facts, Heading, Table, mid_sentence, remarks
from rocsolid.display.keys import SEGMENTS_SHOWN
from rocsolid.display.result import Opening, Result
from rocsolid.errors import listed, quoted
from rocsolid.experiments.predictions import Binary, Entrant
from rocsolid.inference.result import Estimate, with_interval
from rocsolid.subject import methods_on_design, methods_on_dropped, row_facts

if TYPE_CHECKING:
    import polars as pl

_COVERED = {
    "rows": "the luck of drawing these rows",
    "seeds": "that of the seeds of the runs",
    "folds": "that of the training rows and the folds",
}
_METHODS = {
    "rows": "Standard errors came from the influence function, added up over all the predictions for a case.",
    "seeds": (
        "Runs were taken as a random sample, as the readers are in the method of Obuchowski and Rockette (1995), with "
        "degrees of freedom after Hillis (2005)."
    ),
    "folds": (
        "The metric was taken within each fold of the cross-validation (LeDell, Petersen and van der Laan, 2015). To "
        "allow for the folds sharing their training rows, about the variance of one repeat was added once more."
    ),
}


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

    @classmethod
    def of(cls, entrants: Mapping[Any, Entrant], n_dropped: int) -> "Experiment":
        """Returns the record of some models."""
        (first, layout), *_ = entrants.values()
        layouts, rows = [own.layout for own in entrants.values()], first.rows
        runs, folds = ([getattr(own, name) for own in layouts] for name in ("n_runs", "n_folds"))
        n_runs, n_folds = ((int(min(map(min, own))), int(max(map(max, own)))) for own in (runs, folds))
        return cls(
            n_models=len(entrants),
            n_datasets=int(layout.dataset_of_run[-1]) + 1,
            n_runs=n_runs,
            n_folds=None if layout.fold.names is None else n_folds,
            n_cases=layout.n_cases(rows.count),
            classes=tuple(first.classes),
            positive=first.classes[1] if isinstance(first, Binary) else None,
            lower=tuple(name for name, own in entrants.items() if own.predictions.direction == "lower"),
            is_weighted=rows.weight is not None,
            is_prevalence_stated=first.prevalence is not None,
            n_clusters=None if rows.cluster is None else int(rows.cluster.max()) + 1,
            n_dropped=n_dropped,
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
        return [Facts([*items, *row_facts(self.n_clusters, self.n_dropped)])]

    def coverage(self) -> str:
        """Says what the intervals allow for, and what they leave out."""
        *others, last = (_COVERED[source] for source in self.covers)
        left_out = [
            *["other seeds"] * (self.covers == ("rows",)),
            *["other training rows"] * (self.n_folds is None),
            *["other data sets"] * (self.n_datasets > 1),
        ]
        covered = f"The intervals cover {', '.join(others)}{', and ' * bool(others)}{last}."
        return covered + f" They leave out {' and '.join(left_out)}." * bool(left_out)

    def methods(self) -> list[str]:
        """Says how the variances were found."""
        stated = ["Classes were reweighted to their stated shares of the population."] * self.is_prevalence_stated
        design = [*methods_on_dropped(self.n_dropped), *methods_on_design(self.is_weighted, self.n_clusters), *stated]
        return [*(_METHODS[source] for source in self.covers), *design]


def _range(ends: tuple[int, int]) -> str:
    return " to ".join(f"{end:,}" for end in dict.fromkeys(ends))


@dataclass(frozen=True, repr=False)
class Standings(Result):
    """Some models in order of one metric."""

    estimates: dict[Any, Estimate]
    """Each model's estimate, with the best first."""
    tied_with_best: tuple[Any, ...]
    """The models that could be the best, which include the first."""

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each model, with the best first: `model`, `value`, `low`, `high` and `tied_with_best`."""
        import polars as pl

        rows = [
            (str(name), own.value, own.low, own.high, name in self.tied_with_best)
            for name, own in self.estimates.items()
        ]
        figures = dict.fromkeys(("value", "low", "high"), pl.Float64)
        return pl.DataFrame(rows, {"model": pl.String, **figures, "tied_with_best": pl.Boolean}, orient="row")

    def cell(self, name: Any) -> str:
        """Returns a model's value for a table, in bold if it is tied with the best of several."""
        figure = numbers.figure(self.estimates[name].value)
        return Bold(figure) if name in self.tied_with_best and len(self.estimates) > 1 else figure

    def describe(self) -> Document:
        """Returns a row for each model."""
        return [self._models({})]

    def _models(self, datasets: Mapping[Any, "Standings"]) -> Table:
        interval = numbers.interval(next(iter(self.estimates.values())).confidence_level)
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
    on_new_data: Estimate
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
        direction = ", where lower is better" * (self.on_new_data.better == "lower")
        table: Document = [Heading(self.name + direction), self._models(self.datasets)]
        if len(self.estimates) > 1:
            table += ["The marked figures are tied with the best" + " of their column" * bool(self.datasets) + "."]
            table += [self._finding(), self._support()]
        return [*table, self.experiment.coverage(), *remarks(self.remarks)]

    def _finding(self) -> str:
        best, *others = self.tied_with_best
        if len(self.estimates) == 1:
            return f"The {mid_sentence(self.name)} of {quoted(best)} is {with_interval(self.on_new_data)}."
        if not others:
            return f"{quoted(best)} is the best, and no other model is tied with it."
        return f"{quoted(best)} leads, but the data cannot tell it from {listed(others, 4)}."

    def _support(self) -> str:
        return (
            f"On new data, expect {with_interval(self.on_new_data)} from {quoted(self.best)}. That allows for its "
            f"having been picked as the best of {len(self.estimates):,}."
        )

    def charts(self) -> list[Chart]:
        """Returns the forest plot of the first models, with the winner's corrected figure under them."""
        level, is_contest = self.on_new_data.confidence_level, len(self.estimates) > 1
        marks = dict.fromkeys(self.tied_with_best, "* " * is_contest)
        rows = [reading(own, f"{marks.get(name, '')}{name}") for name, own in self.estimates.items()][:SEGMENTS_SHOWN]
        if not is_contest:
            return [Forest(self.name, rows, level)]
        note = "* Tied with the best" + (note_on(". The best {} models", len(rows), len(self.estimates)) or "")
        return [Forest(self.name, rows, level, reading(self.on_new_data, "Best, on new data"), note=note)]

    def methods(self) -> list[str]:
        """Says how the models were ranked and the winner's figure was corrected."""
        selection = self._selection() if len(self.estimates) > 1 else ()
        return [*self._averaging(), *self.experiment.methods(), *selection]

    def _averaging(self) -> Iterator[str]:
        own = self.experiment
        levels = {"folds": own.n_folds is not None, "runs": own.n_runs[1] > 1, "data sets": own.n_datasets > 1}
        over = ", then ".join(name for name, is_averaged in levels.items() if is_averaged)
        yield (
            f"We evaluated {numbers.counted(own.n_models, 'model')} on {numbers.counted(own.n_cases, 'case')} by "
            f"{mid_sentence(self.name)}{f', as a plain mean over {over}' * bool(over)}, with "
            f"{numbers.level(self.on_new_data.confidence_level)} confidence intervals that allow for small samples."
        )

    def _selection(self) -> Iterator[str]:
        yield (
            "A model was called tied with the best unless a one-sided test showed its largest shortfall from another "
            "(after Hsu, 1984). That shortfall and the best model's figure were corrected for their selection (after "
            "Tsamardinos and others, 2018), on normal draws from the estimated covariance."
        )

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        support = self._support() if len(self.estimates) > 1 else self.experiment.coverage()
        return Opening.of("Leaderboard", self._finding(), support, subject.describe(), self._figures())
