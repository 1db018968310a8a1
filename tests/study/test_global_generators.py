"""A user's Python function may draw from numpy's and Python's global generators."""

import random
import sys
from pathlib import Path

import numpy as np
import pytest

from simstudy.correlations import ESTIMATORS
from simstudy.evidence import Evidence
from simstudy.numerics.work import Work
from simstudy.retention import RULES
from simstudy.study.in_memory import rows_of
from support import factor_config, ratings, responses

SOURCE = """
import random, time
import numpy as np
from simstudy import FactorModel
from simstudy.correlations import ESTIMATORS
from simstudy.numerics.work import Work

AT_IMPORT = np.random.rand()

def noise():
    first = np.random.rand()
    time.sleep(0.0001)  # lets another thread in
    second = random.random()
    assert first != second
    return (first + second + AT_IMPORT) / 3

class Model(FactorModel):
    def traits(self, persons, rng):
        return np.random.standard_normal((1, persons))

def population(rng):
    return Model(np.full((6, 1), 0.5 + 0.4 * noise()))

def estimator(responses):
    return np.clip((1 + noise()) * np.corrcoef(responses.T), -1, 1)

def smoother(matrix):
    shift = noise() - np.linalg.eigvalsh(matrix)[0]
    return (matrix + shift * np.eye(len(matrix))) / (1 + shift)

def rule(evidence):
    noise()
    evidence.matrix  # calls the smoother, unless another rule has
    return int(6 * noise())

def measure(model, evidence, decision):
    return noise()

def nesting(evidence):
    own = ESTIMATORS.build("chancy:estimator")
    return len(Work(2).map(own.estimate, [evidence.data] * 2))
"""


@pytest.fixture(autouse=True)
def module(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path().resolve())])
    Path("chancy.py").write_text(SOURCE)
    yield
    sys.modules.pop("chancy", None)


def rows(rules, threads=1, **changes):
    sys.modules.pop("chancy", None)
    analysis = {"estimators": "chancy:estimator", "smoothers": "chancy:smoother", "rules": rules}
    study = factor_config(analysis=analysis, measures="chancy:measure", replications=15)
    study |= {"design": {"persons": 40}, "population": "chancy:population"} | changes
    return [row for row in rows_of(study, Work(threads)) if row["rule"] == "chancy:rule"]


def test_rows_depend_on_the_seed_but_not_on_other_rules_threads_or_the_callers_generators():
    alone = rows(["chancy:rule"])
    assert len({row["chancy:measure"] for row in alone}) == 15 and any(row["indefinite"] for row in alone)
    assert len({row["dimensions"] for row in alone}) > 1
    np.random.seed(5)
    assert rows(["kaiser", "chancy:rule"], threads=3) == alone
    assert rows(["chancy:rule"], seed=8) != alone


def test_the_callers_generators_are_left_as_they_were():
    def next_numbers(between):
        np.random.seed(1)
        random.seed(1)
        np.random.standard_normal()  # leaves its twin in store
        between()
        return np.random.standard_normal(3).tolist(), random.random()

    assert next_numbers(lambda: rows(["chancy:rule"], threads=2)) == next_numbers(lambda: None)


def test_an_estimator_answers_by_the_seed_and_on_shared_references_by_their_values_alone():
    estimator, data = ESTIMATORS.build("chancy:estimator"), ratings()
    matrices = [
        Evidence.of(responses(data), seed, 1, estimator=estimator).estimate.matrix for seed in (1, 1, 2)
    ]
    assert (matrices[0] == matrices[1]).all() and (matrices[0] != matrices[2]).any()
    batch = np.random.default_rng(0).standard_normal((3, 4, 30))
    assert (estimator.estimate_each(batch)[::-1] == estimator.estimate_each(batch[::-1])).all()


def test_a_function_may_start_work_that_calls_another():
    assert RULES.build("chancy:nesting").answer(Evidence.of(responses(ratings()), 1, 1)).dimensions == 2
