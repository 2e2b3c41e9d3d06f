import polars as pl
import pytest

from rocsolid import InputError, read

ROWS = [("A", 1, 0.9), ("B", 0, 0.8), ("C", 1, 0.4), ("D", 0, 0.1)]
WRITERS = ["write_csv", "write_parquet", "write_excel", "write_ndjson", "write_json"]


def written(tmp_path, rows, writer="write_csv"):
    getattr(pl.DataFrame(rows, schema=["band", "y", "s"], orient="row"), writer)(tmp_path / "table.any")
    return tmp_path / "table.any"


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("columns", [{}, {"labels": "y", "scores": "s"}])
def test_totals_are_refused_in_every_format(tmp_path, writer, columns):
    path = written(tmp_path, [*ROWS * 100, ("Total", 1, 1.3), ("Total", 0, 0.9)], writer)
    with pytest.raises(InputError, match=r'ends in totals.* 40[12]\b.* has "Total"'):
        read(path, **columns)


@pytest.mark.parametrize("word", ["SUM", "Max", "Grand Total", "1 Total", "Total (bad)", "Mean:", "All", "Subtotal"])
def test_totals_have_many_names(tmp_path, word):
    with pytest.raises(InputError, match="ends in totals"):
        read(written(tmp_path, [*ROWS, (word, 1, 0.9)]), labels="y", scores="s")


def test_each_class_may_be_followed_by_its_own_total(tmp_path):
    with pytest.raises(InputError, match="ends in totals"):
        read(written(tmp_path, [*ROWS[::2], ("Total", 1, 1.3), *ROWS[1::2], ("Total", 0, 0.9)]))


@pytest.mark.parametrize(
    "bands",
    [
        ["Ann", "Bo", "Max"],
        ["Ann", "Bo", "Max Weber"],
        ["total", "partial"] * 2 + ["total"],
        ["max", "mean"] * 2,
        ["Summit"] * 2,
    ],
)
def test_such_words_may_be_data(tmp_path, bands):
    rows = [(band, at % 2, 1 / (at + 1)) for at, band in enumerate(bands)]
    assert read(written(tmp_path, rows)).rows() == rows


def test_a_total_with_no_label_is_a_missing_value(tmp_path):
    assert read(written(tmp_path, [*ROWS, ("Total", None, 2.2)]), labels="y", scores="s").row(-1) == (None, 2.2)


@pytest.mark.parametrize("word", ["Total positive cases", "Maximum score", "Average of all negatives", "合计", "Итого"])
def test_totals_may_say_what_they_are_of(tmp_path, word):
    with pytest.raises(InputError, match="ends in totals"):
        read(written(tmp_path, [*ROWS, (word, 1, 0.9)]), labels="y", scores="s")


def test_a_note_below_the_totals_does_not_hide_them(tmp_path):
    rows = [*ROWS, ("Total", 1, 1.3), ("Total", 0, 0.9), ("Source: a survey", None, None)]
    with pytest.raises(InputError, match="ends in totals"):
        read(written(tmp_path, rows), labels="y", scores="s")


@pytest.mark.parametrize(
    "foot", [[("Total", 1, 0.7), ("Total", 0, 0.2), ("Total", 1, 0.3)], [("Max", 1, 0.7), ("Max", 0, 0.2)]]
)
def test_a_last_segment_may_have_such_a_name(tmp_path, foot):
    rows = [("AB"[at // 6], at % 2, at / 12) for at in range(12)] + foot
    assert read(written(tmp_path, rows), by="band", labels="y", scores="s").select("band", "y", "s").rows() == rows


def test_each_group_may_have_a_total_for_each_class(saved):
    rows = "".join(f"{band},{site},{y},{s}\n" for site in "NS" for band, y, s in ROWS * 2)
    totals = "".join(f"Total,{site},{y},{0.9 + 0.4 * y}\n" for site in "NS" for y in (0, 1))
    with pytest.raises(InputError, match="ends in totals"):
        read(saved("band,site,y,s\n" + rows + totals), labels="y", scores="s")
