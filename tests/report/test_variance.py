from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.report.nested_loop import nested_loop
from simstudy.report.study_plots import extraction
from simstudy.report.summary import summarise
from simstudy.report.variance import NOISE, variance_shares
from simstudy.store.folder import Store
from support import factor_config, run

CROSSED = {"persons": [60, 200, 300], "k": [1, 2], "loading": [0.4, 0.6]}
CORNER = {"persons": [60, 90], "k": 3, "loading": [0.6, 0.7]}


def explained(values, *groupings):
    """By least squares on indicator columns."""
    design = np.hstack([pd.get_dummies(groups).to_numpy(dtype=float) for groups in groupings])
    return np.var(design @ np.linalg.lstsq(design, values)[0]) / np.var(values) * 100


@pytest.mark.parametrize("design", [CROSSED, [CROSSED, CORNER]])
def test_shares_are_those_of_least_squares(design):
    run(factor_config(measures="correlation_rmse") | {"design": design})
    rows = simstudy.summary("out").query("smoother == 'higham'")
    shares = variance_shares(summarise(Store(Path("out"))), "correlation_rmse")
    values = rows["correlation_rmse"].to_numpy()
    expected = {factor: explained(values, rows[factor]) for factor in CROSSED}
    for a, b in combinations(CROSSED, 2):
        cells = rows.groupby([a, b]).ngroup()
        expected[f"{a} x {b}"] = explained(values, cells) - explained(values, rows[a], rows[b])
    assert {term: shares[term][1] for term in expected} == pytest.approx(expected, abs=1e-5)
    assert next(iter(shares)) == "persons" and list(shares)[-1] == NOISE


def test_the_config_chooses_the_factors_of_the_plots():
    def drawn(**changes):
        run(factor_config(**changes))
        summary = summarise(Store(Path("out")))
        loops = [text.get_text().split(":")[0] for text in nested_loop(summary).axes[-1].texts]
        return [axes.get_title() for axes in extraction(summary).axes], loops

    assert drawn()[0] == ["true dimensions 1", "true dimensions 2"]
    assert drawn(plots={"panels": "loading", "loops": "k"}) == (["loading 0.5", "loading 0.8"], ["k"])
