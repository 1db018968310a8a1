"""Figures at a journal's column width. They use no colour, so they read the same in grey."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.analysis.result import Analysis
from simstudy.analysis.scales import SALIENT
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis.scree import Scree
from simstudy.report.analysis.words import clipped
from simstudy.report.document import Chart
from simstudy.report.figures import ONE_COLUMN, TWO_COLUMNS, styled

_FACTORS_IN_A_COLUMN, _ITEMS_ON_A_PAGE = 5, 60
_WIDE_PANELS = 3  # so few have room for a tick at 0.5
_ROW, _POINTS = 0.125, 7  # an item's height in inches, and the size of its name
_CURVE_GREYS = {"observed": "black", "reference": "0.3"}


def scree_chart(scree: Scree) -> Chart:
    return Chart.of(scree_figure(scree), "Scree plot", *filter(None, [scree.caption]))


def loading_chart(analysis: Analysis, factors: ExploratoryFit) -> Chart:
    notes = ["The items are in the order of the table of loadings."]
    notes.append(f"Dark bars are loadings of {SALIENT} or more in absolute value.")
    if analysis.bootstrap and analysis.bootstrap.lower is not None:
        notes.append("Lines are bootstrap intervals.")
    return Chart.of(loading_figure(analysis, factors), "The items' loadings on each factor", *notes)


@styled
def scree_figure(scree: Scree) -> Figure:
    figure = Figure(figsize=(ONE_COLUMN, 2.5))
    axes = figure.subplots()
    for curve in scree.curves:
        axes.plot(
            scree.components,
            curve.values,
            label=curve.label,
            color=_CURVE_GREYS[curve.role],
            linewidth=1,
            linestyle="--" if curve.dashed else "-",
            marker="o" if curve.marked else "",
            markersize=3,
        )
    if band := scree.band:
        axes.fill_between(scree.components, band.low, band.high, color="0.82", linewidth=0, label=band.label)
        axes.legend(fontsize=8)
    axes.set(xlabel=scree.x_label, xticks=scree.x_ticks, xlim=scree.x_limits)
    axes.set(ylabel=scree.y_label, yticks=scree.y_ticks, ylim=scree.y_limits)
    axes.tick_params(labelsize=8)
    return figure


@styled
def loading_figure(analysis: Analysis, factors: ExploratoryFit) -> Figure:
    """A panel of bars for each factor. Where the items' names would fill a page, they are left out."""
    order, named = factors.order, analysis.items <= _ITEMS_ON_A_PAGE
    width = ONE_COLUMN if factors.count <= _FACTORS_IN_A_COLUMN else TWO_COLUMNS
    figure = Figure(figsize=(width, 0.7 + _ROW * analysis.items if named else 4.5))
    panels = figure.subplots(1, factors.count, sharex=True, sharey=True, squeeze=False)[0]
    y, resampled = np.arange(1, analysis.items + 1), analysis.bootstrap
    for number, axes in enumerate(panels):
        loadings = factors.loadings[order, number]
        greys = np.where(np.abs(loadings) >= SALIENT, "0.4", "0.75").tolist()
        axes.barh(y, loadings, height=0.7 if named else 1, color=greys, linewidth=0)
        if resampled and resampled.lower is not None and resampled.upper is not None:
            ends = resampled.lower[order, number], resampled.upper[order, number]
            axes.hlines(y, *ends, color="black", linewidth=0.6 if named else 0.3)
        axes.axvline(0, color="black", linewidth=0.5)
        for last in np.flatnonzero(np.diff(factors.main_factors[order])):
            axes.axhline(y[last] + 0.5, color="0.6", linewidth=0.4, linestyle=":")
        axes.set_title(factors.names[number], fontsize=8)
        axes.tick_params(labelsize=_POINTS)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    _scale(panels[0], factors, analysis.items)
    if named:
        panels[0].set_yticks(y, [clipped(analysis.item_names[item], 20) for item in order])
    else:
        panels[0].set_ylabel("Item, in the order of the table", fontsize=8)
    figure.supxlabel("Loading", fontsize=8)
    return figure


def _scale(axes: Axes, factors: ExploratoryFit, items: int) -> None:
    both_signs = factors.loadings.min() < -SALIENT
    reach = max(1.0, float(np.abs(factors.loadings).max()))
    ticks: list[float] = [-1, 0, 1] if both_signs else [0, 1]
    if not both_signs and factors.count <= _WIDE_PANELS:
        ticks.insert(1, 0.5)
    axes.set_xticks(ticks, [f"{tick:g}".replace("-", "\u2212") for tick in ticks])
    axes.set(xlim=(-reach if both_signs else -SALIENT, reach), ylim=(items + 0.6, 0.4))
