"""A plot and a report of 10 million rows, from the arrays to the file, against scikit-learn.

python -m benchmarks.display [ROWS]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from scipy.special import expit

import rocsolid
from benchmarks import peers
from benchmarks.data import binormal
from benchmarks.timing import header, race_header, race_row, row, verdict
from rocsolid.display.saving import save_plot

LARGEST_REPORT = 1_500_000


def our_plot(labels, scores, path):
    evaluation = rocsolid.evaluate(labels, scores)
    save_plot(evaluation.plot, path)
    return evaluation.roc_auc().value


def our_report(labels, scores, path):
    evaluation = rocsolid.evaluate(labels, scores)
    evaluation.report(path)
    return evaluation.roc_auc().value


def main(rows, folder):
    labels, margins = binormal(rows)
    kinds = {"margins": margins, "probabilities, with calibration": expit(margins - 0.5)}
    picture, page, sizes = folder / "roc.png", folder / "report.html", {}
    race_header()
    ours = partial(our_plot, labels, margins, picture)
    race_row(f"ROC plot of {rows:,} rows, as PNG", 5, ours, peers.plot(labels, margins))
    for kind, scores in kinds.items():
        race_row(
            f"Report of {rows:,} {kind}", 1, partial(our_report, labels, scores, page), peers.plain(labels, scores)
        )
        sizes[kind] = page.stat().st_size
    header("Report of", "Size", "Target")
    for kind, size in sizes.items():
        row(f"{rows:,} {kind}", f"{size / 1e6:.2f} MB", verdict("1.5 MB", size < LARGEST_REPORT))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000, Path(scratch))
