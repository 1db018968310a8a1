"""A table as text, Markdown, LaTeX or CSV. Labels and titles stay text in each."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from simstudy.files.writing import csv_text, write_atomically
from simstudy.report.summary import Summary
from simstudy.report.tables import Table

INCOMPLETE = "* incomplete: not all replications have been run"
_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def heading(table: Table) -> str:
    return _one_line(f"Table {table.name}. {table.title}")


def grid(table: Table, repeat_labels: bool = False) -> list[list[str]]:
    """The header row, then the rows. As in print, a label that repeats the one above is left blank."""
    lines = [[*table.row_keys, *(" / ".join(map(str, column)) for column in table.columns)]]
    for r, row in enumerate(table.rows):
        same = [
            r > 0 and not repeat_labels and row[: n + 1] == table.rows[r - 1][: n + 1]
            for n in range(len(row))
        ]
        labels = ["" if repeated else str(label) for label, repeated in zip(row, same, strict=True)]
        lines.append([*labels, *(table.cell(r, c) for c in range(len(table.columns)))])
    return [[_one_line(cell) for cell in line] for line in lines]


def aligned(lines: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Columns of plain text: the first `labels` flush left, the others flush right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[n]) if n < labels else cell.rjust(widths[n]) for n, cell in enumerate(line)
        ).rstrip()
        for line in lines
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _footnote(table: Table, escape: Callable[[str], str] = str) -> str:
    return f"\n{escape(INCOMPLETE)}\n" if table.incomplete.any() else ""


def _text(table: Table) -> str:
    return f"{heading(table)}\n\n{aligned(grid(table), len(table.row_keys))}\n{_footnote(table)}"


def _markdown(table: Table) -> str:
    def escape(text: str) -> str:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    header, *rows = [[escape(cell) for cell in line] for line in grid(table)]
    rule = [":--"] * len(table.row_keys) + ["--:"] * len(table.columns)
    body = "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *rows))
    return f"**{escape(heading(table))}**\n\n{body}{_footnote(table, escape)}"


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(letter, letter) for letter in text)

    header, *rows = [" & ".join(map(escape, line)) + r" \\" for line in grid(table)]
    columns = "l" * len(table.row_keys) + "r" * len(table.columns)
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{escape(_one_line(table.title))}}}"]
    lines += [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + f"\n{_footnote(table, escape)}\\end{{table}}\n"


def _csv(table: Table) -> str:
    header, *lines = grid(table, repeat_labels=True)
    labels = len(table.row_keys)
    # Levels keep their type: as text, a negative one would be guarded like a formula.
    columns = [
        column[0] if len(column) == 1 else text
        for column, text in zip(table.columns, header[labels:], strict=True)
    ]
    rows = [[*row, *line[labels:]] for row, line in zip(table.rows, lines, strict=True)]
    return csv_text([[*table.row_keys, *columns], *rows])


FORMATS = {
    "text": (".txt", _text),
    "markdown": (".md", _markdown),
    "latex": (".tex", _latex),
    "csv": (".csv", _csv),
}


def render(table: Table, style: str) -> str:
    """For a stream of tables, where CSV needs a heading too."""
    return (csv_text([[heading(table)]]) if style == "csv" else "") + FORMATS[style][1](table)


def write_tables(summary: Summary, tables: list[Table], style: str) -> Path:
    """Write this format, and refresh any other that is there, so that no file keeps old numbers."""
    folder = summary.store.path / "tables"
    for table in tables:
        for name, (suffix, text) in FORMATS.items():
            file = folder / f"table-{table.name}{suffix}"
            if name == style or file.exists():
                write_atomically(file, text(table))
    write_atomically(folder / "summary.csv", summary.csv())
    return folder
