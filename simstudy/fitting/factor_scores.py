"""Persons' factor scores under a normal-ogive model: the posterior mode, and its error from the curvature.

Each person's own responses are enough, so missing responses and booklets need no special care.
"""

from typing import NamedTuple

import numpy as np

from simstudy.correlations.group_shifts import group_thresholds
from simstudy.fitting.posterior_modes import FAR, Stretches, posterior_modes
from simstudy.model import FactorModel
from simstudy.moments import Moments
from simstudy.responses import Responses

_CELLS_AT_ONCE = 1_000_000
_LEAST_ERROR_VARIANCE = 1e-4  # keeps an item that is all factor from having infinite weight


class Scores(NamedTuple):
    """Persons x factors, twice. Scores that come from no model have no `errors`."""

    values: np.ndarray
    errors: np.ndarray | None


def factor_scores(model: FactorModel, moments: Moments, responses: Responses) -> Scores:
    """On the major factors, each with variance 1 in the population, or within any groups.

    The other factors are integrated out. `moments` are those that the model was fitted to.
    """
    root = np.linalg.cholesky(model.factor_correlations)
    loadings, major = model.loadings @ root, root[: model.dimensions]
    spreads = np.sqrt(np.maximum(1 - model.communalities, _LEAST_ERROR_VARIANCE))
    cuts = group_thresholds(moments) if moments.responses.grouped else moments.thresholds[:, None]
    cuts = np.pad(cuts.clip(-FAR, FAR), ((0, 0), (0, 0), (1, 1)), constant_values=(-FAR, FAR))
    step = max(1, _CELLS_AT_ONCE // max(model.items, len(root) ** 2))
    values, errors = np.empty((2, responses.persons, model.dimensions))
    for start in range(0, len(values), step):
        persons = slice(start, start + step)
        latent = _latent(model, moments, cuts, responses, persons)
        modes, precisions, _ = posterior_modes(latent, loadings, spreads)
        values[persons] = modes @ major.T
        errors[persons] = np.sqrt((major @ np.linalg.inv(precisions) * major).sum(axis=2))
    if (groups := moments.responses.groups) is not None:
        # A score is measured from the mean of n persons, whose own variance is 1 / n.
        sizes = np.bincount(groups)[groups, None]
        errors = np.sqrt(errors**2 + (1 - errors**2) / sizes)
    return Scores(values, errors)


def _latent(
    model: FactorModel, moments: Moments, cuts: np.ndarray, data: Responses, persons: slice
) -> Stretches:
    """What these persons' answers say of their latent responses.

    `cuts` is items x groups x (categories + 1), from far below to far above.
    """
    responses = data.as_floats(persons)
    groups = 0 if data.groups is None else data.groups[persons]
    means = moments.means[:, None] if data.groups is None else moments.group_means
    lower, upper = np.empty((2, *responses.shape))
    for item, values in enumerate(responses):
        if model.continuous[item]:
            spread = np.sqrt(moments.covariances[item, item])
            lower[item] = upper[item] = (values - means[item, groups]) / spread
        else:
            # Persons who played no part in the model may have given a response that nobody else did.
            used = moments.levels[item][moments.margins[item] > 0]
            category = np.searchsorted(moments.levels[item], np.nan_to_num(values).clip(used[0], used[-1]))
            lower[item], upper[item] = cuts[item, groups, category], cuts[item, groups, category + 1]
    missing = np.isnan(responses)
    lower[missing], upper[missing] = -FAR, FAR
    return Stretches(lower.T, upper.T)
