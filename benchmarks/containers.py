"""What a container costs: each way of holding labels and scores, against plain arrays, through both Python doors."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import rocsolid
from benchmarks.timing import best_time, binormal, header, row
from rocsolid import metrics

SIZES = (100, 10_000, 1_000_000, 10_000_000)
DOORS = {
    "roc_auc_score": metrics.roc_auc_score,
    "evaluate": lambda labels, scores: rocsolid.evaluate(labels, scores).roc_auc().value,
}


def words(labels):
    return np.array(["no", "yes"])[labels]


def in_chunks(values):
    return pa.chunked_array(np.array_split(values, max(2, len(values) // 10_000)))


CONTAINERS = {
    "boolean labels": lambda y, s: (y == 1, s),
    "strided `proba[:, 1]`": lambda y, s: (y, np.column_stack([-s, s])[:, 1]),
    "pandas": lambda y, s: (pd.Series(y), pd.Series(s)),
    "pandas, nullable": lambda y, s: (pd.Series(y, dtype="Int64"), pd.Series(s, dtype="Float64")),
    "pandas on Arrow": lambda y, s: (pd.Series(y, dtype="int64[pyarrow]"), pd.Series(s, dtype="double[pyarrow]")),
    "pandas, categorical labels": lambda y, s: (pd.Series(words(y), dtype="category"), pd.Series(s)),
    "pandas, text labels": lambda y, s: (pd.Series(words(y)), pd.Series(s)),
    "Polars": lambda y, s: (pl.Series(y), pl.Series(s)),
    "Polars, text labels": lambda y, s: (pl.Series(words(y)), pl.Series(s)),
    "Arrow in chunks": lambda y, s: (in_chunks(y), in_chunks(s)),
    "NumPy, text labels": lambda y, s: (words(y), s),
}
# These cost their conversion to arrays whatever we do, so that is added to the plain time.
OF_OBJECTS = {
    "lists": lambda y, s: (y.tolist(), s.tolist()),
    "object columns": lambda y, s: (pd.Series(y, dtype=object), pd.Series(s, dtype=object)),
}


def ratios(make, rows, converts):
    plain = binormal(rows)
    held = make(*plain)
    conversion = (
        best_time(lambda: [np.array(list(c) if isinstance(c, pd.Series) else c) for c in held], 0.1)[1]
        if converts
        else 0
    )
    for door in DOORS.values():
        (expected, base), (found, took) = (best_time(lambda d=door, g=given: d(*g), 0.1) for given in (plain, held))
        np.testing.assert_allclose(found, expected, rtol=1e-12)
        yield took / (base + conversion)


if __name__ == "__main__":
    metrics.roc_auc_score(*binormal(SIZES[-1]))
    header("Time over plain arrays: `roc_auc_score` / `evaluate`", *(f"{rows:,} rows" for rows in SIZES))
    for name, make in (CONTAINERS | OF_OBJECTS).items():
        row(name, *(" / ".join(f"{r:.1f}" for r in ratios(make, rows, name in OF_OBJECTS)) for rows in SIZES))
