"""Refuses rows of totals at the foot of a table, which are not predictions."""

import re
from collections.abc import Collection

import polars as pl

from rocsolid.errors import InputError, quoted
from rocsolid.files.cells.reader import as_text, without
from rocsolid.files.formats.table import FileTable

_TOTAL = r"(?:grand |sub[- ]?)?totals?|totale|totaal|gesamt(?:ergebnis|summe)?|summe|somme|sum|итого|合[计計]|总计"
_STATISTIC = r"mean|average|avg|median|std|sd|st\.? ?dev|count|overall|(?-i:All)|max(?:imum)?|min(?:imum)?"
# A class may stand before or after the word, as in "1 Total", "Total bad" and "Max (good)".
_OF_WHAT = r"(?:\W+(?:of|for|all|class|label|positive|negative|good|bad|case|control|row|score|value|\d+)s?\b){1,4}"
_SUMMARY = re.compile(
    rf"(?:\S+ )?(?:{_TOTAL})\b(?:{_OF_WHAT}|\W+(?:of |for |class )?\w+)?\W*"
    rf"|(?:\d+ )?(?:{_STATISTIC})\b(?:{_OF_WHAT}|\W+(?:of |for |class )\w+| ?[(:=] ?\w+)?\W*",
    re.IGNORECASE,
)
_COLUMNS_SEARCHED = 20
_MOST_REPEATS = _MOST_GROUPS = 10


def refuse_totals(table: FileTable, used: Collection[int], n_rows: int) -> None:
    """Refuses a table that ends in rows named `Total`, `Max` or the like, unless the rows above have such names too.

    A row that lacks one of the `used` cells is never counted, and is left to the rule for missing values.
    """
    for index in table.text_columns()[:_COLUMNS_SEARCHED]:
        last = as_text(table.last_cells(index)).fill_null("").to_list()
        if not any(map(_SUMMARY.fullmatch, last)):
            continue
        is_known = [without(as_text(table.last_cells(at))).is_not_null().to_list() for at in used]
        is_whole = [all(flags[row] for flags in is_known) for row in range(len(last))]
        is_data = [whole and not _SUMMARY.fullmatch(cell) for whole, cell in zip(is_whole, last, strict=True)]
        foot = last[len(last) - is_data[::-1].index(True) :] if any(is_data) else []
        first = as_text(table.first_cells(index)).fill_null("").head(max(n_rows - len(last), 0)).to_list()
        above = first + last[: len(last) - len(foot)]
        for offset, cell in enumerate(foot):
            is_counted = is_whole[offset - len(foot)]
            if is_counted and not _is_category(cell, above, foot) and not _is_segment(cell, foot, table):
                raise InputError(
                    f"{table.source.name} ends in totals, which are not predictions: "
                    f"{table.position(n_rows - len(foot) + offset)} has {quoted(cell)}. Remove such rows. "
                    "If that one is data, rename the cell or move the row up."
                )


def _is_category(cell: str, above: list[str], foot: list[str]) -> bool:
    """Tells whether the word is an ordinary value of its column. One earlier total may be the other class's."""
    is_total = re.search(_TOTAL, cell, re.IGNORECASE) is not None
    return above.count(cell) > is_total or foot.count(cell) > _MOST_REPEATS


def _is_segment(cell: str, foot: list[str], table: FileTable) -> bool:
    """Tells whether the rows of the foot that have this word cannot be the totals that it names."""
    ends = map(table.last_cells, range(min(len(table.names), _COLUMNS_SEARCHED)))
    columns = [as_text(cells) for cells in ends if not cells.dtype.is_nested()]
    rows = [offset - len(foot) for offset, word in enumerate(foot) if word == cell]
    # Each class, or each group, has its total only once.
    groups = [own for own in columns if own.head(-len(foot)).n_unique() <= min(len(own) // 2, _MOST_GROUPS)]
    if groups and len({tuple(own[row] for own in groups) for row in rows}) < len(rows):
        return True
    if len(rows) < len(foot) or cell.lower() not in ("max", "min"):
        return False
    # Max is a name if a row above has a larger number. Labels are not compared: the row may be that of one class.
    numbers = (own.cast(pl.Float64, strict=False) * (1 if cell.lower() == "max" else -1) for own in columns)
    return any(own.n_unique() > 2 and own[rows].count() and (own > own[rows].max()).any() for own in numbers)
