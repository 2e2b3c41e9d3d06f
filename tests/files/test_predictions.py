import re
import subprocess
import sys

import polars as pl
import pytest

from rocsolid import InputError, read


def test_naming_the_reader_does_not_load_polars():
    code = "import sys, rocsolid; rocsolid.read; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_folder_is_its_parts_and_its_partitions(saved, tmp_path):
    saved("y,s\n", "out/land=NA/part-0.csv")
    saved("y,s\n1,0.5\n", "out/land=NA/part-1.csv")
    saved("s,y\n0.25,0\n", "out/land=S%C3%A3o/part-0.csv")
    for name in "_SUCCESS", ".part-0.csv.crc", "_temporary/part-9.csv":
        saved("y,s\n9,9\n", f"out/{name}")
    for path in tmp_path / "out", tmp_path / "out/*/*.csv":
        assert read(path, labels="y", scores="s", by="land").rows() == [(1, 0.5, "NA"), (0, 0.25, "São")]


def test_parts_may_differ_in_type(tmp_path):
    pl.DataFrame({"y": [1], "s": [2]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"y": ["0"], "s": [0.5]}).write_parquet(tmp_path / "b.parquet")
    assert read(tmp_path, labels="y", scores="s").rows() == [(1, 2), (0, 0.5)]


def test_long_integers_in_one_part_are_not_rounded_to_suit_another(tmp_path):
    pl.DataFrame({"s": [2**53, 2**53 + 1]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"s": [2.0]}).write_parquet(tmp_path / "b.parquet")
    assert read(tmp_path, scores="s")["s"].to_list() == [2**53, 2**53 + 1, 2]
    pl.DataFrame({"s": [0.5]}).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"row 2 of .*a\.parquet, which float64 would round"):
        read(tmp_path, scores="s")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "y,s,t\n1,0.5,2\n", r"different columns: .*b\.csv"),
        ("b.csv", "y,s\n1,0.5\n0,x\n", r"line 3 of .*b\.csv"),
        ("_delta_log/0.json", "{}", "Delta"),
    ],
)
def test_a_bad_part_is_named(saved, tmp_path, name, content, message):
    saved("y,s\n1,0.5\n", "a.csv")
    saved(content, name)
    with pytest.raises(InputError, match=message):
        read(tmp_path, scores="s")


@pytest.mark.parametrize(
    "given", ["", "lake", "lake/t", "lake/t/data/day=a", "lake/t/data/*/*.parquet", "**/*.parquet"]
)
@pytest.mark.parametrize(
    ("marker", "reader"), [("_delta_log/0.json", "scan_delta"), ("metadata/v1.metadata.json", "scan_iceberg")]
)
def test_no_folder_leads_to_the_deleted_rows_of_a_versioned_table(saved, tmp_path, given, marker, reader):
    saved("{}", f"lake/t/{marker}")
    pl.DataFrame({"y": [0, 1], "s": [0.2, 0.8]}).write_parquet(saved("", "lake/t/data/day=a/0.parquet"))
    with pytest.raises(InputError, match=reader):
        read(tmp_path / given)


def test_a_path_that_leads_nowhere(tmp_path):
    for path in tmp_path / "absent.csv", tmp_path / "*.csv", tmp_path, "":
        with pytest.raises(InputError, match="Check the path"):
            read(path)


def test_labels_come_from_the_second_file(saved):
    truth = saved("id,target,land\n7,0,NA\n007,1,ZA\n", "truth.csv")
    path = saved("id,target\n007,0.9\n7,0.2\n")
    frame = read(path, labels="target", scores="target", by="land", labels_from=truth, id="id")
    assert frame.select("id", "target", "target (scores)", "land").rows() == [
        ("007", 1, 0.9, "ZA"),
        ("7", 0, 0.2, "NA"),
    ]


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["a", "b", "a"], r'repeated ids: "a".* line 2 .* line 4'),
        (["a", "c"], r'lacks 1 of the ids .*"c".* lacks 1 of the ids .*"b"'),
        (["a"], '"b"'),
        (["a", ""], "id is missing at line 3"),
    ],
)
def test_ids_must_match_one_to_one(saved, ids, message):
    truth = saved("id,y\na,0\nb,1\n", "truth.csv")
    with pytest.raises(InputError, match=message):
        read(
            saved("id,s\n" + "".join(f"{each},0.5\n" for each in ids)),
            labels="y",
            scores="s",
            labels_from=truth,
            id="id",
        )


def compared(saved, command, second):
    files = saved("id,y,s\n1,Yes,0.9\n2,No,0.2\n3,Yes,0.1\n4,No,0.05\n", "old.csv"), saved(second, "new.csv")
    return command("eval", *files, "--id", "id")


@pytest.mark.parametrize(
    "second",
    [
        "id,y,s\n2,no,0.1\n1,YES,0.8\n4,no,0.2\n3,yes,0.7\n",
        "".join(f'{{"id": {key}, "p": {p}}}\n' for key, p in [(2, 0.1), (1, 0.8), (4, 0.2), (3, 0.7)]),
    ],
)
def test_several_files_are_one_model_each(saved, command, second):
    results = compared(saved, command, second)
    assert {name: result["roc_auc"]["value"] for name, result in results.items()} == {"old": 0.75, "new": 1}


def test_several_files_must_agree_on_the_labels(saved, command):
    message = compared(saved, command, "id,y,s\n2,no,0.1\n1,no,0.8\n4,no,0.2\n3,yes,0.7\n")
    assert re.search(r"disagree .* line 2 of .*old.csv .*line 3 of .*new.csv", message)


def test_the_only_reading_is_taken(saved, command):
    rows = "".join(f"{row},m,{int(row >= 500)},{row % 7}\n" for row in range(600))
    result = command("eval", saved("n,model,sick,risk\n" + rows))
    assert (result["labels"], result["scores"]) == ("sick", "risk")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sick,sex,risk\n1,f,0.5\n0,m,0.4\n1,m,0.3\n0,f,0.1\n", 'labels: "sick", "sex"'),
        ("label,sex,risk\n1,f,0.5\n0,m,0.2\n2,m,0.3\n1,f,0.1\n", 'labels: "label", "sex"'),
        ("sick,old,new\n1,0.1,0.5\n0,0.4,0.4\n1,n.d.,0.3\n", 'scores: "old", "new"'),
        ("Site,Final diagnosis,risk\nn,ill,0.5\ns,well,0.2\nn,ill,0.1\n", "as with --label 'Final diagnosis'"),
        ("site,sex,risk\nn,f,0.5\ns,m,0.2\nn,f,0.1\n", r"Choose one with --label\.$"),
        ("y,age,new_risk\n1,61,0.5\n0,57,0.4\n1,52,0.3\n", "as with --score new_risk"),
        ("a,b\n0.1,0.5\n0.4,0.2\n0.2,0.3\n", "No column .* labels"),
    ],
)
def test_other_readings_are_listed(saved, command, content, message):
    assert re.search(message, command("eval", saved(content)))


def test_one_column_is_not_both_labels_and_scores(saved):
    with pytest.raises(InputError, match="named twice"):
        read(saved("y,s\n1,0.5\n"), labels="y", scores=1)
