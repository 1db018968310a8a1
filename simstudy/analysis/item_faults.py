"""The items that do not behave as the key says."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np

from simstudy.analysis.key import Key
from simstudy.analysis.scales import SALIENT
from simstudy.evidence import Evidence
from simstudy.fitting.confirmatory.omissions import FALSE_ALARMS, free_loadings
from simstudy.fitting.confirmatory.solution import NoSolution, Solution

_CLEARLY_NEGATIVE = NormalDist().inv_cdf(0.025)  # a loading's z, where its 95% interval lies below 0


@dataclass(frozen=True)
class ItemFault:
    """`belongs_to` is the other scale, for an item whose `fault` is that it belongs elsewhere."""

    item: str
    scale: str
    fault: Literal["belongs elsewhere", "against its key", "weak"]
    belongs_to: str | None = None


def find_item_faults(evidence: Evidence, key: Key) -> list[ItemFault]:
    """Each item's worst kind of fault, in the model of correlated scales. Empty if that has no solution."""
    solution = _solution(evidence, key)
    if solution is None:
        return []
    misplaced = _misplaced(evidence, key, solution)
    against = solution.loadings * key.signs < _CLEARLY_NEGATIVE * solution.loading_errors
    faults = []
    for item, name in enumerate(key.items):
        scale = key.scales[key.first_scales[item]]
        if item in misplaced:
            faults.append(ItemFault(name, scale, "belongs elsewhere", key.scales[misplaced[item]]))
        elif against[item].any():
            opposed = np.flatnonzero(against[item])
            faults += [ItemFault(name, key.scales[k], "against its key") for k in opposed]
        elif np.abs(solution.loadings[item]).max() < SALIENT:
            faults.append(ItemFault(name, scale, "weak"))
    return faults


def _solution(evidence: Evidence, key: Key) -> Solution | None:
    """None unless the data determine one. Even an improper one can show which items are out of place."""
    try:
        solution = key.model("correlated").solve(evidence)
    except NoSolution:
        return None
    return solution if solution.determined else None


def _misplaced(evidence: Evidence, key: Key, solution: Solution) -> dict[int, int]:
    """The other scale of each item that, once free to, loads saliently there and not on its own."""
    free = np.abs(free_loadings(solution))
    items, best = np.arange(len(free)), free.argmax(axis=1)
    suspects = np.flatnonzero((key.signs[items, best] == 0) & (free[items, best] >= SALIENT))
    if not len(suspects):
        return {}
    # Those loadings are on factors that the misplaced items have bent, so a new fit has the last word.
    signs = key.signs.copy()
    signs[suspects, best[suspects]] = 1
    refitted = _solution(evidence, replace(key, signs=signs))
    if refitted is None:
        return {}
    sizes = np.abs(refitted.loadings)
    # Between close factors a loading is large by chance, so it must be significant too.
    two_sided_tests = np.count_nonzero(key.signs == 0)
    critical = -NormalDist().inv_cdf(FALSE_ALARMS / (2 * two_sided_tests))
    clear = sizes >= np.maximum(SALIENT, critical * refitted.loading_errors)
    weak_on_own = (sizes * (key.signs != 0)).max(axis=1) < SALIENT
    return {item: best[item] for item in suspects.tolist() if clear[item, best[item]] and weak_on_own[item]}
