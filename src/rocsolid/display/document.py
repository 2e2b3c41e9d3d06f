"""A result in words and tables, before it becomes text, Markdown or HTML."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

_WIDTH = 100


class Heading(NamedTuple):
    """The title of a result, or of a part of it."""

    text: str


class Facts(NamedTuple):
    """Named values, a line each."""

    items: Sequence[tuple[str, str]]


class Table(NamedTuple):
    """Cells that are text already. The first `text_columns` are aligned left, and the rest right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


class Remark(NamedTuple):
    """Something that the reader should know before trusting the figures."""

    text: str


Part: TypeAlias = Heading | Facts | Table | Remark | str
Document: TypeAlias = list[Part]
"""A plain string is a paragraph. Any string may hold the user's text, which every form below keeps as text."""


def printable(text: str) -> str:
    """Text in which no character can move a terminal's cursor or reorder the line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda found: ascii(found[0])[1:-1], text)


def mid_sentence(name: str) -> str:
    """A figure's name as it stands within a sentence: `average precision`, but `ROC AUC`."""
    return name if name[:2].isupper() else name[0].lower() + name[1:]


def cells_wide(text: str) -> int:
    """The columns of a terminal that text takes: two for an ideograph, and none for an accent."""
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _aligned(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cells_wide, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cells_wide(cell))
        return cell + padding if column < text_columns else padding + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells)


def _text(part: Part) -> str:
    match part:
        case Heading(text):
            return printable(text)
        case Facts(items):
            return _aligned(items, 2)
        case Table(header, rows, text_columns):
            return _aligned([header, *rows], text_columns)
        case Remark(text):
            return _text(f"Note: {text}")
        case _:
            return textwrap.fill(printable(part), _WIDTH, break_on_hyphens=False)


def _literal(text: str) -> str:
    """Text that Markdown shows as it stands, and that makes no link or mention on a code host."""
    escaped = re.sub(r"[\\`*_\[\]|~#$!]", r"\\\g<0>", html.escape(printable(text), quote=False))
    return re.sub(r"(@|:(?=//)|www(?=\.))", "\\1\u200b", escaped)


def _markdown(part: Part) -> str:
    match part:
        case Heading(text):
            return f"### {_literal(text)}"
        case Facts(items):
            return "\n".join(f"- **{_literal(name)}**: {_literal(value)}" for name, value in items)
        case Table(header, rows, text_columns):
            rule = [":--" if column < text_columns else "--:" for column in range(len(header))]
            lines = [map(_literal, header), rule, *(map(_literal, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Remark(text):
            return f"> {_literal(text)}"
        case _:
            return _literal(part)


def _html_row(tag: str, cells: Sequence[str], text_columns: int) -> str:
    sides = ["left" if column < text_columns else "right" for column in range(len(cells))]
    shown = (
        f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>' for side, cell in zip(sides, cells, strict=True)
    )
    return f"<tr>{''.join(shown)}</tr>"


def _html(part: Part) -> str:
    match part:
        case Heading(text):
            return f"<p><strong>{html.escape(text)}</strong></p>"
        case Facts(items):
            return f"<table>{''.join(_html_row('td', item, 2) for item in items)}</table>"
        case Table(header, rows, text_columns):
            body = "".join(_html_row("td", row, text_columns) for row in rows)
            return f"<table><thead>{_html_row('th', header, text_columns)}</thead><tbody>{body}</tbody></table>"
        case Remark(text):
            return f"<p><em>Note:</em> {html.escape(text)}</p>"
        case _:
            return f"<p>{html.escape(part)}</p>"


def render(document: Document, form: str) -> str:
    """The document as `text`, `markdown` or `html`."""
    if form == "html":
        # These classes keep a notebook from typesetting a name such as $x_1$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, document))}</div>'
    return "\n\n".join(map(_markdown if form == "markdown" else _text, document))
