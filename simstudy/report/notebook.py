"""A result as a notebook shows it: the answer in a sentence, and then the manuscript's tables."""

from collections.abc import Sequence

from simstudy.analysis.result import Analysis
from simstudy.report.analysis import (
    verdict_sentences,
)
from simstudy.report.analysis.export import analysis_parts
from simstudy.report.analysis.terminal import summary_text
from simstudy.report.formats import Sheet
from simstudy.report.html import page
from simstudy.report.manuscript.ademp import result_in_brief, unfinished
from simstudy.report.manuscript.export import overall_sheets
from simstudy.report.manuscript.mechanisms import claim_lines
from simstudy.report.status import cautions
from simstudy.report.summary import Summary


def analysis_html(analysis: Analysis) -> str:
    parts = analysis_parts(analysis)
    sheets = {name: part for name, part in parts.items() if isinstance(part, Sheet)}
    first = [sheets.pop("loadings.tex")] if "loadings.tex" in sheets else []
    title, lines = (
        f"Verdict: {verdict_sentences.headline(analysis)}",
        verdict_sentences.verdict_lines(analysis),
    )
    return _html(title, lines, analysis.warnings, [*first, *sheets.values()], summary_text(analysis))


def study_html(summary: Summary) -> str:
    warnings, sheets = [*unfinished(summary), *cautions(summary)], list(overall_sheets(summary).values())
    lines = [result_in_brief(summary), *claim_lines(summary.config)]
    return _html(f"Study {summary.config.name}", lines, warnings, sheets)


def _html(
    title: str, lines: Sequence[str], warnings: Sequence[str], sheets: Sequence[Sheet], details: str = ""
) -> str:
    return page("notebook.html", title=title, lines=lines, warnings=warnings, sheets=sheets, details=details)
