"""Simulated tables with nothing wrong. `python tests/clean_tables.py N [FIRST_SEED]` counts refusals."""

import sys
import tempfile
from collections import Counter

import numpy as np
import pandas as pd

from simstudy.errors import InputError
from simstudy.files.items import select_items
from simstudy.files.reading import Reading


def cut(scores, thresholds):
    return (scores[:, :, None] > thresholds).sum(axis=2).astype(float)


def around(rng, scores, centres, spread):
    return cut(scores, np.asarray(centres) + rng.normal(0, spread, (scores.shape[1], 1)))


def some(rng, share, these, others):
    return np.where(rng.random(these.shape[1]) < share, these, others)


def booklets(rng, values):
    block = np.arange(values.shape[1]) * 4 // values.shape[1]
    booklet = rng.integers(4, size=(len(values), 1))
    return np.where((block == booklet) | (block == (booklet + 1) % 4), values, np.nan)


FIVE = [-1.4, -0.5, 0.4, 1.3]
KINDS = {
    "binary": lambda rng, z: around(rng, z, [0], 0.8),
    "hard items": lambda rng, z: around(rng, z, [1.3], 0.7),
    "ratings": lambda rng, z: 1 + around(rng, z, FIVE, 0.5),
    "skewed ratings": lambda rng, z: 1 + around(rng, z, np.linspace(-2.6, 0.3, 6), 0.4),
    "ratings from 0": lambda rng, z: around(rng, z, np.linspace(-2.2, 1.6, rng.choice([4, 10])), 0.3),
    "rare top category": lambda rng, z: around(rng, z, [0, 1.2, 2.2][-rng.integers(2, 4) :], 0.3),
    "partial credit": lambda rng, z: some(
        rng, 0.25, around(rng, z, [-0.3, 0.9], 0.6), around(rng, z, [0], 0.8)
    ),
    "mixed formats": lambda rng, z: some(rng, 0.4, 1 + around(rng, z, FIVE, 0.4), around(rng, z, [0], 0.8)),
    "booklets": lambda rng, z: booklets(rng, around(rng, z, [0], 0.8)),
    "sliders": lambda rng, z: np.clip(55 + 22 * z, 0, 100).round(),
    "counts": lambda rng, z: rng.poisson(np.exp(0.7 + 0.6 * z)).astype(float),
    "measurements": lambda rng, z: (
        (z + rng.uniform(0, 6, z.shape[1])) * 10 ** rng.uniform(-1, 2, z.shape[1])
    ).round(2),
    "reaction times": lambda rng, z: np.exp(6.4 + 0.4 * z).round(),
}
SIZES = {"tiny": (12, 20, 30), "usual": (100, 200, 500, 2000)}


def clean_table(kind, size, seed):
    """1 to 4 factors, loadings from 0.3 to 0.85, some reversed items, gaps, and three ways of naming."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    persons, items, factors = rng.choice(SIZES[size]), rng.integers(5, 41), rng.integers(1, 5)
    shared, factor_of = rng.uniform(0, 0.6), np.arange(items) * min(factors, items // 3) // items
    traits = np.sqrt(shared) * rng.normal(size=(persons, 1)) + np.sqrt(1 - shared) * rng.normal(
        size=(persons, 4)
    )
    loadings = rng.uniform(0.3, 0.85, items)
    if "ratings" in kind:
        loadings *= rng.choice([1, 1, -1], items)
    scores = loadings * traits[:, factor_of] + np.sqrt(1 - loadings**2) * rng.normal(size=(persons, items))
    values = KINDS[kind](rng, scores)
    values[rng.random(values.shape) < rng.choice([0, 0.05])] = np.nan
    names = [
        [f"q{n + 1}" for n in range(items)],
        [f"{'ABCD'[factor]}{n + 1}" for n, factor in enumerate(factor_of)],
        ["".join(rng.choice(list("aeiklmnorst"), 8)) for _ in range(items)],
    ]
    return pd.DataFrame(values, columns=names[rng.integers(3)])


def outcome(table):
    """Through a file, with the persons' names in every other one."""
    named = table.shape[1] % 2 == 0
    names = ["".join(chr(97 + int(digit)) for digit in f"{row:04}") for row in range(len(table))]
    with tempfile.TemporaryDirectory() as folder:
        table.set_axis(names).to_csv(f"{folder}/t.csv", index=named, index_label="name")
        try:
            selection = select_items(f"{folder}/t.csv", Reading())
        except InputError as error:
            return "refused", error.reason.replace(folder, "")
    if [item.name for item in selection.items] != list(table) or len(selection.table.lines) != len(table):
        return "misread", str(selection.notes + selection.table.notes)
    warnings = [warning for warning in selection.warnings if "transpose" not in warning]
    return ("warned", warnings[0]) if warnings else ("read", "")


if __name__ == "__main__":
    seeds = range(int(sys.argv[2]) if sys.argv[2:] else 0, 10**6)[: int(sys.argv[1])]
    for size in SIZES:
        totals = Counter()
        for kind in KINDS:
            for seed in seeds:
                result, message = outcome(clean_table(kind, size, seed))
                totals[result] += 1
                if message:
                    print(f"{size}, {kind}, seed {seed}: {result}: {message[:170]}")
        print(size, dict(totals))
