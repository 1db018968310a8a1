"""The plots of a study."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.errors import listing
from simstudy.report.comparison import Agreement
from simstudy.report.figures import COLOURS, short, styled
from simstudy.report.summary import Summary, recipe_labels
from simstudy.study.design import Design

_OUTCOMES = {
    "correct": ("right", COLOURS[0]),
    "under": ("too few dimensions", COLOURS[4]),
    "over": ("too many", COLOURS[1]),
    "failed": ("no answer", COLOURS[7]),
}
_CONDITIONS_A_PANEL = 120
_MOST_PANELS = 8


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
def nested_loop(summary: Summary) -> Figure:
    """Every condition in turn, after Rücker & Schwarzer (2014). A long design is cut at its outer factor."""
    design, labels = summary.config.design, recipe_labels(summary.config)
    loops = sorted(design.varied_factors(), key=lambda factor: {"correlation": 0, "scales": 2}.get(factor, 1))
    ranks = {
        f: np.array([design.levels(f).index(level) for level in summary.by_recipe(f)[:, 0]]) for f in loops
    }
    done = summary.by_recipe("replications")
    order = np.lexsort([np.arange(len(done)), *reversed(ranks.values())])
    panels = {"": order}
    if len(order) > _CONDITIONS_A_PANEL and len(loops) > 1 and len(design.levels(loops[0])) <= _MOST_PANELS:
        outer, levels = ranks.pop(loops[0]), design.levels(loops[0])
        panels = {f"{loops[0]} {level}": order[outer[order] == n] for n, level in enumerate(levels)}

    done = np.where(done > 0, done, np.nan)
    rate = summary.by_recipe("correct") / done
    low, high = _wilson(rate, done)
    heights = [2.3] * len(panels) + [0.42 * len(ranks) + 0.05]
    figure = Figure(figsize=(11, sum(heights) + 0.6 + 0.2 * (len(labels) // 5)))
    *rows, key = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes, (title, chosen) in zip(rows, panels.items(), strict=True):
        edges, lines = np.arange(len(chosen) + 1), []
        for method in range(len(labels)):
            colour, dashes = COLOURS[method % len(COLOURS)], ("-", "--", ":")[method // len(COLOURS) % 3]
            band = (100 * np.append(side[chosen, method], np.nan)[[*edges[:-1], -2]] for side in (low, high))
            axes.fill_between(edges, *band, step="post", color=colour, alpha=0.13, linewidth=0)
            lines.append(
                axes.stairs(100 * rate[chosen, method], edges, baseline=None, color=colour, linestyle=dashes)
            )
        axes.set(ylabel="percent correct", ylim=(-2, 102), xlim=(0, len(chosen)), xticks=[])
        axes.set_title(title, loc="left", fontsize=9)
    _draw_loops(key, {factor: rank[chosen] for factor, rank in ranks.items()}, design)
    figure.legend(lines, map(short, labels), loc="outside upper center", ncols=min(len(labels), 5))
    return figure


def _wilson(rate: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% score interval, which keeps a width at 0 and 100 percent."""
    shrink = 1.96**2 / n
    half = np.sqrt(shrink * rate * (1 - rate) + shrink**2 / 4)
    return (rate + shrink / 2 - half) / (1 + shrink), (rate + shrink / 2 + half) / (1 + shrink)


def _draw_loops(axes: Axes, ranks: dict[str, np.ndarray], design: Design) -> None:
    for row, (factor, rank) in enumerate(ranks.items()):
        axes.stairs(-row + 0.4 * rank / rank.max(), baseline=None, color="#777777")
        axes.text(
            0, -row + 0.5, f"{factor}: {listing(design.levels(factor), 12)}", fontsize=8, color="#444444"
        )
    axes.set_ylim(-len(ranks) + 0.9, 0.95)
    axes.axis("off")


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
