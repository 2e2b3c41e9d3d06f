"""Every public verb and command at four sizes, beside scikit-learn's like of it or else its plain `roc_auc_score`.

A verb's time includes `evaluate`, and a command's is that of a new process on a Parquet file. Give sizes to run only
those. Answers are checked against peers in the other benchmarks; this one looks for what is slow.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import scipy.stats
import sklearn.metrics as sk
from scipy.special import expit, softmax

import rocsolid
from benchmarks.timing import best_time, binormal, duration, extra_memory, header, row
from rocsolid import metrics

SIZES = (100, 10_000, 1_000_000, 10_000_000)
SCRIPT = "import sys, pandas, sklearn.metrics as m; f = pandas.read_parquet(sys.argv[1], columns=['label', 'score']); m.roc_auc_score(f.label, f.score)"  # noqa: E501


def table(rows):
    """Probabilities of two models on 10% positives, with weights, text ids, segments and times."""
    rng, (labels, margin) = np.random.default_rng(1), binormal(rows, 0.1 if rows > 100 else 0.4)
    return pl.DataFrame(
        {
            "label": labels,
            "score": expit(2 * margin - 3),
            "other": expit(2 * margin - 3 + rng.standard_normal(rows)),
            "weight": rng.lognormal(size=rows),
            "user": "user-" + pl.Series(rng.integers(0, rows // 5, rows)).cast(pl.String),
            "country": pl.Series(["DE", "FR", "NA", "US", "ZA"]).gather(rng.integers(0, 5, rows)),
            "time": np.datetime64("2026-01-05", "ms") + rng.integers(0, 42 * 86_400_000, rows),
        }
    )


def accumulated(y, s):
    total = rocsolid.Accumulator()
    for start in range(0, len(y), 100_000):
        total.update(y[start : start + 100_000], s[start : start + 100_000])
    return total.evaluate().roc_auc()


def verbs(data, folder):
    """Each verb, and scikit-learn's like of it if there is one."""
    y, s, w = (data[name].to_numpy() for name in ("label", "score", "weight"))
    ev = partial(rocsolid.evaluate, "label", "score", data=data)
    cmp = partial(rocsolid.compare, "label", ["score", "other"], data=data)
    rng = np.random.default_rng(2)
    classes = rng.integers(0, 3, len(y))
    proba = softmax(rng.standard_normal((len(y), 3)) + np.eye(3)[classes], axis=1)
    for name in ("average_precision_score", "roc_curve", "precision_recall_curve", "det_curve"):
        yield f"metrics.{name}", partial(getattr(metrics, name), y, s), partial(getattr(sk, name), y, s)
    yield "metrics.roc_auc_score", partial(metrics.roc_auc_score, y, s), None
    for name in ("roc_auc", "average_precision", "ks", "eer", "pairs", "roc_band", "influence", "best", "summary"):
        yield name, lambda name=name: getattr(ev(), name)(), None
    yield "roc_auc, weight", lambda: ev(weight="weight").roc_auc(), lambda: sk.roc_auc_score(y, s, sample_weight=w)
    yield "roc_auc, text clusters", lambda: ev(cluster="user").roc_auc(), None
    yield "partial_auc", lambda: ev().partial_auc(fpr=(0, 0.1)), lambda: sk.roc_auc_score(y, s, max_fpr=0.1)
    yield "mann_whitney", lambda: ev().mann_whitney(), lambda: scipy.stats.mannwhitneyu(s[y == 1], s[y == 0])
    yield "sweep", lambda: ev().sweep(), lambda: sk.confusion_matrix_at_thresholds(y, s)
    yield "at(threshold=)", lambda: ev().at(threshold=0.5), None
    yield "at(max_fpr=)", lambda: ev().at(max_fpr=0.1), None
    yield "calibration", lambda: ev().calibration(), None
    yield "by().table", lambda: ev().by("country").table, None
    yield "by().mean()", lambda: ev().by("user").mean(), None
    yield "monitor", lambda: ev().monitor("time").table, None
    yield "compare", lambda: cmp().roc_auc(), lambda: [sk.roc_auc_score(y, data[name]) for name in ("score", "other")]
    yield (
        "evaluate_multiclass",
        lambda: rocsolid.evaluate_multiclass(classes, proba).roc_auc(),
        lambda: sk.roc_auc_score(classes, proba, multi_class="ovr"),
    )
    yield "Accumulator", lambda: accumulated(y, s), None
    yield "explain", lambda: ev().explain(folder / "lesson.html"), None
    yield "report", lambda: ev().report(folder / "report.html"), None


COMMANDS = {
    "eval": "",
    "eval --by --max-fpr": "--by country --max-fpr 0.1",
    "eval --report": "--report report.html",
    "compare": "--score other",
    "gate": "--at-least 0.5",
    "monitor": "--time time --every 1w",
    "explain": "--out lesson.html",
}


def measure(rows, folder):
    """For each verb and command: our time, the peer's, and our extra memory."""
    data, found = table(rows), {}
    timed = partial(best_time, budget=0.1, least=2)
    plain = timed(partial(sk.roc_auc_score, data["label"].to_numpy(), data["score"].to_numpy()))[1]
    for name, ours, peer in verbs(data, folder):
        found[f"`{name}`"] = timed(ours)[1], plain if peer is None else timed(peer)[1], extra_memory(ours)
    data.write_parquet(folder / "rows.parquet")
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    script = timed(partial(run, [sys.executable, "-c", SCRIPT, "rows.parquet"]))[1]
    for name, options in COMMANDS.items():
        command = [Path(sys.executable).with_name("rocsolid"), name.split()[0], "rows.parquet"]
        command += ["--label", "label", "--score", "score", *options.split()]
        found[f"`rocsolid {name}`"] = timed(partial(run, command))[1], script, None
    return found


def main(sizes):
    metrics.roc_auc_score(*binormal(SIZES[-1]))
    metrics.average_precision_score(*binormal(SIZES[0]))
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(rows, Path(folder)) for rows in sizes]
    header("Our time (times faster)", *(f"{rows:,} rows" for rows in sizes), "Peak bytes a row")
    for name, (_, _, memory) in columns[-1].items():
        cells = (f"{duration(column[name][0])} ({column[name][1] / column[name][0]:.3g}x)" for column in columns)
        row(name, *cells, "" if memory is None else f"{memory / sizes[-1]:.0f}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or SIZES)
