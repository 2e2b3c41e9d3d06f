import datetime
import json
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rocsolid
from rocsolid import Accumulator, InputError
from rocsolid.accumulator import merge_saved, save_counts
from tests.engines.agreement import assert_agree, awkward_table, figures
from tests.oracles import binormal

VERSION_1 = Path(__file__).with_name("saved")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "day [1].parquet"


def test_files_of_version_1_still_load():
    """Each holds the positives 0.9, 0.6 and 0.4 and the negatives 0.8, 0.4 and 0.1. Never write them anew."""
    plain = Accumulator.load(VERSION_1 / "v1_plain.parquet").evaluate()
    assert (plain.positive, plain.pairs().to_dict()) == (
        "spam",
        {"concordant": 6, "tied": 1, "discordant": 2, "u": 6.5},
    )
    weighted = Accumulator.load(VERSION_1 / "v1_weighted.parquet").evaluate()
    expected = rocsolid.evaluate(
        [1, 1, 1, 0, 0, 0], [0.9, 0.6, 0.4, 0.8, 0.4, 0.1], weight=range(1, 7), direction="lower"
    )
    assert_agree(weighted, expected)
    binned = Accumulator.load(VERSION_1 / "v1_binned.parquet").evaluate().roc_auc()
    assert (binned.value, binned.error_bound) == pytest.approx((7 / 9, 0.5 / 9))


@pytest.mark.parametrize("max_bins", [None, 50, 5000])
@pytest.mark.parametrize("names", [(), ("w", "n")])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_loaded_accumulator_goes_on_as_the_saved_one_does(file, max_bins, names, direction):
    first, second = (awkward_table(seed=seed).select("y", "s", *names) for seed in (0, 1))
    saved = Accumulator(direction=direction, max_bins=max_bins).update(*first)
    saved.save(file)
    found, expected = (one.update(*second).evaluate() for one in (Accumulator.load(file), saved))
    for method in ("roc_auc", "average_precision"):
        assert figures(getattr(found, method)()) == pytest.approx(figures(getattr(expected, method)()))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8, np.int64, np.uint64])
def test_an_evaluation_is_saved_with_the_type_of_its_scores(file, dtype):
    evaluation = rocsolid.evaluate(["b", "a", "b", "a"], np.array([3.1, 1, 2, 2]).astype(dtype), positive="b")
    save_counts(evaluation, file)
    loaded = Accumulator.load(file).evaluate()
    assert_agree(loaded, evaluation)
    assert loaded.at(threshold=3.1).tp == evaluation.at(threshold=3.1).tp


def test_an_accumulator_of_no_rows_or_of_one_class_is_saved(file):
    Accumulator().save(file)
    Accumulator.load(file).update([1], [2.0]).save(file)
    assert Accumulator.load(file).update([0], [1.0]).evaluate().roc_auc().value == 1


@pytest.mark.parametrize("weight", [None, "w"])
def test_many_files_merge_into_the_result_of_one_call(tmp_path, small_parts, weight):
    table = awkward_table()
    for day, rows in enumerate(table.iter_slices(1000)):
        save_counts(rocsolid.evaluate("y", "s", data=rows, weight=weight), tmp_path / f"{day}.parquet")
    Accumulator().save(tmp_path / "holiday.parquet")
    found = merge_saved(sorted(tmp_path.iterdir()), prevalence=0.1, max_memory="1MB")
    assert_agree(found, rocsolid.evaluate("y", "s", data=table, weight=weight, prevalence=0.1))


def test_files_with_and_without_weights_merge(tmp_path, small_parts):
    labels, scores = binormal(3000)
    weights = np.where(scores > 1, 2.0**101, 1)
    Accumulator().update(labels[scores > 1], scores[scores > 1], weights[scores > 1]).save(tmp_path / "weighted")
    Accumulator().update(labels[scores <= 1], scores[scores <= 1]).save(tmp_path / "plain")
    found = merge_saved(sorted(tmp_path.iterdir()), max_memory="1MB")
    assert_agree(found, rocsolid.evaluate(labels, scores, weight=weights), fully=False)


def test_a_binned_file_makes_the_merge_binned(tmp_path):
    sample = binormal(2000)
    Accumulator().update(*sample).save(tmp_path / "exact")
    save_counts(Accumulator(max_bins=64).update(*sample).evaluate(), tmp_path / "binned")
    found = merge_saved([tmp_path / "exact", tmp_path / "binned"]).roc_auc()
    assert 0 < abs(found.value - rocsolid.evaluate(*sample).roc_auc().value) <= found.error_bound


def test_files_that_do_not_go_together_are_named(tmp_path):
    Accumulator().update(*binormal(20)).save(tmp_path / "a")
    Accumulator(direction="lower").save(tmp_path / "b")
    with pytest.raises(InputError, match=r'b" does not go with the files before it.*direction'):
        merge_saved([tmp_path / "a", tmp_path / "b"])
    with pytest.raises(InputError, match="named twice"):
        merge_saved([tmp_path / "a", tmp_path / "." / "a"])


def rewrite(file, change=lambda table: table, checksums=False, **fields):
    with file.open("rb") as source:
        metadata = pl.read_parquet_metadata(source)
    header = json.loads(metadata["rocsolid"]) | fields
    kept = {"rocsolid.crc32": metadata["rocsolid.crc32"]} if checksums else {}
    if not checksums:
        del header["has_checksums"]
    change(pl.read_parquet(file, glob=False)).write_parquet(file, metadata={"rocsolid": json.dumps(header), **kept})


DAMAGE = [
    (lambda file: file.write_bytes(file.read_bytes()[:-20]), "cut off"),
    (lambda file: file.write_bytes(file.read_bytes()[:4] + file.read_bytes()[300:]), "damaged"),
    (lambda file: file.write_bytes(b""), "not a file of saved counts"),
    (lambda file: file.write_text("y,s\n1,0.5\n"), "not a file of saved counts"),
    (lambda file: awkward_table().write_parquet(file), "not a file of saved counts"),
    (lambda file: file.unlink(), "no such file"),
    (lambda file: rewrite(file, version=2), "newer"),
    (lambda file: rewrite(file, direction="up"), "damaged"),
    (lambda file: rewrite(file, n_positive="many"), "damaged"),
    (lambda file: rewrite(file, lambda table: table[1:]), "damaged"),
    (lambda file: rewrite(file, lambda table: table.reverse()), "damaged"),
    (lambda file: rewrite(file, lambda table: table.drop("positives")), "damaged"),
    (lambda file: rewrite(file, lambda table: table.with_columns(pl.col("positives") * 2)), "damaged"),
    (lambda file: rewrite(file, lambda table: table.with_columns(pl.col("score") * 2), checksums=True), "damaged"),
    (lambda file: rewrite(file, checksums=True, n_dropped=1), "damaged"),
    (lambda file: file.write_bytes(file.read_bytes().replace(b"rocsolid.crc32", b"rocsolid.crc33")), "damaged"),
]


@pytest.mark.parametrize(("damage", "message"), DAMAGE)
def test_a_cut_off_foreign_or_newer_file_is_a_clear_error(file, damage, message):
    Accumulator().update(*binormal(200)).save(file)
    damage(file)
    for read in (Accumulator.load, lambda path: merge_saved([path])):
        with pytest.raises(InputError, match=message):
            read(file)


def test_no_changed_bit_gives_other_numbers(file):
    saved = Accumulator().update(*binormal(20), weight=np.random.default_rng(0).random(20))
    saved.save(file)
    whole, expected, n_refused = file.read_bytes(), saved.evaluate().sweep(), 0
    for at in range(0, len(whole), 7):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            found = Accumulator.load(file)
        except InputError:
            n_refused += 1
        else:
            assert repr(found) == repr(saved)
            assert found.evaluate().sweep().equals(expected)
    assert n_refused > 100


def test_the_checksums_cover_a_table_of_many_row_groups(file):
    labels, scores = binormal(600_000)
    Accumulator().update(labels, scores).save(file)
    with file.open("rb") as source:
        checksums = json.loads(pl.read_parquet_metadata(source)["rocsolid.crc32"])
    assert checksums["score"] == zlib.crc32(np.unique(scores)[::-1].astype("<f8").tobytes())
    assert merge_saved(file).pairs() == rocsolid.evaluate(labels, scores).pairs()


def test_a_save_that_fails_leaves_the_old_file(file, monkeypatch):
    file.write_text("old")
    with pytest.raises(InputError, match="cluster="):
        save_counts(rocsolid.evaluate(*binormal(20), cluster=np.arange(20) // 2), file)
    with pytest.raises(InputError, match="Cannot save the label"):
        Accumulator(positive=datetime.date(2020, 1, 1)).save(file)
    evaluation = rocsolid.evaluate(*binormal(20))
    monkeypatch.setattr(evaluation.counted.ranking.tally, "map", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save_counts(evaluation, file)
    assert [path.read_text() for path in file.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("path", [None, 3, b"counts", [None], "x" * 5000, "~no such user/counts", "a\0b"], ids=range(7))
@pytest.mark.parametrize("read", [Accumulator.load, merge_saved, lambda path: merge_saved([path])])
def test_what_names_no_file_is_bad_input(read, path):
    with pytest.raises(InputError, match=r"Give the name of a file|no such file"):
        read(path)
