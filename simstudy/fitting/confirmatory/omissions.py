"""The cross-loadings and dependent pairs that a solution leaves out, by score tests (Sörbom, 1989)."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from simstudy.fitting.confirmatory.pattern import Directions
from simstudy.fitting.confirmatory.solution import Solution

# With thousands of persons nearly every omission is significant, so it must also be this large.
SMALLEST_OMISSION = 0.2
FALSE_ALARMS = 0.05  # for a whole model, by Bonferroni's bound
_MOST_TRIED = 200  # of each kind: a long test has tens of thousands, and nearly all are negligible
_MOST_FREED = 10  # a model that omits more needs exploring, and not mending
_LEAST_ERROR_VARIANCE = 0.05  # stands for one that an improper solution has made negative
_DETERMINED = 1e-6  # the share of a parameter's information that the others must leave


class Freed(NamedTuple):
    """What one step of Newton's method expects if one more parameter is set free.

    Attributes
    ----------
    other
        The item whose error it shares, if `is_pair`; or else the factor.
    size
        The correlation of the two errors, or the standardised loading.
    """

    item: int
    other: int
    is_pair: bool
    size: float
    z: float


class _Candidate(NamedTuple):
    """A parameter that could be set free, named as in `Freed`."""

    item: int
    other: int
    is_pair: bool


def omissions(solution: Solution) -> list[Freed]:
    """Those that are large and significant, the worst first.

    Each is tried with those before it set free. Otherwise the echoes of one omission would fill the list.
    """
    if not solution.df:
        return []
    criterion, implied, count = solution.criterion, solution.estimates.implied, solution.pattern.parameters
    candidates, added, possible = _candidates(solution)
    directions = solution.directions.beside(added)
    slopes = directions.along(criterion.weighted_residuals(implied))
    information = criterion.information(implied, directions)
    # Each column raises one candidate by 1, while the free parameters give way to it.
    paths = np.vstack([-solution.bread @ information[:count, count:], np.eye(len(candidates))])
    curvatures = information[count:] @ paths
    least = _DETERMINED * information.diagonal()[count:]
    units = np.array([_unit(solution, candidate) for candidate in candidates])

    values = np.concatenate([solution.values, np.zeros(len(candidates))])
    freed, taken = [], []  # each candidate with its size, and its path
    for _ in range(_MOST_FREED):
        gains = slopes @ paths
        steps = gains / np.where(curvatures.diagonal() > least, curvatures.diagonal(), np.inf)
        large = np.abs(steps) >= SMALLEST_OMISSION * units
        if not large.any():
            break
        best = int((gains * steps * large).argmax())
        values += steps[best] * paths[:, best]
        freed.append((candidates[best], _size(solution, candidates[best], steps[best], values[:count])))
        taken.append(paths[:, best].copy())
        # From now on, this parameter gives way too.
        shares = curvatures[best] / curvatures[best, best]
        paths -= np.outer(paths[:, best], shares)
        curvatures -= np.outer(curvatures[:, best], shares)
    if not freed:
        return []

    contrasts = np.column_stack(taken)
    used = np.flatnonzero(contrasts.any(axis=1))
    spread = criterion.meat(implied, directions.select(used)) @ contrasts[used]
    z_scores = slopes @ contrasts / np.sqrt((contrasts[used] * spread).sum(axis=0) / criterion.size)
    critical = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * possible))
    tested = zip(freed, z_scores.tolist(), strict=True)
    return [Freed(*candidate, size, z) for (candidate, size), z in tested if abs(z) > critical]


def free_loadings(solution: Solution) -> np.ndarray:
    """Items x factors: how each item would load if it alone were free, by least squares on the others."""
    structure = solution.estimates.loadings @ solution.estimates.factor_correlations
    loadings = np.empty_like(structure)
    for item, observed in enumerate(solution.criterion.observed):
        others = np.isfinite(observed)
        others[item] = False
        loadings[item] = np.linalg.lstsq(structure[others], observed[others], rcond=None)[0]
    return loadings


def _unit(solution: Solution, candidate: _Candidate) -> float:
    """The value of a parameter whose standardised size is 1."""
    item, other, is_pair = candidate
    if not is_pair:
        return solution.spreads[item]
    return np.sqrt(np.maximum(solution.error_variances[[item, other]], _LEAST_ERROR_VARIANCE).prod())


def _candidates(solution: Solution) -> tuple[list[_Candidate], Directions, int]:
    """The most promising by the plain residuals, their directions, and how many there are in all."""
    pattern, estimates = solution.pattern, solution.estimates
    residuals = solution.criterion.observed - estimates.implied
    open_pairs = np.tril(np.isfinite(residuals), -1)
    open_pairs[*pattern.dependent.T] = open_pairs.T[*pattern.dependent.T] = False
    residuals = np.nan_to_num(residuals)
    structure = estimates.loadings @ estimates.factor_correlations
    pull = residuals @ structure / np.linalg.norm(structure, axis=0)

    items, factors = _largest(pull, pattern.keyed == 0)
    later, earlier = _largest(residuals, open_pairs)
    unit = np.eye(len(residuals))
    directions = Directions(unit[:, items], structure[:, factors]).beside(
        Directions(unit[:, earlier], unit[:, later])
    )
    candidates = [_Candidate(*place, False) for place in zip(items.tolist(), factors.tolist(), strict=True)]
    candidates += [_Candidate(*pair, True) for pair in zip(earlier.tolist(), later.tolist(), strict=True)]
    return candidates, directions, int((pattern.keyed == 0).sum() + open_pairs.sum())


def _largest(values: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the allowed values that lie farthest from 0."""
    rows, columns = np.nonzero(allowed)
    chosen = np.argsort(-np.abs(values[rows, columns]), kind="stable")[:_MOST_TRIED]
    return rows[chosen], columns[chosen]


def _size(solution: Solution, candidate: _Candidate, step: float, values: np.ndarray) -> float:
    """The step, standardised. `values` are the other parameters after it."""
    item, other, is_pair = candidate
    if not is_pair:
        return float(step / solution.spreads[item])
    moved = solution.pattern.estimates(values)
    errors = (moved.implied.diagonal() - moved.common_variances)[[item, other]]
    return float(step / np.sqrt(np.maximum(errors, abs(step)).prod()))  # so that it cannot exceed 1
