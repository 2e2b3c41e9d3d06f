"""Text and tables, set so that no number breaks across lines and no table is wider than the paper."""

import re

from markupsafe import Markup, escape

from rocsolid.display.document import Bold, Table, cells_wide, printable

# The digits that fit across A4 in the widest of the common faces: in the style `.tight`, in full size, and in half.
_PAPER, _PAPER_IN_FULL_SIZE, _BESIDE_A_PICTURE = 104, 84, 42
# A longer text may break anywhere, into lines of at least this many digits. The style `.long` has the same number.
_LONG = 12
# The padding of a cell, in digits.
_PADDING = 1.2
# Bold text is this much wider.
_BOLD = 1.12
# A browser would break a number or a date at its hyphen, and a long number anywhere in a narrow place.
_BREAKABLE_NUMBER = re.compile(
    r"(?<![\w.,#-])((?:&lt; )?[-+]?\d[\d.]{0,20}e[-+]\d{1,3}|\d{4}-\d\d-\d\d|[-+]?\d[\d.,]{10,22}\d)(?![\w-])"
)


def prose(text: str) -> Markup:
    """Returns text as HTML that shows it as it stands, with each number on one line."""
    return Markup(_BREAKABLE_NUMBER.sub(r'<span class="number">\1</span>', str(escape(printable(text)))))


def is_long(text: str) -> bool:
    """Tells whether a name or a heading is so long that it may be broken anywhere."""
    return cells_wide(text) > _LONG


def _digits_wide(word: str) -> float:
    n_wide, n_narrow = sum(char.isupper() or char in "mw%+" for char in word), sum(char in "fijlt.,-" for char in word)
    return cells_wide(word) + n_wide / 2 - n_narrow / 3


def _least_width(cell: str, *, is_figure: bool) -> float:
    """Returns the digits that a cell needs when it is wrapped as tightly as it can be."""
    if is_long(cell) and not is_figure:
        return max([_LONG, *map(len, _BREAKABLE_NUMBER.findall(cell))])
    return max(map(_digits_wide, cell.split()), default=0) * (_BOLD if isinstance(cell, Bold) else 1)


def _least_widths(table: Table) -> list[float]:
    """Returns the digits that each column needs."""
    widths = []
    for at, (heading, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        needs = (_least_width(cell, is_figure=at >= max(table.text_columns, 1)) for cell in cells)
        widths.append(max([_least_width(Bold(heading), is_figure=False), *needs]) + _PADDING)
    return widths


def is_tight(table: Table) -> bool:
    """Tells whether a table needs a smaller font."""
    return sum(_least_widths(table)) > _PAPER_IN_FULL_SIZE


def fits_beside_a_picture(table: Table) -> bool:
    """Tells whether a table has room in half the page."""
    return sum(_least_widths(table)) <= _BESIDE_A_PICTURE


def _across_pages(table: Table) -> list[Table]:
    widths, keys = _least_widths(table), range(max(table.text_columns, 1))
    parts = [list(keys)]
    for column in range(len(keys), len(widths)):
        if len(parts[-1]) > len(keys) and sum(widths[at] for at in (*parts[-1], column)) > _PAPER:
            parts.append(list(keys))
        parts[-1].append(column)
    return list(map(table.of_columns, parts))


def fitted(table: Table) -> list[Table]:
    """Returns a table in as many parts as the paper needs. Each part repeats the columns that name the rows."""
    return [part for half in table.folded() for part in _across_pages(half)]
