"""A document as text, Markdown, HTML or LaTeX."""

import html
import re
import textwrap
from collections.abc import Callable, Sequence

from rocsolid.display.document import Bold, Document, Facts, Heading, Part, Remark, Table, cells_wide, printable
from rocsolid.errors import escaped

_WIDTH = 100


# A bracket or a star after a line break would be read as its option.
_IN_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def _marked(cell: str, escape: Callable[[str], str], bold: str) -> str:
    return bold.format(escape(cell)) if isinstance(cell, Bold) else escape(cell)


def _aligned(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    cells = [[_marked(cell, printable, "*{}") for cell in row] for row in rows]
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
        case Table():
            return "\n\n".join(_aligned([own.header, *own.rows], own.text_columns) for own in part.folded())
        case Remark(text):
            return _text(f"Note: {text}")
        case _:
            return textwrap.fill(printable(part), _WIDTH, break_on_hyphens=False)


def _literal(text: str) -> str:
    """Escapes text so that Markdown shows it as it stands, and it makes no link or mention on a code host."""
    inert = re.sub(r"[\\`*_\[\]|~#$!]", r"\\\g<0>", html.escape(printable(text), quote=False))
    return re.sub(r"(@|:(?=//)|www(?=\.))", "\\1\u200b", inert)


def _markdown(part: Part) -> str:
    match part:
        case Heading(text):
            return f"### {_literal(text)}"
        case Facts(items):
            return "\n".join(f"- **{_literal(name)}**: {_literal(value)}" for name, value in items)
        case Table(header, rows, text_columns):
            rule = [":--" if column < text_columns else "--:" for column in range(len(header))]
            lines = [
                map(_literal, header),
                rule,
                *([_marked(cell, _literal, "**{}**") for cell in row] for row in rows),
            ]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Remark(text):
            return f"> {_literal(text)}"
        case _:
            return _literal(part)


def _in_html(text: str) -> str:
    return html.escape(printable(text))


def _html_row(tag: str, cells: Sequence[str], text_columns: int) -> str:
    sides = ["left" if column < text_columns else "right" for column in range(len(cells))]
    texts = (_marked(cell, _in_html, "<strong>{}</strong>") for cell in cells)
    shown = (f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in zip(sides, texts, strict=True))
    return f"<tr>{''.join(shown)}</tr>"


def _html(part: Part) -> str:
    match part:
        case Heading(text):
            return f"<p><strong>{_in_html(text)}</strong></p>"
        case Facts(items):
            return f"<table>{''.join(_html_row('td', item, 2) for item in items)}</table>"
        case Table(header, rows, text_columns):
            body = "".join(_html_row("td", row, text_columns) for row in rows)
            return f"<table><thead>{_html_row('th', header, text_columns)}</thead><tbody>{body}</tbody></table>"
        case Remark(text):
            return f"<p><em>Note:</em> {_in_html(text)}</p>"
        case _:
            return f"<p>{_in_html(part)}</p>"


def _in_latex(text: str) -> str:
    """Escapes text so that LaTeX sets it as it stands, without joining two hyphens into a dash."""
    return re.sub("-(?=-)", "-{}", escaped(text).translate(_IN_LATEX))


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(_marked(cell, _in_latex, r"\textbf{{{}}}") for cell in cells) + r" \\"


def _tabular(columns: str, lines: Sequence[str]) -> str:
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])


def _latex(part: Part) -> str:
    match part:
        case Heading(text):
            return rf"\textbf{{{_in_latex(text)}}}"
        case Facts(items):
            return _tabular("ll", list(map(_latex_row, items)))
        case Table(header, rows, text_columns):
            columns = "".join("l" if column < text_columns else "r" for column in range(len(header)))
            return _tabular(columns, [r"\hline", _latex_row(header), r"\hline", *map(_latex_row, rows), r"\hline"])
        case Remark(text):
            return rf"\emph{{Note:}} {_in_latex(text)}"
        case _:
            return _in_latex(part)


def render(document: Document, form: str) -> str:
    """Returns the document as `text`, `markdown`, `html` or `latex`."""
    if form == "html":
        # These classes keep a notebook from typesetting a name such as $x_1$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, document))}</div>'
    return "\n\n".join(map({"text": _text, "markdown": _markdown, "latex": _latex}[form], document))
