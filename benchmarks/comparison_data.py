"""The rule comparison_data: its speed, and its share of the evidence in docs/which-rule.md.

python benchmarks/comparison_data.py speed
python benchmarks/comparison_data.py studies
"""

import sys
import time

import numpy as np
import yaml
from common import CONFIGS, ROOT
from threadpoolctl import threadpool_limits

import simstudy
from simstudy.evidence import Evidence
from simstudy.model import FactorModel
from simstudy.retention import ComparisonData

PERSONS, ITEMS, DATA_SETS = 500, 20, 5
THRESHOLDS = {"binary": [0.3], "five categories": [-1.2, -0.4, 0.4, 1.2], "continuous": None}


def seconds(factors: int, cuts: list[float] | None) -> float:
    """The mean CPU time for a data set, after one that loads the kernels."""
    loadings = 0.6 * (np.arange(ITEMS)[:, None] % factors == np.arange(factors))
    thresholds = None if cuts is None else np.tile(cuts, (ITEMS, 1))
    model, times = FactorModel(loadings, 0.3 + 0.7 * np.eye(factors), thresholds), []
    for seed in range(DATA_SETS + 1):
        evidence = Evidence.of(model.sample(PERSONS, np.random.default_rng(seed)), seed, seed)
        start = time.process_time()
        ComparisonData().answer(evidence)
        times.append(time.process_time() - start)
    return float(np.mean(times[1:]))


def speed() -> None:
    with threadpool_limits(1):
        for kind, cuts in THRESHOLDS.items():
            print(
                kind,
                *(f"{factors} factors: {seconds(factors, cuts):.2f} s" for factors in (1, 3, 5)),
                sep="; ",
            )


def studies() -> None:
    """The first data set of half the conditions: it costs several times as much as all other rules."""
    for name in ("rules", "robustness"):
        config = yaml.safe_load((CONFIGS / f"{name}.yaml").read_text())
        config |= {"name": f"{name}-comparison-data", "analysis": {"rules": "comparison_data"}}
        simstudy.run(config, ROOT / "results" / config["name"], replications=1, shard="1/2")


if __name__ == "__main__":
    {"speed": speed, "studies": studies}[sys.argv[1]]()
