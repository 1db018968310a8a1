"""A user's own population, estimator and measure, in one study."""

import sys
from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.errors import InputError

SOURCE = """
import numpy as np
from simstudy import FactorModel

def one_or_two(rng, highest=0.9):
    factors = rng.integers(1, 3)
    return FactorModel(np.eye(factors).repeat(5, axis=0) * rng.uniform(0.7, highest))

def moody(rng):
    if rng.random() > 0.7:
        raise KeyError("oops")
    return one_or_two(rng)

def no_model(rng):
    return np.eye(3)

def correlate(responses):
    matrix = np.corrcoef(responses.T)
    responses[:] = 0
    return matrix

def covary(responses):
    return np.cov(responses.T)

def surplus(model, evidence, decision, times=1):
    return times * (decision.dimensions - model.dimensions) + evidence.items
"""


@pytest.fixture(autouse=True)
def module(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("home_made.py").write_text(SOURCE)
    yield
    sys.modules.pop("home_made", None)


def rows(population, **more):
    study = {"name": "own", "seed": 1, "replications": 30, "design": {"persons": 300}}
    study |= {"population": population, "analysis": {"rules": "kaiser"}} | more
    return simstudy.load(simstudy.run(study, "out", jobs=1))


def test_they_run_like_ours():
    estimators = ["home_made:correlate", "pearson", "home_made:covary"]
    rule = {"method": "parallel", "draws": 10}
    found = rows(
        {"method": "home_made:one_or_two", "options": {"highest": 1.3}},
        analysis={"estimators": estimators, "rules": rule},
        measures={"method": "home_made:surplus", "options": {"times": 3}, "label": "surplus"},
    )
    own, ours, wrong = (found[found.estimator == name] for name in estimators)
    assert set(own.true_dimensions) == {1, 2} and own.correct.all() and ours.correct.all()
    assert 15 < own.impossible_draws.sum() < 50  # half of the loadings are above 1
    np.testing.assert_array_equal(own.surplus, 5 * own.true_dimensions)
    assert (
        wrong.error.str.contains("did not return a correlation matrix").all() and wrong.surplus.isna().all()
    )


def test_a_population_that_raises_fails_those_replications():
    found = rows("home_made:moody")
    assert set(found.error.dropna()) == {"home_made:moody raised KeyError: 'oops'"}
    assert len(found) == 30 and found.correct.sum() == found.error.isna().sum() > 10


def test_a_population_that_returns_no_model_is_refused_before_the_run():
    with pytest.raises(InputError, match=r"should return a simstudy\.FactorModel"):
        rows("home_made:no_model")
    assert not Path("out").exists()
