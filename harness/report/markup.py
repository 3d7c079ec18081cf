"""Paragraphs and tables of plain text, set for a terminal, Markdown, LaTeX, HTML or a spreadsheet. Text stays text."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import zip_longest
from typing import Any

from tabulate import tabulate

from ..core.spreadsheets import spreadsheet_text

WIDTH = 100


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)  # set flush left; the rest are figures
    sections: Sequence[str] = ()  # of each row: HTML heads each run of rows with its own

    @property
    def alignment(self) -> list[str]:
        return ["left" if column in self.text_columns else "right" for column in range(len(self.header))]


Block = Heading | Table | str


def terminal(blocks: Iterable[Block], width: int = WIDTH) -> str:
    def one(block: Block) -> str:
        if isinstance(block, Heading):
            return one(block.text) + "\n" + "=" * min(len(block.text), width)
        if isinstance(block, str):
            return textwrap.fill(printable(block), width, break_long_words=False, break_on_hyphens=False)
        return f"{one(block.title)}\n{_fitted(block, width)}".lstrip("\n")

    return "\n\n".join(map(one, blocks))


def markdown(blocks: Iterable[Block]) -> str:
    def one(block: Block) -> str:
        if isinstance(block, Heading):
            return f"## {one(block.text)}"
        if isinstance(block, str):
            return re.sub(r"^([-+])(?= )", r"\\\1", _markdown_text(block))
        title = f"**{_markdown_text(block.title)}**\n\n" if block.title else ""
        return title + _tabulated(block, "pipe", _markdown_text)

    return "\n\n".join(map(one, blocks))


def latex(blocks: Iterable[Block]) -> str:
    """A fragment for `\\input`, which needs no package."""

    def one(block: Block) -> str:
        if isinstance(block, Heading):
            return rf"\subsection*{{{one(block.text)}}}"
        if isinstance(block, str):
            return latex_text(block)
        table = _tabulated(block, "latex_raw", partial(latex_text, in_row=True))
        return f"\\paragraph{{{one(block.title)}}}\\mbox{{}}\n\n{{\\footnotesize\n{table}}}"

    return "\n\n".join(map(one, blocks))


def html(blocks: Iterable[Block]) -> str:
    """With no styles, for a notebook or the page. A figure's cell carries its column's name, for narrow screens."""

    def one(block: Block) -> str:
        if isinstance(block, Table):
            return _html_table(block)
        return (
            f"<p>{_html_text(block)}</p>" if isinstance(block, str) else f"<h3>{_html_text(block.text)}</h3>"
        )

    return "\n".join(map(one, blocks))


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_text(cell) for cell in line] for line in lines
    )
    return text.getvalue().rstrip("\n")


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _tabulated(table: Table, style: str, as_text: Any, **options: Any) -> str:
    header, *rows = [[as_text(cell) for cell in row] for row in (table.header, *table.rows)]
    alignment = table.alignment if rows else None
    return tabulate(rows, header, style, disable_numparse=True, colalign=alignment, **options)


def _fitted(table: Table, width: int) -> str:
    """Wraps the widest column of text, if the table would not fit otherwise."""
    text = _tabulated(table, "simple", printable)
    excess = max(map(len, text.splitlines())) - width
    if excess > 0 and table.rows:
        widths = {column: max(len(row[column]) for row in table.rows) for column in table.text_columns}
        widest = max(widths, key=widths.__getitem__)
        limits = [
            max(widths[widest] - excess, 12) if column == widest else None
            for column in range(len(table.header))
        ]
        text = _tabulated(table, "simple", printable, maxcolwidths=limits)
    return "\n".join(line.rstrip() for line in text.splitlines())


def _html_table(table: Table) -> str:
    sides, names = table.alignment, list(map(_html_text, table.header))
    head = "".join(
        f'<th scope="col" class="{side}">{name}</th>' for side, name in zip(sides, names, strict=True)
    )
    lines, section = (
        [f"<caption>{_html_text(table.title)}</caption><thead><tr>{head}</tr></thead><tbody>"],
        "",
    )
    for row, own in zip_longest(table.rows, table.sections, fillvalue=""):
        if own != section:
            lines.append(
                f'<tr class="section"><th colspan="{len(names)}">{_html_text(section := own)}</th></tr>'
            )
        cells = "".join(
            f'<td class="{side}" data-name="{name}">{(_html_text if side == "left" else _html_figure)(cell)}</td>'
            for side, name, cell in list(zip(sides, names, row, strict=True))[1:]
        )
        lines.append(f'<tr><th scope="row">{_html_text(row[0])}</th>{cells}</tr>')
    return "\n".join(["<table>", *lines, "</tbody></table>"])


def _html_figure(cell: str) -> str:
    """With true minus signs, and its SD and interval set apart."""
    text = re.sub(r"(?<!\w)-(?=\d)", "\N{MINUS SIGN}", _html_text(cell))
    return re.sub(
        r" (±.*|\(.*, .*\))$", lambda end: f" <small>{end[1].replace(', ', ',&nbsp;')}</small>", text
    )


def _html_text(text: str) -> str:
    return escape(printable(text))


def _markdown_text(text: str) -> str:
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#~$])", r"\\\1", text)


_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def latex_text(text: str, *, in_row: bool = False) -> str:
    """At the start of a table's row, a bracket or a star would belong to the line break before it."""
    escaped = printable(text).translate(str.maketrans(_LATEX))
    return re.sub(r"^([\[*])", r"{\1}", escaped) if in_row else escaped
