"""Reads scores, weights and counts in any locale's spelling, as the nearest float64 or as long integers."""

import re
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from rocsolid.errors import option, quoted
from rocsolid.files.cells.integers import has_long, unrounded
from rocsolid.files.cells.reader import CURRENCY, ELEMENT_ADVICE, NO_NUMBER, Reader, as_text, refuse, without
from rocsolid.files.request import DecimalMark

_SIGNS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_FRACTION = re.compile(r"[-+]?(?:\d*|\d{1,3}(?:[.,]\d{3})+)([.,])\d+(?:[eE][-+]?\d+)?\s?%?")
_ROWS_COMPARED = 30
_TRUTHS = ["true", "false"]
_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


class Numbers(Reader):
    """This reader holds a column to one decimal mark, to one currency, and to percentages in all cells or in none."""

    def __init__(self, decimal: DecimalMark | None, whole_column: Callable[[], Iterable[pl.Series]]) -> None:
        self._mark = self._mark_given = decimal
        self._whole_column = whole_column
        self._percentages: bool | None = None
        self._hard_labels: bool | None = None
        self._currency: str | None = None

    def likely_type(self, first_cells: pl.Series) -> pl.DataType:
        """Expects floats if the first cells are plain numbers, none a long integer, and no mark was stated."""
        plain = first_cells.str.contains(r"^(?i:[-+.,\de]*|[-+]?inf|nan)$").all()
        plain = plain and not first_cells.str.contains(r"^-?\d{16,}$").any()
        return pl.Float64() if plain and self._mark_given is None else pl.String()

    def __call__(self, cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
        """Numbers keep their type. Text becomes float64, long integers or, if it is all true and false, booleans."""
        if self._hard_labels is None and cells.count():
            self._hard_labels = not cells.dtype.is_numeric() and _starts_with_truth(cells)
        if self._hard_labels:
            words = without(as_text(cells), NO_NUMBER).str.to_lowercase()
            refuse(~words.is_in(_TRUTHS), "in a column that starts with true or false. Write numbers throughout.")
            return words == "true"
        if decimal and cells.dtype.is_float() and not self._accepts(cells, decimal):
            cells = as_text(cells).str.replace(".", _SIGNS[decimal][0], literal=True)
        if cells.dtype.is_float() or cells.dtype.is_integer():
            return cells
        if cells.dtype.is_decimal():
            return unrounded(cells.cast(pl.String))
        numbers = self._if_plain(cells) if cells.dtype == pl.String else None
        return self._parsed(cells, decimal or "point") if numbers is None else numbers

    def _if_plain(self, cells: pl.Series) -> pl.Series | None:
        """Parses the cells quickly, or gives None if one has padding, grouping or a sign such as %."""
        mark = self._mark or _shown_mark(_digits(cells.head(100))[0])
        if mark is None or self._percentages or (mark == "comma" and cells.str.contains(".", literal=True).any()):
            return None
        with_point = pl.first() if mark == "point" else pl.first().str.replace(",", ".", literal=True)
        numbers = cells.to_frame().lazy().select(with_point.cast(pl.Float64, strict=False)).collect().to_series()
        failed = without(as_text(cells.filter(numbers.is_null())), NO_NUMBER)
        return numbers if not failed.count() and not has_long(numbers) and self._accepts(numbers, mark) else None

    def _accepts(self, numbers: pl.Series, mark: DecimalMark) -> bool:
        """Tells whether plain numbers parsed by this mark agree with the column so far, and notes what they show."""
        if self._percentages or self._mark not in (None, mark):
            return False
        if self._percentages is None and any((part != 0).any() for part in (numbers.head(100), numbers)):
            self._percentages = False
        if self._mark is None and any((part != part.floor()).any() for part in (numbers.head(100), numbers)):
            self._mark = mark
        return True

    def _parsed(self, cells: pl.Series, usual: DecimalMark) -> pl.Series:
        text, percent = _digits(cells)
        mark = self._mark = self._mark or _shown_mark(text) or self._mark_in_doubt(text, usual)
        plain = _with_point(text, mark or usual)
        numbers = (plain + "e-2" if percent.any() else plain).cast(pl.Float64, strict=False)
        if (wrong := plain.cast(pl.Float64, strict=False).is_null() & text.is_not_null()).any():
            other = _with_point(text.filter(wrong).head(1), "comma" if mark == "point" else "point")
            if mark and other.cast(pl.Float64, strict=False).count():
                refuse(wrong, f"but the column's numbers have a decimal {mark}. Write them all in one way.")
            are_all_words = not numbers.count() and text.count() > 1
            is_vector = text.filter(wrong).head(1).str.contains(r"^\w*\(?[\[{]").any()
            where = "in a column that has no number" if are_all_words and not is_vector else "which is not a number"
            refuse(wrong, f"{where}. {ELEMENT_ADVICE if is_vector else self._advice(are_all_words)}")
        self._check_currency(as_text(cells))
        self._check_percentages(percent, (numbers != 0).fill_null(True) & text.is_not_null())
        refuse(numbers.is_null() & text.is_not_null(), "which is not a plain percentage. Write it without the sign.")
        return unrounded(plain) if has_long(numbers) and not percent.any() else numbers

    def _advice(self, are_all_words: bool) -> str:
        """Says what to do about a cell that is no number."""
        return "Name another column." if are_all_words else "Correct the cell, or empty it to mark it as missing."

    def _check_currency(self, text: pl.Series) -> None:
        if text.str.contains(CURRENCY).any():
            signs = text.str.extract(CURRENCY, 0)
            self._currency = self._currency or signs.drop_nulls()[0]
            refuse(signs != self._currency, f"among amounts in {quoted(self._currency)}. Convert them to one currency.")

    def _mark_in_doubt(self, text: pl.Series, usual: DecimalMark) -> DecimalMark | None:
        """Settles the decimal mark of cells like 1,234 and 1.234, or gives None if they have no mark."""
        if not _is_unusual(text, usual).any():
            return usual if text.str.contains("[.,]").any() else None
        all_are_unusual = True
        for batch, _ in map(_digits, self._whole_column()):
            if shown := _shown_mark(batch):
                return shown
            all_are_unusual &= _is_unusual(batch, usual).all()
        # Thousands would hardly be grouped in every cell of a column, where three decimals often are written.
        if usual == "point" or not all_are_unusual:
            fixes = f"{option('decimal', 'point')} or {option('decimal', 'comma')}"
            refuse(
                _is_unusual(text, usual), f"whose mark could be a decimal one or could group thousands. Pass {fixes}."
            )
        return "point"

    def _check_percentages(self, percent: pl.Series, telling: pl.Series) -> None:
        if self._percentages is None and telling.any():
            self._percentages = percent.filter(telling)[0]
        refuse(
            telling & (percent != bool(self._percentages)),
            "in a column where only some numbers are percentages. Write all with a % sign, or none.",
        )


def _starts_with_truth(cells: pl.Series) -> bool:
    first = without(as_text(cells.drop_nulls().head(100)), NO_NUMBER).drop_nulls().head(1)
    return cells.dtype == pl.Boolean or bool(first.str.to_lowercase().is_in(_TRUTHS).any())


def mark_in(cell: str) -> DecimalMark | None:
    """Gives the mark before the last digits of a cell that could be a number with a fraction."""
    found = _FRACTION.fullmatch(cell)
    return None if found is None or cell.count(found[1]) > 1 else "point" if found[1] == "." else "comma"


def usual_mark(rows: Sequence[Sequence[str]], otherwise: DecimalMark) -> DecimalMark:
    """Gives the one decimal mark that a table's first rows show, in any column. `1,234` and `1.234` show none."""
    cells = (cell for row in rows[:_ROWS_COMPARED] for cell in row if not re.match(_EITHER_MARK, cell))
    marks = set(filter(None, map(mark_in, cells)))
    return marks.pop() if len(marks) == 1 else otherwise


def _digits(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Strips the cells of padding, words for missing, and currency and % signs, and flags those that had a % sign."""
    text = as_text(cells).str.replace("\N{MINUS SIGN}", "-", literal=True)
    if text.str.contains(CURRENCY).any():
        text = text.str.replace(rf"^([-+]?){CURRENCY}\s*(\S)|(\d)\s*{CURRENCY}$", "$1$2$3")
    text = without(text, NO_NUMBER)
    percent = text.str.ends_with("%")
    return text.str.strip_chars_end("%" + _SPACES) if percent.any() else text, percent


def _shown_mark(text: pl.Series) -> DecimalMark | None:
    """Gives the decimal mark, if a cell leaves no doubt of it."""
    marked = text.filter(text.str.contains("[.,]"))
    for cell in marked.filter(~marked.str.contains(_EITHER_MARK) & marked.str.contains(r"^[-+]?[.,]?\d")).head(1):
        last: DecimalMark = "point" if cell.rfind(".") > cell.rfind(",") else "comma"
        groups_thousands = cell.count(_SIGNS[last][0]) > 1
        return last if not groups_thousands else "comma" if last == "point" else "point"
    return None


def _is_unusual(text: pl.Series, usual: DecimalMark) -> pl.Series:
    """Flags the cells like 1,234 in a table of decimal points, or like 1.234 in one of decimal commas."""
    return text.str.contains(_EITHER_MARK) & text.str.contains(_SIGNS[usual][1], literal=True)


def _with_point(text: pl.Series, mark: DecimalMark) -> pl.Series:
    """Respells numbers with a decimal point and no grouping, and leaves any other text unfit to parse."""
    decimal, grouping = _SIGNS[mark]
    groups = f"[{grouping}{_SPACES}]"
    if text.str.contains(groups).any():
        grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}(?:{groups}\d{{3}})+(?:[{decimal}]\d*)?$")
        text = text.str.replace_all(groups, "").zip_with(grouped.fill_null(False), text.str.replace_all(groups, "?"))
    return text if mark == "point" else text.str.replace(",", ".", literal=True)
