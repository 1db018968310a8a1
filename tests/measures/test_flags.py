"""Measures of a comparison of groups, on a bias too large to miss."""

from dataclasses import replace

import numpy as np
import pytest

from simstudy.correlations import Pearson
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.measures import MEASURES
from simstudy.populations import parse_population

POPULATION = {"factors": 1, "items_per_factor": 8, "loadings": 0.7}


@pytest.fixture(scope="module")
def data():
    groups = {"means": [0, 0.5], "biased": {"items": [1], "shift": 1}}
    return parse_population(POPULATION | {"groups": groups}).draw(2000, np.random.default_rng(0))


def value(method, data, biased=(1,), **options):
    """Against a truth that calls these items biased. In the data, the first is."""
    shifts = np.array([np.zeros(8), np.isin(np.arange(1, 9), biased)])
    truth = data.model.with_groups(replace(data.model.groups, shifts=shifts))
    evidence = Evidence.of(data.responses, 1, 1, estimator=Pearson())
    return MEASURES.build(method, **options).value(truth, evidence, None)


@pytest.mark.parametrize(("biased", "true", "false"), [([1], 1, 0), ([1, 2], 0.5, 0), ([2], 0, 1)])
def test_flags_are_judged_by_the_truth(data, biased, true, false):
    assert (value("true_flags", data, biased), value("false_flags", data, biased)) == (true, false)


def test_a_shift_rejects_the_step_of_intercepts_alone(data):
    steps = ("configural", "loadings", "intercepts")
    assert [value("step_rejection", data, step=step, alpha=0.001) for step in steps] == [0, 0, 1]
    with pytest.raises(MethodError, match="no step of thresholds"):
        value("step_rejection", data, step="thresholds")
