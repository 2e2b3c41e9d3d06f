"""The headline tables of docs/performance.md, cold and warm, each line beside the fastest peer in the same run.

`python -m benchmarks.headline [cold] [warm] [SEED]` takes under five minutes. The rows are new in each run, unless a
seed is given, and every peer must give our answer.
"""

import compileall
import platform
import re
import subprocess
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl

import rocsolid
from benchmarks import peers, programs, tensors
from benchmarks.data import predictions
from benchmarks.timing import (
    check,
    duration,
    extra_memory,
    header,
    race,
    race_header,
    race_row,
    ratio_row,
    row,
    verdict,
    without_kernels,
)
from rocsolid import metrics
from rocsolid.runtime import threads

LARGE, MANY_CALLS = 10_000_000, 1000
# The other peers take several times as long as these at 10M rows, which `benchmarks.surface` shows.
CONTENDERS = ("scors", "rapidstats", "polars-ds", "Polars group_by")
RANKING_METRICS = {
    "roc_auc": peers.roc_auc,
    "average_precision": peers.average_precision,
    "gini": peers.gini,
    "standardized_partial_auc@max_fpr=0.1": partial(peers.partial_auc, max_fpr=0.1),
    "ks": peers.ks,
    "eer": peers.eer,
    "recall@max_fpr=0.1": partial(peers.recall_at_fpr, max_fpr=0.1),
    "recall@min_precision=0.6": partial(peers.recall_at_precision, min_precision=0.6),
}


def machine():
    listing = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    found = [re.search(rf"{field}\s*: (.*)", listing) for field in ("model name", "cpu family", "model")]
    name = "{} (family {}, model {})".format(*(own[1] for own in found)) if all(found) else platform.processor()
    vectors = "AVX-512" if " avx512f" in listing else "AVX2" if " avx2" in listing else platform.machine()
    system = f"{platform.system()}, Python {platform.python_version()}"
    libraries = ("numpy", "numba", "polars", "scors", "rapidstats", "polars-ds", "torchmetrics")
    return f"{threads.available()} cores of {name} with {vectors}, {system}; " + ", ".join(
        f"{library} {version(library)}" for library in libraries
    )


def new_process(library, work, folder, calls=1):
    """Returns the answer and the seconds gone after each call, in a new process with an empty kernel cache."""
    command = [sys.executable, "-m", "benchmarks.cold", library, work, folder, str(calls)]
    with without_kernels() as environment:
        answer, *gone = map(float, subprocess.check_output(command, env=environment).split())
    return answer, np.array(gone)


def cold_race(work, folder, calls, runs):
    """Returns our seconds after each call, and each peer's. Each is the least of some runs."""
    times, answers = {}, {}
    for library in ("rocsolid", "scors", "rapidstats"):
        found = [new_process(library, work, folder, calls) for _ in range(runs)]
        answers[library], times[library] = found[0][0], np.min([gone for _, gone in found], axis=0)
        check(answers["rocsolid"], answers[library], library)
    return times.pop("rocsolid"), times


def cold_row(title, target, ours, theirs, calls=1):
    fastest = min(theirs, key=lambda name: theirs[name][calls - 1])
    ratio_row(title, target, ours[calls - 1], fastest, theirs[fastest][calls - 1])


def cold(rng):
    # An installer compiles every module to bytecode, as it did the peers'.
    compileall.compile_dir(Path(rocsolid.__file__).parent, quiet=1)
    race_header("New process")
    with tempfile.TemporaryDirectory() as folder:

        def save(rows):
            columns = (*predictions(rng, rows), rng.lognormal(size=rows))
            for name, column in zip(("labels", "scores", "weight"), columns, strict=True):
                np.save(f"{folder}/{name}.npy", column)
            return columns[:2]

        save(100_000)
        cold_row("One AUC, 100,000 rows", 1, *cold_race("roc_auc", folder, 1, runs=5))
        labels, scores = save(1_000_000)
        ours, theirs = cold_race("roc_auc", folder, 10, runs=3)
        cold_row("One AUC, 1M rows", 3, ours, theirs)
        cold_row("Ten AUCs, 1M rows", 3, ours, theirs, calls=10)
        worst_number_of_calls(folder, theirs)
        command(f"{folder}/predictions.parquet", labels, scores)
        save(LARGE)
        cold_row("One AUC, 10M rows", 8, *cold_race("roc_auc", folder, 1, runs=3))
        for work, title in {
            "average_precision": "Average precision, 10M rows",
            "weighted": "Weighted AUC, 10M rows",
            "interval": "`evaluate` and the AUC's interval, 10M rows, beside the peer's bare AUC",
        }.items():
            cold_row(title, 5, *cold_race(work, folder, 1, runs=3))


def worst_number_of_calls(folder, first_calls):
    """We make all the calls. A peer compiles nothing, so after its first ten it is credited with its best pace."""
    ours, later = new_process("rocsolid", "roc_auc", folder, MANY_CALLS)[1], np.arange(1, MANY_CALLS - 9)
    theirs = {name: np.append(gone, gone[-1] + np.diff(gone).min() * later) for name, gone in first_calls.items()}
    calls = int((np.min(list(theirs.values()), axis=0) / ours).argmin()) + 1
    cold_row(f"Any number of AUCs up to {MANY_CALLS:,}, 1M rows: the worst is {calls}", 2, ours, theirs, calls)


def command(path, labels, scores):
    pl.DataFrame({"label": labels, "score": scores}).write_parquet(path)
    arguments = programs.COMMAND, "eval", path, "--label", "label", "--score", "score", "--json"
    title = "`rocsolid eval`, 1M rows of Parquet, beside a script for the bare areas"
    race_row(title, 1.2, lambda: programs.areas(programs.printed(*arguments)), programs.polars_script(path), budget=2.5)


def contenders(others):
    return {name: peer for name, peer in others.items() if name in CONTENDERS} or others


def warm(rng):
    race_header("Warm")
    for dtype, prevalence, target in (
        ("float64", 0.3, 20),
        ("float32", 0.3, 25),
        ("float64", 0.01, 30),
        ("float64", 0.001, 45),
    ):
        labels, scores = predictions(rng, LARGE, prevalence)
        scores = scores.astype(dtype)
        ours, others = partial(metrics.roc_auc_score, labels, scores), contenders(peers.roc_auc(labels, scores))
        # Some peers sum in single precision when the scores are single.
        tolerance = 1e-6 if dtype == "float32" else 1e-9
        race_row(f"AUC, 10M {dtype} scores, {100 * prevalence:g}% positive", target, ours, others, tolerance=tolerance)
    labels, scores = predictions(rng, LARGE)
    sizes = 1 / np.arange(1, 100_001)
    groups = rng.permutation(np.repeat(rng.permutation(len(sizes)), rng.multinomial(LARGE, sizes / sizes.sum())))
    race_row(
        "Grouped AUC with its interval, 10M rows in 100,000 groups of Zipf-distributed sizes",
        5,
        lambda: rocsolid.evaluate(labels, scores).by(groups).mean().value,
        peers.grouped_auc(labels, scores, groups),
    )
    ours, theirs = tensors.class_calls(*tensors.binary("cpu", 256_000, seed=int(rng.integers(2**31))), batch=256)
    race_row("1,000 torch updates of 256 rows, then `compute`", 2, ours, {"torchmetrics": theirs})
    every_metric(rng)
    labels, scores = predictions(rng, 5 * LARGE)
    extra = extra_memory(partial(metrics.roc_auc_score, labels, scores)) / len(scores)
    print(f"\nThe AUC of 50M float64 scores takes {extra:.1f} more bytes a row ({verdict('at most 10', extra <= 10)}).")


def every_metric(rng):
    samples = {rows: predictions(rng, rows, prevalence=0.5) for rows in (100, 10_000, 1_000_000)}
    header("Warm `score`, where the target is 2x", *(f"{rows:,} rows" for rows in samples))
    for name, others in RANKING_METRICS.items():
        cells = []
        for rows, sample in samples.items():
            # torchmetrics takes the nearest point of the curve for the EER, where we interpolate.
            tolerance = max(5 / rows, 1e-5) if name == "eer" else 1e-9
            ours, peer, theirs = race(partial(rocsolid.score, name, *sample), others(*sample), tolerance, budget=0.05)
            cells.append(verdict(f"{duration(ours)}, {theirs / ours:.1f}x {peer}", theirs >= 2 * ours))
        row(f"`{name}`", *cells)


if __name__ == "__main__":
    seed = next(
        (int(given) for given in sys.argv[1:] if given.isdecimal()), int(np.random.default_rng().integers(10**6))
    )
    print(f"Measured on {machine()}. The seed was {seed}.")
    for part in [part for part in (cold, warm) if part.__name__ in sys.argv] or (cold, warm):
        part(np.random.default_rng(seed))
