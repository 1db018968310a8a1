"""The nested-loop plot (Rücker & Schwarzer, 2014): every condition in turn, with its levels drawn below."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.config.design import Design
from simstudy.errors import listing
from simstudy.report.figures import COLOURS, short, styled
from simstudy.report.summary import Summary, recipe_labels

_FEWEST_DATA_SETS = 40  # with fewer to a step, a long design shows nothing but noise
_FEW_STEPS, _STEPS_A_PANEL = 30, 120
_METHODS_A_PANEL, _MOST_PANELS = 5, 16


@dataclass(frozen=True, eq=False)
class Steps:
    """`ranks` has each step's level of each loop, outermost first. The rates are steps x methods."""

    ranks: dict[str, np.ndarray]
    pooled: list[str]
    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray


@styled
def nested_loop(summary: Summary) -> Figure:
    """Many methods get a panel each; a long design is cut at its outer factor."""
    design, labels, steps = summary.config.design, recipe_labels(summary.config), _steps(summary)
    ranks, methods, every = dict(steps.ranks), list(range(len(labels))), np.arange(len(steps.rate))
    panels = [("", every, methods)]
    if len(methods) > _METHODS_A_PANEL:
        size = -(-len(methods) // _MOST_PANELS)
        panels = [("", every, methods[first : first + size]) for first in methods[::size]]
    elif (
        len(every) > _STEPS_A_PANEL and len(ranks) > 1 and len(design.levels(outer := next(iter(ranks)))) <= 8
    ):
        rank = ranks.pop(outer)
        panels = [
            (f"{outer} {level}", every[rank == n], methods) for n, level in enumerate(design.levels(outer))
        ]

    heights = [{1: 3.5, 2: 2.3, 3: 2.3, 4: 2.3}.get(len(panels), 1.2)] * len(panels) + [
        0.45 * len(ranks) + 0.05
    ]
    figure = Figure(figsize=(11, sum(heights) + 0.5))
    *rows, key = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes, (title, chosen, shown) in zip(rows, panels, strict=True):
        _draw_methods(axes, steps, chosen, {method: labels[method] for method in shown})
        axes.set_title(title, loc="left", fontsize=9)
    _draw_loops(key, {factor: rank[chosen] for factor, rank in ranks.items()}, design)
    figure.supylabel(
        "percent correct" + f", pooled over {listing(steps.pooled)}" * bool(steps.pooled), fontsize=9
    )
    return figure


def _steps(summary: Summary) -> Steps:
    design, counts = summary.config.design, summary.counts
    loops = sorted(design.varied_factors(), key=lambda factor: {"correlation": 0, "scales": 2}.get(factor, 1))
    sizes, pooled, per_step = [len(design.levels(f)) for f in loops], [], summary.config.replications
    while len(loops) > 1 and per_step < _FEWEST_DATA_SETS and np.prod(sizes) > _FEW_STEPS:
        pooled.append(loops.pop())
        per_step *= sizes.pop()
    step = np.zeros(len(counts) // len(summary.config.recipes), dtype=int)
    for factor, size in zip(loops, sizes, strict=True):
        rank = {level: n for n, level in enumerate(design.levels(factor))}
        step = step * size + [rank[level] for level in summary.by_recipe(factor)[:, 0]]
    right, done = np.zeros((2, step.max() + 1, len(summary.config.recipes)))
    np.add.at(right, step, summary.by_recipe("correct"))
    np.add.at(done, step, summary.by_recipe("replications"))
    done[done == 0] = np.nan
    ranks = {factor: rank.ravel() for factor, rank in zip(loops, np.indices(sizes), strict=True)}
    return Steps(ranks, pooled, right / done, *_wilson(right / done, done))


def _wilson(rate: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% score interval, which keeps a width at 0 and 100 percent."""
    shrink = 1.96**2 / n
    half = np.sqrt(shrink * rate * (1 - rate) + shrink**2 / 4)
    return (rate + shrink / 2 - half) / (1 + shrink), (rate + shrink / 2 + half) / (1 + shrink)


def _draw_methods(axes: Axes, steps: Steps, chosen: np.ndarray, labels: dict[int, str]) -> None:
    edges, lines = np.arange(len(chosen) + 1), []
    for position, method in enumerate(labels):
        colour = COLOURS[position % len(COLOURS)]
        low, high = (100 * side[[*chosen, chosen[-1]], method] for side in (steps.low, steps.high))
        axes.fill_between(edges, low, high, step="post", color=colour, alpha=0.13, linewidth=0)
        lines.append(axes.stairs(100 * steps.rate[chosen, method], edges, baseline=None, color=colour))
    axes.set(ylim=(-2, 102), xlim=(0, len(chosen)), xticks=[])
    names = map(short, labels.values())
    axes.legend(lines, names, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, borderpad=0, ncols=5)


def _draw_loops(axes: Axes, ranks: dict[str, np.ndarray], design: Design) -> None:
    for row, (factor, rank) in enumerate(ranks.items()):
        axes.stairs(-row + 0.35 * rank / rank.max(), baseline=None, color="#777777")
        axes.text(
            0, -row + 0.5, f"{factor}: {listing(design.levels(factor), 12)}", fontsize=8, color="#444444"
        )
    axes.set_ylim(-len(ranks) + 0.9, 0.95)
    axes.axis("off")
