"""The codes that the items hold, for the user to check."""

from collections import Counter

import numpy as np

from simstudy.files.cells import tidy
from simstudy.files.coding import Item
from simstudy.responses import MISSING

CodeCounts = dict[str, int]


def count_codes(items: list[Item], rows: np.ndarray) -> CodeCounts:
    """How often these rows have each code, from low to high, and `missing`. Measurements are one range."""
    numbers: Counter[float] = Counter()
    named: Counter[str] = Counter()
    measured, ends, missing = 0, [], 0
    for item in items:
        from_missing = item.codes[rows].astype(int) - MISSING
        blank, *counts = np.bincount(from_missing, minlength=len(item.levels) + 1).tolist()
        missing += blank
        if item.labels:
            named.update(dict(zip(item.labels, counts, strict=True)))
        elif item.categorical:
            numbers.update(dict(zip(item.levels.tolist(), counts, strict=True)))
        else:
            measured += sum(counts)
            ends += [item.levels[0], item.levels[-1]]
    found = {tidy(level): numbers[level] for level in sorted(numbers)} | named
    if measured:
        found[f"{min(ends):g} to {max(ends):g}"] = measured
    if missing:
        found["(missing)" if "missing" in found else "missing"] = missing
    return found
