"""What a multiclass or multilabel evaluation is of: the record of its rows, with their text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts
from rocsolid.display.result import UNEXPORTED, Result
from rocsolid.errors import listed, quoted
from rocsolid.inputs.classes import Tasks
from rocsolid.subject import methods_on_design, methods_on_dropped, row_facts


@dataclass(frozen=True, repr=False, eq=False)
class MulticlassSubject(Result):
    """The rows and the classes or labels that were evaluated."""

    task: Literal["multiclass", "multilabel"]
    labels: str | None
    """The name of the column of classes, if it has one."""
    direction: str
    softmax: bool
    n_classes: int
    """The number of classes or labels."""
    n_rows: int
    n_dropped: int
    """The rows left out of every column for a missing value or an ignored label."""
    n_dropped_cells: int
    """The cells left out for a missing value or an ignored label, including those of the dropped rows."""
    n_clusters: int | None
    is_weighted: bool
    is_prevalence_stated: bool
    left_out: tuple[Any, ...]
    """The classes or labels that have no positive or no negative rows, and are not among the `n_classes`."""
    dropped_for: str = field(metadata=UNEXPORTED)

    @staticmethod
    def of(tasks: Tasks) -> "MulticlassSubject":
        """Returns the subject of some checked rows."""
        matrix, rows = tasks.matrix, tasks.matrix.rows
        n_rows = matrix.n_rows if rows.count is None else int(rows.count.sum())
        return MulticlassSubject(
            "multiclass" if matrix.is_exclusive else "multilabel",
            tasks.namings[0].labels if matrix.is_exclusive else None,
            matrix.direction,
            tasks.is_log_odds,
            matrix.n_columns,
            n_rows,
            rows.n_dropped,
            (n_rows + rows.n_dropped) * matrix.n_columns - sum(map(int, matrix.totals(rows.count).ravel())),
            None if rows.cluster is None else int(rows.cluster.max()) + 1,
            rows.weight is not None,
            matrix.prevalence is not None,
            tuple(tasks.left_out),
            tasks.namings[0].dropped_for,
        )

    @property
    def noun(self) -> str:
        """What one column is called: `class` or `label`."""
        return "class" if self.task == "multiclass" else "label"

    @property
    def plural(self) -> str:
        """What several columns are called."""
        return "classes" if self.task == "multiclass" else "labels"

    def describe(self) -> Document:
        """Returns the rows, the classes and the direction."""
        among = "" if self.labels is None else f" in {quoted(self.labels)}"
        scores = "after a softmax" if self.softmax else "as given"
        items = [
            ("Rows", f"{self.n_rows:,}" + ", weighted" * self.is_weighted),
            (
                self.plural.title(),
                f"{self.n_classes:,}{among}" + f", and {len(self.left_out):,} left out" * bool(self.left_out),
            ),
            ("Direction", f"{self.direction} scores mean positive, ranked {scores}"),
        ]
        if self.is_prevalence_stated:
            items.append(("Prevalence", "as stated, in place of the sample's"))
        if self.task == "multiclass" or not self.n_dropped_cells:
            return [Facts([*items, *row_facts(self.n_clusters, self.n_dropped, self.dropped_for)])]
        whole = f", including {numbers.counted(self.n_dropped, 'whole row')}" if self.n_dropped else ""
        dropped = f"{numbers.counted(self.n_dropped_cells, 'cell')} with {self.dropped_for}{whole}"
        return [Facts([*items, *row_facts(self.n_clusters, 0, ""), ("Dropped", dropped)])]

    def general_methods(self) -> Iterator[str]:
        """Gives the first sentences of the methods paragraph of a report on these rows."""
        yield from methods_on_dropped(self.n_dropped, self.dropped_for)
        if self.n_dropped_cells > self.n_dropped * self.n_classes:
            cells = numbers.counted(self.n_dropped_cells, "cell")
            yield f"Each label was evaluated on the observations for which it was known, which left out {cells} in all."
        if self.left_out:
            yield f"We left {listed(self.left_out)} out of the means, for having no positive or no negative cases."
        yield from methods_on_design(self.is_weighted, self.n_clusters)
        if self.is_prevalence_stated:
            yield "Classes were reweighted to their stated shares of the population."
        after = " after a softmax" * self.softmax
        yield f"Each {self.noun} was ranked against the rest{after}, and the {self.plural} averaged."
