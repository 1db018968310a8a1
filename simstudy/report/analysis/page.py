"""One analysis as a self-contained HTML page, in the order of a reader's questions."""

from dataclasses import dataclass

import numpy as np

from simstudy.analysis.hierarchy import WORTHWHILE
from simstudy.analysis.result import Analysis
from simstudy.models.base import numbered
from simstudy.models.components import ComponentFit
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis import (
    group_charts,
    group_sentences,
    group_tables,
    item_sentences,
    key_sentences,
    key_tables,
    level_sentences,
    matrix_sentences,
    power_sentences,
    score_sentences,
    screening_sentences,
    tables,
    verdict_sentences,
)
from simstudy.report.analysis.level_tree import TreeDrawing
from simstudy.report.analysis.page_plots import HeatMap, ScreeDrawing, cell_styles
from simstudy.report.analysis.paragraph import methods
from simstudy.report.analysis.scree import scree_of
from simstudy.report.analysis.wordings import Wordings
from simstudy.report.analysis.words import proper
from simstudy.report.html import page

_RESIDUAL_SPAN = 0.2  # the residual correlation that gets the full colour
_MOST_UNFOLDED = 40  # rows. A longer table is folded


@dataclass(frozen=True)
class Shaded:
    """`styles` and `notes` cover the leading cells after each row's label. A rule is drawn above the rows
    in `breaks`, counted from 0."""

    title: str
    rows: tables.Rows
    styles: list[list[str]]
    notes: list[list[str]] | None = None
    breaks: tuple[int, ...] = ()


def analysis_page(analysis: Analysis, source: str) -> str:
    factors = tables.shown_factors(analysis)
    scree = scree_of(analysis)
    return page(
        "analysis.html",
        title=f"Dimensions of {source}",
        analysis=analysis,
        estimator=proper(analysis.estimator),
        item_sentences=item_sentences,
        matrix_sentences=matrix_sentences,
        power_sentences=power_sentences,
        screening_sentences=screening_sentences,
        verdict_sentences=verdict_sentences,
        tables=tables,
        group_charts=group_charts,
        group_sentences=group_sentences,
        group_tables=group_tables,
        key_sentences=key_sentences,
        key_tables=key_tables,
        score_sentences=score_sentences,
        level_sentences=level_sentences,
        tree=TreeDrawing(analysis.nesting) if len(analysis.nesting) > 1 else None,
        factors=factors,
        most_unfolded=_MOST_UNFOLDED,
        worthwhile=WORTHWHILE,
        wordings=Wordings.of(analysis),
        loadings=factors and _factor_loadings(analysis, factors),
        scree=scree and ScreeDrawing(scree),
        heat_maps=_heat_maps(analysis),
        component_tables=_component_tables(analysis, analysis.components) if analysis.components else [],
        kmo=tables.number_rows(["item", "KMO"], ((k, [v]) for k, v in (analysis.kmo.items or {}).items())),
        methods=methods(analysis),
    )


def _factor_loadings(analysis: Analysis, factors: ExploratoryFit) -> Shaded:
    order, resampled, intervals = factors.order, analysis.bootstrap, None
    if resampled and resampled.lower is not None and resampled.upper is not None:
        intervals = [
            [f"{low:z.2f} to {high:z.2f}" for low, high in zip(lows, highs, strict=True)]
            for lows, highs in zip(resampled.lower[order], resampled.upper[order], strict=True)
        ]
    breaks = tuple((np.flatnonzero(np.diff(factors.main_factors[order])) + 1).tolist())
    rows = tables.loading_rows(analysis, factors)
    return Shaded("Loadings", rows, cell_styles(factors.loadings[order]), intervals, breaks)


def _component_tables(analysis: Analysis, components: ComponentFit) -> list[Shaded]:
    def shaded(title: str, prefix: str, values: np.ndarray) -> Shaded:
        header = ["item", *numbered(prefix, components.count), "communality"]
        rows = zip(analysis.item_names, np.column_stack([values, components.communalities]), strict=True)
        return Shaded(title, tables.number_rows(header, rows), cell_styles(values))

    found = [shaded("Unrotated loadings", "PC", components.unrotated)] if components.count else []
    if components.count > 1:
        names = numbered("OC", components.count)
        correlations = tables.number_rows(
            ["", *names], zip(names, components.promax.correlations, strict=True)
        )
        found += [
            shaded("Varimax loadings", "RC", components.loadings),
            shaded("Promax loadings", "OC", components.promax.loadings),
            Shaded(
                "Correlations of the promax components",
                correlations,
                cell_styles(components.promax.correlations),
            ),
        ]
    return found


def _heat_maps(analysis: Analysis) -> list[HeatMap]:
    """Within a factor the items keep the file's order, in which testlets and booklets show as blocks."""
    names, order = analysis.item_names, list(range(analysis.items))
    if analysis.factors and analysis.factors.count:
        order = np.argsort(analysis.factors.main_factors, kind="stable").tolist()
    maps = [
        HeatMap.of(f"The {proper(analysis.estimator)} correlations", analysis.pairs.values, names, order, 1)
    ]
    if analysis.factors:
        residuals = analysis.factors.residuals
        maps.append(HeatMap.of("What the factors leave", residuals, names, order, _RESIDUAL_SPAN))
    return maps
