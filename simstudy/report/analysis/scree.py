"""All that a scree plot shows. The page and the journal's figure each only draw this."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from simstudy.analysis.result import Analysis
from simstudy.report.analysis.verdict_sentences import rule_title
from simstudy.retention import Parallel

# Enough components to show the scree as a line, and where it begins after the last dimension.
_FEWEST_SHOWN, _SHOWN_BEYOND_THE_VERDICT = 15, 5
_BAND_PERCENT = 95
# As many labels as fit a journal's column.
_MOST_X_TICKS, _MOST_Y_STEPS = 10, 6


class Curve(NamedTuple):
    """A value for each component. Each format has a colour for each `role`."""

    label: str
    role: Literal["observed", "reference"]
    values: np.ndarray
    dashed: bool = False
    marked: bool = False


class Band(NamedTuple):
    label: str
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Scree:
    """The leading eigenvalues and, if parallel analysis gave an answer, its criterion and its draws."""

    curves: list[Curve]
    band: Band | None = None
    caption: str = ""

    x_label: ClassVar[str] = "Component"
    y_label: ClassVar[str] = "Eigenvalue"

    @property
    def components(self) -> np.ndarray:
        return np.arange(1, len(self.curves[0].values) + 1)

    @property
    def x_limits(self) -> tuple[float, float]:
        return 0.5, len(self.components) + 0.5

    @property
    def x_ticks(self) -> np.ndarray:
        return self.components[:: math.ceil(len(self.components) / _MOST_X_TICKS)]

    @property
    def y_limits(self) -> tuple[float, float]:
        return self.y_ticks[0], self.y_ticks[-1]

    @property
    def y_ticks(self) -> np.ndarray:
        """Round eigenvalues, from 0 or below the lowest that is drawn to past the highest."""
        drawn = [curve.values for curve in self.curves]
        if self.band:
            drawn += [self.band.low, self.band.high]
        # An eigenvalue of 0 may come out a little below it, which must not add a step.
        lowest, highest = min(0, np.min(drawn).round(6)), np.max(drawn)
        least_step = (highest - lowest) / _MOST_Y_STEPS
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least_step))
        step = steps[np.searchsorted(steps, least_step)]
        return step * np.arange(math.floor(lowest / step), math.floor(highest / step) + 2)


def scree_of(analysis: Analysis) -> Scree | None:
    """The plot, or None where there are no eigenvalues."""
    if analysis.eigenvalues is None:
        return None
    eigenvalues = analysis.eigenvalues[: max(_FEWEST_SHOWN, analysis.dimensions + _SHOWN_BEYOND_THE_VERDICT)]
    whose = f"The eigenvalues are those of all {analysis.persons:,} persons." if analysis.set_aside else ""
    for answer in analysis.answers:
        decision = answer.decision
        if type(answer.rule) is not Parallel or decision is None:
            continue
        if decision.draws is not None and decision.threshold is not None:
            scree = _against_draws(eigenvalues, decision.threshold, decision.draws, rule_title(answer))
            return replace(scree, caption=f"{scree.caption} {whose}".rstrip())
    return Scree([_observed(eigenvalues)], caption=whose)


def _observed(eigenvalues: np.ndarray) -> Curve:
    return Curve("Observed", "observed", eigenvalues, marked=True)


def _against_draws(eigenvalues: np.ndarray, threshold: np.ndarray, draws: np.ndarray, rule: str) -> Scree:
    shown, tail = min(len(eigenvalues), len(threshold)), (100 - _BAND_PERCENT) / 2
    low, high = np.percentile(draws[:, :shown], [tail, 100 - tail], axis=0)
    criterion = Curve("Parallel analysis", "reference", threshold[:shown], dashed=True)
    band = Band(f"Middle {_BAND_PERCENT}% of its draws", low, high)
    caption = f"The dashed line is the criterion of {rule}, and the band holds the {band.label.lower()}."
    return Scree([_observed(eigenvalues[:shown]), criterion], band, caption)
