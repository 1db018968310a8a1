"""The nested-loop plot (Rücker & Schwarzer, 2014): every condition in turn, with its levels drawn below."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.config.columns import RATES, TRUTH
from simstudy.errors import listing
from simstudy.report.figures import COLOURS, short, styled
from simstudy.report.summary import Summary
from simstudy.report.tables import label
from simstudy.report.variance import variance_shares

_FEWEST_DATA_SETS = 40  # with fewer to a step, a long design shows nothing but noise
_FEW_STEPS, _STEPS_A_PANEL, _MOST_STEPS = 30, 120, 1000
_METHODS_A_PANEL, _MOST_PANELS, _MOST_CUTS = 5, 16, 8
_PANEL_INCHES, _LEAST_INCHES = {1: 3.5, 2: 2.3, 3: 2.3, 4: 2.3}, 1.2  # heights, by the number of panels


@dataclass(frozen=True, eq=False)
class LoopSteps:
    """`ranks` has each step's level of each loop, outermost first. The other arrays are steps x methods."""

    ranks: dict[str, np.ndarray]
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@styled
def nested_loop(summary: Summary, measure: str = "correct") -> Figure:
    """Many methods get a panel each; a long design is cut at its outer factor."""
    labels, loops = list(dict.fromkeys(summary.method_labels(measure))), _loops(summary, measure)
    if not summary.rules_share_truths:  # then there is none that a step could stand for
        loops = [key for key in loops if key != TRUTH] or ["persons"]
    steps = _steps(summary, loops, measure)
    levels = {key: list(map(label, summary.counts[key].cat.categories)) for key in loops}
    ranks, methods, every = dict(steps.ranks), list(range(len(labels))), np.arange(len(steps.value))
    panels = [("", every, methods)]  # each one's title, steps and methods
    if len(methods) > _METHODS_A_PANEL:
        size = math.ceil(len(methods) / _MOST_PANELS)
        panels = [("", every, methods[first : first + size]) for first in methods[::size]]
    elif len(every) > _STEPS_A_PANEL and len(levels[outer := loops[0]]) <= _MOST_CUTS and _repeats(ranks):
        rank = ranks.pop(outer)
        panels = [(f"{outer} {level}", every[rank == n], methods) for n, level in enumerate(levels[outer])]

    height = _PANEL_INCHES.get(len(panels), _LEAST_INCHES)
    heights = [*[height] * len(panels), 0.45 * len(ranks) + 0.05]
    figure = Figure(figsize=(11, sum(heights) + 0.5))
    *rows, key = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes, (title, chosen, shown) in zip(rows, panels, strict=True):
        _draw_methods(axes, steps, chosen, {method: labels[method] for method in shown})
        axes.set_title(title, loc="left", fontsize=9)
        if measure in RATES:
            axes.set_ylim(-2, 102)
        elif axes is not rows[0]:
            axes.sharey(rows[0])
    _, keyed_steps, _ = panels[-1]  # the inner loops are the same in every panel
    _draw_loops(key, {factor: rank[keyed_steps] for factor, rank in ranks.items()}, levels)
    name = f"percent {measure}" if measure in RATES else measure
    left_out = [factor for factor in summary.config.design.varied_factors() if factor not in loops]
    figure.supylabel(f"{name}, pooled over {listing(left_out, 4)}" if left_out else name, fontsize=9)
    return figure


def _loops(summary: Summary, measure: str) -> list[str]:
    """Unless the config names them: the factors that explain most, outermost, and as many as the
    replications can carry. Different truths are never pooled."""
    config = summary.config
    if config.plots and config.plots.loops:
        return list(config.plots.loops)
    factors = config.design.varied_factors()
    loops = [term for term in variance_shares(summary, measure) if term in factors] or factors
    conditions = summary.counts[:: len(config.recipes)]

    def steps(keys: list[str]) -> int:
        return len(conditions.drop_duplicates(keys))

    most = min(_MOST_STEPS, max(_FEW_STEPS, len(conditions) * config.replications // _FEWEST_DATA_SETS))
    while len(loops) > 1 and steps(loops) > most:
        loops = loops[:-1]
    return loops if loops and steps(loops) == steps([TRUTH, *loops]) else [TRUTH, *loops]


def _steps(summary: Summary, loops: list[str], measure: str) -> LoopSteps:
    methods = len(set(summary.method_labels(measure)))
    cells = summary.by_method(measure, loops)
    ranks = {key: cells.index.get_level_values(key).codes[::methods] for key in loops}
    value, low, high = (cells[name].to_numpy().reshape(-1, methods) for name in ("value", "low", "high"))
    return LoopSteps(ranks, value, low, high)


def _repeats(ranks: dict[str, np.ndarray]) -> bool:
    """Whether the inner loops are the same under each level of the outer one, so that one key serves all."""
    outer, *inner = ranks.values()
    return bool(inner) and len({np.array(inner)[:, outer == n].tobytes() for n in np.unique(outer)}) == 1


def _draw_methods(axes: Axes, steps: LoopSteps, chosen: np.ndarray, labels: dict[int, str]) -> None:
    edges, lines = np.arange(len(chosen) + 1), []
    for position, method in enumerate(labels):
        colour = COLOURS[position % len(COLOURS)]
        low, high = (side[[*chosen, chosen[-1]], method] for side in (steps.low, steps.high))
        axes.fill_between(edges, low, high, step="post", color=colour, alpha=0.13, linewidth=0)
        width = max(0.7, min(1.9, 0.4 * len(labels) + 0.6) - 0.4 * position)  # so that equal lines all show
        lines.append(axes.stairs(steps.value[chosen, method], edges, baseline=None, color=colour, lw=width))
    axes.set(xlim=(0, len(chosen)), xticks=[])
    names = map(short, labels.values())
    axes.legend(lines, names, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, borderpad=0, ncols=5)


def _draw_loops(axes: Axes, ranks: dict[str, np.ndarray], levels: dict[str, list[str]]) -> None:
    for row, (factor, rank) in enumerate(ranks.items()):
        axes.stairs(-row + 0.35 * rank / max(rank.max(), 1), baseline=None, color="#777777")
        axes.text(
            0, -row + 0.5, f"{factor}: {listing(map(short, levels[factor]), 12)}", fontsize=8, color="#444444"
        )
    axes.set_ylim(-len(ranks) + 0.9, 0.95)
    axes.axis("off")
