import errno
import gc
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rocsolid
from rocsolid import InputError
from rocsolid.cli import run
from rocsolid.engines import engine
from rocsolid.engines.budget import budget
from rocsolid.engines.spill import Spill
from rocsolid.inputs.frames import Batched
from tests.engines.agreement import assert_agree, assert_segments_agree, awkward_table, with_two_swapped
from tests.oracles import binormal

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")


@dataclass
class Batches(Batched):
    tables: list
    positive: object = None

    def batches(self):
        for table in self.tables:
            if isinstance(table, BaseException):
                raise table
            yield table


def evaluated(*tables, **options):
    return rocsolid.evaluate("y", "s", data=Batches(tables, options.get("positive")), max_memory="1MB", **options)


@pytest.fixture
def open_spills(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)

    def listed():
        found = []
        for link in Path("/proc/self/fd").iterdir():
            with suppress(OSError):
                found += [link] * str(link.readlink()).startswith(str(tmp_path))
        return found

    return listed


@pytest.mark.parametrize("arrange", ["shuffled", "sorted"])
@pytest.mark.parametrize("options", [{}, {"count": "n"}, {"weight": "w"}])
def test_spilled_rows_give_the_result_in_memory(path, small_parts, arrange, options):
    table = awkward_table() if arrange == "shuffled" else awkward_table().sort("s")
    found, expected = evaluated(table, **options), rocsolid.evaluate("y", "s", data=table, **options)
    assert_agree(found, expected)
    assert_segments_agree(found, expected, "g")


def test_columns_may_widen_and_weights_change_their_scale(small_parts):
    table = awkward_table().filter(pl.col("s").is_finite()).with_columns(pl.col("w") * 2.0**99)
    first = table[:900].with_columns(pl.col("y").cast(pl.Boolean), (pl.col("s") * 10).cast(pl.Int64), pl.col("w") / 64)
    parts = [first, table[900:2000].cast({"s": pl.Float32}), table[2000:]]
    expected = rocsolid.evaluate("y", "s", data=pl.concat(part.cast(table.schema) for part in parts), weight="w")
    assert_agree(evaluated(*parts, weight="w"), expected, fully=False)


def test_labels_that_turn_out_to_be_text_stay_the_same_labels():
    parts = pl.DataFrame({"y": [0, 0], "s": [1, 3]}), pl.DataFrame({"y": ["0", "fraud"], "s": [1, 2]})
    assert evaluated(*parts, positive="fraud").roc_auc().value == pytest.approx(2 / 3)


def test_a_lazy_frame_that_fits_serves_every_method():
    table = awkward_table().with_columns(card=pl.int_range(3000) // 5).rename({"s": "^s.*$"})
    found, expected = (rocsolid.evaluate("y", "^s.*$", data=data, cluster="card") for data in (table.lazy(), table))
    assert_agree(found, expected, fully=False)
    assert_segments_agree(found, expected, "g")
    np.testing.assert_array_equal(found.influence(), expected.influence())


@pytest.mark.parametrize("max_memory", ["1MB", "1GB"])
def test_a_file_that_changed_is_not_broken_down(small_parts, tmp_path, max_memory):
    awkward_table().write_csv(tmp_path / "rows.csv")
    found = rocsolid.evaluate("y", "s", data=pl.scan_csv(tmp_path / "rows.csv"), max_memory=max_memory)
    awkward_table(2000).write_csv(tmp_path / "rows.csv")
    with pytest.raises(InputError, match=r"(?i)evaluate it again"):
        found.by("g")


@pytest.mark.parametrize("column", ["y", "s", "w", "n"])
def test_a_change_to_two_cells_of_a_spilled_file_is_refused(small_parts, tmp_path, column):
    table, path = awkward_table().with_columns(n=pl.int_range(1, 3001)), tmp_path / "rows.csv"
    table.write_csv(path)
    found = rocsolid.evaluate("y", "s", data=pl.scan_csv(path), weight="w", count="n", max_memory="1MB")
    with_two_swapped(table, column).write_csv(path)
    for count_again in (lambda: found.by("g"), lambda: found.monitor("h", every="1i", reference=1)):
        with pytest.raises(InputError, match="have changed since"):
            count_again()


def test_a_change_to_an_integer_score_that_no_float_shows_is_refused(small_parts):
    tables = [pl.DataFrame({"s": 2**60 + np.arange(2000), "y": np.arange(2000) % 2, "g": 1})]
    found = rocsolid.evaluate("y", "s", data=Batches(tables), max_memory="1MB")
    tables[0] = tables[0].with_columns(tables[0]["s"].clone().scatter(0, 2**60 + 2))
    with pytest.raises(InputError, match="have changed since"):
        found.by("g")


def test_the_same_rows_in_another_order_and_type_are_no_change(small_parts):
    table = awkward_table().with_columns(pl.col("s").clip(-9, 9).mul(100).round(), pl.col("w") * 2.0**99)
    tables = [table]
    found = rocsolid.evaluate("y", "s", data=Batches(tables), weight="w", max_memory="1MB")
    tables[0] = table.sort("w").cast({"s": pl.Int64, "y": pl.Boolean})
    assert_segments_agree(found, rocsolid.evaluate("y", "s", data=table, weight="w"), "g")


def test_a_table_too_large_for_the_memory_is_refused_and_figures_are_not():
    labels, scores = binormal(1_200_000)
    found = rocsolid.evaluate("y", "s", data=pl.LazyFrame({"y": labels, "s": scores}), max_memory="50MB")
    with pytest.raises(InputError, match="all 1,200,000 distinct scores into memory"):
        found.sweep()
    with pytest.raises(InputError, match="too many segments"):
        _ = found.by("s").table
    assert_agree(found, rocsolid.evaluate(labels, scores))


@on_linux
def test_the_spill_file_is_private_and_goes_with_the_evaluation(small_parts, open_spills, tmp_path):
    found = evaluated(awkward_table())
    (spill,) = open_spills()
    assert (spill.stat().st_nlink, spill.stat().st_mode & 0o077, list(tmp_path.iterdir())) == (0, 0, [])
    del found
    gc.collect()
    assert not open_spills()


@on_linux
def test_spill_files_go_on_ctrl_c(small_parts, open_spills):
    with pytest.raises(KeyboardInterrupt):
        evaluated(awkward_table(), KeyboardInterrupt())
    assert not open_spills()


@on_linux
def test_a_full_disk_is_named_and_freed(small_parts, open_spills, tmp_path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    evaluated(awkward_table())
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        with pytest.raises(OSError, match="set TMPDIR") as caught:
            evaluated(awkward_table())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
    assert not open_spills()


@on_linux
def test_a_process_that_is_ended_leaves_no_file(tmp_path):
    code = """if True:
        import os, signal, polars as pl, rocsolid
        rows = pl.LazyFrame({"s": range(300_000)}).with_columns(y=pl.col("s") % 2)
        kept = rocsolid.evaluate("y", "s", data=rows, max_memory="1MB")
        os.kill(os.getpid(), signal.SIGTERM)
    """
    ended = subprocess.run([sys.executable, "-c", code], env={**os.environ, "TMPDIR": str(tmp_path)}, check=False)
    assert ended.returncode == -signal.SIGTERM
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_sizes_are_read_as_people_write_them():
    assert [budget(size) for size in ("1GB", "1.5 g", "512MiB", "2000000", 3e6)] == [1e9, 1.5e9, 2**29, 2e6, 3e6]
    assert budget(None) > 0
    for size in ("lots", "1", 0, -1, True, float("nan"), "1PB"):
        with pytest.raises(InputError, match="not a size"):
            budget(size)


def test_what_has_not_been_discarded_is_intact():
    spill, values = Spill(), np.arange(1, 1_500_001)
    before, kept, after = (spill.keep([values, values % 2 == 0]) for _ in range(3))
    for start, stop in [(0, 0.2), (0.2, 0.7), (0.7, 1)]:
        spill.discard(kept, start, stop)
        rest = slice(int(stop * len(values)), None)
        np.testing.assert_array_equal(spill.open(kept)[0][rest], values[rest])
    assert sys.platform != "linux" or np.count_nonzero(spill.open(kept)[0]) < len(values) / 2
    for neighbour in (before, after):
        np.testing.assert_array_equal(spill.open(neighbour), [values, values % 2 == 0])


@pytest.mark.parametrize("every", ["1w", "1h"])
def test_more_times_and_scores_than_fit_are_monitored(every):
    labels, scores = binormal(1_200_000)
    seconds = np.random.default_rng(0).permutation(1_200_000) * 3
    table = pl.DataFrame({"y": labels, "s": scores, "t": np.datetime64("2024-01-01", "ms") + 1000 * seconds})
    found, expected = (rocsolid.evaluate("y", "s", data=data, max_memory="50MB") for data in (table.lazy(), table))
    assert_frame_equal(*(ev.monitor("t", every=every).table for ev in (found, expected)), rel_tol=1e-9)


def test_a_summary_of_a_short_block_is_not_taken_for_its_entries(small_parts, monkeypatch):
    monkeypatch.setattr(engine, "_ALWAYS_GATHERED", 0)
    monkeypatch.setattr("rocsolid.engines.budget._BYTES_PER_ROW_WITH_SUMS", 200)
    labels, scores = binormal(17_000)
    table = pl.DataFrame({"y": labels, "s": scores, "t": 1})
    found, expected = evaluated(table), rocsolid.evaluate("y", "s", data=table)
    assert_frame_equal(*(ev.monitor("t", every="1i").table for ev in (found, expected)), rel_tol=1e-9)


def test_a_query_that_fails_is_bad_input(tmp_path):
    unparsed = pl.LazyFrame({"y": [0, 1], "s": ["1", "two"]}).cast({"s": pl.Float64})
    for data in (pl.scan_parquet(tmp_path / "absent.parquet"), unparsed):
        with pytest.raises(InputError, match="LazyFrame cannot be read"):
            rocsolid.evaluate("y", "s", data=data)


def test_a_file_is_read_under_one_progress_bar(small_parts, monkeypatch, tmp_path):
    shown, most = [], []

    @contextmanager
    def noted(description, total=None):
        shown.append(description)
        most.append(list(shown))
        yield lambda amount: None
        shown.remove(description)

    for module in ("engines.out_of_core", "files.dataset"):
        monkeypatch.setattr(f"rocsolid.{module}.progress", noted)
    awkward_table().write_parquet(path := tmp_path / "rows.parquet")
    assert run(["eval", str(path), "--label", "y", "--score", "s", "--max-memory", "1MB"]) == 0
    assert ["Sorting"] in most
    assert max(map(len, most)) == 1
