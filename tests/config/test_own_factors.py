from pathlib import Path

import numpy as np
import pytest
import yaml

from simstudy.config.loading import load_request
from simstudy.config.populations import population_of
from simstudy.config.schema import Config
from support import refused, write_config

TEXT = """\
name: own
seed: 1
replications: 2
design:
  - persons: [100, 200]
    model: {two: {factors: 2, factor_correlations: $r}}
    r: [0, 0.5]
    skew: {none: [0], strong: [1.05]}
  - {persons: 100, model: {one: {factors: 1}}, skew: {none: [0]}}
population:
  <<: $model
  items_per_factor: 4
  loadings: 0.7
  thresholds: $skew
measures: [loading_rmse]
tables: {show: {t: {rows: model, filter: {skew: none}}}}
plots: {panels: skew}
"""


def load(text=TEXT):
    return load_request(write_config(text)).config


def models(config):
    rng = np.random.default_rng(0)
    return [population_of(config, c).draw(10, rng).model for c in config.design.conditions()]


def test_each_condition_gets_its_levels_and_a_factor_that_its_design_lacks_is_blank():
    config = load()
    conditions, found = config.design.conditions(), models(config)
    assert len(conditions) == 9
    assert conditions[3].levels == {"persons": 100, "model": "two", "r": 0.5, "skew": "strong"}
    assert found[3].correlations[0, 7] == pytest.approx(0.7 * 0.5 * 0.7) and found[3].thresholds[0, 0] == 1.05
    assert conditions[8].levels["r"] is None and found[8].loadings.shape == (4, 1)


def test_a_part_of_a_level_can_be_picked_and_null_leaves_a_key_out():
    text = TEXT.replace(
        "<<: $model", "factors: $model.factors\n  factor_correlations: $model.factor_correlations"
    )
    assert "a level of model has no `factor_correlations`" in refused("run", write_config(text))
    found = models(load(text.replace("{factors: 1}", "{factors: 1, factor_correlations: null}")))
    assert all(
        np.array_equal(a.correlations, b.correlations) for a, b in zip(found, models(load()), strict=True)
    )


@pytest.mark.parametrize(
    ("level", "reference"),
    [("{groups: null}", "$sample.groups"), ("{a: {groups: null}}", "$sample.a.groups")],
)
def test_null_leaves_a_key_out_where_it_is_all_that_a_level_has(level, reference):
    text = TEXT.replace("    r: [", f"    sample: {{plain: {level}}}\n    r: [")
    found = models(load(text.replace("  loadings:", f"  groups: {reference}\n  loadings:")))
    assert all(model.groups is None for model in found)


@pytest.mark.parametrize(
    "levels", ["[0.0, .5]", "[0.5, -0.0]", "[0, 0.5, 0.25]", "{0: 0, 0.5: 0.5, high: 0.9}"]
)
def test_a_condition_keeps_its_seed_however_its_levels_are_spelt_or_joined(levels):
    keys = {condition.key for condition in load(TEXT.replace("[0, 0.5]", levels)).design.conditions()}
    assert keys >= {condition.key for condition in load().design.conditions()}


def test_a_factor_may_just_tell_apart_designs_whose_levels_share_their_names():
    second = "{persons: 100, model: {two: {factors: 2}}, r: 0, skew: {none: [-1, 1]}, kind: rating}"
    config = load(TEXT.replace("{persons: 100, model: {one: {factors: 1}}, skew: {none: [0]}}", second))
    assert config.design.levels("kind") == (None, "rating")


def test_a_factor_may_just_name_the_designs():
    text = TEXT.replace("    r: [0, 0.5]", "    r: [0, 0.5]\n    part: a").replace(
        "{persons: 100,", "{part: b, persons: 100,"
    )
    assert load(text).design.levels("part") == ("a", "b")


def test_several_levels_join_a_section_unless_they_set_one_key():
    text = TEXT.replace("<<: $model", "<<: [$model, $extra]")
    joined = models(load(text.replace("    r: [", "    extra: {guess: {guessing: 0.2}}\n    r: [")))
    assert joined[0].guessing[0] == 0.2 and joined[0].dimensions == 2 and joined[-1].guessing[0] == 0
    clash = text.replace("    r: [", "    extra: {more: {factors: 3}}\n    r: [")
    assert "a level of $model, $extra sets it too" in refused("run", write_config(clash))


def test_measures_that_every_study_has_may_be_listed():
    assert load(TEXT.replace("[loading_rmse]", "[bias, loading_rmse, mae]")) == load()
    assert load(TEXT.replace("[loading_rmse]", "[]")).measures == ()


def test_a_config_survives_being_stored():
    config = load(TEXT.replace("[0, 0.5]", "[0, null, {uniform: [0, 0.5]}]"))
    again = Config.model_validate(config.model_dump(mode="json", exclude_none=True))
    assert again == config and again.design.levels("r") == ("0", "none", "{uniform: [0, 0.5]}", None)


def test_a_config_from_python_may_hold_arrays():
    content = yaml.safe_load(TEXT.replace("<<", "'<<'"))
    content["design"][0] |= {"r": np.array([0, 0.5]), "skew": {"none": (0,), "strong": np.array([1.05])}}
    assert load_request(content).config == load()


@pytest.mark.parametrize(
    ("strong", "none", "estimator"),
    [
        ("[1]", "[0]", "tetrachoric"),
        ("[0, 1]", "[-1, 1]", "polychoric"),
        ("null", "null", "pearson"),
        ("null", "[0]", "auto"),
    ],
)
def test_the_default_estimator_suits_the_items(strong, none, estimator):
    (recipe,) = load(TEXT.replace("[1.05]", strong).replace("[0]", none)).recipes
    assert recipe.estimator.name == estimator


def test_designs_of_scales_can_be_listed_and_a_shared_condition_counts_once():
    design = [
        {"scales": "A", "persons": [50, 60], "items": 4},
        {"scales": ["A", "A-A"], "persons": 60, "items": 4},
    ]
    types = {"A": {"difficulty": 0, "discrimination": 1}}
    config = load({"name": "n", "seed": 1, "replications": 1, "scale_types": types, "design": design})
    assert [(c.levels["scales"], c.persons) for c in config.design.conditions()] == [
        ("A", 50),
        ("A", 60),
        ("A-A", 60),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "$skew",
            "$skwe",
            "line 14: population.thresholds: $skwe is not one of your own factors. Did you mean '$skew'?",
        ),
        ("$skew", "[0]", "line 8: design[1].skew: this factor is not used"),
        ("$skew", "$skew + 1", "must be a factor's name alone"),
        (
            "    r: [0, 0.5]",
            "    r: [0, 0.5]\n    missing: 0.1",
            "design[1].missing: this factor is not used",
        ),
        ("[0, 0.5]", "[0, 0.0]", "line 7: design[1].r[2]: duplicate"),
        ("[0, 0.5]", "{uniform: [0, 0.5]}", "`uniform` would be the name of a level"),
        ("[0, 0.5]", "[]", "design[1].r: is empty"),
        ("[0, 0.5]", "$model", "refers to itself"),
        ("[0, 0.5]", "[0, 1.5]", "r=1.5"),
        ("0.7", "1.2", "line 10: population: the population is impossible"),
        ("loadings", "loading", "Did you mean 'loadings'"),
        ("    r:", "    dimensions: 2\n    r:", "Rename the factor"),
        ("    r:", "    my factor: 2\n    r:", "a factor's name"),
        ("persons: [100, 200]", "n: [100, 200]", "design[1].persons: this key is required"),
        ("[100, 200]", "{small: 100}", "only the levels of your own factors can be named"),
        ("  loadings", "  factors: 3\n  loadings", "population.factors: a level of $model sets it too"),
        ("{one: {factors: 1}}", "{two: {factors: 3}}, r: 0", "an earlier design has"),
        ("{one: {factors: 1}}", "{one: {matrix: absent.csv}}", "absent.csv"),
        ("measures", "analysis: {estimators: tetrachoric}\nmeasure", "Did you mean 'measures'"),
        ("[loading_rmse]", "[loading_rsme]", "Did you mean 'loading_rmse'"),
        ("[loading_rmse]", "{method: loading_rmse, label: skew}", "another `label`"),
        (
            "rows: model",
            "rows: model, measure: correlation_bias",
            "add correlation_bias to the config's `measures`",
        ),
        ("rows: model", "rows: items", "'items' is not a factor"),
        ("{skew: none}", "{skew: [none, strnog]}", "Did you mean 'strong'"),
        ("panels: skew", "panels: skwe", "plots.panels: 'skwe' is not a factor"),
        ("population:", "scale_types: {A: 1}\npopulation:", "Keep one of them"),
    ],
    ids=lambda text: text[:25],
)
def test_a_mistake_gets_one_message_and_nothing_is_written(old, new, message):
    error = refused("run", write_config(TEXT.replace(old, new)))
    assert message in error and len(error.splitlines()) == 1
    assert [entry.name for entry in Path().iterdir()] == ["study.yaml"]
