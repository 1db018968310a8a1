"""Measures that name a model."""

import numpy as np
import pytest

import simstudy
from simstudy.correlations import Polychoric
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.measures import MEASURES
from simstudy.model import FactorModel
from support import factor_config, frame, responses, run

LOADINGS = np.kron(np.eye(2), [[0.8], [0.7], [-0.6], [0.5]])
TRUTH = FactorModel(LOADINGS, [[1, 0.5], [0.5, 1]], [-0.5, 0.5])
CROSSED = {"method": "confirmatory", "scales": {"A": [1, 2, 5, 6], "B": [3, 4, 7, 8]}}


def evidence(seed=0):
    return Evidence.of(TRUTH.sample(600, np.random.default_rng(seed)), 1, 1, estimator=Polychoric())


def value(method, data, **options):
    return MEASURES.parse({"method": method, **options}).value(TRUTH, data, None)


def test_a_study_measures_what_analyze_prints():
    data = evidence()
    result = simstudy.analyze(frame(data.data.by_item.T), scales={"A": ["q1:q4"], "B": ["q5:q8"]}, draws=20)
    for index in ("chi_square", "cfi", "tli", "rmsea", "srmr"):
        assert value(index, data) == pytest.approx(getattr(result.confirmatory.fit, index))
    assert value("cfi", data, model="one") == pytest.approx(result.confirmatory.alternatives["one"].fit.cfi)
    for model, loadings in (
        ("exploratory", result.factor_loadings),
        ("correlated", result.confirmatory.loadings),
    ):
        error = np.sqrt(np.square(loadings[["A", "B"]].to_numpy() - LOADINGS).mean())
        assert value("loading_rmse", data, model=model) == pytest.approx(error)


def test_a_study_sets_aside_the_persons_whom_analyze_does():
    truth = FactorModel(np.tile(LOADINGS, (2, 1)), thresholds=[-1.2, -0.4, 0.4, 1.2])
    codes = np.array(truth.sample(600, np.random.default_rng(0)).by_item.T)
    codes[:40] = 4
    result = simstudy.analyze(
        frame(codes), scales={"A": ["q1:q4", "q9:q12"], "B": ["q5:q8", "q13:q16"]}, draws=20
    )
    data = Evidence.of(responses(frame(codes)), 1, 1, estimator=Polychoric())
    assert len(result.set_aside) >= 40
    chi_square = MEASURES.build("chi_square").value(truth, data, None)
    assert chi_square == pytest.approx(result.confirmatory.fit.chi_square)


def test_the_test_keeps_its_level_and_the_intervals_cover():
    samples = [evidence(seed) for seed in range(200)]
    # Three Monte Carlo errors.
    assert np.mean([value("rejection", each) for each in samples]) == pytest.approx(0.05, abs=0.046)
    assert np.mean([value("loading_coverage", each) for each in samples]) == pytest.approx(0.95, abs=0.02)
    assert all(value("rejection", each, model="one") for each in samples[:20])


def test_a_data_set_without_a_solution_counts_against_the_model():
    data = evidence()
    assert value("proper_solution", data, model=CROSSED) == value("cfi", data, model=CROSSED, above=0) == 0
    assert value("loading_coverage", data, model=CROSSED) == 0
    assert value("rejection", data, model=CROSSED) == 1
    assert 0 < value("cfi", data, model=CROSSED, allow_improper=True) < 0.95
    with pytest.raises(MethodError, match="improper"):
        value("cfi", data, model=CROSSED)
    with pytest.raises(MethodError, match="3 fitted factors cannot be compared"):
        value("loading_coverage", data, model=CROSSED | {"form": "bifactor"})


@pytest.mark.parametrize(
    ("measure", "says"),
    [
        ({"method": "cfi", "model": "exploratory"}, "no errors or tests"),
        ({"method": "cfi", "model": CROSSED}, "each of the 5 items"),
        ({"method": "cfi", "model": "bifactr"}, "bifactor"),
    ],
)
def test_a_model_that_cannot_apply_is_refused_before_the_run(measure, says):
    assert says in " ".join(run(factor_config(measures=[measure]), status=2).stderr.split())
