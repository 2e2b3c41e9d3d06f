"""A worker that was forked after its parent used Polars gives the same tables, or refuses at once."""

import multiprocessing
import subprocess
import sys
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocsolid

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]

PARIS = ZoneInfo("Europe/Paris")
KEYS = {
    "integers": lambda codes: codes,
    "floats with gaps": lambda codes: np.where(codes == 3, np.nan, codes),
    "text": lambda codes: codes.astype(str),
    "objects": lambda codes: np.char.add("key ", codes.astype(str)).astype(object),
    "two texts": lambda codes: np.array(["a", "b"], object)[codes % 2],
    "dates": lambda codes: codes.astype("M8[D]"),
    "two columns": lambda codes: {"a": codes % 3, "b": codes.astype(str)},
    "pandas": lambda codes: pd.Series(codes.astype(str)),
    "Polars": lambda codes: pl.Series(codes.astype(str)).scatter(0, None),
    "Polars dates": lambda codes: pl.Series(codes.astype("M8[D]")).scatter(0, None),
    "Polars categories": lambda codes: pl.Series(codes.astype(str), dtype=pl.Categorical),
    "pandas nullable": lambda codes: pd.Series(codes, dtype="Int64").where(codes > 0),
}
TIMES = {
    "days": lambda codes: codes.astype("M8[D]"),
    "times with gaps": lambda codes: np.where(codes == 3, np.datetime64("NaT"), codes.astype("M8[D]").astype("M8[ns]")),
    "text": lambda codes: codes.astype("M8[D]").astype(str),
    "text with offsets": lambda codes: np.char.add(codes.astype("M8[D]").astype(str), "T10:00+02:00"),
    "dates": lambda codes: [date(2024, 1, 1) + timedelta(code) for code in codes.tolist()],
    "in a zone": lambda codes: [datetime(2024, 1, 1, tzinfo=PARIS) + timedelta(code) for code in codes.tolist()],
    "pandas in a zone": lambda codes: pd.Series(codes.astype("M8[D]")).dt.tz_localize(PARIS),
}


def results(method, kind, size):
    rng = np.random.default_rng(0)
    labels, scores, codes = rng.integers(0, 2, size).astype(float), rng.random(size), rng.integers(0, 60, size)
    labels[codes > 50] = np.nan
    evaluation = rocsolid.evaluate(labels, scores, missing="drop")
    if method == "monitor":
        result = evaluation.monitor(TIMES[kind](codes), threshold=0.5)
        return result.table.rows(), result.alerts.rows(), repr(result)
    result = evaluation.by(KEYS[kind](codes))
    compared = rocsolid.compare(labels, {"a": scores, "b": -scores, "c": codes}, missing="drop").by(KEYS[kind](codes))
    tables = result.table, result.at(threshold=0.5), result.cross().table, compared.table
    return [table.rows() for table in tables], repr(result)


def in_a_fork(function, *arguments):
    pl.Series([2, 1]).arg_sort()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, arguments).get(20)


@pytest.mark.parametrize(("method", "kind"), [*(("by", kind) for kind in KEYS), *(("monitor", kind) for kind in TIMES)])
def test_a_forked_worker_gives_the_tables_of_its_parent(method, kind):
    expected = results(method, kind, 2000)
    assert in_a_fork(results, method, kind, 2000) == expected


@pytest.mark.parametrize("kind", ["text", "objects", "pandas"])
def test_a_forked_worker_numbers_a_long_column_of_text(kind):
    def sizes():
        rows = np.arange(150_000)
        return rocsolid.evaluate(rows % 2, rows).by(KEYS[kind](rows % 5)).table["n_positive"].to_list()

    pl.Series([2, 1]).arg_sort()
    worker = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(sizes() != [15_000] * 5), daemon=True)
    worker.start()
    worker.join(20)
    worker.kill()
    assert worker.exitcode == 0


def test_reading_in_a_forked_worker_is_refused_with_the_fix(tmp_path):
    (tmp_path / "a.csv").write_text("y,s\n0,1\n1,2\n")
    with pytest.raises(rocsolid.InputError, match="spawn"):
        in_a_fork(rocsolid.read, tmp_path / "a.csv")


def test_a_forked_worker_reads_if_its_parent_only_imported_polars(tmp_path):
    (tmp_path / "a.csv").write_text("y,s\n0,1\n1,2\n")
    code = "import os, polars, rocsolid\nif os.fork(): os.wait()\nelse: print(len(rocsolid.read('a.csv')))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True, timeout=60) == "2\n"


def classes_as_text():
    labels = np.arange(300) % 3
    scores = np.random.default_rng(0).random((300, 3)) - np.eye(3)[labels]
    compared = rocsolid.compare_multiclass(labels, {"a": scores, "b": scores**2})
    return str(rocsolid.evaluate_multiclass(labels, scores)), str(compared)


def test_a_forked_worker_prints_a_multiclass_model():
    assert in_a_fork(classes_as_text) == classes_as_text()


def test_saved_counts_in_a_forked_worker_are_refused_with_the_fix(tmp_path):
    counts = rocsolid.Accumulator().update([0, 1], [0.1, 0.2])
    counts.save(tmp_path / "a.parquet")
    for function in counts.save, rocsolid.Accumulator.load:
        with pytest.raises(rocsolid.InputError, match="spawn"):
            in_a_fork(function, tmp_path / "a.parquet")
