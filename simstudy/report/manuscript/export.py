"""What `report --export` writes."""

from dataclasses import replace
from pathlib import Path

from simstudy.config.columns import TRUTH
from simstudy.config.schema import file_name
from simstudy.report.document import Chart, Manuscript
from simstudy.report.formats import Sheet, one_line
from simstudy.report.latex import latex
from simstudy.report.manuscript.ademp import sections
from simstudy.report.manuscript.citing import StudyBibliography
from simstudy.report.manuscript.line_plots import line_charts
from simstudy.report.manuscript.mechanisms import CONFIG_FILE
from simstudy.report.overview import outcomes_sheet, overall_sheet
from simstudy.report.study_page import config_yaml
from simstudy.report.summary import Summary
from simstudy.report.table_files import frame_csv, table_csv
from simstudy.report.tables import build_tables, title_of
from simstudy.saving.outputs import ExportFolder
from simstudy.store.folder import MANIFEST

# Not that of an analysis, whose export would otherwise pass for an earlier one, and be removed.
_RECORD = ".simstudy-study-export.json"
_MOST_ROWS_IN_WORD = 120  # three pages; a longer table is a supplement


def export_study(summary: Summary, folder: Path) -> list[str]:
    """Write all the files, or none if one would replace a file of the user's. Returns what to warn of."""
    manuscript = study_manuscript(summary)
    source = summary.store.path / MANIFEST
    ExportFolder(folder, manuscript.file_names(), source, _RECORD).write(manuscript.files())
    unfinished = f"{summary.store.path} is incomplete, and the export says so. See `simstudy status`."
    return [*([] if summary.complete else [unfinished]), *manuscript.warnings()]


def study_manuscript(summary: Summary) -> Manuscript:
    config, works = summary.config, StudyBibliography()
    text = sections(summary, works)
    parts: dict[str, Sheet | str] = {f"{name}.tex": sheet for name, sheet in overall_sheets(summary).items()}
    supplements = []
    is_declared = bool(config.tables and config.tables.show)
    for table in build_tables(summary, standard_errors=True)[0]:
        if not is_declared and list(table.row_keys) == [TRUTH] and table.name.endswith("-overall"):
            continue  # it is among the overall sheets
        name, sheet = f"table-{table.name}", table.sheet(table.title, name_columns=True)
        is_long = len(sheet.rows) > _MOST_ROWS_IN_WORD
        parts |= {f"{name}.tex": latex(sheet) if is_long else sheet, f"{name}.csv": table_csv(table)}
        supplements += [f"{name}.csv: {table.title}."] if is_long else []
    if supplements:
        text["Tables that are too long to print here"] = supplements
    charts: dict[str, Chart] = {}
    for measure in ("correct", "bias", *(measure.name for measure in config.measures)):
        charts |= {f"figure-{name}": chart for name, chart in line_charts(summary, measure).items()}
    blocks = [one_line(block) for heading, paragraphs in text.items() for block in (heading, *paragraphs)]
    parts |= {
        "methods.txt": "\n\n".join([*blocks, "References", "\n".join(works.references)]) + "\n",
        "conditions.csv": frame_csv(summary.frame()),
        CONFIG_FILE: config_yaml(config),
    }
    return Manuscript(f"Simulation study {config.name}", text, works.references, parts, charts)


def overall_sheets(summary: Summary) -> dict[str, Sheet]:
    """The outcomes and each measure, by truth and method, under the stems of their files' names."""
    pooling = "over all conditions"
    if len(summary.truths) > 1 and not summary.truth_range:
        pooling += " with the same true number of dimensions"
    sheets = {"overall": replace(outcomes_sheet(summary), title=f"Percent of each outcome, {pooling}")}
    for measure in summary.config.measures:
        title = f"{title_of(measure.name, summary.config)}, {pooling}"
        sheet = replace(overall_sheet(summary, [measure.name]), title=title)
        sheets[f"overall-{file_name(measure.name)}"] = sheet
    return sheets
