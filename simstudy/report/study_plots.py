"""A study's errors by method, and its rates against published ones."""

import math

import numpy as np
from matplotlib.figure import Figure

from simstudy.config.columns import RATES, TRUTH
from simstudy.config.table_specs import MOST_PANELS
from simstudy.report.comparison import Agreement
from simstudy.report.figures import COLOURS, short, styled
from simstudy.report.summary import BLANK, Summary, recipe_labels
from simstudy.report.tables import label
from simstudy.report.variance import variance_shares

_PANELS_A_ROW = 5
_LEAST_LABELLED = 9  # percent. A shorter bar has no room for its number
_OUTCOMES = {
    "correct": ("right", COLOURS[0]),
    "under": ("too few dimensions", COLOURS[4]),
    "over": ("too many", COLOURS[1]),
    "failed": ("no answer", COLOURS[7]),
}


@styled
def extraction(summary: Summary) -> Figure:
    """Over- and under-extraction by method, in a panel for each level of one factor."""
    labels, key = recipe_labels(summary.config), _panel_key(summary)
    levels = summary.counts[key].array
    shown = [level for level in levels.categories if key != TRUTH or level != BLANK] or [BLANK]
    shown = shown[:MOST_PANELS]
    rows = math.ceil(len(shown) / _PANELS_A_ROW)
    columns = math.ceil(len(shown) / rows)
    figure = Figure(figsize=(10, min(0.4 + rows * (0.9 + 0.32 * len(labels)), 60)))
    for number, level in enumerate(shown):
        axes = figure.add_subplot(rows, columns, number + 1)
        chosen = np.asarray(levels == level).reshape(-1, len(labels))
        done = np.maximum(summary.by_recipe("replications").sum(axis=0, where=chosen), 1)
        left = np.zeros(len(labels))
        for outcome, (name, colour) in _OUTCOMES.items():
            share = 100 * summary.by_recipe(outcome).sum(axis=0, where=chosen) / done
            bars = axes.barh(range(len(labels)), share, left=left, color=colour, label=name)
            numbers = [f"{value:.0f}" if value >= _LEAST_LABELLED else "" for value in share]
            axes.bar_label(bars, numbers, label_type="center", color="white", fontsize=8)
            left += share
        title = f"{'true dimensions' if key == TRUTH else key} {short(label(level), 20)}"
        axes.set(title=title, xlim=(0, 100), xlabel="percent", ylim=(len(labels) - 0.5, -0.5))
        axes.set_yticks(range(len(labels)), [short(name) if number % columns == 0 else "" for name in labels])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(_OUTCOMES))
    return figure


def _panel_key(summary: Summary) -> str:
    """Unless the config names it: the truth if there are several, or else the factor that explains most."""
    config = summary.config
    if config.plots and config.plots.panels:
        return config.plots.panels
    few = [f for f in config.design.varied_factors() if len(config.design.levels(f)) <= _PANELS_A_ROW]
    ranked = [term for term in variance_shares(summary, "correct") if term in few]
    return ranked[0] if ranked and len(summary.truths) == 1 else TRUTH


@styled
def against_published(agreements: list[Agreement]) -> Figure:
    columns = min(len(agreements), 3)
    rows = math.ceil(len(agreements) / columns)
    figure = Figure(figsize=(3.2 * columns, 3.1 * rows))
    for number, agreement in enumerate(agreements, start=1):
        axes = figure.add_subplot(rows, columns, number, aspect="equal")
        theirs, ours = [m.theirs for m in agreement.matches], [m.ours for m in agreement.matches]
        rates = all(match.measure in RATES for match in agreement.matches)
        ends = [0, 100] if rates else [min(*theirs, *ours), max(*theirs, *ours)]
        axes.plot(ends, ends, color="#999999", linewidth=0.8)
        axes.scatter(theirs, ours, s=7)
        axes.set(
            title=f"Table {short(agreement.table, 16)}: {agreement.verdict.lower()}",
            xlabel="published",
            ylabel="ours",
        )
    return figure
