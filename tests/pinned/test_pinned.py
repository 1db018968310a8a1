"""Stored rows, and the numbers behind them, must not change unannounced.

Each YAML file here lists cases, as changes to one small study. Their answers are in `answers/`.
`python tests/pinned/test_pinned.py CASE...` pins a new case, or one whose method has a new version.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import simstudy
from simstudy.correlations import ESTIMATORS
from simstudy.measures import MEASURES
from simstudy.populations import POPULATIONS, parse_population
from simstudy.populations.faults import FAULTS
from simstudy.retention import RULES
from simstudy.smoothers import SMOOTHERS
from simstudy_cli.main import cli

HERE = Path(__file__).resolve().parent
CASES = {
    name: case for f in sorted(HERE.glob("*.yaml")) for name, case in yaml.safe_load(f.read_text()).items()
}
METHODS = {"estimators": "tetrachoric", "smoothers": "knol_berger", "rules": "kaiser"}
SCALE_TYPES = {
    "A": {"difficulty": {"uniform": {"mean": 0, "sd": 1}}, "discrimination": 1.5},
    "B": {
        "difficulty": {"normal": {"mean": 0.2, "sd": 0.8}},
        "discrimination": {"lognormal": {"median": 1.2, "sigma": 0.6}},
    },
    "Wild": {"difficulty": 0.5, "discrimination": {"normal": {"mean": 0.5, "sd": 1.5}}},
    "Noise": {"difficulty": 0, "discrimination": 0},
}


def study(case):
    design = {"persons": 150}
    population = {}
    if "population" not in case:
        design |= {"scales": "A-B", "items": 12, "correlation": 0.5}
        population = {"scale_types": SCALE_TYPES}
    return {
        "name": "pinned",
        "seed": 5,
        "replications": 10,
        **population,
        **{key: value for key, value in case.items() if key not in (*METHODS, "tolerance")},
        "design": design | case.get("design", {}),
        "analysis": {kind: case.get(kind, default) for kind, default in METHODS.items()},
    }


def answers(case, folder):
    replay = ["replay", str(folder / "study"), "--out", str(folder / "replay")]
    if "data" in case.get("population", ()):
        file = str(HERE.parents[1] / case["population"]["data"])
        case, replay = case | {"population": case["population"] | {"data": file}}, [*replay, "--data", file]
    simstudy.run(study(case), folder / "study", jobs=1)
    result = CliRunner().invoke(cli, replay)
    assert result.exit_code == 0, result.output
    rows = simstudy.load(folder / "study")
    definitions = json.loads((folder / "study/manifest.json").read_text())["definitions"]
    sums = {name: float(rows[name].sum()) for name in case.get("measures", ())}
    for file in sorted((folder / "replay").glob("*.csv")):
        if file.name.startswith(("responses", "correlation", "smoothed", "statistics")):
            values = pd.read_csv(file).select_dtypes("number").fillna(-1).to_numpy(dtype=float).ravel()
            # Unequal weights, so that values which trade places change the sum.
            sums[file.stem] = float(np.abs(values) @ (2 + np.sin(np.arange(len(values)))))
    return {
        "versions": {
            k: v["version"]
            for k, v in definitions.items()
            if k.startswith(("analysis", "generator", "measure"))
        },
        "rows": {
            column: " ".join(map(str, rows[column]))
            for column in ("true_dimensions", "dimensions", "indefinite", "dropped_items")
        },
        "sums": sums,
    }


@pytest.mark.parametrize("name", CASES)
def test_answers_are_as_pinned(name, tmp_path):
    pinned = json.loads((HERE / f"answers/{name}.json").read_text())
    found = answers(CASES[name], tmp_path)
    assert found["versions"] == pinned["versions"]
    assert found["rows"] == pinned["rows"]
    assert found["sums"] == pytest.approx(pinned["sums"], rel=CASES[name].get("tolerance", 1e-6))


@pytest.mark.parametrize(
    ("kind", "family"), [("estimators", ESTIMATORS), ("smoothers", SMOOTHERS), ("rules", RULES)]
)
def test_every_method_is_pinned(kind, family):
    assert {family.parse(case[kind]).method for case in CASES.values() if kind in case} >= set(family.members)


def test_every_population_and_measure_is_pinned():
    pinned = {parse_population(case["population"]).method for case in CASES.values() if "population" in case}
    assert pinned | {"scales"} >= set(POPULATIONS.members)
    assert {name for case in CASES.values() for name in case.get("measures", ())} >= set(MEASURES.members)


def test_every_fault_is_pinned():
    listed = [case.get("population", case).get("faults", ()) for case in CASES.values()]
    assert {FAULTS.parse(fault).method for faults in listed for fault in faults} >= set(FAULTS.members)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            text = json.dumps(answers(CASES[name], Path(scratch)), indent=1)
        (HERE / f"answers/{name}.json").write_text(text + "\n")
