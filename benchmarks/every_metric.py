"""Every metric through `score`, `estimate`, `compare`, `by` and the command, in new processes and warm.

`python -m benchmarks.every_metric [cold] [warm] [commands] [ROWS ...]` takes a few minutes. Few of these jobs have
a peer, so a cell gives its time and how many times that of the AUC it is, through the same call on the same rows.
"""

import compileall
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import rocsolid
from benchmarks import data, programs
from benchmarks.calls import CALLS, call
from benchmarks.timing import best_time, duration, header, row, without_kernels
from rocsolid.measures.names import PLAIN, metric_named

SIZES = (1000, 1_000_000)
METRICS = [
    *PLAIN,
    "partial_auc@max_fpr=0.1",
    "min_dcf@prevalence=0.01",
    "net_benefit@threshold=0.2",
    "f1@threshold=0.5",
    "recall@max_fpr=0.1",
    "fpr@min_recall=0.8",
    "recall@min_precision=0.6",
    "precision@top=10%",
    "amount_recall@top=10%",
]
COMMANDS = {"eval": "eval", "eval --by": "eval --by segment", "compare": "compare --score other"}


def columns(rows):
    """Returns new rows: labels, the probabilities of two models, ten segments and amounts."""
    rng = np.random.default_rng()
    labels, scores = data.predictions(rng, rows)
    other = scores ** rng.lognormal(sigma=0.3, size=rows)
    more = {"segment": rng.integers(10, size=rows), "amount": rng.lognormal(size=rows)}
    return {"label": labels, "score": scores, "other": other, **more}


def table(title, names, seconds):
    """Prints a line for each metric, with the `seconds` that it takes through each of the named calls."""
    header(title, *(f"`{name}`" for name in names))
    of_auc = None
    for metric in METRICS:
        # Models can be compared only on a metric that has a better direction.
        times = {name: seconds(name, metric) for name in names if name != "compare" or metric_named(metric).better}
        of_auc = of_auc or times
        cells = {name: f"{duration(own)} ({own / of_auc[name]:.1f})" for name, own in times.items()}
        row(f"`{metric}`", *(cells.get(name, "") for name in names))


def warm(rows, folder):
    def seconds(name, metric):
        call(name, metric, rows)
        return best_time(partial(call, name, metric, rows), budget=0.02, least=2)[1]

    table(f"Warm, {len(rows['label']):,} rows", CALLS, seconds)


def cold(rows, folder):
    np.savez(f"{folder}/rows.npz", **rows)

    def seconds(name, metric):
        with without_kernels() as environment:
            command = [sys.executable, "-m", "benchmarks.calls", name, metric, f"{folder}/rows.npz"]
            return float(subprocess.check_output(command, env=environment))

    table(f"New process, {len(rows['label']):,} rows", CALLS, seconds)


def commands(rows, folder):
    pl.DataFrame(rows).write_parquet(path := f"{folder}/rows.parquet")

    def seconds(name, metric):
        given = f"--label label --score score --metric {metric}" + " --amount amount" * metric.startswith("amount")
        command, *more = COMMANDS[name].split()
        with without_kernels() as environment:
            start = time.perf_counter()
            arguments = [programs.COMMAND, command, path, *given.split(), *more]
            subprocess.run(arguments, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

    table(f"Command, {len(rows['label']):,} rows", COMMANDS, seconds)


if __name__ == "__main__":
    compileall.compile_dir(Path(rocsolid.__file__).parent, quiet=1)
    parts = (cold, warm, commands)
    for size in [int(given) for given in sys.argv[1:] if given.isdecimal()] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for part in [part for part in parts if part.__name__ in sys.argv] or parts:
                part(columns(size), folder)
