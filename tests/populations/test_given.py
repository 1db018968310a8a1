"""A user's population that returns responses with their truth."""

import sys
from pathlib import Path

import pytest

import simstudy
from simstudy.errors import InputError

SOURCE = """
import numpy as np
import pandas as pd
from simstudy import FactorModel

def ratings(rng, persons, blocks=2):
    traits = rng.normal(size=(persons, blocks)).repeat(4, axis=1)
    values = np.digitize(traits + 0.6 * rng.normal(size=traits.shape), [-1, 0, 1]) - 1.0
    values[0, 0] = np.nan
    return pd.DataFrame(values, columns=[f"q{n}" for n in range(4 * blocks)]), blocks

def skewed(rng, persons):
    # Nobody gives the second item a 1, nor the third a 5. The last is yes or no.
    return rng.integers([1, 2, 1, 0], [6, 6, 5, 2], (persons, 4)), 0

def spins(rng, persons):
    return rng.choice([-1, 1], (persons, 3)), 0

def far_apart(rng, persons):
    return rng.integers(0, 3, (persons, 3)) + [0, 0, 100], 0

def times(rng, persons):
    return rng.lognormal(size=(persons, 3)), 0

def own_persons(rng, persons=3):
    return FactorModel(np.full((persons, 1), 0.7))

def fixed_rows(rng):
    return rng.normal(size=(50, 3)), 0

def words(rng, persons):
    return [["yes", "no"]] * persons, 1

def no_count(rng, persons):
    return rng.normal(size=(persons, 3)), 1.5
"""


@pytest.fixture(autouse=True)
def module(scratch_folder, monkeypatch):
    Path("responders.py").write_text(SOURCE)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("responders", None)


def study(function, measures=(), **settings):
    return {
        "name": "given",
        "seed": 1,
        "replications": 3,
        "design": {"persons": 300},
        "population": {"method": f"responders:{function}", **settings},
        "analysis": {"rules": "map"},
        "measures": list(measures),
    }


def test_responses_are_analysed_against_their_truth():
    rows = simstudy.load(simstudy.run(study("ratings", options={"blocks": 3}), jobs=1))
    assert rows[["estimator", "true_dimensions", "dimensions"]].values.tolist() == [["polychoric", 3, 3]] * 3


def test_a_rating_of_minus_one_is_an_answer_and_faults_act():
    drawn = simstudy.simulate(study("ratings", faults={"method": "no_symptom", "share": 0.5}))
    assert drawn.model is None and drawn.responses.isna().sum().sum() == 1
    assert set(drawn.responses["q1"]) == {0, 1, 2, 3}
    assert drawn.responses[drawn.persons["no_symptom"] == 1].max().max() == 0


def answers(responses):
    return [sorted(set(responses[item])) for item in responses]


@pytest.mark.parametrize(
    ("function", "codes"),
    [
        ("skewed", [[1, 2, 3, 4, 5], [2, 3, 4, 5], [1, 2, 3, 4], [0, 1]]),
        ("spins", [[0, 1]] * 3),
        ("far_apart", [[0, 1, 2]] * 3),
    ],
)
def test_an_answer_has_one_code_in_all_the_items(function, codes):
    assert answers(simstudy.simulate(study(function)).responses) == codes


def test_a_straight_liner_gives_one_answer_even_where_nobody_else_gave_it():
    drawn = simstudy.simulate(study("skewed", faults={"method": "straight_lining", "share": 0.5}))
    careless = drawn.responses[drawn.persons["straight_lining"] == 1]
    assert (careless.iloc[:, :3].nunique(axis=1) == 1).all()
    assert answers(careless) == [[1, 2, 3, 4, 5]] * 3 + [[0, 1]]


def test_measurements_stay_as_they_are():
    assert simstudy.simulate(study("times")).responses["item1"].nunique() == 300


def test_a_parameter_persons_with_a_default_is_left_alone():
    assert simstudy.simulate(study("own_persons")).responses.shape == (300, 3)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (study("ratings", ["loading_rmse"]), "needs the true factor model"),
        (study("ratings", clusters={"size": 5, "icc": 0.1}), "need a factor model"),
        (study("fixed_rows"), "Let it take `persons`"),
        (study("words"), "as finite numbers"),
        (study("no_count"), "returned 1.5 dimensions"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(config, message):
    with pytest.raises(InputError, match=message):
        simstudy.run(config, "out", jobs=1)
    assert not Path("out").exists()
