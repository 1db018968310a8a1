"""Thresholds on the latent normal scale, from each item's own margin."""

import math

import numpy as np

from simstudy.numerics.jit import kernel


def cuts_of(margins: np.ndarray) -> np.ndarray:
    """From data sets x categories x items counts: the normal quantiles below each category but the first."""
    sets, categories, items = margins.shape
    cuts = np.empty((sets, categories - 1, items))
    _quantiles(margins, cuts)
    return cuts


def normal_cuts(counts: np.ndarray) -> np.ndarray:
    """The same for one data set: items x (categories - 1), from items x categories."""
    return cuts_of(np.ascontiguousarray(counts.T[None], dtype=float))[0].T.copy()


@kernel
def _quantiles(margins: np.ndarray, cuts: np.ndarray) -> None:
    sets, categories, items = margins.shape
    for d in range(sets):
        for i in range(items):
            below = above = 0.0
            for category in range(categories):
                above += margins[d, category, i]
            for category in range(categories - 1):
                below += margins[d, category, i]
                above -= margins[d, category, i]
                # Working from the nearer tail keeps its precision, and gives a reversed item the same cuts.
                tail = (below if below < above else above) / (below + above)
                z = np.inf
                if tail > 0:
                    # Abramowitz & Stegun's 26.2.22 is within 0.003. Two of Halley's steps finish it.
                    t = math.sqrt(-2 * math.log(tail))
                    z = t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))
                    for _ in range(2):
                        miss = math.erfc(z / math.sqrt(2)) / 2 - tail
                        step = miss * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
                        z += step / (1 - z * step / 2)
                if below == above and below > 0:
                    z = 0.0  # exactly, so that a reversed item has the same cut here too
                cuts[d, category, i] = -z if below < above else z
