"""Facets, a drawn number of factors, and the truth that each rule is scored against."""

from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy import FactorModel
from simstudy.errors import InputError, MethodError
from simstudy.measures import MEASURES
from simstudy.populations import parse_population
from simstudy.populations.rmsea import population_rmsea
from simstudy.retention.base import Decision
from support import config, factor_config, invoke, refused, write_config

FACETS = {"count": 3, "items": 4, "loadings": 0.5, "verdict": "broad"}
NESTED = {"factors": 2, "loadings": 0.6, "factor_correlations": 0.3, "facets": FACETS}
LEVELS = ("broad", "verdict", "narrow")
RULES = [{"method": "major", "level": level, "label": level} for level in LEVELS]


def model_of(population, seed=0):
    return parse_population(population).draw(5, np.random.default_rng(seed)).model


def blocks(count, size):
    return np.kron(np.eye(count), np.ones((size, size)))


@pytest.mark.parametrize(("verdict", "counts"), [("broad", [2, 2, 6]), ("narrow", [2, 6, 6])])
def test_facets_lie_within_their_factors(verdict, counts):
    model = model_of(NESTED | {"facets": FACETS | {"verdict": verdict}})
    expected = 0.36 * (0.3 + 0.7 * blocks(2, 12)) + 0.25 * blocks(6, 4)
    np.fill_diagonal(expected, 1)
    assert model.correlations == pytest.approx(expected)
    assert [model.at_level(level).dimensions for level in LEVELS] == counts
    assert set(model.loadings[:, : model.dimensions].sum(axis=1)) == {0.6 if verdict == "broad" else 0.5}


def test_the_strongest_item_of_a_facet_crosses_and_keeps_its_communality():
    spaced = {"loadings": {"uniform": [0.3, 0.6]}, "spaced": True, "cross_loading": 0.3}
    model = model_of(NESTED | {"facets": FACETS | spaced})
    assert model.communalities == pytest.approx(0.36 + np.tile([0.6, 0.5, 0.4, 0.3], 6) ** 2)
    assert model.loadings[np.arange(0, 24, 4), [3, 4, 5, 6, 7, 2]] == pytest.approx([0.3] * 6)


def test_misfit_is_to_the_model_with_both_levels():
    model = model_of(NESTED | {"loadings": {"uniform": [0.3, 0.6]}, "minor_factors": {"rmsea": 0.03}})
    assert population_rmsea(model.correlations, 8, np.full(24, 0.5)) == pytest.approx(0.03, abs=0.001)


def test_the_number_of_factors_may_be_drawn():
    population = {"factors": {"uniform": [1, 3]}, "items_per_factor": 4, "loadings": 0.6}
    models = [model_of(population, seed) for seed in range(20)]
    assert {(model.dimensions, model.items) for model in models} == {(1, 4), (2, 8), (3, 12)}
    assert parse_population(population).item_range() == (4, 12)


def test_each_rule_is_scored_at_its_level_in_rows_tables_and_the_report():
    study = factor_config(replications=3, analysis={"rules": RULES})
    folder = simstudy.run(study | {"design": {"persons": [1000, 1500]}, "population": NESTED}, jobs=1)
    rows, summary = simstudy.load(folder), simstudy.summary(folder)
    truths = {"broad": 2, "verdict": 2, "narrow": 6}
    for frame in (rows, summary):
        assert list(frame["true_dimensions"]) == [truths[rule] for rule in frame["rule"]]
    right = rows["dimensions"] == rows["rule"].map(truths)
    assert list(rows["correct"]) == list(right) and right[rows["rule"] == "narrow"].any()
    assert summary["correct"].mean() == pytest.approx(100 * right.mean())
    invoke("tables", folder)
    assert Path(invoke("report", folder).stdout.strip()).exists()


@pytest.mark.parametrize("study", [config, factor_config])
def test_a_population_without_levels_has_one_truth(study):
    rows = simstudy.load(simstudy.run(study(replications=1) | {"analysis": {"rules": RULES}}, jobs=1))
    assert (rows.groupby("condition")["true_dimensions"].nunique(dropna=False) == 1).all()


@pytest.mark.parametrize(
    ("level", "chances", "value"),
    [("verdict", [0, 0.05, 0.95], 100), ("verdict", [0, 0.15, 0.85], 0), ("narrow", [0, 0.05, 0.95], 0)],
)
def test_sure_and_wrong_needs_both(level, chances, value):
    truth = FactorModel(np.full((4, 2), 0.4), dimensions=1, narrow=2).at_level(level)
    measure = MEASURES.build("sure_and_wrong")
    assert measure.value(truth, None, Decision(2, probabilities=np.array(chances))) == value
    with pytest.raises(MethodError, match="no probability"):
        measure.value(truth, None, Decision(2))


@pytest.mark.parametrize("levels", [{"broad": 3}, {"narrow": 1}, {"narrow": 4}])
def test_levels_must_nest(levels):
    with pytest.raises(InputError, match="should be from"):
        FactorModel(np.full((4, 3), 0.4), dimensions=2, **levels)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"items_per_factor": 4}, "does not go with `facets`"),
        ({"facets": FACETS | {"loadings": 0}}, "should be above 0"),
        ({"facets": FACETS | {"spaced": True}}, "needs a range"),
        ({"facets": FACETS | {"loadings": 0.9}}, "communality"),
        ({"factors": {"uniform": [1, 2]}, "loadings": [0.5, 0.6]}, "number of factors is drawn"),
    ],
)
def test_mistakes_are_refused_before_the_run(changes, message):
    study = factor_config() | {"design": {"persons": 50}, "population": NESTED | changes}
    assert message in refused("run", write_config(study))
