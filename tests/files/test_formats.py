import json
import zipfile
from datetime import datetime
from decimal import Decimal
from math import inf

import openpyxl
import polars as pl
import pytest
import xlwt

from rocsolid import InputError, read
from rocsolid.files import limits

FRAME = pl.DataFrame({"y": [1, 0, 1], "s": [0.1234567890123456, 1e-30, 7.0]})


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream", "write_ndjson", "write_json"])
def test_a_format_is_known_by_its_content(tmp_path, write):
    path = tmp_path / "scores [1].dat"
    getattr(FRAME, write)(path)
    assert read(path, labels="Y", scores="s").rows() == read(path).rows() == FRAME.rows()


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ndjson", "write_json", "write_excel"])
def test_a_cut_off_file_is_refused(tmp_path, write):
    path = tmp_path / "scores.xlsx"
    getattr(FRAME, write)(path)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="cut off"):
        read(path)


def test_typed_columns_keep_their_precision(tmp_path):
    columns = {"big": [2**53 + 1], "single": pl.Series([0.1], dtype=pl.Float32), "money": [Decimal("0.30")], "v": [[1]]}
    pl.DataFrame(columns).write_parquet(path := tmp_path / "typed.parquet")
    frame = read(path, scores=["big", "single", "money"])
    assert (frame.dtypes, frame["big"][0], frame["money"][0]) == ([pl.Int64, pl.Float32, pl.Float64], 2**53 + 1, 0.3)
    with pytest.raises(InputError, match=r'"\[1\]" at row 1 .* not a single number'):
        read(path, scores="v")


@pytest.mark.parametrize(
    "dump", [lambda rows: "\n".join(map(json.dumps, rows)), lambda rows: json.dumps(rows, indent=1)]
)
def test_json_as_python_writes_it(saved, small_blocks, dump):
    rows = [
        {"y": True, "m": {"s": inf}, "t": "NaN"},
        {"y": False, "m": {"s": float("nan")}},
        {"m": {"s": "0.5"}, "y": True},
    ]
    frame = read(saved(dump(rows)), labels="y", scores="m.s").fill_nan(None)
    assert frame.rows() == [(True, inf), (False, None), (True, 0.5)]


def test_a_key_may_first_appear_late(saved):
    path = saved('{"y": 1}\n' * 500 + '{"y": 0, "s": 0.5}\n')
    assert read(path, scores="s")["s"].count() == read(path)["s"].count() == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"s": 1}\n\n{"s": "high"}\n', '"high" at line 3'),
        ('[{"s": 1},\n{"s": true}]', '"true" at record 2 '),
        ('{"s": 1}\n[1]\n', "Line 2 .* not a JSON record"),
        ('{"s": 1}\n' * 300 + '{"s": 1, "t": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested deeper"),
        ('[{"s": 1, "t": ' + "[" * 100_000, "nested deeper"),
        ("[]", "no rows"),
        ('[{"s": 1}, [1, 0.5]]', "Expecting an object"),
        ('{"s": 1, "s": 2}', '"s" is repeated'),
        ("[" + '{"s": 1},' * 300 + '{"s": 1}', "cut off"),
        ("[" + '{"s": 1},' * 300 + 'null, {"s": 1}]', "Record 301 .*Expecting an object"),
        ("[" + '{"s": 1},' * 300 + '{"s": 1} {"s": 2}]', "Record 301 .*Extra data"),
        ('[{"s": 1}]\n[{"s": 2}]', "goes on after its array"),
    ],
    ids=range(12),
)
def test_bad_json_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content), scores="s")


def dumped(records, is_array):
    return "[" + ",\n".join(records) + "]" if is_array else "\n".join(records)


@pytest.mark.parametrize("is_array", [False, True])
@pytest.mark.parametrize(
    ("key", "usual", "odd"),
    [
        ("s", '{"s": 1}', '{"s": 1, "s": 2}'),
        ("s", '{"s": 1}', '{"s": 1, "t": {}, "s" : null}'),
        ("s", '{"s": null}', '{"s": null, "s": 2}'),
        ("s", '{"s": 1, "t": {"s": 1}}', '{"s": 1, "s": 2}'),
        ("m.s", '{"m": {"s": 1}}', '{"m": {"s": 1, "s": 2}}'),
        ("m.s", '{"m": {"s": 1}}', '{"m": {"s": 1}, "m": {"s": 2}}'),
        ("é", '{"é": 1}', '{"é": 1, "é": 2}'),
        ("é", r'{"\u00e9": 1}', r'{"\u00e9": 1, "\u00e9": 2}'),
    ],
)
def test_a_repeated_key_is_refused_wherever_it_is_used(saved, is_array, key, usual, odd):
    with pytest.raises(InputError, match=r"is repeated in (record|line) 302 "):
        read(saved(dumped([usual] * 300 + ['{"t": 1}', odd], is_array)), scores=key)


@pytest.mark.parametrize("is_array", [False, True])
def test_a_key_may_be_repeated_where_it_is_not_used(saved, is_array):
    records = ['{"s": 1, "t": 1, "t": "s"}', '{"s": null, "t": {"s": 2, "s": 3}}']
    assert read(saved(dumped(records, is_array)), scores="s")["s"].to_list() == [1, None]


@pytest.mark.parametrize("write", ["write_ndjson", "write_json", "write_csv", "write_parquet"])
@pytest.mark.parametrize("dtype", [pl.Int64, pl.Decimal(38, 0)])
def test_long_integers_stay_apart_in_every_format(tmp_path, write, dtype):
    numbers = [3] * 300 + [2**53, 2**53 + 1]
    getattr(pl.DataFrame({"s": pl.Series(numbers, dtype=dtype)}), write)(path := tmp_path / "ranks")
    assert read(path, scores="s")["s"].to_list() == numbers


def test_brackets_in_text_are_not_nesting(saved):
    assert read(saved(json.dumps({"s": 0.5, "t": '"[' * 999})), scores="s").rows() == [(0.5,)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


TABLE = [[], ["Study 12"], [], ["y", "s"], *FRAME.rows()]


def test_a_sheet_keeps_every_digit(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Notes=[["Made in May"]], Data=TABLE)
    assert read(path, labels="y", scores="s").rows() == read(path).rows() == FRAME.rows()


def test_an_old_workbook(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate(TABLE):
        for index, cell in enumerate(row):
            sheet.write(number, index, cell)
    book.save(path := tmp_path / "book.xls")
    assert read(path, labels="y", scores="s").rows() == FRAME.rows()


def test_cells_of_a_sheet_by_role(tmp_path):
    rows = [["id", "y", "day"], ["007", True, datetime(2024, 2, 1)], [], [7, False, "2024-01-31"]]
    frame = read(workbook(tmp_path / "book.xlsx", Data=rows), id="id", labels="y", time="day")
    assert frame.rows() == [("007", True, datetime(2024, 2, 1)), ("7", False, datetime(2024, 1, 31))]


def test_of_two_like_sheets_one_must_be_named(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Train=TABLE, Test=[*TABLE, [], [0, "<LOD"]])
    with pytest.raises(InputError, match='"Train", "Test"'):
        read(path, scores="s")
    with pytest.raises(InputError, match=r'"<LOD" at row 9 of sheet "Test"'):
        read(path, scores="s", sheet="test")
    with pytest.raises(InputError, match='no sheet "Tset"'):
        read(path, sheet="Tset")


def test_limits_on_workbooks(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with zipfile.ZipFile(path := tmp_path / "far.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", f'<dimension ref="{book.active.dimensions}"/>')
    with pytest.raises(InputError, match="XFD1048576"):
        read(path)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to more"):
        read(path)


@pytest.mark.parametrize("label", [0.5, 257])
def test_a_late_value_in_a_json_array_is_not_forced_into_the_type_of_the_first(saved, label):
    records = [{"y": 1, "s": 0.5}] * 300
    assert read(saved(json.dumps([*records, {"y": label, "s": 1}])), labels="y", scores="s")["y"][-1] == label
    with pytest.raises(InputError, match='"false" at record 301'):
        read(saved(json.dumps([*records, {"y": 1, "s": False}])), labels="y", scores="s")


def test_a_table_in_one_json_object_is_told_from_records(saved):
    table = {"y": {"0": 1, "1": 0}, "s": {"0": 3, "1": 2}}
    with pytest.raises(InputError, match='orient="records"'):
        read(saved(json.dumps(table)), labels="y", scores="s")


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_is_split_only_between_its_records(saved, small_blocks, indent):
    notes = ["\\", '"', '\\"},{', "],[", "\\\\", "}\n,", "é"]
    records = [{"t": "x" * (at % 17) + notes[at % 7], "v": [{"a": 1}, [2, 3]], "s": at / 7} for at in range(40)]
    frame = read(saved(json.dumps(records, indent=indent).replace("\n", "\r\n")), scores="s", id="t")
    assert frame.rows() == [(record["t"], record["s"]) for record in records]


def test_the_limit_on_a_line_is_that_on_a_record_and_not_on_an_object_of_lists(saved, small_blocks, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 100)
    assert len(read(saved(json.dumps({"s": [0.5] * 20_000})), scores="s")) == 20_000
    with pytest.raises(InputError, match="a record longer than the limit"):
        read(saved(json.dumps([{"s": 1, "t": "x" * 200}])), scores="s")


def test_a_part_with_one_record_is_no_object_of_lists(saved):
    saved('{"y": 0, "p": [0.7, 0.3]}\n' * 2, "parts/0.json")
    path = saved('{"y": 1, "p": [0.2, 0.8]}\n', "parts/1.json")
    assert read(path.parent, labels="y", scores="p[1]").rows() == [(0, 0.3), (0, 0.3), (1, 0.8)]
