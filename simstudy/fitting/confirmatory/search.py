"""The parameter values with the least discrepancy, by Newton's method with Levenberg's damping.

The second derivatives are cheap here, so a few exact steps are enough.
"""

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf

from simstudy.fitting.confirmatory.criterion import Criterion
from simstudy.fitting.confirmatory.pattern import Pattern

MOST_STEPS = 200  # a proper solution takes about ten; an estimate that runs off never stops
_LAST_STEP = 1e-5  # in standardised units. The error that is left is about its square
_FLAT = 1e-11  # a slope that is rounding error
# The damping is added to the diagonal of the curvature, as a share of its mean.
_LEAST_DAMPING, _MOST_DAMPING = 1e-9, 1e6
_FIRST_DAMPING = 1e-3  # after a step that failed
_ROUNDING = 1e-14  # a rise of the discrepancy that does not count against a step


def minimise(pattern: Pattern, criterion: Criterion) -> tuple[np.ndarray, bool]:
    """The values, and whether the search came to rest."""
    values = pattern.start(criterion.observed)
    estimates = pattern.estimates(values)
    discrepancy, damping = criterion.discrepancy(estimates.implied), _LEAST_DAMPING
    for _ in range(MOST_STEPS):
        directions = pattern.directions(estimates)
        residuals = criterion.weighted_residuals(estimates.implied)
        slope = directions.along(residuals)
        if np.abs(slope).max() < _FLAT:
            return values, True
        # With the expected curvature alone, a model that fits badly would circle its solution for ever.
        curvature = criterion.curvature(estimates.implied, directions, residuals)
        curvature -= pattern.bend(estimates, residuals)
        _, indefinite = dpotrf(curvature)
        if indefinite:  # far from a minimum, only the expected curvature leads downhill
            curvature = criterion.information(estimates.implied, directions)
        ridge = np.eye(len(slope)) * curvature.diagonal().mean()
        while True:
            _, step, indefinite = dposv(curvature + damping * ridge, slope)
            if not indefinite:
                moved = pattern.estimates(values + step)
                reached = criterion.discrepancy(moved.implied)
                if reached <= discrepancy + _ROUNDING:
                    break
            damping = max(10 * damping, _FIRST_DAMPING)
            if damping > _MOST_DAMPING:
                return values, False
        values, estimates, discrepancy = values + step, moved, reached
        if np.abs(step).max() < _LAST_STEP and damping <= _FIRST_DAMPING:
            return values, True
        damping = max(damping / 10, _LEAST_DAMPING)
    return values, False
