"""How many decisions a study's shortcuts change: `precision: study` against `tight`, on the same draws.

`python benchmarks/precision.py [SCALE]` multiplies the replications by SCALE.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from common import CONFIGS, full_config

import simstudy


def shipped(name: str, replications: int, **changes: object) -> dict:
    config = yaml.safe_load((CONFIGS / f"{name}.yaml").read_text())
    del config["tables"]
    return config | {"replications": replications} | changes


def parallel_rules(reference: str) -> list[dict]:
    """They share their draws, so each further one costs little."""
    return [
        {"method": "parallel", "reference": reference, "draws": 100, "percentile": level, "label": str(level)}
        for level in (50, 95, 99, "mean")
    ]


def studies() -> dict[str, dict]:
    paper = full_config()["design"]
    rare = {"factors": 2, "items_per_factor": 6, "loadings": {"uniform": [0.3, 0.9]}}
    rare["thresholds"] = {"uniform": [-2.6, 2.6]}
    brackets = {"smoothers": ["higham", "bentler_yuan"], "rules": parallel_rules("coin_flip")[:2]}
    return {
        "smoothers, the paper's design": full_config(
            replications=40, analysis=full_config()["analysis"] | brackets
        ),
        "smoothers, few persons and up to 80 items": full_config(
            replications=3, design=paper | {"persons": [40, 120], "items": [20, 80]}, analysis=brackets
        ),
        "draws, Green's design": shipped("green-2016", 60),
        "draws, Lim and Jahng's design": shipped("lim-jahng-2019", 1),
        "draws, the paper's design": full_config(
            replications=4, analysis={"rules": parallel_rules("permutation")}
        ),
        "draws, 12 items of which some are rare": {
            "name": "rare",
            "seed": 1,
            "replications": 1000,
            "design": {"persons": [100, 300]},
            "population": rare,
            "analysis": {"rules": parallel_rules("permutation")},
        },
    }


def compare(config: dict) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        study, tight = (
            simstudy.load(simstudy.run(config | {"precision": level}, Path(folder, level)))
            for level in ("study", "tight")
        )
    differ = study["dimensions"].fillna(-1) != tight["dimensions"].fillna(-1)
    return {
        "decisions": len(differ),
        "differ": differ.sum(),
        "fallbacks": (study["fallback"] | tight["fallback"]).sum(),
    }


def main(scale: int) -> None:
    rows = {
        name: compare(config | {"replications": scale * config["replications"]})
        for name, config in studies().items()
    }
    table = pd.DataFrame(rows).T
    table.loc["all"] = table.sum()
    print(table.assign(per_10000=1e4 * table["differ"] / table["decisions"]).round(2).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
