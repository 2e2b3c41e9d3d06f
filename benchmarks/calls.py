"""The calls that `benchmarks.every_metric` times. This module imports little, so that it can time a new process.

`python -m benchmarks.calls CALL METRIC ROWS.npz` prints the seconds that one call takes, with the imports it needs.
"""

import sys
import time

import numpy as np

import rocsolid

CALLS = {
    "score": lambda metric, rows, more: rocsolid.score(metric, rows["label"], rows["score"], **more),
    "estimate": lambda metric, rows, more: rocsolid.evaluate(rows["label"], rows["score"], **more).estimate(metric),
    "compare": lambda metric, rows, more: rocsolid.compare(
        rows["label"], [rows["score"], rows["other"]], **more
    ).estimate(metric),
    "by": lambda metric, rows, more: (
        rocsolid.evaluate(rows["label"], rows["score"], **more).by(rows["segment"], metric=metric).table
    ),
}


def call(name, metric, rows):
    return CALLS[name](metric, rows, {"amount": rows["amount"]} if metric.startswith("amount") else {})


if __name__ == "__main__":
    name, metric, path = sys.argv[1:]
    rows, start = dict(np.load(path)), time.perf_counter()
    call(name, metric, rows)
    print(time.perf_counter() - start)
