"""The settings that make a simulated population's items like those of a fitted sample."""

from typing import Any

import numpy as np

from simstudy.models import Fit
from simstudy.moments import Moments
from simstudy.responses import Responses
from simstudy.survey import evenly_by_weight

_MOST_BOOKLETS = 100  # patterns of answered items that a config lists
_DECIMALS = 4
# A pair that fewer answered than this share of what chance would give was kept apart by design.
_BY_CHANCE = 0.8


def items_like(fit: Fit) -> dict[str, Any]:
    """The thresholds and missing responses, as a config's `population` states them."""
    cuts = [sorted(set(rounded(row[np.isfinite(row)]))) for row in fit.model.thresholds]
    settings = {"thresholds": cuts} if any(cuts) else {}
    evidence = fit.evidence
    if not evidence.has_responses or evidence.data.complete:
        return settings
    return settings | evidence.once("missingness", lambda: _missingness(evidence.template))


def rounded(values: np.ndarray) -> list[Any]:
    return (values.round(_DECIMALS) + 0.0).tolist()  # adding zero removes the sign of -0.0


def _missingness(responses: Responses) -> dict[str, Any]:
    """Each item's share, if gaps fall about independently; or else persons' own patterns, as booklets."""
    both = Moments(responses).pair_persons / responses.persons
    shares = both.diagonal()
    if (both >= _BY_CHANCE * np.outer(shares, shares)).all():
        return {"missing": rounded(1 - shares)}
    patterns, counts = np.unique(responses.answered.T, axis=0, return_counts=True)
    if len(patterns) > _MOST_BOOKLETS:
        counts = _thinned(patterns, counts)
    booklets = [
        {"persons": int(count), "items": (np.flatnonzero(pattern) + 1).tolist()}
        for pattern, count in zip(patterns, counts, strict=True)
        if count
    ]
    return {"booklets": booklets}


def _thinned(patterns: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The counts of these patterns among evenly spaced persons, and one for each item that those lack."""
    counts = np.bincount(evenly_by_weight(counts, _MOST_BOOKLETS), minlength=len(patterns))
    for item in np.flatnonzero(~patterns[counts > 0].any(axis=0)):
        counts[patterns[:, item].argmax()] = 1
    return counts
