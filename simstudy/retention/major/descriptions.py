"""The features that describe one thing each: the sample, a model's misfit, and a model's factors.

A log keeps a feature within a few units, and what is added inside it keeps it finite. The networks were
trained on exactly these numbers, so a change to any of them needs `make train`.
"""

import math
from statistics import fmean

import numpy as np

from simstudy.fitting.ladder import Rung, ScoreMoments
from simstudy.retention.major.structure import TRAITS, Structure

Features = dict[str, float]
_MEDIAN_SQUARE = 0.455  # of a standard normal score


def describe_sample(moments: ScoreMoments) -> Features:
    """An item's linearity is the share of its variance that is linear in its latent response."""
    linear_shares = np.sort(moments.hermite[0] ** 2)
    return {
        "persons": math.log(moments.persons),
        "items": math.log(moments.items),
        "few_items": 4 / moments.items,
        "median_linearity": _middle(linear_shares),
        "low_linearity": linear_shares[moments.items // 8],
        "overlap": math.log(moments.mean_overlap),
        "paired": 2 * moments.pairs / (moments.items * (moments.items - 1)),
        "matrix": float(moments.scores is None),
    }


def describe_misfit(moments: ScoreMoments, rung: Rung) -> Features:
    """The size of a model's residuals, and whether they lie in a few pairs, a few directions, or all over."""
    freedom = max(rung.degrees_of_freedom, 1)
    squares = np.sort(rung.standardised[moments.paired] ** 2)[::2]  # the matrix has each pair twice
    values, vectors = rung.residual_spectrum
    # If the residuals were noise: about their largest eigenvalue (Wigner's semicircle) and largest square.
    unfitted_share = 1 - rung.loadings.shape[1] / moments.items
    edge = 2 * math.sqrt(2 * len(squares) / moments.items * unfitted_share)
    largest_by_chance = 2 * math.log(len(squares) + 1)
    # About the number of items that carry the first eigenvector, as a log.
    spread = -math.log(np.square(np.square(vectors[0])).sum())
    features = {
        "ratio": math.log(rung.chi / freedom + 0.2),
        "surprise": math.asinh((rung.chi - freedom) / math.sqrt(2 * freedom) / 2),
        "effect": log_effect(rung.chi / freedom, moments.persons),
        # The same ratio from the median pair, which a few dependent pairs cannot raise.
        "bulk": math.log(_middle(squares) * len(squares) / freedom / _MEDIAN_SQUARE + 0.2),
        "largest": math.log(squares[-1] / largest_by_chance + 0.2),
        "largest_share": squares[-1] / (rung.chi + 1),
        "kurtosis": math.log((squares @ squares * len(squares) + 1) / (rung.chi**2 + 1) + 0.1),
        "lowest": math.log(0.2 - values[-1] / edge),
        "skew": (values * values) @ values / (values @ values + 1) ** 1.5,
        # A soft count of the eigenvalues beyond the edge: one counts in full from 1.5 times that.
        "above_noise": math.log1p((values / edge - 1).clip(0, 0.5).sum() * 2),
        # A saturated model leaves residuals of rounding error, whose shape means nothing.
        "spread": spread * rung.chi / (rung.chi + 1),
    }
    for rank in (1, 2, 3, 5, 8):
        value = values[rank - 1] if rank <= len(values) else 0.0
        features[f"top_{rank}"] = math.log(max(value, 0) / edge + 0.2)
    return features


def describe_model(rung: Rung, found: Structure, cluster_misfit: float) -> Features:
    """How strong and how close a model's factors are, and how near it comes to simple structure."""
    items, factors = rung.loadings.shape
    communalities = np.sort(rung.communalities)
    correlations = found.correlations.tolist() or [0.0]
    cross_loadings = max((items - factors) * (factors - 1), 1)  # the parameters that clusters do without
    return {
        "least_signal": math.log(found.signals[-1] + 0.02),
        "second_least_signal": math.log(found.signals[max(factors - 2, 0)] + 0.02),
        "most_signal": math.log(found.signals[0] + 0.02),
        "highest_correlation": max(correlations),
        "mean_correlation": fmean(correlations),
        "lowest_correlation": min(correlations),
        "complexity": found.complexity,
        "cluster_misfit": math.log(cluster_misfit / cross_loadings + 0.2),
        "largest_cluster": math.log(np.bincount(found.clusters).max() * factors / items),
        "mean_top_two": fmean(found.traits[:, TRAITS.index("top_two")].tolist()),
        "mean_effect": fmean(found.traits[:, TRAITS.index("effect")].tolist()),
        "low_communality": math.sqrt(communalities[items // 6]),
        "median_communality": math.sqrt(_middle(communalities)),
        "high_communality": math.sqrt(communalities[-1 - items // 6]),
        "highest_communality": math.sqrt(communalities[-1]),
    }


def log_effect(misfit: float, persons: float) -> float:
    """The log of about the RMSEA, which does not grow with the sample. `misfit` is `chi` over its df."""
    return math.log(math.sqrt(max(misfit - 1, 0) / persons) + 0.005)


def _middle(ordered: np.ndarray) -> float:
    return ordered[len(ordered) // 2]
