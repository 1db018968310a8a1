"""The tables and figures of a comparison of groups, for a manuscript."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure

from simstudy.analysis.group_structures import SHUFFLES
from simstudy.analysis.groups import GroupComparison
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis import group_sentences, group_tables
from simstudy.report.analysis.group_charts import DotChart, item_chart, mean_chart
from simstudy.report.analysis.key_tables import Values
from simstudy.report.document import Chart
from simstudy.report.figures import ONE_COLUMN, styled

GROUP_TABLES = ("groups", "group-loadings", "invariance", "group-items", "group-means")
GROUP_FIGURES = ("group-items", "group-means")

_ROW, _MARGIN, _TALLEST = 0.125, 0.7, 8.5  # inches
_POINTS = 7


class GroupTable(NamedTuple):
    """`labels` counts the leading columns that name a row."""

    name: str
    title: str
    values: Values
    notes: list[str]
    labels: int = 1


def group_sheets(comparison: GroupComparison, factors: ExploratoryFit | None) -> Iterator[GroupTable]:
    """Those of `GROUP_TABLES` that apply."""
    first, column = comparison.titles[0], comparison.column
    note = f"Congruence is with {first}. By chance is its median in {SHUFFLES} shuffles, beside the lowest."
    factored = comparison.structures[1].congruence is not None
    values = group_tables.structure_values(comparison, factors)
    yield GroupTable(
        "groups", f"Dimensions in the groups of {column}", values, [note], labels=2 if factored else 1
    )
    if factors and factors.count:
        values = group_tables.loading_values(comparison, factors)
        yield GroupTable("group-loadings", "Exploratory loadings in each group", values, [], labels=2)
    if comparison.steps:
        notes = [
            "Each p is that of the difference from the step above.",
            *group_sentences.step_lines(comparison),
        ]
        title = f"Measurement invariance across {column} ({comparison.estimator})"
        yield GroupTable("invariance", title, group_tables.step_values(comparison), notes)
    if comparison.scales:
        note = f"Expected scores less those of {first} at equal traits, in SDs. Size is the root mean square."
        yield GroupTable(
            "group-items", "Items across the groups", group_tables.item_values(comparison), [note]
        )
        notes = [
            "If all equal is the factor mean with no item set free.",
            f"The sum score's difference from {first}, and the flagged items' part of it, are in its SDs.",
            group_sentences.headline(comparison),
        ]
        title = group_sentences.means_title(comparison)
        yield GroupTable("group-means", title, group_tables.mean_values(comparison), notes, labels=2)


def group_figures(comparison: GroupComparison) -> dict[str, Chart]:
    if not comparison.scales:
        return {}
    charts = {
        "group-items": ("The items across the groups", item_chart(comparison)),
        "group-means": ("The groups' factor means", mean_chart(comparison)),
    }
    return {
        name: Chart.of(_dot_figure(chart), title, chart.caption) for name, (title, chart) in charts.items()
    }


@styled
def _dot_figure(chart: DotChart) -> Figure:
    figure = Figure(figsize=(ONE_COLUMN, min(_MARGIN + _ROW * max(len(chart.labels), 4), _TALLEST)))
    axes = figure.subplots()
    rows, values = [dot.row for dot in chart.dots], [dot.value for dot in chart.dots]
    axes.axvline(0, color="0.6", linewidth=0.5)
    axes.errorbar(
        values, rows, xerr=[dot.reach for dot in chart.dots], fmt="none", color="black", linewidth=0.6
    )
    fills = ["black" if dot.marked else "white" for dot in chart.dots]
    axes.scatter(values, rows, s=10, c=fills, edgecolors="black", linewidths=0.5, zorder=3)
    # Where the rows are too many for a page, only so many are named as there is room for.
    every = math.ceil(_ROW * len(chart.labels) / (_TALLEST - _MARGIN))
    axes.set_yticks(range(0, len(chart.labels), every), chart.labels[::every])
    axes.set(xticks=chart.ticks, xlim=(chart.ticks[0], chart.ticks[-1]), ylim=(len(chart.labels) - 0.4, -0.6))
    axes.set_xlabel(chart.axis, fontsize=8)
    axes.tick_params(labelsize=_POINTS)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure
