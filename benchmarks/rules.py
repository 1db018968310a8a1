"""Milliseconds of CPU for a data set under the slower rules. Only the public API is used, so that
`against_release.py` can run this file under another checkout's Python."""

import json
import tempfile
import time
from pathlib import Path

import yaml

import simstudy

FULL = yaml.safe_load((Path(__file__).resolve().parent.parent / "configs/full.yaml").read_text())
PAPER = FULL["design"] | {"scales": ["A-A", "A-D", "B-C", "D-D"], "correlation": 0.4}
EIGHT_ITEMS = {"scales": ["A-B", "B-B"], "persons": [200, 400], "items": 8, "correlation": [0.5, 1.0]}
PARALLEL = {"method": "parallel", "draws": 100}
# The design, the analysis, and the replications that take a second or so.
WORK = {
    "major, the paper's sizes": (PAPER, {"rules": "major"}, 10),
    "parallel_axes and revised_parallel, 8 items": (
        EIGHT_ITEMS,
        {"rules": [{"method": "parallel_axes", "reference": "bootstrap", "draws": 100}, "revised_parallel"]},
        25,
    ),
    "parallel, the paper's sizes": (PAPER, {"rules": PARALLEL}, 10),
    "revised_parallel, the paper's sizes": (PAPER, {"rules": "revised_parallel"}, 3),
    "parallel on polychorics, five categories": (
        PAPER | {"categories": 5},
        {"estimators": "polychoric", "rules": PARALLEL},
        3,
    ),
}


def seconds(design: dict, analysis: dict, replications: int) -> tuple[float, int]:
    config = {"name": "work", "seed": 1, "replications": replications, "scale_types": FULL["scale_types"]}
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        out = simstudy.run(config | {"design": design, "analysis": analysis}, Path(folder, "out"), jobs=1)
        elapsed = time.process_time() - start
        return elapsed, len(simstudy.load(out)[["condition", "replication"]].drop_duplicates())


def milliseconds(design: dict, analysis: dict, replications: int) -> float:
    """A whole run, with its store, once its code is loaded."""
    seconds(design | {"scales": design["scales"][-1], "persons": design["persons"][0]}, analysis, 1)
    elapsed, data_sets = seconds(design, analysis, replications)
    return 1e3 * elapsed / data_sets


if __name__ == "__main__":
    print(json.dumps({name: milliseconds(*work) for name, work in WORK.items()}))
