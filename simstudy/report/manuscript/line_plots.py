"""Faceted line plots with Monte Carlo intervals, at a journal's width. They read the same in grey."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from textwrap import fill, wrap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.config.columns import TRUTH
from simstudy.config.schema import file_name
from simstudy.report.analysis.words import clipped, joined
from simstudy.report.document import Chart
from simstudy.report.figures import ONE_COLUMN, TWO_COLUMNS, styled
from simstudy.report.overview import sameness
from simstudy.report.summary import BLANK, METHOD, Summary
from simstudy.report.tables import label, title_of
from simstudy.report.variance import variance_shares

# Each line has its own marker and dashes, so its colour only helps. All are dark enough for grey.
_LOOKS = (
    ("#000000", "o", "-"),
    ("#0072B2", "s", "--"),
    ("#D55E00", "^", "-."),
    ("#007A59", "D", ":"),
    ("#A8457D", "v", (0, (5, 1, 1, 1, 1, 1))),
    ("#666666", "X", (0, (7, 2))),
)
_MOST_ROWS, _PANELS_A_ROW = 5, 4  # what fills a page
_MOST_PANELS = _MOST_ROWS * _PANELS_A_ROW
_MOST_FIGURES = 8  # of one result; more methods than these hold are for the tables
_PANEL_HEIGHT, _MARGIN, _LINE_HEIGHT = 1.55, 0.5, 0.12  # inches
_LONE_ROW_HEIGHT, _LEGEND_ROW_HEIGHT = 1.35 * _PANEL_HEIGHT, 0.17
_POINTS, _LETTERS_AN_INCH = 7, 17
_LONGEST_LABEL, _MOST_LABEL_LINES = 28, 3
_AXIS_NAMES = {"correct": "Percent correct", "bias": "Bias of the number of dimensions"}


class _Facet(NamedTuple):
    """One panel. `cells` has a row of `Summary.by_method` for each method and level of `x`."""

    title: str
    x: str
    cells: pd.DataFrame


def line_charts(summary: Summary, measure: str) -> dict[str, Chart]:
    """The result by the factors that matter most. If that pools others, also by each factor alone."""
    if not summary.counts[f"{measure}.n"].any():
        return {}
    factors = _ranked_factors(summary, measure)
    x = _x_factor(summary, factors)
    keys = _panel_keys(summary, x, [factor for factor in factors if factor != x])
    pooled = [factor for factor in factors if not _decided_by(summary, [x, *keys], factor)]
    title, name = title_of(measure, summary.config), file_name(measure)
    facets = list(_facets(summary, measure, x, keys))
    by = joined(_key_name(key) for key in [x, *keys])
    notes = [f"Points pool the levels of {joined(pooled)}."] if pooled else []
    charts = _charts(
        summary, measure, name, f"{title}, by {by}", facets, _columns(facets, keys, summary), notes
    )
    if pooled:
        facets = [next(_facets(summary, measure, factor, [])) for factor in factors[:_MOST_PANELS]]
        notes = ["Each point pools all conditions with that level, whatever their true number of dimensions."]
        title = f"{title}, by each factor alone"
        charts |= _charts(
            summary, measure, f"{name}-each-factor", title, facets, _columns(facets, [], summary), notes
        )
    return charts


def _ranked_factors(summary: Summary, measure: str) -> list[str]:
    """Those that vary, with the one first that explains most. Without any, the number of persons."""
    varied = summary.config.design.varied_factors()
    return [term for term in variance_shares(summary, measure) if term in varied] or varied or ["persons"]


def _x_factor(summary: Summary, factors: list[str]) -> str:
    """The factor of numbers with the most levels, since only those make a line. One with more levels than
    there can be panels has no other place, though."""
    levels = {factor: summary.config.design.levels(factor) for factor in factors}

    def fitness(factor: str) -> tuple[bool, bool, int, bool]:
        count = len(levels[factor])
        return count > _MOST_PANELS, _are_numbers(levels[factor]), count, factor == "persons"

    return max(factors, key=fitness)


def _panel_keys(summary: Summary, x: str, others: list[str]) -> list[str]:
    """Up to two factors, as far as the page has room. Different truths are kept apart if they can be."""

    def fits(keys: list[str]) -> bool:
        return len(summary.counts.drop_duplicates(keys)) <= _MOST_ROWS * _panels_a_row(summary, [x])

    def filled(keys: list[str]) -> list[str]:
        for factor in others:
            if len(keys) < 2 and not _decided_by(summary, [x, *keys], factor) and fits([*keys, factor]):
                keys = [*keys, factor]
        # Such a factor adds no panel, but it tells what a part of the design is about.
        implied = [factor for factor in others if factor not in keys and _decided_by(summary, keys, factor)]
        return [*keys, *implied][:2]

    keys = filled([])
    if _decided_by(summary, [x, *keys], TRUTH) or not summary.rules_share_truths or summary.truth_range:
        return keys
    deciding = [key for key in [*others, TRUTH] if _decided_by(summary, [x, key], TRUTH) and fits([key])]
    return filled(deciding[:1])


def _decided_by(summary: Summary, keys: list[str], other: str) -> bool:
    """Whether conditions with the same levels of the keys have the same level of the other one."""
    conditions = summary.counts[:: len(summary.config.recipes)]
    if other == TRUTH:
        conditions = conditions[conditions[TRUTH] != BLANK]
    before = len(conditions.drop_duplicates(keys)) if keys else 1
    return before == len(conditions.drop_duplicates([*keys, other]))


def _facets(summary: Summary, measure: str, x: str, keys: list[str]) -> Iterator[_Facet]:
    cells = summary.by_method(measure, [*keys, x])
    # By level, since a factor may have the name of a column, such as `n`.
    for _, part in cells.groupby(level=keys, observed=True) if keys else [((), cells)]:
        levels = dict(zip(keys, part.index[0], strict=False))
        titles = [f"{_key_name(key)} = {label(level)}" for key, level in levels.items() if level != BLANK]
        yield _Facet("\n".join(titles), x, part.droplevel(keys))


def _panels_a_row(summary: Summary, x_factors: list[str]) -> int:
    """As many as leave room to label each level of text. Numbers can do with fewer labels."""
    levels = [summary.config.design.levels(factor) for factor in x_factors]
    most = max((len(each) for each in levels if not _are_numbers(each)), default=1)
    upright_labels = int((TWO_COLUMNS - _MARGIN) * _LETTERS_AN_INCH / 2)
    return max(1, min(_PANELS_A_ROW, upright_labels // (most + 1)))


def _columns(facets: list[_Facet], keys: list[str], summary: Summary) -> int:
    """A column for each level of the inner key where the panels make a grid, and otherwise even rows."""
    most = _panels_a_row(summary, [facet.x for facet in facets])
    if len(keys) == 2:
        outer, inner = (summary.counts[key].nunique() for key in keys)
        if outer * inner == len(facets) and inner <= most and outer <= _MOST_ROWS:
            return inner
    rows = math.ceil(len(facets) / most)
    return math.ceil(len(facets) / rows)


def _charts(
    summary: Summary,
    measure: str,
    name: str,
    title: str,
    facets: list[_Facet],
    columns: int,
    notes: list[str],
) -> dict[str, Chart]:
    """Many methods are spread evenly over several figures, which share their scale."""
    methods = list(dict.fromkeys(summary.method_labels(measure)))
    shown = methods[: _MOST_FIGURES * len(_LOOKS)]
    parts = np.array_split(np.array(shown, dtype=object), math.ceil(len(shown) / len(_LOOKS)))
    notes = ["Bars are 95% Monte Carlo intervals.", *notes, *_caveats(summary, measure, facets)]
    if len(shown) < len(methods):
        notes.append(f"The tables have the other {len(methods) - len(shown)} methods.")
    y_name, charts = _AXIS_NAMES.get(measure) or title_of(measure, summary.config), {}
    for number, part in enumerate(parts, start=1):
        figure = _draw(facets, columns, list(part), y_name, summary.whole(measure))
        if len(parts) == 1:
            charts[name] = Chart.of(figure, title, *notes)
        else:
            charts[f"{name}-{number}"] = Chart.of(figure, f"{title} (part {number} of {len(parts)})", *notes)
    return charts


def _caveats(summary: Summary, measure: str, facets: list[_Facet]) -> list[str]:
    lines = sameness(summary, measure)
    cells = pd.concat([facet.cells.reset_index(drop=True) for facet in facets])
    if (cells["value"].notna() & cells["low"].isna()).any():
        lines.append("A point has no bar where its values did not vary, or a condition has a single value.")
    if (cells["n"] < cells["replications"]).any():
        lines.append("A mean is of the replications that have a value.")
    if len(summary.config.design.crossings) > 1:
        lines.append("The design is not fully crossed, so points may rest on unlike conditions.")
    if not summary.complete:
        lines.append("The study is incomplete: these are the replications so far.")
    return lines


@styled
def _draw(facets: list[_Facet], columns: int, methods: list[str], y_name: str, whole: float | None) -> Figure:
    rows = math.ceil(len(facets) / columns)
    one_x = len({facet.x for facet in facets}) == 1
    all_levels = [_x_levels([f for f in facets if f.x == facet.x]) for facet in facets]
    is_small = len(facets) == 1 and len(all_levels[0]) <= len(_LOOKS)
    width = ONE_COLUMN if is_small else TWO_COLUMNS
    room = (width - _MARGIN) / columns * _LETTERS_AN_INCH
    figure = Figure()
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    tick_heights = np.zeros(len(panels))
    for number, (axes, facet, levels) in enumerate(zip(panels, facets, all_levels, strict=False)):
        lines = _draw_lines(axes, facet, levels, methods)
        is_lowest = not one_x or number + columns >= len(facets)
        below = _x_axis(axes, levels, room)
        tick_heights[number] = below if is_lowest else 0
        axes.tick_params(labelbottom=is_lowest)
        titles = [_title_line(line, int(room) - 2) for line in facet.title.split("\n")]
        axes.set_title("\n".join(titles), fontsize=_POINTS, pad=3)
        if not one_x or is_small:
            axes.set_xlabel(clipped(facet.x, int(room)), fontsize=_POINTS + 1)
    for axes in panels[len(facets) :]:
        axes.remove()
    _y_scale(panels[0], facets, whole)
    legend_rows = _legend(figure, lines, methods, width) if len(methods) > 1 else 0
    panel_height = _PANEL_HEIGHT if rows > 1 else _LONE_ROW_HEIGHT
    height = _MARGIN + _LEGEND_ROW_HEIGHT * legend_rows + panel_height * rows
    figure.set_size_inches(width, height + tick_heights.reshape(rows, columns).max(axis=1).sum())
    if one_x and not is_small:
        figure.supxlabel(clipped(facets[0].x, 2 * _LONGEST_LABEL), fontsize=_POINTS + 1)
    figure.supylabel(fill(y_name, int(height * (_LETTERS_AN_INCH - 3))), fontsize=_POINTS + 1, ma="center")
    return figure


def _title_line(line: str, most: int) -> str:
    """`factor = level`, on two lines if one is too short for it."""
    parts = [line] if len(line) <= most else line.replace(" = ", " =\n", 1).split("\n")
    return "\n".join(clipped(part, most) for part in parts)


def _x_levels(facets: list[_Facet]) -> list[Any]:
    """Those that any of these panels has: numbers rising, and text in the config's order."""
    levels = list(facets[0].cells.index.get_level_values(0).categories)
    return sorted(levels, key=float) if _are_numbers(levels) else levels


def _draw_lines(axes: Axes, facet: _Facet, levels: list[Any], methods: list[str]) -> list[Any]:
    """Levels are evenly spaced, and the methods a little apart, so that equal results all show. Levels of
    text have no order, and get no line. Returns what the legend shows for each method."""
    step, lines = min(0.1, 0.5 / len(methods)) * (1 if _are_numbers(levels) else 1.4), []
    for number, (method, (colour, marker, dashes)) in enumerate(zip(methods, cycle(_LOOKS))):
        cells = facet.cells[facet.cells.index.get_level_values(METHOD) == method]
        positions = np.array([levels.index(level) for level in cells.index.get_level_values(0)])
        cells = cells.iloc[np.argsort(positions)]
        x = np.sort(positions) + step * (number - (len(methods) - 1) / 2)
        axes.vlines(x, cells["low"], cells["high"], color=colour, linewidth=0.6)
        lines += axes.plot(
            x,
            cells["value"].to_numpy(),
            color=colour,
            linestyle=dashes if _are_numbers(levels) else "",
            linewidth=0.9,
            marker=marker,
            markersize=3.2,
            markeredgewidth=0.6,
            markerfacecolor="white" if number % 2 else colour,
        )
    axes.grid(axis="y", color="0.9", linewidth=0.5)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=_POINTS, length=2)
    return lines


def _x_axis(axes: Axes, levels: list[Any], room: float) -> float:
    """Label the levels within `room` letters: wrapped if they can be, or else upright.

    Returns the inches that this adds below the panel.
    """
    names = [f"{float(level):.10g}" for level in levels] if _are_numbers(levels) else list(map(label, levels))
    each = max(1, int(room / len(names)) - 1)
    wrapped = [wrap(name, each, break_long_words=False, break_on_hyphens=False) for name in names]
    most_lines = max(map(len, wrapped))
    axes.set_xlim(-0.5, len(names) - 0.5)
    if most_lines <= _MOST_LABEL_LINES and all(len(line) <= each for lines in wrapped for line in lines):
        axes.set_xticks(range(len(names)), ["\n".join(lines) for lines in wrapped])
        return most_lines * _LINE_HEIGHT
    names = [clipped(name, _LONGEST_LABEL) for name in names]
    every = math.ceil(2 * len(names) / int(room))  # an upright label is two letters wide
    axes.set_xticks(range(0, len(names), every), names[::every], rotation=90)
    return max(map(len, names)) / _LETTERS_AN_INCH


def _y_scale(axes: Axes, facets: list[_Facet], whole: float | None) -> None:
    """From all the methods, also those of another figure. A share's axis stays within its bounds."""
    ends = np.concatenate([facet.cells[["value", "low", "high"]].to_numpy().ravel() for facet in facets])
    low, high = np.nanmin(ends), np.nanmax(ends)
    if whole and high - low > whole / 2:
        low, high = 0, whole
    margin = 0.04 * (high - low) or 0.5
    axes.set_ylim(low - margin, high + margin)


def _legend(figure: Figure, lines: list[Any], methods: list[str], width: float) -> int:
    """Above the panels. Returns its number of rows."""
    names = [clipped(method, int(width * _LETTERS_AN_INCH) - 12) for method in methods]
    entry = max(map(len, names)) + 10  # with its line and the gap after it
    most_columns = max(1, int(width * _LETTERS_AN_INCH // entry))
    rows = math.ceil(len(names) / most_columns)
    columns = math.ceil(len(names) / rows)
    figure.legend(lines, names, loc="outside upper center", ncols=columns, fontsize=_POINTS, handlelength=3)
    return rows


def _are_numbers(levels: Sequence[Any]) -> bool:
    return bool(pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").notna().all())


def _key_name(key: str) -> str:
    return "true dimensions" if key == TRUTH else key
