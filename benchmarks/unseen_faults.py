"""The verdict under six faults that played no part in its making, and six that guided its training.

python benchmarks/unseen_faults.py [SEED [SAMPLES]]. A test has 1 to 5 factors of 6 to 10 items, loadings from
0.5 to 0.8, factors that correlate up to 0.5, and 300 to 2,000 persons. A third of the ratings are reversed.
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from simstudy.evidence import Evidence
from simstudy.model import item_names
from simstudy.responses import Responses
from simstudy.retention import Major

CUTS = np.array([-1.5, -0.5, 0.5, 1.5])
SURE = 0.9


def latent_responses(rng: np.random.Generator, factors: int) -> np.ndarray:
    """Persons x items, with the items in a random order."""
    persons, correlation = int(rng.integers(300, 2001)), rng.uniform(0, 0.5)
    traits = np.sqrt(correlation) * rng.normal(size=(persons, 1))
    traits = traits + np.sqrt(1 - correlation) * rng.normal(size=(persons, factors))
    common = rng.permutation(traits.repeat(rng.integers(6, 11, factors), axis=1), axis=1)
    loadings = rng.uniform(0.5, 0.8, common.shape[1])
    return loadings * common + np.sqrt(1 - loadings**2) * rng.normal(size=common.shape)


def ratings(rng: np.random.Generator, latent: np.ndarray, stretch: np.ndarray | float = 1.0) -> np.ndarray:
    items = latent.shape[1]
    signs = np.where(rng.random(items) < 1 / 3, -1, 1)
    return np.digitize((latent * signs + rng.normal(0, 0.3, items)) * stretch, CUTS)


def exam(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    return (latent > rng.uniform(-1, 1, latent.shape[1])).astype(int)


def some(rng: np.random.Generator, among: int, low: float, high: float) -> np.ndarray:
    return rng.random(among) < rng.uniform(low, high)


def zigzag(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """3 to 10% draw a pattern on the sheet: 1, 2, 3, 4, 5, 4, 3, ..., from any point."""
    values, wave = ratings(rng, latent), np.array([0, 1, 2, 3, 4, 3, 2, 1])
    drawing = np.flatnonzero(some(rng, len(values), 0.03, 0.1))
    starts = rng.integers(len(wave), size=(len(drawing), 1))
    values[drawing] = wave[(starts + np.arange(values.shape[1])) % len(wave)]
    return values


def extreme_style(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """Persons differ widely in how much they use the ends of the scale."""
    return ratings(rng, latent, rng.lognormal(0, rng.uniform(0.3, 0.7), (len(latent), 1)))


def carry_over(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """A third of the persons repeat their last answer on 20 to 50% of the items."""
    values, chances = ratings(rng, latent), some(rng, len(latent), 0.33, 0.33) * rng.uniform(0.2, 0.5)
    for item in range(1, values.shape[1]):
        repeating = rng.random(len(values)) < chances
        values[repeating, item] = values[repeating, item - 1]
    return values


def flipped_page(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """The scale runs the other way on the second page, and 5 to 15% do not notice."""
    values = ratings(rng, latent)
    cells = np.outer(some(rng, len(values), 0.05, 0.15), np.arange(values.shape[1]) >= values.shape[1] / 2)
    return np.where(cells, len(CUTS) - values, values)


def leaked_items(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """5 to 15% know the answers to 20 to 40% of an exam's items."""
    values = exam(rng, latent)
    return values | np.outer(some(rng, len(values), 0.05, 0.15), some(rng, values.shape[1], 0.2, 0.4))


def rapid_guessing(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """10 to 30% lose interest somewhere in an exam's second half, and guess among four options."""
    values = exam(rng, latent)
    onsets = np.where(some(rng, len(values), 0.1, 0.3), rng.uniform(0.5, 1, len(values)), 1) * values.shape[1]
    return np.where(np.arange(values.shape[1]) >= onsets[:, None], rng.random(values.shape) < 0.25, values)


def skipped_line(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """3 to 10% miss a line of the sheet, so that each later answer stands one item too early."""
    values = ratings(rng, latent)
    for person in np.flatnonzero(some(rng, len(values), 0.03, 0.1)):
        line = rng.integers(values.shape[1] - 1)
        values[person, line:] = np.roll(values[person, line:], -1)
    return values


def tiring(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """10 to 30% choose the middle more and more often, and at the end nearly always."""
    values = ratings(rng, latent)
    chances = np.outer(some(rng, len(values), 0.1, 0.3), np.linspace(0, 0.9, values.shape[1]))
    return np.where(rng.random(values.shape) < chances, len(CUTS) // 2, values)


def copying(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """5 to 15% copy most of an exam from one of five others."""
    values = exam(rng, latent)
    cells = some(rng, len(values), 0.05, 0.15)[:, None] & (rng.random(values.shape) < 0.8)
    return np.where(cells, values[rng.integers(5, size=len(values))], values)


def faking(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """10 to 25% present themselves well, by 1 SD, on the 30 to 50% of the items that invite it."""
    return ratings(
        rng, latent + np.outer(some(rng, len(latent), 0.1, 0.25), some(rng, latent.shape[1], 0.3, 0.5))
    )


def other_coding(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """The site of 10 to 30% offered only disagree, neutral and agree, and coded them 1, 2 and 3."""
    values = ratings(rng, latent)
    return np.where(some(rng, len(values), 0.1, 0.3)[:, None], np.sign(values - 2) + 1, values)


def blanks_as_lowest(rng: np.random.Generator, latent: np.ndarray) -> np.ndarray:
    """10 to 30% leave up to half of the items blank, and the file has the lowest answer there."""
    values = ratings(rng, latent)
    chances = some(rng, len(values), 0.1, 0.3) * rng.uniform(0, 0.5, len(values))
    return np.where(rng.random(values.shape) < chances[:, None], 0, values)


FAMILIAR = (zigzag, extreme_style, carry_over, flipped_page, leaked_items, rapid_guessing)
UNSEEN = (skipped_line, tiring, copying, faking, other_coding, blanks_as_lowest)


def main(seed: int = 1, samples: int = 100) -> None:
    print(f"{'Fault':<16}{'right':>8}{'wrong above 0.9':>18}")
    for number, fault in enumerate(FAMILIAR + UNSEEN):
        rng, found = np.random.default_rng([seed, number]), []
        for sample in range(samples):
            factors = int(rng.integers(1, 6))
            codes = fault(rng, latent_responses(rng, factors)).T.astype(np.int8)
            decision = Major().answer(Evidence.of(Responses(codes, item_names(len(codes))), sample, 1))
            right = decision.dimensions == factors
            found.append([right, not right and decision.probabilities.max() > SURE])
        right, sure_and_wrong = 100 * np.mean(found, axis=0)
        print(f"{fault.__name__:<16}{right:8.0f}{sure_and_wrong:18.0f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
