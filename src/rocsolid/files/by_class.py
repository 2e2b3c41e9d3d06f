"""Reads scores that have no labels beside them, because each class has a file or a column of its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from rocsolid.errors import InputError, option
from rocsolid.files.dataset import Dataset
from rocsolid.files.formats.table import FileTable
from rocsolid.files.names import matches
from rocsolid.files.request import Column


class FilesByClass(Dataset):
    """This dataset has the positives' rows and then the negatives', and a last column that says which they are."""

    def __init__(self, positives: Dataset, negatives: Dataset, scores: Sequence[tuple[Column, Column]]) -> None:
        """`scores` pairs the columns that have other names among the negatives."""
        self.name = " and ".join(dict.fromkeys([positives.name, negatives.name]))
        self.paths, self.tables = positives.paths + negatives.paths, positives.tables + negatives.tables
        self.decimal, self._heights = positives.decimal and negatives.decimal, []
        self._positives, self._negatives = positives, negatives
        self._counterparts = {positives.find(ours): negatives.find(theirs) for ours, theirs in scores}
        if len(positives.names) == len(negatives.names) == 1:
            self._counterparts[0] = 0
        pairs = self._counterparts.items()
        if positives.paths == negatives.paths and all(positives.title(a) == negatives.title(b) for a, b in pairs):
            raise InputError(
                f"Both classes would have the same scores. Name another file with {option('negatives_from')}, or "
                f"another column with {option('negatives')}."
            )
        names = ("label" + "_" * number for number in count())
        self.labels = next(name for name in names if not matches(name, positives.names + negatives.names))
        self.names = [*positives.names, self.labels]
        for dataset, label in (positives, "positive"), (negatives, "negative"):
            for table in dataset.tables:
                table.source = replace(table.source, partition=table.source.partition | {self.labels: label})

    def index_in(self, table: FileTable, index: int) -> int:
        """Finds a column within a part of either class."""
        if index == len(self.names) - 1:
            return table.columns.index(self.labels)
        if table in self._positives.tables:
            return self._positives.index_in(table, index)
        if index not in self._counterparts:
            self._counterparts[index] = self._negatives.find(self.names[index] or index + 1)
        return self._negatives.index_in(table, self._counterparts[index])
