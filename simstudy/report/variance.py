"""How much of the variation between conditions each factor, and each pair of factors, explains."""

from itertools import combinations

import numpy as np

from simstudy.report.pooling import estimate
from simstudy.report.summary import Summary

NOISE = "Monte Carlo error"
_MOST_SWEEPS, _SETTLED = 200, 1e-10


def variance_shares(summary: Summary, measure: str) -> dict[str, np.ndarray]:
    """Each term's percent of the sum of squares of the conditions' results (eta squared), by recipe, and
    largest first. A pair's is what its cells explain beyond its two factors added up.

    In a crossed design the terms do not overlap. `NOISE` comes last, and is spread over all of them.
    """
    recipes = len(summary.config.recipes)
    values, errors = (part.reshape(-1, recipes) for part in estimate(summary.counts, measure))
    ranks = {
        factor: summary.counts[factor].cat.codes.to_numpy(dtype=np.int64)[::recipes]
        for factor in summary.config.design.varied_factors()
    }
    terms = [(factor,) for factor in ranks] + list(combinations(ranks, 2))
    shares = np.full((len(terms) + 1, recipes), np.nan)
    for recipe in range(recipes):
        known = ~np.isnan(values[:, recipe])
        if known.any() and np.ptp(values[known, recipe]) > 0:
            centred = values[known, recipe] - values[known, recipe].mean()
            sums = [_explained(centred, *(ranks[factor][known] for factor in term)) for term in terms]
            noise = np.square(errors[known, recipe]).mean() * (len(centred) - 1)
            shares[:, recipe] = np.clip(100 * np.array([*sums, noise]) / (centred @ centred), 0, 100)
    if np.isnan(shares).all():
        return {}
    order = np.argsort(-np.nansum(shares[:-1], axis=1), kind="stable")
    return {" x ".join(terms[n]): shares[n] for n in order} | {NOISE: shares[-1]}


def _explained(centred: np.ndarray, first: np.ndarray, second: np.ndarray | None = None) -> float:
    if second is None:
        return np.square(_group_means(centred, first)).sum()
    cells = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    # Backfitting leaves what the two factors cannot add up to. A crossed design needs one sweep.
    rest = _group_means(centred, cells)
    for _ in range(_MOST_SWEEPS):
        before = rest @ rest
        rest = rest - _group_means(rest, first)
        rest = rest - _group_means(rest, second)
        if before - rest @ rest <= _SETTLED * (centred @ centred):
            break
    return rest @ rest


def _group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value's group's mean."""
    return np.bincount(groups, values)[groups] / np.bincount(groups)[groups]
