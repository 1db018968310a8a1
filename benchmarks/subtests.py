"""The verdict and the levels on sub-tests of real inventories, against the designed number of scales.

python benchmarks/subtests.py FOLDER [--count 1000] [--seed 1]

FOLDER holds `scales.json`, as {inventory: {scale: [item, ...]}}, and `<inventory>.csv` for each inventory.
A sub-test draws an inventory, some of its scales, some of each scale's items, and some of its persons.
An inventory with too few persons gives all that it has.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from simstudy.config.bank_reader import read_bank
from simstudy.config.key_file import read_key
from simstudy.evidence import Evidence
from simstudy.populations.real import RealData
from simstudy.retention import Major
from simstudy.retention.levels import Levels

MOST_SCALES = 6
ITEMS_A_SCALE = (4, 20)
PERSONS = (200, 500, 1000, 2000)
CLAIMS = (0, 0.5, 0.7, 0.9, 0.99, 1)


def inventory(file: Path, scales: dict[str, list[str]]) -> RealData:
    """The population of one inventory's sub-tests."""
    fewest, most = ITEMS_A_SCALE
    population = RealData(
        data=file.name,
        scales=scales,
        factors={"uniform": [1, min(len(scales), MOST_SCALES)]},
        items_per_factor=[{"uniform": [fewest, min(len(items), most)]} for items in scales.values()],
    )
    population = population.drawing_from(read_bank(file, read_key(scales), population.reading))
    population.check()
    return population


def subtests(folder: Path, seed: int) -> Iterator[tuple[str, int, Evidence]]:
    """Without end: an inventory's name, the number of scales drawn from it, and the data."""
    keys = json.loads((folder / "scales.json").read_text(encoding="utf-8"))
    populations = {name: inventory(folder / f"{name}.csv", scales) for name, scales in keys.items()}
    rng = np.random.default_rng(seed)
    while True:
        name = str(rng.choice(sorted(keys)))
        population = populations[name]
        data = population.draw(min(int(rng.choice(PERSONS)), population.bank.responses.persons), rng)
        yield name, data.dimensions, Evidence.of(data.responses, seed, seed)


def outcome(name: str, designed: int, evidence: Evidence) -> dict[str, object]:
    decision = Major().decide(evidence)
    counts = Levels(Major().reads(evidence), decision.dimensions, decision.styles).counts
    return {
        "inventory": name,
        "claim": decision.probabilities[decision.dimensions],
        "verdict": decision.dimensions == designed,
        "a level": designed in counts,
        "one level": len(counts) == 1,
        "three levels": len(counts) == 3,
    }


def report(rows: pd.DataFrame) -> None:
    shares = rows.drop(columns="claim").set_index("inventory")
    table = 100 * shares.groupby("inventory").mean()
    table.loc["all"] = 100 * shares.mean()
    print(f"Percent of {len(rows):,} sub-tests whose designed count is the verdict, or a level; and with")
    print(f"one level, or three\n{table.round(1).to_string()}\n")
    bands = rows.groupby(pd.cut(rows["claim"], CLAIMS), observed=True)
    calibration = bands.agg(
        subtests=("claim", "size"), claimed=("claim", "mean"), matched=("verdict", "mean")
    )
    print(
        f"The verdict's probability, and how often it matched the design\n{calibration.round(2).to_string()}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with threadpool_limits(1):
        drawn = islice(subtests(given.folder, given.seed), given.count)
        report(pd.DataFrame(outcome(*subtest) for subtest in drawn))
