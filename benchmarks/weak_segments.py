"""What the search for weak segments reports where nothing is weak and where a pair is, and how long it takes.

python -m benchmarks.weak_segments [findings] [speed]
"""

import sys
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtri

import rocsolid
from benchmarks.monitoring import flights, stops
from benchmarks.timing import best_time, duration, header, row, verdict

ROWS = 20_000


def _scores(rng, labels, is_weak, weak_auc):
    """Binormal scores whose AUC is 0.85, but `weak_auc` in some rows."""
    return rng.standard_normal(len(labels)) + labels * np.sqrt(2) * ndtri(np.where(is_weak, weak_auc, 0.85))


def customers(rng, n_rows=ROWS, n_columns=10, prevalence=0.1, weak_auc=0.85):
    """A table whose AUC is 0.85, but `weak_auc` in the 4% of rows with `country = BR and age >= 65`."""
    table = {
        "country": pl.Series(["BR", "DE", "FR", "GB", "US"]).gather(rng.integers(0, 5, n_rows)),
        "age": rng.integers(17, 77, n_rows),
    }
    for number in range(2, n_columns):
        kinds = pl.Series(list("abcdefgh")).gather(rng.integers(0, 8, n_rows))
        table[f"x{number}"] = kinds if number % 2 else rng.lognormal(size=n_rows)
    is_weak, labels = (table["country"] == "BR").to_numpy() & (table["age"] >= 65), rng.random(n_rows) < prevalence
    return pl.DataFrame(table), labels, _scores(rng, labels, is_weak, weak_auc), is_weak


def _real(rng, series, category, least_hour, weak_auc=None):
    """Real labels and scores beside the columns of other rows or, with a `weak_auc`, a pair planted in their own."""
    rows = series()[rng.choice(len(series()), ROWS, replace=False)]
    table, labels = rows.drop("day", "y", "s"), rows["y"].to_numpy()
    if weak_auc is None:
        return table[rng.permutation(ROWS)], labels, rows["s"], None
    is_weak = ((table[:, 0] == category) & (table["hour"] >= least_hour)).to_numpy()
    return table, labels, _scores(rng, labels, is_weak, weak_auc), is_weak


def _pairs(start, bounds):
    """The descriptions that count as a planted pair: its category, and a bound near the true one."""
    return {f"{start} >= {bound}" for bound in bounds}


_CUSTOMERS = _pairs("country = BR and age", range(60, 71))


def findings(runs=200):
    """The runs in which the search reports anything where nothing is weak, and those in which it finds a pair."""
    rng = np.random.default_rng(0)
    designs = {
        "Simulated, 10 columns, 10% positive": (partial(customers, rng), _CUSTOMERS),
        "Flights, 6 columns": (partial(_real, rng, flights, "JFK", 20), _pairs("origin = JFK and hour", (19, 20, 21))),
        "Police stops, 6 columns": (
            partial(_real, rng, stops, "Female", 20),
            _pairs("gender = Female and hour", (19, 20, 21)),
        ),
    }

    def found(table, labels, scores, _):
        return rocsolid.evaluate(labels, scores).weak_segments(table).table["segment"].to_list()

    header("20,000 rows", "Reports anything where nothing is weak", "The pair's rows", "Ranks it first", "Adds another")
    for name, (make, pairs) in designs.items():
        false = np.mean([len(found(*make())) > 0 for _ in range(runs)])
        planted = [found(*make(weak_auc=0.65)) for _ in range(runs)]
        first, more = np.mean([(bool(pairs.intersection(run[:1])), len(run) > 1) for run in planted], axis=0)
        share = make(weak_auc=0.65)[3].mean()
        row(
            name,
            verdict(f"{false:.1%}", false <= 0.05),
            f"{share:.0%}",
            verdict(f"{first:.1%}", first >= 0.9),
            f"{more:.1%}",
        )
    row("Target", "at most 5%", "4%", "90%", "none")


def speed():
    """The time of the search, `evaluate` included."""
    from sklearn.metrics import roc_auc_score

    table, labels, scores, _ = customers(np.random.default_rng(0), 1_000_000, 20, weak_auc=0.65)
    found, ours = best_time(lambda: rocsolid.evaluate(labels, scores).weak_segments(table), budget=6)
    assert found.table["segment"][0] in _CUSTOMERS
    calls = ours / best_time(lambda: roc_auc_score(labels, scores))[1]
    header("Work", "Time", "In calls of scikit-learn's AUC", "Target")
    row("1M rows and 20 columns", duration(ours), f"{calls:.1f}", verdict("under 10", calls < 10))


if __name__ == "__main__":
    parts = {"findings": findings, "speed": speed}
    for name in sys.argv[1:] or parts:
        parts[name]()
