"""The lines of containers: each way of holding the rows, beside the same call on plain arrays."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import torch

import rocsolid
from benchmarks import data
from benchmarks.surface import inputs
from benchmarks.surface.line import Beside, Line
from rocsolid import metrics


class Container(NamedTuple):
    hold: Callable
    """From plain arrays to this container."""
    plain: Callable = inputs.binary
    convert: Callable | None = None
    """For Python objects, the conversion back to arrays, which any library must pay for."""


def words(labels):
    return np.array(["no", "yes"])[labels]


def text(labels):
    return pl.Series(["no", "yes"]).gather(labels)


def pandas_text(column):
    return pd.Series(column.to_arrow(), dtype="str")


def objects(column):
    return pd.Series(column, dtype=object)


def in_chunks(values):
    return pa.chunked_array(np.array_split(values, max(10, len(values) // 10_000)))


def clustered(rows):
    return *inputs.binary(rows), None, data.ids(rows, rows // 5)


CONTAINERS = {
    "Boolean labels": Container(lambda y, s: (y == 1, s)),
    "Text labels": Container(lambda y, s: (words(y), s)),
    "Strided `proba[:, 1]`": Container(lambda y, s: (y, np.column_stack([1 - s, s])[:, 1])),
    "pandas": Container(lambda y, s: (pd.Series(y), pd.Series(s))),
    "pandas, nullable": Container(lambda y, s: (pd.Series(y, dtype="Int64"), pd.Series(s, dtype="Float64"))),
    "pandas on Arrow": Container(
        lambda y, s: (pd.Series(y, dtype="int64[pyarrow]"), pd.Series(s, dtype="double[pyarrow]"))
    ),
    "pandas, categorical labels": Container(
        lambda y, s: (pd.Series(pd.Categorical.from_codes(y, ["no", "yes"])), pd.Series(s))
    ),
    "pandas, text labels": Container(lambda y, s: (pandas_text(text(y)), pd.Series(s))),
    "pandas, with weights": Container(lambda *columns: tuple(map(pd.Series, columns)), inputs.weighted),
    "Polars": Container(lambda y, s: (pl.Series(y), pl.Series(s))),
    "Polars, text labels": Container(lambda y, s: (text(y), pl.Series(s))),
    "Arrow in many chunks": Container(lambda y, s: (in_chunks(y), in_chunks(s))),
    "Tensors": Container(lambda y, s: (torch.from_numpy(y), torch.from_numpy(s))),
    "Lists": Container(lambda y, s: (y.tolist(), s.tolist()), convert=lambda y, s: (np.asarray(y), np.asarray(s))),
    "Object columns": Container(
        lambda y, s: (objects(y), objects(s)), convert=lambda y, s: (y.to_numpy(np.int64), s.to_numpy(np.float64))
    ),
    "Object column of text labels": Container(
        lambda y, s: (objects(np.array(["no", "yes"], object)[y]), s), convert=lambda y, s: (y.to_numpy() == "yes", s)
    ),
}
CLUSTERS = {
    "Polars, text cluster ids": Container(lambda y, s, w, c: (y, s, w, data.as_text(c)), clustered),
    "pandas, text cluster ids": Container(lambda y, s, w, c: (y, s, w, pandas_text(data.as_text(c))), clustered),
}


def through_metrics(labels, scores, weight=None):
    return metrics.roc_auc_score(labels, scores, sample_weight=weight)


def through_evaluate(labels, scores, weight=None, cluster=None):
    found = rocsolid.evaluate(labels, scores, weight=weight, cluster=cluster).roc_auc()
    return found.value, found.standard_error


@lru_cache(maxsize=1)
def held_and_plain(container, rows):
    plain = container.plain(rows)
    return container.hold(*plain), plain


def line(name, container, interface):
    def others(held, plain):
        if container.convert:
            return {"conversion": lambda: interface(*container.convert(*held))}
        return {"plain arrays": lambda: interface(*plain)}

    beside = Beside.CONVERSION if container.convert else Beside.ARRAYS
    return Line(name, lambda held, _: interface(*held), others, beside, partial(held_and_plain, container))


THROUGH_METRICS = [line(name, container, through_metrics) for name, container in CONTAINERS.items()]
THROUGH_EVALUATE = [line(name, container, through_evaluate) for name, container in (CONTAINERS | CLUSTERS).items()]
