"""A plot and a report of 10 million rows, from the arrays to the file, against scikit-learn.

python -m benchmarks.display [ROWS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.metrics import RocCurveDisplay, roc_auc_score

import rocsolid
from benchmarks.timing import best_time, binormal, duration, header, row
from rocsolid.display.saving import save_plot

LARGEST_REPORT = 1_500_000


def our_plot(labels, scores, path):
    evaluation = rocsolid.evaluate(labels, scores)
    save_plot(evaluation, path)
    return evaluation


def their_plot(labels, scores, path):
    figure = Figure(figsize=(4.2, 4.1))
    shown = RocCurveDisplay.from_predictions(labels, scores, ax=figure.add_subplot())
    figure.savefig(path, dpi=300)
    return shown.roc_auc


def our_report(labels, scores, path):
    evaluation = rocsolid.evaluate(labels, scores)
    evaluation.report(path)
    return evaluation


def compare(work, target, ours, peer, theirs):
    """Prints a line of the table. Both sides must find the same AUC."""
    ours()
    (evaluation, our_time), (their_area, their_time) = best_time(ours), best_time(theirs, least=2)
    np.testing.assert_allclose(evaluation.roc_auc().value, their_area, rtol=1e-9)
    ratio = their_time / our_time
    verdict = f"{target}x" + ("" if ratio >= target else ", missed")
    row(work, duration(our_time), f"{peer}, {duration(their_time)}", f"{ratio:.1f}x", verdict)


def main(rows, folder):
    labels, margins = binormal(rows)
    kinds = {"margins": margins, "probabilities, with calibration": expit(margins - 0.5)}
    picture, sizes = folder / "roc.png", {}
    header("Work", "rocsolid", "Peer", "Ratio", "Target")
    compare(
        f"ROC plot of {rows:,} rows, as PNG",
        5,
        lambda: our_plot(labels, margins, picture),
        "RocCurveDisplay",
        lambda: their_plot(labels, margins, picture),
    )
    for kind, scores in kinds.items():
        page = folder / "report.html"
        compare(
            f"Report of {rows:,} {kind}",
            1,
            lambda scores=scores, page=page: our_report(labels, scores, page),
            "roc_auc_score",
            lambda scores=scores: roc_auc_score(labels, scores),
        )
        sizes[kind] = page.stat().st_size
    header("Report of", "Size", "Target")
    for kind, size in sizes.items():
        row(f"{rows:,} {kind}", f"{size / 1e6:.2f} MB", "1.5 MB" + ("" if size < LARGEST_REPORT else ", missed"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000, Path(scratch))
