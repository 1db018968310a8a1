"""A study's tables in each format, and as the files of its `tables` folder."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from simstudy.config.columns import METHOD_KEYS, RATES, TRUTH
from simstudy.report import formats
from simstudy.report.latex import latex
from simstudy.report.summary import Summary
from simstudy.report.tables import INCOMPLETE, StudyTable, build_tables, label
from simstudy.saving.recorded_folder import RecordedFolder
from simstudy.saving.writing import csv_text

# The notes of `uncertainty_note`, or the heading of a CSV file's column.
_SIGNS_OF_ERRORS = re.compile(
    rb'Monte Carlo (standard errors|intervals) are in|No mean has a Monte Carlo error|,"?mcse '
)


def table_csv(table: StudyTable) -> str:
    """Levels and values keep their type: as text, a negative one would be guarded like a formula."""

    def typed(text: str) -> object:
        return float(text) if text.startswith("-") and not text.endswith(INCOMPLETE) else text

    names = [column[0] if len(column) == 1 else " / ".join(map(label, column)) for column in table.columns]
    lines = [[*table.row_keys, *names]]
    for row, values, incomplete in zip(table.rows, table.values, table.incomplete, strict=True):
        texts = [
            table.number(v) + (INCOMPLETE if short else "")
            for v, short in zip(values, incomplete, strict=True)
        ]
        lines.append([*row, *map(typed, texts)])
    further = {} if table.errors is None else {"mcse": table.errors}
    if table.interval is not None:
        further["lower"], further["upper"] = table.interval
    for prefix, values in further.items():
        columns = [[f"{prefix} {name}" for name in names], *(list(map(table.number, row)) for row in values)]
        lines = [[*line, *more] for line, more in zip(lines, columns, strict=True)]
    return csv_text(lines)


FORMATS: dict[str, tuple[str, Callable[[StudyTable], str]]] = {
    "text": (".txt", lambda table: formats.text(table.sheet(table.heading))),
    "markdown": (".md", lambda table: formats.markdown(table.sheet(table.heading))),
    "latex": (".tex", lambda table: latex(table.sheet(table.title, name_columns=True))),
    "csv": (".csv", table_csv),
}


def render(table: StudyTable, style: str) -> str:
    """For a stream of tables, where CSV needs a heading too."""
    return (csv_text([[table.heading]]) if style == "csv" else "") + FORMATS[style][1](table)


def write_tables(summary: Summary, tables: list[StudyTable], style: str) -> RecordedFolder:
    """Write this format. Refresh any other that is there, and remove the tables that the config no longer
    has, so that no file keeps old numbers."""
    folder = summary.store.path / "tables"
    files = _summary_files(summary)
    others = {
        name: kind for name, kind in FORMATS.items() if name != style and any(folder.glob(f"*{kind[0]}"))
    }
    for table in tables:
        files[f"table-{table.name}{FORMATS[style][0]}"] = FORMATS[style][1](table)
    for suffix, text in others.values():
        files |= _refreshed(summary, folder, suffix, text)
    outputs = RecordedFolder(folder, lambda name, content: _looks_like_ours(name, content, summary, files))
    outputs.replace_all(files)
    return outputs


def _refreshed(
    summary: Summary, folder: Path, suffix: str, text: Callable[[StudyTable], str]
) -> dict[str, str]:
    """The tables that are there in another format. One with standard errors keeps them."""
    files = {}
    plain, with_errors = (build_tables(summary, errors)[0] for errors in (False, True))
    for table, fuller in zip(plain, with_errors, strict=True):
        file = folder / f"table-{table.name}{suffix}"
        if file.is_file():
            had_errors = _SIGNS_OF_ERRORS.search(file.read_bytes())
            files[file.name] = text(fuller if had_errors else table)
    return files


def _summary_files(summary: Summary) -> dict[str, str]:
    frame, config = summary.frame(), summary.config
    factors, means = config.design.factors_in_use(), config.means
    marks = [] if summary.complete else ["incomplete"]
    rates = frame[[*factors, *METHOD_KEYS, "replications", *RATES, "mcse", *marks]].round(
        dict.fromkeys(RATES, 6)
    )
    numbers = [f"{name}{part}" for name in means for part in ("", "_mcse", "_n")]
    measures = frame[[*factors, TRUTH, *METHOD_KEYS, "replications", *numbers, "impossible_draws", *marks]]
    return {"summary.csv": frame_csv(rates.round({"mcse": 6})), "measures.csv": frame_csv(measures)}


def frame_csv(frame: pd.DataFrame) -> str:
    return csv_text([frame.columns, *frame.astype(object).where(frame.notna(), "").itertuples(index=False)])


def _looks_like_ours(name: str, content: bytes, summary: Summary, current: dict[str, str]) -> bool:
    """For a folder without a record: that of a clone, or of format 1. Only a heading with the file's own
    name is sure enough to remove a table on."""
    text = content.decode(errors="replace")
    if name in ("summary.csv", "measures.csv"):
        return ",".join([*METHOD_KEYS, "replications"]) in text.partition("\n")[0]
    table, _, suffix = name.removeprefix("table-").rpartition(".")
    if name.startswith("table-") and suffix in ("txt", "md"):
        return text.removeprefix("**").replace("\\", "").startswith(f"Table {table}. ")
    if name in current and suffix == "tex":
        return text.startswith(
            ("\\begin{table}\n\\centering\n\\caption{", "% Needs \\usepackage{booktabs}\n")
        )
    return name in current and text.partition(",")[0] in summary.config.table_keys
