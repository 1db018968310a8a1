"""A study's errors by method, and its rates against published ones."""

import numpy as np
from matplotlib.figure import Figure

from simstudy.report.comparison import Agreement
from simstudy.report.figures import COLOURS, short, styled
from simstudy.report.summary import Summary, recipe_labels

_OUTCOMES = {
    "correct": ("right", COLOURS[0]),
    "under": ("too few dimensions", COLOURS[4]),
    "over": ("too many", COLOURS[1]),
    "failed": ("no answer", COLOURS[7]),
}


@styled
def extraction(summary: Summary) -> Figure:
    """Over- and under-extraction by method, in a panel for each latent correlation."""
    labels, levels = recipe_labels(summary.config), summary.config.design.correlation
    correlation = summary.by_recipe("correlation")[:, 0]
    panels = {f"correlation {level:g}": correlation == level for level in levels}
    panels = panels if 1 < len(levels) <= 5 else {"all conditions": np.ones(len(correlation), dtype=bool)}
    figure = Figure(figsize=(10, min(1.3 + 0.32 * len(labels), 40)))
    for axes, (title, chosen) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        done, left = (
            np.maximum(summary.by_recipe("replications")[chosen].sum(axis=0), 1),
            np.zeros(len(labels)),
        )
        for outcome, (name, colour) in _OUTCOMES.items():
            share = 100 * summary.by_recipe(outcome)[chosen].sum(axis=0) / done
            bars = axes.barh(range(len(labels)), share, left=left, color=colour, label=name)
            numbers = [f"{value:.0f}" if value >= 9 else "" for value in share]
            axes.bar_label(bars, numbers, label_type="center", color="white", fontsize=8)
            left += share
        axes.set(title=title, xlim=(0, 100), xlabel="percent", ylim=(len(labels) - 0.5, -0.5))
        axes.set_yticks(range(len(labels)), map(short, labels))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(_OUTCOMES))
    return figure


@styled
def against_published(agreements: list[Agreement]) -> Figure:
    columns = min(len(agreements), 3)
    rows = -(-len(agreements) // columns)
    figure = Figure(figsize=(3.2 * columns, 3.1 * rows))
    for number, agreement in enumerate(agreements, start=1):
        axes = figure.add_subplot(rows, columns, number, aspect="equal")
        axes.plot([0, 100], [0, 100], color="#999999", linewidth=0.8)
        axes.scatter(
            [100 * m.theirs for m in agreement.matches], [100 * m.ours for m in agreement.matches], s=7
        )
        axes.set(
            title=f"Table {short(agreement.table, 16)}: {agreement.verdict.lower()}",
            xlabel="published",
            ylabel="ours",
        )
    return figure
