import bz2
import csv
import gzip
import io
import lzma
import re

import polars as pl
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rocsolid import InputError, read
from rocsolid.files import limits

ROWS = [(1, 0.875), (0, 0.25), (1, 0.5), (0, 0.125)]
CLEAN = "y,s\n1,0.875\n0,0.25\n1,0.5\n0,0.125\n"
NOTED = "y,s,note\n1,0.875,{}\n0,0.25,b\n1,0.5,{}\n0,0.125,d\n"
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'y,s\n1,"0,875"\n0,"0,25"\n1,"0,5"\n0,"0,125"\n',
    "padded pipes": CLEAN.replace(",", "  | ").replace("\n", " |\n"),
    "spaces": CLEAN.replace(",", " "),
    "aligned spaces": CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "space after commas": CLEAN.replace(",", ", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": NOTED.format("µ°", "é").encode("cp1252"),
    "title": "Results, third quarter\n\n" + CLEAN,
    "details above": "Model,boosted\nRows,4\n,\n" + CLEAN,
    "two rows of names": "Truth,Model\n" + CLEAN,
    "numpy comment": "# " + CLEAN.replace(",", " "),
    "blank rows": CLEAN.replace("0.25\n", "0.25\n\n  \n,\n") + "\n,\n\n",
    "blank lines at the end": CLEAN + "\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators under the header": CLEAN.replace("5\n", "5,\n"),
    "one trailing separator": CLEAN.replace("0.25", "0.25,"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "index": ",y,s\n7,1,0.875\n8,0,0.25\n9,1,0.5\n3,0,0.125\n",
    "row names": '"y" "s"\n"1" 1 0.875\n"2" 0 0.25\n"3" 1 0.5\n"4" 0 0.125\n',
    "bare row names": "y\ts\n1\t1\t0.875\n2\t0\t0.25\n3\t1\t0.5\n4\t0\t0.125\n",
    "names in capitals": CLEAN.replace("y,s", " Y , S "),
    "percentages": "y,s\n1,87.5%\n0,25 %\n1,50%\n0,12.5%\n",
    "exponents": "y,s\n1.0,8.75E-01\n0.0,2.5e-1\n1.000e+00,.5\n0,+0.125\n",
    "line breaks in quotes": NOTED.format('"a,\n0,0.3,b"', '"say ""hi"""'),
    "inch marks": NOTED.format('5" nail', '6" nail'),
    "backslashed quotes": NOTED.format(r'"a \"b\", c"', "x"),
    "padded quotes": NOTED.format(' "a, b" ', "x"),
    "unused cell left out": NOTED.format("a", "c").replace(",b", ""),
    "lines in quotes that are not rows": NOTED.format('"a\nwell, yes, no"', '"b\n"'),
    "spaces and decimal commas": '"y" "s"\n"1" 1 0,875\n"2" 0 0,25\n"3" 1 0,5\n"4" 0 0,125\n',
    "row names and an empty last column": '"y";"s";"t"\n"1";1;0,875;\n"2";0;0,25;\n"3";1;0,5;\n"4";0;0,125;\n',
    "spss": "y;s\n1,00;,875\n,00;,25\n1,00;,5\n,00;,125\n",
    "psql": " y |   s\n---+-------\n 1 | 0.875\n 0 |  0.25\n 1 |   0.5\n 0 | 0.125\n(4 rows)\n\n",
    "psql unaligned": CLEAN.replace(",", "|") + "(4 rows)\n",
    "boxed": "+-+---+\n|y|  s|\n+-+---+\n|1|0.875|\n|0|0.25|\n|1|0.5|\n|0|0.125|\n+-+---+\n",
    "markdown": "```\n| y | s |\n|---|--:|\n| 1 | 0.875 |\n| 0 | 0.25 |\n| 1 | 0.5 |\n| 0 | 0.125 |\n```\n",
    "end mark of dos": CLEAN + "\x1a",
    "tabs and bare quotes": NOTED.format('"he said', 'so"').replace(",", "\t"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd in two frames": zstandard.compress(CLEAN[:9].encode()) + zstandard.compress(CLEAN[9:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(saved, small_blocks, form):
    path = saved(FORMS[form])
    assert read(path, labels="y", scores="s").rows() == ROWS


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"details above"}))
def test_each_form_needs_no_names(saved, form):
    assert read(saved(FORMS[form])).rename(str.lower).select("y", "s").rows() == ROWS


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize("start", ["", "\ufeff", "# scores\n"])
def test_a_file_without_a_header_keeps_its_first_row(saved, separator, start):
    assert read(saved(start + CLEAN[4:].replace(",", separator)), labels=1, scores=2).rows() == ROWS


def test_a_first_row_with_a_missing_score_is_not_a_header(saved):
    assert read(saved("yes,NA\nno,0.5\nyes,0.7\n"), labels=1, scores=2).height == 3
    assert read(saved("yes,\nno,0.5\nyes,0.7\n"), labels=1, scores=2).height == 3


def test_a_header_of_numbers_is_a_header(saved):
    assert read(saved(CLEAN.replace("y,s", "0,1")), labels="0", scores="1").rows() == ROWS


def test_a_name_may_be_one_of_its_column_values(saved):
    assert read(saved("target,s\ntarget,0.5\nother,0.25\n"), labels="target", scores="s").height == 2


@pytest.mark.parametrize("start", ["yes,n.d.", "yes,<LOD", "y,s\nyes,n.d.", "y,s\nmaybe,n.d."])
def test_a_first_row_with_text_for_a_score_is_not_taken_for_a_header(saved, start):
    with pytest.raises(InputError, match="not a number"):
        read(saved(start + "\nno,0.5\nyes,0.7\n"), labels=1, scores=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\ny,s\n1,0.5\n\n0,<LOD\n", r'"s" has "<LOD" at line 6 of .*data.csv'),
        ('y,s,t\n1,0.5,"a\nb"\n0,low,c\n', '"low" at line 4'),
        ("y,s\n1,0.5\n0,0,25\n1,0.7\n", "Line 3 .* 3 cells .* 2 columns"),
        ("y,s\n1,0.5\n0,0.2,,x\n1,0.7\n", "Line 3 .* 4 cells"),
        ("y,s,t\n1,0.5,a\n0,0.1\n0,0,25,b\n1,0.7,c\n", "Line 4 .* 4 cells"),
        ("y,s,t\n1,0.5,\n0,0,25,\n1,0.7,c\n", "Line 3 .* 4 cells"),
        ("y,s,t\n1,0.5,a\n0,0,25,\n1,0.7,c\n", "Line 3 .* 4 cells"),
        ("id,y,s\na.1,1,0,5\na.2,0,0,25\n", "Line 2 .*decimal comma"),
        ('"id","y","s"\n"a",1,0,5\n"b",0,0,25\n', "Line 2 .*decimal comma"),
        ("y\ts\tz\n1\t1.724\t0,5\n0\t477\t0,25\n", "could group thousands"),
        ("y,s,\n1,0.5,\n0,0,25,\n1,0.7,\n", "Line 3 .* 4 cells"),
        ("id,y,s\n1,1,0,5\n2,0,0,25\n3,1,1,0\n", "Line 2 .*decimal comma"),
        ("y s t\n1 0.5 3\n0 7\n1 0.2 4\n", "Line 3 .* 2 cells"),
        ('y s t\n1 0.5 "a"\n0  "b"\n1 0.2 "c"\n', "Line 3 .* 2 cells"),
        ("y,s,t\n1,0.5,a\n0,0.7,b\n0,0.", "Line 4 .*cut off"),
        ('y,s,t\n1,0.5,a\n0,0.2,"b\n1,0.3,c\n', "quote opens on line 3"),
        ('y,s,t\n1,0.5,"a\n0,0.2,b\n1,0.3,"c\n', "quote opens on line 2"),
        ("y,s\n", "no rows"),
        ("", "empty"),
        ("y,s,s\n1,0.5,0.2\n", '2 columns named "s": numbers 2, 3'),
        ("y,ss\n1,0.5\n", 'no column "s".*Did you mean "ss"'),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut off"),
        (zstandard.compress(CLEAN.encode() * 9)[:-3], "cut off"),
        (b"\x7fELF\x02\x01\x01\x00", "is not text"),
    ],
)
def test_a_refusal_names_the_cause_and_the_line(saved, small_blocks, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content), labels="y", scores="s")


def test_a_long_row_far_down_is_refused(saved):
    with pytest.raises(InputError, match="Line 5002 "):
        read(saved("y,s,t\n" + "1,0.5,a\n" * 5000 + "0,0,5,a\n"), labels="y", scores="s")


@pytest.mark.parametrize("above", [2, 5000])
@pytest.mark.parametrize(
    ("header", "whole", "short"),
    [
        ("y,s,age", "1,0.5,61", "0,47"),
        ("y,s,other", "1,0.5,0.75", "0,0.25"),
        ("y,s,age,note", "1,0.5,61,a", "0,47,b"),
        ("y,s,age,note", "1,0.5,61,", "0,47,"),
        ("y,s,age,note", "1,0.5,61,a", "0,47"),
        ("y,s,age", "1,0.5,", "0,47"),
        ("id,y,s,age", "7,1,0.5,61", "1,0,47"),
        ("y;age;s;note", "1;61;0,5;a", "0;0,25;b"),
    ],
)
def test_a_row_that_may_have_lost_a_cell_up_to_those_used_is_refused(saved, above, header, whole, short):
    with pytest.raises(InputError, match=f"Line {above + 2} .*which cells are left out"):
        read(saved("\n".join([header, *[whole] * above, short, whole, ""])), labels="y", scores="s")


def test_short_rows_are_read_where_their_cells_cannot_have_moved(saved):
    path = saved("y,s,site,note\n1,0.5,north,late\n0,0.25\n1,0.75,south\n")
    assert read(path, labels="y", scores="s").rows() == [(1, 0.5), (0, 0.25), (1, 0.75)]
    with pytest.raises(InputError, match="Line 4 "):
        read(path, labels="y", scores="s", by="site")
    assert read(saved("y,s,site\n1,0.5,north\n0,0.25\n"), scores="s", by="site").rows() == [
        (0.5, "north"),
        (0.25, None),
    ]


@pytest.mark.parametrize("block_bytes", [64, 1 << 20])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("last_cells", [["late"], ["late", "12"], ["61", "47"], ["0", "1"], ['"a,\nb"']])
def test_rows_may_leave_out_their_empty_last_cells(saved, monkeypatch, block_bytes, end, last_cells):
    monkeypatch.setattr("rocsolid.files.formats.text.BLOCK_BYTES", block_bytes)
    rows = [(row % 2, None if row == 33 else (row + 1) / 512) for row in range(300)]
    lines = [f"{label},{score or 'NA'}" for label, score in rows]
    for row in range(0, 290, 7):
        lines[row] += f",{last_cells[row % len(last_cells)]}"
    assert read(saved(end.join(["y,s,t", *lines]) + end), labels="y", scores="s").rows() == rows


def test_short_rows_are_refused_if_the_first_rows_show_no_whole_one(saved):
    with pytest.raises(InputError, match=r"Line 2 .*all the first rows"):
        read(saved("y,s,t\n" + "1,0.5\n" * 250 + "0,0.25,late\n"), labels="y", scores="s")


@pytest.mark.parametrize("width", [3, 255, 256, 257, 600])
@pytest.mark.parametrize("more", [1, 256])
def test_a_long_row_is_seen_in_a_table_of_any_width(saved, width, more):
    whole, long = ("1,0.5" + ",7" * (cells - 2) + "\n" for cells in (width, width + more))
    with pytest.raises(InputError, match="Line 302 "):
        read(saved(whole * 301 + long + whole), labels=1, scores=2)


def test_a_short_row_may_end_in_a_label_unless_a_later_column_holds_the_same(saved):
    assert read(saved("s,y,note\n0.5,no,late\n0.25,no\n"), labels="y", scores="s")["y"].to_list() == ["no", "no"]
    with pytest.raises(InputError, match="Line 4 "):
        read(saved("s,y,predicted\n0.5,yes,yes\n0.1,no,no\n0.25,no\n"), labels="y", scores="s")


def test_a_word_in_a_short_row_does_not_vouch_for_the_score(saved):
    path = saved("y,s,age,site,note\n1,0.5,61,north,a\n1,0.5,61,north,b\n0,47,north,late\n")
    with pytest.raises(InputError, match="Line 4 "):
        read(path, labels="y", scores="s", by="site")


@pytest.mark.parametrize("labels", [("0", "1"), ("ham", "spam")])
def test_lines_of_prose_that_end_in_numbers_are_not_rows(saved, labels):
    rows = "".join(f"a,{label},0.25\n" for label in labels * 20)
    path = saved(f'text,y,s\n{rows}"bought in 2018, 2019, 2020\nall broke",{labels[1]},0.5\n')
    assert read(path, labels="y", scores="s")["s"].to_list() == [0.25] * 40 + [0.5]
    with pytest.raises(InputError, match="quote opens on line 42 "):
        read(saved(f'text,y,s\n{rows}"a,{labels[0]},0.5\n5",{labels[1]},0.5\n'), labels="y", scores="s")


def test_a_lone_quote_swallows_no_row_in_a_column_of_two_notes(saved):
    with pytest.raises(InputError, match="quote opens on line 302 "):
        read(saved("y,s,t\n" + "1,0.5,ok\n0,0.25,late\n" * 150 + '1,0.5,"x\n0,0.25,5"\n'), labels="y", scores="s")


@pytest.mark.parametrize("above", [0, 20, 300])
def test_a_tab_in_quotes_belongs_to_its_cell(saved, above):
    path = saved("y\tt\ts\n" + "0\tc\t0.25\n" * above + '1\t"a\tb"\t0.5\n' + "0\tc\t0.25\n" * 20)
    assert read(path, labels="y", scores="s", by="t").select("y", "s", "t").row(above) == (1, 0.5, "a\tb")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("others", [(2**60 + 1, 2**60), (7.5, 7.25)])
def test_batches_of_small_integers_go_with_long_ones_and_with_fractions(saved, command, monkeypatch, step, others):
    monkeypatch.setattr("rocsolid.files.formats.text.BLOCK_BYTES", 1 << 16)
    lines = [*["0,3", "1,4"] * 40_000, *[f"1,{others[0]}", f"0,{others[1]}"] * 40_000][::step]
    path = saved("\n".join(["y,s", *lines]))
    assert command("eval", path, "--label", "y", "--score", "s", "--max-memory", "1MB")["roc_auc"]["value"] == 0.75


def test_trailing_separators_after_quoted_cells_are_not_row_names(saved):
    path = saved('"id","note","y","s"\n"7","a\nb","1","0.5",""\n"8","c","0","0.25",""\n')
    assert read(path, labels="y", scores="s").rows() == [(1, 0.5), (0, 0.25)]


def test_a_header_longer_than_all_rows_is_refused(saved):
    with pytest.raises(InputError, match=r"Line 2 .*Remove from the header"):
        read(saved("y,s,t,u\n1,0.5,3\n0,0.25,4\n"), labels="y", scores="s")


@pytest.mark.parametrize("above", [0, 5000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("separator", ",;| ")
@pytest.mark.parametrize(
    "rows",
    [
        'a,1,0.5," a,0,0.2,b a,1,0.3,"',
        'a,1,0.5,"he a,0,0.2,said"',
        '",1,0.5,a a,0,0.2,b ",1,0.3,c',
        '"a,1,0.5,a a,0,0.2,5"',
        'a,1,0.5,"a a,0,0.2,b" a,1,0.3,5"',
    ],
)
def test_lone_quotes_that_would_swallow_rows_are_refused(saved, above, line_end, separator, rows):
    lines = ["id,y,s,note", *["a,0,0.1,a"] * above, *rows.split(), "a,0,0.4,d", ""]
    with pytest.raises(InputError, match=f"quote opens on line {(above + 1) * line_end.count(chr(10)) + 1} "):
        read(saved(line_end.join(lines).replace(",", separator)), labels="y", scores="s")


def test_a_lone_quote_in_the_header_swallows_no_rows(saved):
    with pytest.raises(InputError, match="quote opens on line 1 "):
        read(saved('y,s,"note\n1,0.5,a\n0,0.2,5"\n1,0.3,c\n0,0.1,d\n'), labels="y", scores="s")


@pytest.mark.parametrize("first", ["x^2", "(a)"])
def test_a_row_may_start_like_another_format(saved, first):
    assert read(saved(f"g,s\n{first},0.5\nb,0.25\n"), by="g")["g"].to_list() == [first, "b"]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_short_row_does_not_hide_a_long_one(saved, quote):
    rows = f"1,0.5,{quote}a{quote},\n" * 500
    with pytest.raises(InputError, match="Line 502 "):
        read(saved(f"y,s,t,u\n{rows}0,0,25,,\n1,0.5,a\n{rows}"), labels="y", scores="s")


@pytest.mark.parametrize(("note", "encoding"), [("™", "utf-8"), ("≥", "utf-8"), ("é", "cp1252"), ("€", "cp1252")])
def test_a_sign_among_numbers_keeps_its_encoding(saved, note, encoding):
    assert read(saved(f"y,s,{note}\n0,0.13,a\n1,0.70,a\n".encode(encoding))).columns == ["y", "s", note]


def test_a_change_of_encoding_past_the_head_is_shown(saved, monkeypatch):
    monkeypatch.setattr("rocsolid.files.formats.text._HEAD_BYTES", 1 << 10)
    path = saved(b"y,s,t\n" + b"1,0.5,a\n" * 40_000 + b"0,0.25,caf\xe9\n")
    if not pl.__version__.startswith("1."):  # That checks the encoding of the columns that are not used, too.
        assert read(path, labels="y", scores="s").height == 40_001
    with pytest.raises(InputError, match=r"cp1252 throughout: .*0,0\.25,caf"):
        read(path, labels="y", scores="s", by="t")


def test_an_empty_compressed_part_is_no_part(saved):
    saved(gzip.compress(b""), "parts/0.csv.gz")
    assert read(saved(gzip.compress(CLEAN.encode()), "parts/1.csv.gz").parent).rows() == ROWS


@pytest.mark.parametrize(
    ("path", "choices"), [(io.StringIO(CLEAN), {}), (CLEAN * 100, {}), ("data.csv", {"labels": 1.5})]
)
def test_what_is_no_path_or_no_column_is_refused(path, choices):
    with pytest.raises(InputError, match=r"path|name a column"):
        read(path, **choices)


def test_limits_on_lines_and_columns(saved, monkeypatch):
    with pytest.raises(InputError, match="100,000 columns"):
        read(saved("1," * 100_001))
    monkeypatch.setattr(limits, "LINE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(saved(gzip.compress(b"y,s\n1," + b"0" * (1 << 22))))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_estimate_of_rows_is_close(saved, command, pack):
    path = saved(pack(b"y,s,t\n" + b"1,0.2,0.1\n" * 100_000))
    message = command("eval", path, "--label", "y", "--score", "s", "--weak-segments", "t", "--max-memory", "1MB")
    assert int(re.search(r"about ([\d,]+)", message)[1].replace(",", "")) == pytest.approx(100_000, rel=0.01)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(
        st.tuples(st.text('ab ,;"\n\\é1|', max_size=6), st.booleans(), st.floats(allow_nan=False)), min_size=1
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_what_the_csv_module_writes_comes_back(saved, small_blocks, rows, separator, quoting, line_end):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([("note", "y", "s"), *rows])
    assert read(saved(out.getvalue()), labels="y", scores="s", decimal="point").rows() == [row[1:] for row in rows]
    line = 1 + out.getvalue().count("\n")
    writer.writerow(["a", True, "low"])
    with pytest.raises(InputError, match=f'"low" at line {line} of'):
        read(saved(out.getvalue()), labels="y", scores="s", decimal="point")
