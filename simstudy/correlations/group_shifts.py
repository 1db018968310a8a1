"""Each group's thresholds: the common ones, less a shift of each item's latent response.

A small group's mean is mostly the noise of its own persons. What must be right is the spread of the shifts
over the groups, not any one of them. So the means are shrunk until they vary as the true ones do.
"""

import math
from dataclasses import replace

import numpy as np

from simstudy.moments import Moments

# The shift that gives a group its mean is unstable where a few persons can all give an extreme response.
# So well below this size shifts are linear in the means, and well above it they reproduce them.
_SMALL_GROUP = 10
_LARGEST_SHIFT = 4.0  # in SDs within a group: beyond it, all its persons give one response
_LONGEST_STEP, _SETTLED, _STEPS = 0.5, 1e-4, 40  # of Newton's method, in the same SDs


def group_thresholds(moments: Moments) -> np.ndarray:
    """Items x groups x cuts, on a latent response with mean 0 and SD 1 in each group.

    Together the groups have the sample's margins. A cut is infinite where `moments.thresholds` is.
    """
    data = moments.responses
    sizes = data.group_sums(data.answered)
    differences = _shrunken_differences(moments, sizes)
    thresholds = np.repeat(moments.thresholds[:, None, :], data.group_count, axis=1)
    for item, cuts in enumerate(moments.thresholds):
        finite = np.isfinite(cuts)
        if finite.any():
            steps = np.diff(moments.levels[item])[finite]
            thresholds[item][:, finite] = _shifted(cuts[finite], steps, differences[item], sizes[item])
    return thresholds


def _shrunken_differences(moments: Moments, sizes: np.ndarray) -> np.ndarray:
    """Items x groups: each group's mean less the item's, without the variance that chance adds.

    They are shrunk along each principal component of the whole sample. Components of the means themselves
    would follow the noise.
    """
    data = moments.responses
    total = Moments(replace(data, groups=None)).cross_products
    lengths = np.sqrt(total.diagonal())
    spreads = (lengths / np.sqrt(sizes.sum(axis=1)))[:, None]
    axes = np.linalg.eigh(total / np.outer(lengths, lengths))[1]
    means = axes.T @ ((moments.group_means - moments.means[:, None]) / spreads)

    # For each component: its variance within the groups, and between them less what chance adds.
    units = spreads * np.sqrt(np.maximum(moments.pair_freedom.diagonal(), 1))[:, None]
    within = (axes * (moments.cross_products / (units * units.T) @ axes)).sum(axis=0)
    persons = sizes.mean(axis=0)
    between = (means**2 @ persons - (data.group_count - 1) * within) / persons.sum()
    signal = np.maximum(between, 0)[:, None] * persons
    reliability = np.divide(
        signal, signal + np.abs(within[:, None]), out=np.zeros_like(signal), where=signal > 0
    )
    return spreads * (axes @ (means * np.sqrt(reliability)))


def _shifted(pooled: np.ndarray, steps: np.ndarray, differences: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Groups x cuts of one item, by Newton's method. Its score rises by `steps` at the `pooled` cuts."""
    from scipy.special import ndtr  # slow to load, and needed only with groups

    shares = sizes / sizes.sum()
    exactness = sizes**2 / (sizes**2 + _SMALL_GROUP**2)  # 0 for a linear shift, 1 for one that gives the mean
    differences = differences - shares @ differences
    cuts, shifts = pooled.copy(), np.zeros(len(sizes))
    for _ in range(_STEPS):
        distances = shifts[:, None] - cuts
        above, density = ndtr(distances), np.exp(-(distances**2) / 2) / math.sqrt(2 * math.pi)
        means, slopes = (above - shares @ above) @ steps, density @ steps
        # The line through the means that has their variance. While nothing is shifted, it is the tangent.
        variance = shares @ shifts**2
        line = math.sqrt(shares @ means**2 / variance) if variance > _SETTLED**2 else shares @ slopes
        implied = exactness * means + (1 - exactness) * line * shifts
        change = (differences - implied) / (exactness * slopes + (1 - exactness) * line)
        change = np.clip(change, -_LONGEST_STEP, _LONGEST_STEP)
        moved = np.clip(shifts + change, -_LARGEST_SHIFT, _LARGEST_SHIFT)
        change = moved - shares @ moved - shifts  # so that the shifts keep a mean of 0
        # The cuts follow, to keep the sample's margins.
        excess = shares @ (above + density * change[:, None]) - ndtr(-pooled)
        cut_change = np.clip(excess / (shares @ density), -_LONGEST_STEP, _LONGEST_STEP)
        shifts, cuts = shifts + change, np.maximum.accumulate(cuts + cut_change)
        if max(np.abs(change).max(), np.abs(cut_change).max()) < _SETTLED:
            break
    return cuts - shifts[:, None]
