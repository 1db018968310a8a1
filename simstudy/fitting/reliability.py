"""The reliability of a sum of items, and each item's correlation with the rest."""

import numpy as np

_NO_VARIANCE = 1e-12  # of a sum, as a share of its items' variances: it is rounding error


def true_score_moments(loadings: np.ndarray, hermite: np.ndarray) -> np.ndarray:
    """The covariances of the standardised items' true scores, from loadings on uncorrelated factors.

    Off the diagonal these are the Pearson correlations that the model implies. On it is the share of each
    item's variance that the factors explain. `hermite` is terms x items, as in the ladder.
    """
    latent = loadings @ loadings.T
    moments = np.zeros_like(latent)
    for term in hermite[::-1]:
        moments += np.outer(term, term)
        moments *= latent
    return moments


def alpha(covariances: np.ndarray) -> float | None:
    """Cronbach's (1951) alpha of the unweighted sum. None for a single item, or a sum that cannot vary."""
    items, total = len(covariances), covariances.sum()
    if items < 2 or not total > _NO_VARIANCE * covariances.trace():
        return None
    return float(items / (items - 1) * (1 - covariances.trace() / total))


def alpha_if_deleted(covariances: np.ndarray) -> np.ndarray:
    """Alpha of the sum without each item. NaN where fewer than two remain, or their sum cannot vary."""
    items, variances = len(covariances), covariances.diagonal()
    if items < 3:
        return np.full(items, np.nan)
    return (items - 1) / (items - 2) * (1 - (variances.sum() - variances) / _rest_variances(covariances))


def item_rest(covariances: np.ndarray) -> np.ndarray:
    """Each item's correlation with the sum of the others. NaN where that sum cannot vary."""
    variances = covariances.diagonal()
    with_rest = covariances.sum(axis=1) - variances
    return with_rest / np.sqrt(variances * _rest_variances(covariances))


def _rest_variances(covariances: np.ndarray) -> np.ndarray:
    """Of the sum without each item. NaN where it cannot vary."""
    rest = covariances.sum() - 2 * covariances.sum(axis=1) + covariances.diagonal()
    return np.where(rest > _NO_VARIANCE * covariances.trace(), rest, np.nan)
