"""The tables, figures and text of a manuscript's section on dimensionality."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from simstudy.analysis.confirmation import Confirmation
from simstudy.analysis.key import testable_key
from simstudy.analysis.result import Analysis
from simstudy.analysis.scales import SALIENT
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis import (
    group_sentences,
    item_sentences,
    key_sentences,
    key_tables,
    tables,
    verdict_sentences,
)
from simstudy.report.analysis.group_export import GROUP_FIGURES, GROUP_TABLES, group_figures, group_sheets
from simstudy.report.analysis.journal_plots import loading_chart, scree_chart
from simstudy.report.analysis.key_files import key_yaml, lavaan_syntax
from simstudy.report.analysis.paragraph import methods
from simstudy.report.analysis.sampling_sentences import size_note
from simstudy.report.analysis.score_sentences import as_answered_lines
from simstudy.report.analysis.scree import scree_of
from simstudy.report.analysis.wordings import Wordings, with_wordings
from simstudy.report.document import CAPTIONS_FILE, FIGURE_KINDS, WORD_FILE, Manuscript
from simstudy.report.formats import Sheet
from simstudy.saving.writing import csv_text

_TABLES = ("csv", "tex")
_OF_KEY = ("confirmatory", "scales", "fit")
_KEPT_IN_LOWER_CASE = re.compile(r"r with |(p|df|to)$")  # headings
_IRT_NOTE = "Slopes are on the logistic scale. Difficulties are for any other factors at their means."
FILES = [
    *(f"{table}.{kind}" for table in ("loadings", "factors", "items", *_OF_KEY, "irt") for kind in _TABLES),
    *(f"{figure}.{kind}" for figure in ("scree", "loadings", *GROUP_FIGURES) for kind in FIGURE_KINDS),
    *(f"{table}.{kind}" for table in GROUP_TABLES for kind in _TABLES),
    CAPTIONS_FILE,
    WORD_FILE,
    "methods.txt",
    "scales.yaml",
    "lavaan.txt",
]


def analysis_manuscript(analysis: Analysis) -> Manuscript:
    """The manuscript, with those of `FILES` that apply."""
    figures = {}
    if scree := scree_of(analysis):
        figures["scree"] = scree_chart(scree)
    if factors := tables.shown_factors(analysis):
        figures["loadings"] = loading_chart(analysis, factors)
    if analysis.comparison:
        figures |= group_figures(analysis.comparison)
    text, title = methods(analysis), f"Dimensionality: {verdict_sentences.headline(analysis)}"
    parts = analysis_parts(analysis) | {"methods.txt": str(text)}
    return Manuscript(title, {"Method and results": text.paragraphs}, text.references, parts, figures)


def analysis_parts(analysis: Analysis) -> dict[str, Sheet | str]:
    """The tables and other texts, by file name. CSV has the full precision, and a sheet two decimals.

    A `Sheet` is written as LaTeX, and is a table in Word and in a notebook too.
    """
    texts: dict[str, Sheet | str] = {"items.csv": _items_csv(analysis), "items.tex": _items_sheet(analysis)}
    if factors := tables.shown_factors(analysis):
        as_answered = [] if analysis.scoring.keyed else as_answered_lines(analysis, None)
        key = testable_key(factors)
        estimator = key.model("correlated").estimator_for(factors.evidence)
        texts |= {
            "scales.yaml": key_yaml(key),
            "lavaan.txt": lavaan_syntax(key, "correlated", estimator, analysis.sampling),
            "loadings.csv": _loadings_csv(analysis, factors),
            "loadings.tex": _loadings_sheet(analysis, factors),
            "factors.csv": _factors_csv(analysis, factors),
            "factors.tex": _sheet(
                "The factors and their scales",
                tables.factor_rows(analysis, factors),
                size_note(analysis.modelled),
                *as_answered,
            ),
        }
    if confirmation := analysis.confirmatory:
        texts |= _of_key(analysis, confirmation)
    if comparison := analysis.comparison:
        for table in group_sheets(comparison, analysis.factors):
            formats = partial(_of_items, analysis) if table.values[0][0] == "item" else _both_formats
            notes = [group_sentences.sizes_line(comparison), *table.notes]
            texts |= formats(table.name, table.title, table.values, *notes, labels=table.labels)
    if analysis.holdout:
        texts["lavaan.txt"] = f"{texts['lavaan.txt']}# The reported figures are of one half of the persons.\n"
    elif analysis.set_aside and "lavaan.txt" in texts:
        lines = ", ".join(map(str, analysis.set_aside))
        advice = f"# For the same figures, leave out the persons on these lines: {lines}\n"
        texts["lavaan.txt"] = f"{texts['lavaan.txt']}{advice}"
    if analysis.irt:
        texts |= _of_irt(analysis)
    return texts


def _of_irt(analysis: Analysis) -> dict[str, Sheet | str]:
    """The difficulties share one heading, so that their columns are no wider than their figures."""
    values = key_tables.irt_values(analysis)
    notes = [size_note(analysis.modelled), _IRT_NOTE]
    sheet = _worded_sheet(analysis, "IRT slopes and difficulties", key_tables.as_text(values), *notes)
    above, _, below = zip(*(heading.rpartition(" ") for heading in sheet.header), strict=True)
    return {
        "irt.csv": _worded_csv(analysis, key_tables.filled(values)),
        "irt.tex": replace(sheet, header=below, groups=[above]),
    }


def _of_key(analysis: Analysis, confirmation: Confirmation) -> dict[str, Sheet | str]:
    model = f"{key_sentences.model_title(confirmation)} ({confirmation.estimator})"
    size = size_note(confirmation.size)
    notes = [size, key_sentences.headline(confirmation)]
    loadings, scales = (
        key_tables.loading_values(analysis, confirmation),
        key_tables.scale_values(analysis, confirmation),
    )
    fits = key_tables.fit_values(confirmation)
    return {
        **({"scales.yaml": key_yaml(confirmation.key)} if analysis.holdout else {}),
        **_of_items(analysis, "confirmatory", f"Standardised loadings of the {model}", loadings, *notes),
        **_both_formats("scales", "The key's scales", scales, size, *as_answered_lines(analysis, None)),
        **_both_formats(
            "fit", f"Fit by {confirmation.estimator}", fits, size, *key_sentences.fit_notes(confirmation)
        ),
        "lavaan.txt": lavaan_syntax(
            confirmation.key, confirmation.model, confirmation.estimator, analysis.sampling
        ),
    }


def _both_formats(
    name: str, title: str, values: key_tables.Values, *notes: str, labels: int = 1
) -> dict[str, Sheet | str]:
    sheet = replace(_sheet(title, key_tables.as_text(values), *notes), labels=labels)
    return {f"{name}.csv": csv_text(key_tables.filled(values)), f"{name}.tex": sheet}


def _of_items(
    analysis: Analysis, name: str, title: str, values: key_tables.Values, *notes: str, labels: int = 1
) -> dict[str, Sheet | str]:
    """As `_both_formats`, for a table whose rows are items."""
    sheet = _worded_sheet(analysis, title, key_tables.as_text(values), *notes, labels=labels)
    return {f"{name}.csv": _worded_csv(analysis, key_tables.filled(values)), f"{name}.tex": sheet}


def _worded_csv(analysis: Analysis, values: key_tables.Values) -> str:
    """With the wordings in full."""
    return csv_text(with_wordings(values, analysis.item_wordings))


def _worded_sheet(analysis: Analysis, title: str, rows: tables.Rows, *notes: str, labels: int = 1) -> Sheet:
    wordings = Wordings.of(analysis)
    sheet = _sheet(title, wordings.beside(rows), *notes, *wordings.notes)
    return replace(sheet, labels=labels + 1 if wordings.own else labels)


def _loadings_csv(analysis: Analysis, factors: ExploratoryFit) -> str:
    header, parts = ["item", *factors.names, "communality"], [factors.loadings, factors.model.communalities]
    resampled = analysis.bootstrap
    if resampled and resampled.lower is not None and resampled.upper is not None:
        header += [f"{name}_{end}" for end in ("lower", "upper") for name in factors.names]
        parts += [resampled.lower, resampled.upper]
    values = np.column_stack(parts)
    rows = ([analysis.item_names[item], *values[item].tolist()] for item in factors.order)
    return _worded_csv(analysis, [header, *rows])


def _factors_csv(analysis: Analysis, factors: ExploratoryFit) -> str:
    """With a key, alpha and omega are those of its scales, and not given here."""
    sizes, rows = np.bincount(factors.main_factors, minlength=factors.count).tolist(), []
    for number, name in enumerate(factors.names):
        sums = None if analysis.scoring.keyed else analysis.reliability[number]
        correlations = factors.correlations[number].tolist()
        rows.append([name, sizes[number], sums and sums.alpha, sums and sums.omega, *correlations])
    return csv_text([["factor", "items", "alpha", "omega", *factors.names], *rows])


def _items_csv(analysis: Analysis) -> str:
    items = (analysis.scales.items[item] for item in tables.item_order(analysis))
    rows = [vars(item) | {"flags": " ".join(item.flags)} for item in items]
    return _worded_csv(analysis, [list(rows[0]), *(list(row.values()) for row in rows)])


def _loadings_sheet(analysis: Analysis, factors: ExploratoryFit) -> Sheet:
    title = f"Factor loadings ({factors.rotation})" if factors.count > 1 else "Factor loadings"
    note = f"{size_note(analysis.modelled)} {item_sentences.fit_line(analysis)}"
    return _worded_sheet(analysis, title, tables.loading_rows(analysis, factors), note)


def _items_sheet(analysis: Analysis) -> Sheet:
    rows, notes = (
        tables.item_rows(analysis),
        [size_note(analysis.modelled), *item_sentences.mean_lines(analysis)],
    )
    if analysis.reliability:
        notes.append(
            "Item-rest correlations are within each item's factor or scale, with reversed items turned round."
        )
    if item_sentences.flagged(analysis).keys() & {"weak", "cross-loading"}:
        notes.append(f"A weak item has no loading of {SALIENT} or more, and a cross-loading item has two.")
    return _worded_sheet(analysis, "Item statistics", rows, *notes)


def _sheet(title: str, rows: tables.Rows, *notes: str) -> Sheet:
    header = [
        heading if _KEPT_IN_LOWER_CASE.match(heading) else heading[0].upper() + heading[1:]
        for heading in rows[0]
    ]
    return Sheet(title, header, rows[1:], notes=notes)
