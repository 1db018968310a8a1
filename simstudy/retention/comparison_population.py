"""Ruscio and Kaczetow's (2008) generator: a population with the data's margins and a given number of factors,
whose Pearson correlations come as close to the data's as those factors allow."""

import numpy as np

from simstudy.fitting.axes import axis_loadings
from simstudy.numerics.normals import standard_normal
from simstudy.retention.rank_matching import match_ranks

_TRIALS_WITHOUT_GAIN = 5  # as Ruscio and Kaczetow have it


def resampled_margins(by_item: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Items x size: draws with replacement from each item's responses, in rising order.

    Each row has mean 0 and variance 1. It is all 0 if chance missed an item's rare responses.
    """
    margins = np.zeros((len(by_item), size))
    for margin, responses in zip(margins, by_item, strict=True):
        values = np.sort(responses[~np.isnan(responses)])
        drawn = values[np.sort(rng.integers(len(values), size=size, dtype=np.int32))]
        if drawn[0] < drawn[-1]:
            margin[:] = (drawn - drawn.mean()) / drawn.std()
    return margins


def generate(target: np.ndarray, margins: np.ndarray, factors: int, rng: np.random.Generator) -> np.ndarray:
    """Items x persons: each item's `margins`, in the order that best gives the `target` correlations.

    Normal scores are made from the principal axes of an intermediate matrix, and replaced by the margins rank
    for rank. That distorts their correlations, so what these miss is added to the intermediate matrix. After
    a trial that comes no closer, the step from the best matrix is halved.
    """
    items, size = margins.shape
    common, unique = standard_normal(rng, (factors, size)), standard_normal(rng, (items, size))
    scores, trial, best = np.empty((3, items, size))
    intermediate, least_misfit, failures = target, np.inf, 0
    while failures < _TRIALS_WITHOUT_GAIN:
        loadings = axis_loadings(intermediate, factors, from_ones=True)
        # In place, since fresh arrays of this size cost more than the sums. `trial` is free until matched.
        np.matmul(loadings, common, out=scores)
        scores += np.multiply(unique, np.sqrt(1 - (loadings**2).sum(axis=1, keepdims=True)), out=trial)
        match_ranks(scores, margins, trial)
        residuals = target - trial @ trial.T / size
        np.fill_diagonal(residuals, 0.0)
        misfit = float(np.linalg.norm(residuals))
        if misfit < least_misfit:
            least_misfit, best_matrix, step, failures = misfit, intermediate, residuals, 0
            best, trial = trial, best
        else:
            failures += 1
        intermediate = best_matrix + step / 2**failures
    return best
