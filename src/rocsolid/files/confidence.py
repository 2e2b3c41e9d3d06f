"""Looks in a file for the predicted class that a column of scores is the confidence in."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

import polars as pl

from rocsolid.errors import InputError
from rocsolid.files.candidates import few_values, free_columns
from rocsolid.files.cells.labels import LabelReader
from rocsolid.files.cells.scores import Scores
from rocsolid.files.dataset import Dataset, Field
from rocsolid.files.request import Request
from rocsolid.inputs.columns import to_column
from rocsolid.inputs.ignored import masked
from rocsolid.inputs.predicted import confidence_scale, refuse_confidence

_ROWS_COMPARED = 200_000


def refuse_if_confidence(dataset: Dataset, score: int, labels: Collection[int], request: Request) -> None:
    """Refuses scores that seem to be the confidence in a predicted class. `labels` is empty if the file has none."""
    scores = Field(score, "score", Scores(None, partial(dataset.cells, score)))
    reader, sample = LabelReader(request.positive), None
    reader.ignore(request.ignore)
    # A fault in a column that is used is reported when it is read, and one in any other is no fault.
    with suppress(InputError):
        batches = dataset.head_then_batches([scores])
        if all(confidence_scale(batch.to_series().cast(pl.Float64).to_numpy()) for batch in batches):
            values = few_values(dataset, free_columns(dataset, [score, *labels]))
            others = [index for index, found in values.items() if len(found) <= 2]
            truth = [Field(index, f"\0{index}", reader) for index in labels]
            fields = [scores, *truth, *(Field(index, f"\0{index}", LabelReader(request.positive)) for index in others)]
            step = dataset.estimated_rows() // _ROWS_COMPARED + 1
            parts = (batch.gather_every(step) for batch in dataset.batches(fields))
            sample = pl.concat(parts, how="vertical_relaxed") if others else None
    if sample is not None:
        columns = [to_column(cells, "", dataset.title(f.index)) for f, cells in zip(fields, sample, strict=True)]
        for predicted in columns[1 + len(labels) :]:
            refuse_confidence(
                columns[0], predicted, masked(columns[1], reader.ignored) if labels else None, reader.positive
            )
