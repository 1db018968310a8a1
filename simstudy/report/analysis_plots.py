"""The scree plot and the heat maps of one analysis."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.result import Analysis
from simstudy.report.analysis_text import rule_title
from simstudy.report.figures import COLOURS, short, styled

_NAMES_SHOWN = 60


@styled
def scree(analysis: Analysis) -> Figure:
    figure = Figure(figsize=(7.5, 3.8))
    axes = figure.subplots()
    shown = min(analysis.items, max(20, analysis.dimensions + 5))
    x = np.arange(1, shown + 1)
    parallel = next(answer for answer in analysis.answers if answer.rule.name == "parallel")
    if (decision := parallel.decision) and decision.draws is not None and decision.threshold is not None:
        low, high = np.percentile(decision.draws[:, :shown], [2.5, 97.5], axis=0)
        axes.fill_between(
            x, low, high, color=COLOURS[1], alpha=0.25, linewidth=0, label="middle 95% of the reference"
        )
        axes.plot(x, decision.threshold[:shown], color=COLOURS[1], linestyle="--", label=rule_title(parallel))
    axes.plot(x, analysis.eigenvalues[:shown], color=COLOURS[0], marker="o", markersize=4, label="these data")
    axes.set(xlabel="component", ylabel="eigenvalue")
    axes.xaxis.set_major_locator(MaxNLocator(20, integer=True))
    axes.legend()
    return figure


@styled
def heat_maps(analysis: Analysis) -> Figure:
    """Items are sorted by the component on which they load most, so that groups show as blocks."""
    strength = analysis.rotated_loadings.abs().to_numpy()
    order = np.argsort(strength.argmax(axis=1), kind="stable") if strength.size else np.arange(analysis.items)
    residual = analysis.residual.to_numpy().copy()
    np.fill_diagonal(residual, np.nan)
    panels = {
        f"{analysis.estimator} correlations": analysis.correlation.to_numpy(),
        f"residuals after {strength.shape[1]} component(s)": residual,
    }
    figure = Figure(figsize=(11, 5.4))
    for axes, (title, matrix) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        picture = axes.imshow(
            matrix[np.ix_(order, order)], cmap="RdBu", vmin=-1, vmax=1, interpolation="nearest"
        )
        ticks = range(0, len(order), -(-len(order) // _NAMES_SHOWN))
        names = [short(analysis.item_names[order[tick]], 18) for tick in ticks]
        size = 8 if len(names) <= 30 else 5
        axes.set_xticks(ticks, names, rotation=90, fontsize=size)
        axes.set_yticks(ticks, names, fontsize=size)
        axes.set_title(title)
    figure.colorbar(picture, ax=figure.axes, shrink=0.7)
    return figure
