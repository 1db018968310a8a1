"""Groups with known differences, made without simstudy's generator."""

import numpy as np

from support import frame

LOADINGS = np.array([0.8, 0.6, 0.7, 0.5, 0.75] * 2)
KEY = {"scales": {"A": ["q1:q5"], "B": ["q6:q10"]}}


def in_groups(persons=600, means=(0, 0.5), categories=(5,), shifts=None, missing=0.0, seed=0):
    """Two scales of five items, and a column `g`. Later groups vary more. `shifts` are the last group's,
    by item from 1. `categories` repeats over the items, and is empty for measurements."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(means)), persons)
    traits = rng.standard_normal((len(group), 2)) @ np.array([[1, 0.3], [0, np.sqrt(0.91)]])
    traits = np.array(means)[group, None] + (1 + 0.15 * group[:, None]) * traits
    values = np.repeat(traits, 5, axis=1) * LOADINGS
    values += rng.standard_normal(values.shape) * np.sqrt(1 - LOADINGS**2)
    for item, shift in (shifts or {}).items():
        values[group == group[-1], item - 1] += shift
    for item, count in enumerate(np.resize(categories, 10) if categories else ()):
        cuts = 0.2 + 0.7 * np.sin(item) + np.linspace(-1.5, 1.5, count + 1)[1:-1]
        values[:, item] = np.digitize(values[:, item], cuts)
    values[rng.random(values.shape) < missing] = np.nan
    return frame(values).assign(g=group)
