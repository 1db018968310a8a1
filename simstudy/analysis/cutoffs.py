"""How bad is the misfit? Cutoffs simulated for this model and sample (McNeish & Wolf, 2023)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.analysis.cutoff_study import (
    AS_FITTED,
    INDICES,
    Planted,
    cutoff_config,
    level_name,
    planted_levels,
)
from simstudy.evidence import Evidence
from simstudy.models.confirmatory import Confirmatory, ConfirmatoryFit

ACCURACIES = (0.95, 0.9)  # a cutoff must sort so many of both kinds of samples rightly
_WORSE = {"cfi": -1, "rmsea": 1, "srmr": 1}  # the direction in which each index shows misfit


@dataclass(frozen=True)
class Cutoff:
    """At least `accuracy` of the misspecified samples fail `value`, and as many of the true ones pass it.
    `passed` says whether the user's data do."""

    value: float
    accuracy: float
    passed: bool


@dataclass(frozen=True)
class CutoffLevel:
    """An index has no cutoff where it cannot tell this level from the true model. `failed` samples had no
    solution, and count as fitting worst."""

    level: int
    omitted: list[Planted]
    cfi: Cutoff | None
    rmsea: Cutoff | None
    srmr: Cutoff | None
    failed: int

    @property
    def verdicts(self) -> list[bool]:
        """Whether the data pass each cutoff that there is."""
        return [cutoff.passed for cutoff in (self.cfi, self.rmsea, self.srmr) if cutoff]

    @property
    def passed(self) -> bool | None:
        """Whether the data pass all of its cutoffs. None if it has none."""
        return all(self.verdicts) if self.verdicts else None


@dataclass(frozen=True)
class Cutoffs:
    """`failed` samples of the true model had no solution. `config` gives every sample again."""

    replications: int
    failed: int
    levels: list[CutoffLevel]
    config: dict[str, Any]


def simulate_cutoffs(fit: ConfirmatoryFit, model: Confirmatory) -> Cutoffs:
    from simstudy.study.in_memory import rows_of  # few analyses need the machinery of studies

    planted = planted_levels(fit)
    config = cutoff_config(fit, model, planted)
    rows = rows_of(config, fit.evidence.work, "Cutoffs")
    conversions = _conversions(fit)
    true = _misfit(rows, AS_FITTED, conversions)
    levels = []
    for number, omitted in enumerate(planted, start=1):
        wrong = _misfit(rows, level_name(number), conversions)
        cutoffs = {
            index: find_cutoff(true[index], wrong[index], getattr(fit.indices, index), _WORSE[index])
            for index in INDICES
        }
        levels.append(CutoffLevel(number, omitted, **cutoffs, failed=_failed(wrong)))
    return Cutoffs(config["replications"], _failed(true), levels, config)


def find_cutoff(true: np.ndarray, wrong: np.ndarray, observed: float, worse: int) -> Cutoff | None:
    """The cutoff at the highest of the `ACCURACIES` that has one, or None.

    `true` and `wrong` are the samples' indices times `worse`, and infinite where there is none.
    """
    for accuracy in ACCURACIES:
        bound = np.quantile(wrong, 1 - accuracy, method="lower")
        if np.isfinite(bound) and (true < bound).mean() >= accuracy:
            return Cutoff(float(worse * bound), accuracy, bool(worse * observed < bound))
    return None


def rmsea_shrinkage(evidence: Evidence) -> float:
    """What weights and clusters multiply RMSEA by: its statistic allows for them, but not its divisor."""
    return float(np.sqrt(evidence.persons / evidence.data.persons))


def _conversions(fit: ConfirmatoryFit) -> dict[str, float]:
    """What to multiply each simulated index by, to compare it with the user's.

    The simulated samples are simple ones of the effective size. With weights or clusters, RMSEA shrinks, and
    SRMR may average over the means too, which fit exactly.
    """
    criterion, evidence = fit.solution.criterion, fit.evidence
    if evidence.simple_random:
        return dict.fromkeys(INDICES, 1.0)
    return {
        "cfi": 1.0,
        "rmsea": rmsea_shrinkage(evidence),
        "srmr": np.sqrt(criterion.moments / (criterion.moments + criterion.exact_means)),
    }


def _misfit(rows: list[dict[str, Any]], level: str, conversions: dict[str, float]) -> dict[str, np.ndarray]:
    """Each index in this level's samples: higher is worse, and a sample without one has infinity."""
    misfit = {}
    for index in INDICES:
        values = np.array([row[index] for row in rows if row["omitted"] == level])
        misfit[index] = np.where(np.isnan(values), np.inf, _WORSE[index] * conversions[index] * values)
    return misfit


def _failed(misfit: dict[str, np.ndarray]) -> int:
    return int(np.isinf(misfit["srmr"]).sum())
