"""The tables, figures and text of a manuscript's section on dimensionality."""

import numpy as np

from simstudy.analysis.factors import Factors
from simstudy.analysis.result import Analysis
from simstudy.analysis.scales import SALIENT
from simstudy.files.writing import csv_text
from simstudy.report.analysis import sentences, tables
from simstudy.report.analysis.journal_plots import loading_figure, scree_figure
from simstudy.report.analysis.paragraph import methods
from simstudy.report.analysis.scree import scree_of
from simstudy.report.figures import image
from simstudy.report.formats import Sheet
from simstudy.report.latex import latex

_TABLES, _FIGURES = ("csv", "tex"), ("svg", "pdf")
FILES = [
    *(f"{table}.{kind}" for table in ("loadings", "factors", "items") for kind in _TABLES),
    *(f"{figure}.{kind}" for figure in ("scree", "loadings") for kind in _FIGURES),
    "methods.txt",
]


def manuscript_files(analysis: Analysis) -> dict[str, bytes]:
    """Those of `FILES` that apply. CSV has the full precision, and LaTeX two decimals."""
    texts = {
        "items.csv": _items_csv(analysis),
        "items.tex": latex(_items_sheet(analysis)),
        "methods.txt": str(methods(analysis)),
    }
    figures = {}
    if scree := scree_of(analysis):
        figures["scree"] = scree_figure(scree)
    if (factors := analysis.factors) and factors.count:
        figures["loadings"] = loading_figure(analysis, factors)
        texts |= {
            "loadings.csv": _loadings_csv(analysis, factors),
            "loadings.tex": latex(_loadings_sheet(analysis, factors)),
            "factors.csv": _factors_csv(analysis, factors),
            "factors.tex": latex(
                _sheet("The factors and their scales", tables.scale_rows(analysis, factors))
            ),
        }
    pictures = {
        f"{name}.{kind}": image(figure, kind) for name, figure in figures.items() for kind in _FIGURES
    }
    return {name: text.encode() for name, text in texts.items()} | pictures


def _loadings_csv(analysis: Analysis, factors: Factors) -> str:
    header, parts = ["item", *factors.names, "communality"], [factors.loadings, factors.model.communalities]
    resampled = analysis.bootstrap
    if resampled and resampled.lower is not None and resampled.upper is not None:
        header += [f"{name}_{end}" for end in ("lower", "upper") for name in factors.names]
        parts += [resampled.lower, resampled.upper]
    values = np.column_stack(parts)
    return csv_text(
        [header, *([analysis.item_names[item], *values[item].tolist()] for item in factors.order)]
    )


def _factors_csv(analysis: Analysis, factors: Factors) -> str:
    rows = [
        [scale.factor, len(scale.items), scale.alpha, scale.omega, *correlations]
        for scale, correlations in zip(analysis.reliability, factors.correlations.tolist(), strict=True)
    ]
    return csv_text([["factor", "items", "alpha", "omega", *factors.names], *rows])


def _items_csv(analysis: Analysis) -> str:
    items = (analysis.scales.items[item] for item in tables.item_order(analysis))
    rows = [vars(item) | {"flags": " ".join(item.flags)} for item in items]
    return csv_text([rows[0], *(row.values() for row in rows)])


def _loadings_sheet(analysis: Analysis, factors: Factors) -> Sheet:
    title = f"Factor loadings ({factors.rotation})" if factors.count > 1 else "Factor loadings"
    note = f"N = {analysis.persons:,}. {sentences.fit_line(analysis)}"
    return _sheet(title, tables.loading_rows(analysis, factors), note)


def _items_sheet(analysis: Analysis) -> Sheet:
    rows, notes = tables.item_rows(analysis), []
    if analysis.reliability:
        notes.append(
            "Item-rest correlations are within each item's factor, with reversed items turned round."
        )
    if sentences.flagged(analysis):
        notes.append(f"A weak item has no loading of {SALIENT} or more, and a cross-loading item has two.")
    return _sheet("Item statistics", rows, *notes)


def _sheet(title: str, rows: tables.Rows, *notes: str) -> Sheet:
    header = [heading if heading.startswith("r with") else heading.capitalize() for heading in rows[0]]
    return Sheet(title, header, rows[1:], notes=notes)
