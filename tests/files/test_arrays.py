"""NumPy's files, JSON lists, the files of statistical packages, and vectors in cells."""

import bz2
import gzip
import io
import json
import pickle
import struct
import sys
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import zstandard
from sklearn.metrics import roc_auc_score

from rocsolid import InputError, evaluate, read
from rocsolid.files import limits

RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, 40)
S = np.round(1 / (1 + np.exp(0.5 - Y - RNG.normal(size=40))), 3)
PROBA, AUC = np.c_[1 - S, S], pytest.approx(roc_auc_score(Y, S))
LISTS = {"y": Y.tolist(), "s": S.tolist()}
CSV = pl.DataFrame(LISTS).write_csv().encode()


def packed(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def with_header(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return packed(np.lib.format.write_array_header_1_0, header) + bytes(80)


def lines(vector):
    return "".join(json.dumps({"y": int(y), "p": vector(row.tolist())}) + "\n" for y, row in zip(Y, PROBA, strict=True))


def table(vector):
    return pl.DataFrame({"y": Y, "p": [vector(row) for row in PROBA]})


def sparks(values):
    return {"type": 1, "size": None, "indices": None, "values": list(values)}


@pytest.mark.parametrize(
    "content",
    [
        packed(np.savez, y=Y, s=S),
        packed(np.savez_compressed, y=Y.astype(bool), s=S[:, None].astype(">f8"), auc=0.5, classes=[0, 1], more={}),
        packed(np.savez, y=np.where(Y, b"Yes", b"no"), s=S.astype("U"), images=np.zeros((40, 2, 2))),
        packed(np.save, np.rec.fromarrays([Y, S.astype(np.float32)], names="y,s")),
        json.dumps(LISTS),
        json.dumps({"model": "a", "fpr": [0, 1], **LISTS}, indent=2),
        gzip.compress(json.dumps({"y": Y.astype(bool).tolist(), "s": S.astype(str).tolist()}).encode()),
        bz2.compress(CSV, 1),
        struct.pack("<II", 0x184D2A50, 4) + bytes(4) + zstandard.compress(CSV),
    ],
    ids=range(9),
)
def test_named_arrays_and_lists_are_columns(saved, command, content):
    assert command("eval", saved(content), "--label", "y", "--score", "s")["roc_auc"]["value"] == AUC


@pytest.mark.parametrize(
    ("name", "content", "score"),
    [
        ("any.npy", packed(np.save, S), []),
        ("any.json", json.dumps(S.tolist()), []),
        ("proba.npy", packed(np.save, PROBA), ["--score", "proba[1]"]),
        ("proba.npy", packed(np.save, np.asfortranarray(PROBA)), ["--score", "2"]),
        ("proba.json", json.dumps(PROBA.tolist()), ["--score", "proba[1]"]),
        ("run.json", json.dumps({"rows": [{"s": s} for s in S]}), ["--score", "rows.s"]),
    ],
    ids=range(6),
)
def test_an_array_without_names_goes_with_labels_in_order(saved, command, name, content, score):
    labels = saved(packed(np.save, Y), "y_pred.npy")
    assert (
        command("eval", saved(content, name), "--labels-from", labels, "--by-order", *score)["roc_auc"]["value"] == AUC
    )


VECTORS = {
    "matrix": packed(np.savez, y=Y, p=PROBA),
    "JSON lists": json.dumps({"y": Y.tolist(), "p": PROBA.tolist()}),
    "JSON Lines": lines(list),
    "Spark's JSON": lines(lambda row: {"type": 1, "values": row}),
    "Parquet": packed(table(list).write_parquet),
    "Spark's Parquet": packed(table(sparks).write_parquet),
    "NumPy's text": table(str).write_csv(),
    "NumPy's scalars": table(lambda row: str(list(row))).write_csv(),
    "Spark's text": table(lambda row: f"[{row[0]},{row[1]}]").write_csv(separator=";"),
    "tensors": table(lambda row: f"tensor({row.tolist()})").write_csv(),
}


@pytest.mark.parametrize("form", VECTORS)
def test_an_element_of_each_vector_is_a_column(saved, command, form):
    path = saved(VECTORS[form])
    assert command("eval", path, "--score", "p[1]")["roc_auc"]["value"] == AUC
    assert read(path, scores=["p[0]", "p.values[1]"]).to_numpy() == pytest.approx(PROBA)
    assert "with an element 2" in command("eval", path, "--label", "y", "--score", "p[2]")
    assert "put [1]" in command("eval", path, "--label", "y", "--score", "p.values" if "s JSON" in form else "p")


@pytest.mark.parametrize(
    "content",
    [
        'y;p\n1;"[0,1; 0,9]"\n',
        "y;p\n1;[0,1 0,9]\n",
        "y;p\n1;[0,1, 0,9]\n",
        "y;p\n1;[0.1 ... 0.2 0.3]\n",
        "y;p\n1;(3,[0,2],[0.1,0.9])\n",
        "y;p\n1;0.5\n",
        lines(lambda row: {"type": 0, "size": 3, "indices": [0, 2], "values": row}),
        packed(table(lambda row: sparks(row) | {"type": 0}).write_parquet),
    ],
    ids=range(8),
)
def test_a_vector_whose_elements_are_in_doubt_is_refused(saved, content):
    with pytest.raises(InputError, match="not a dense vector"):
        read(saved(content), scores="p[1]")


def test_a_missing_vector_is_a_missing_value_and_a_column_of_that_name_comes_first(saved):
    assert read(saved("y,p\n1,[1 2]\n0,\n1,NA\n0,[1 nan]\n"), scores="p[1]")["p[1]"].fill_nan(None).to_list() == [
        2,
        *[None] * 3,
    ]
    assert read(saved("p,p[1]\n[1 2],7\n"), scores="p[1]").item() == 7


class Trap:
    def __reduce__(self):
        return pytest.fail, ("The file was unpickled.",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (packed(np.save, np.array([Trap()])), "unpickling"),
        (packed(np.savez, y=Y, s=np.array([Trap()])), '"s" .* unpickling'),
        (pickle.dumps(Trap()), "is a pickle"),
        (packed(np.save, S)[:-8], "cut off"),
        (packed(np.savez, y=Y, s=S)[:-30], "cut off"),
        (with_header((10**15,)), "cut off"),
        (packed(np.save, np.zeros((2, 3, 4))), r"shape \(2, 3, 4\)"),
        (packed(np.save, S + 1j), "complex128"),
        (packed(np.save, np.zeros((2, limits.COLUMNS + 1), bool)), "100,000 columns"),
        (packed(np.savez, y=Y, s=S[1:]), '"y" has 40, "s" has 39'),
        (json.dumps({"y": [1, 0], "s": [1]}), '"y" has 2, "s" has 1'),
        (json.dumps(LISTS)[:-9], "cut off"),
        ('{"y": [1, 0], "s": [1, 2], "s": [2, 1]}', '"s" is repeated'),
        ('{"y": [1, 0],\n"s": [1, "high"]}', '"high" at item 2'),
        ('{"y": [1], "s": ' + "[" * 300 + "]" * 300 + "}", "nested deeper"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1\n", "Git LFS pointer"),
        ("% A run\n\n@RELATION run\n@ATTRIBUTE y {0,1}\n@DATA\n1\n", "ARFF"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\3\1"), "R's data files"),
        (bz2.compress(b"RDX3\nX\n\0\0\0\3"), "R's data files"),
        ("\n<!DOCTYPE html>\n<html>", "a web page"),
        (gzip.compress(packed(np.save, S)), "Unpack it"),
    ],
    ids=range(21),
)
def test_a_refusal_names_the_true_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(content), labels="y", scores="s")


def test_the_limits_hold_for_formats_that_are_read_whole(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 500)
    monkeypatch.setattr(limits, "CELLS", 79)
    for content in packed(np.savez_compressed, s=np.zeros(1000)), gzip.compress(json.dumps({"s": [0] * 999}).encode()):
        with pytest.raises(InputError, match="unpacks to more than"):
            read(saved(content))
    for write in pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport:
        write(pd.DataFrame(LISTS), tmp_path / "large")
        with pytest.raises(InputError, match="limit of 79 cells"):
            read(tmp_path / "large")


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport])
def test_statistical_packages_are_read_with_the_extra(tmp_path, command, monkeypatch, write):
    write(pd.DataFrame(LISTS), path := tmp_path / "study")
    assert command("eval", path)["roc_auc"]["value"] == AUC
    if write is not pyreadstat.write_xport:
        (tmp_path / "cut").write_bytes(path.read_bytes()[:-100])
        assert "cut off" in command("eval", tmp_path / "cut")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "rocsolid[readstat]" in command("eval", path)


@pytest.fixture(params=["Stata", "SPSS"])
def study(request, tmp_path):
    """A file with words for its codes, and a last row whose rating is a code for missing."""
    frame = pd.DataFrame(
        {"dead": Y + 1, "ill": Y, "well": Y, "rating": np.ceil(S * 3).astype(int), "site": [1, 2] * 20}
    )
    words = {
        "dead": {1: "alive", 2: "dead"},
        "ill": {0: "control", 1: "case"},
        "well": {0: "Yes", 1: "No"},
        "rating": {1: "unlikely", 2: "possible", 3: "certain"},
        "site": {1: "Oslo", 2: "Lima"},
    }
    if request.param == "SPSS":
        frame.loc[40] = [1, 0, 0, 99, 1]
        pyreadstat.write_sav(frame, tmp_path / "study", variable_value_labels=words, missing_ranges={"rating": [99]})
    else:
        frame.loc[40] = [1, 0, 0, np.nan, 1]
        frame["rating"] = [*frame["rating"][:40], "a"]
        pyreadstat.write_dta(
            frame, tmp_path / "study", variable_value_labels=words, missing_user_values={"rating": ["a"]}
        )
    return tmp_path / "study"


def test_value_labels_name_classes_and_segments_while_scores_rank_by_their_codes(study, command):
    expected, rated = (
        roc_auc_score(Y, np.ceil(S * 3)),
        ["eval", study, "--score", "rating", "--drop-missing", "--label"],
    )
    for labels in ["dead", "--positive", "dead"], ["dead", "--positive", "2"], ["ill"], ["ill", "--positive", "CASE"]:
        found = command(*rated, *labels, "--by", "site")
        assert (found["roc_auc"]["value"], found["n_dropped"]) == (pytest.approx(expected), 1)
        assert [row["segment"] for row in found["segments"]] == ["Lima", "Oslo"]
    assert command(*rated, "well")["positive"] == "Yes"
    assert "--positive dead" in command(*rated, "dead")
    found = evaluate("dead", "rating", data=read(study), positive="dead", missing="drop")
    assert found.roc_auc().value == pytest.approx(expected)


def test_uuids_are_ids_that_match_their_text(saved, command):
    ids = [uuid.UUID(bytes=RNG.bytes(16)) for _ in Y]
    scores = saved(packed(pl.DataFrame({"id": [own.bytes for own in ids], "s": S}).write_parquet), "scores")
    labels = saved(pl.DataFrame({"id": list(map(str, ids)), "y": Y}).reverse().write_csv())
    assert command("eval", scores, "--labels-from", labels, "--id", "id", "--cluster", "id")["roc_auc"]["value"] == AUC


def test_axes_of_length_one_are_left_out(saved):
    frame = read(saved(packed(np.savez, y=Y[None], s=S[:, None, None])), labels="y", scores="s")
    assert frame.rows() == list(zip(Y, S, strict=True))


def test_batches_saved_one_after_another_are_not_read_as_the_first(tmp_path):
    with (tmp_path / "s.npy").open("wb") as file:
        np.save(file, S[:5])
        np.save(file, S[5:])
    with pytest.raises(InputError, match="goes on after its first array"):
        read(tmp_path / "s.npy")


@pytest.mark.parametrize(
    "vector", ["array([0.25, 0.75], dtype=float32)", "tensor([0.25, 0.75], device='cuda:0')", "['0.25', '0.75']"]
)
def test_a_printed_vector_may_name_its_type_or_quote_its_numbers(saved, vector):
    assert read(saved(f'y,p\n1,"{vector}"\n'), scores="p[1]").rows() == [(0.75,)]


def test_a_table_that_pandas_has_split_is_refused_with_the_fix(saved):
    with pytest.raises(InputError, match='orient="records"'):
        read(saved(json.dumps({"columns": ["y", "s"], "data": [[0, 0.1], [1, 0.9]]})), labels="y", scores="s")
