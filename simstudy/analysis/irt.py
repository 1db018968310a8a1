"""Categorical items' parameters in the terms of item response theory: the 2PL and the graded model."""

from dataclasses import dataclass

import numpy as np

from simstudy.models import Fit

LOGISTIC_SCALE = 1.702  # with it, the logistic curve is within 0.01 of the normal ogive (Camilli, 1994)


@dataclass(frozen=True)
class IrtItem:
    """The chance of a response above the c-th cut is the logistic of `slope` (theta - `difficulties`[c]),
    where theta is this `factor`, and any other factors are at their means."""

    item: str
    factor: str
    slope: float
    difficulties: list[float]


def irt_items(fit: Fit, factors: list[str]) -> list[IrtItem]:
    """For each free loading of a confirmatory fit; for each item's main loading of an exploratory one."""
    model, errors = fit.model, fit.loading_errors
    is_main = np.arange(fit.count) == fit.main_factors[:, None]
    chosen = is_main if errors is None else errors > 0  # a fixed loading has no error
    error_sds = np.sqrt(1 - (fit.loadings @ fit.correlations * fit.loadings).sum(axis=1))
    # A measurement that was read by its ranks has thresholds, but is no item of this kind.
    categorical = ~model.continuous
    if categorical.any():
        categorical &= fit.evidence.moments.margins.any(axis=1)
    found = []
    for item, factor in np.argwhere(chosen & (fit.loadings != 0) & categorical[:, None]):
        cuts = np.unique(model.thresholds[item][np.isfinite(model.thresholds[item])])
        loading = fit.loadings[item, factor]
        slope = float(LOGISTIC_SCALE * loading / error_sds[item])
        found.append(IrtItem(model.names[item], factors[factor], slope, (cuts / loading).tolist()))
    return found
