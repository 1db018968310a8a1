"""The items of a scale that agree best on how the groups differ, found without holding any item equal.

Each item alone tells how a group's factor is shifted and stretched. The item whose account suits most of the
others wins, as in Rousseeuw's (1984) least median of squares. Items that differ have no say in that, however
strong they are.
"""

import numpy as np

from simstudy.fitting.invariance.joint import JointPoint

_LEAST_ERROR_SHARE = 0.1  # of a response's variance: near 0, an item's slope is mostly noise


def outside_majority(configural: JointPoint, factor: int) -> np.ndarray:
    """Which items lie outside the factor's most consistent majority. An item of two factors is not judged."""
    table, members = configural.table, configural.table.pattern.keyed != 0
    items = np.flatnonzero(members[:, factor] & (members.sum(axis=1) == 1))
    outside, kept = np.zeros(len(members), dtype=bool), len(items) // 2 + 1
    if kept >= len(items):
        return outside
    # Groups x items. A categorical item's unit is the SD of its error.
    slopes = np.array([each.loadings[items, factor] for each in configural.estimates])
    levels = np.array(
        [np.bincount(table.owners, own) / np.bincount(table.owners) for own in configural.locations]
    )
    units = np.ones_like(slopes)
    if not table.pattern.free_variances:
        units = np.sqrt(np.maximum(1 - slopes**2, _LEAST_ERROR_SHARE))
    slopes, levels = slopes / units, levels[:, items] / units

    # Groups x the item that links them x the item that is judged.
    misfits = np.zeros((len(slopes), len(items), len(items)))
    for changes in (slopes - slopes[0], levels - levels[0]):
        of_factor = changes / slopes[0]  # the factor's stretch or shift, by each item's account
        expected = of_factor[:, :, None] * slopes[0]
        misfits += np.square(units[:, None] * (changes[:, None] - expected))
    distances = np.tensordot([each.size for each in configural.summaries], misfits, axes=1)
    best = np.sort(distances, axis=1)[:, kept - 1].argmin()
    outside[items[np.argsort(distances[best])[kept:]]] = True
    return outside
