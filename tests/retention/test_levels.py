import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hierarchies import evidence_of, hierarchy, minor_factors, partition, sample

from simstudy.retention import RULES, Major
from simstudy.retention.levels import Levels, narrow
from simstudy.retention.levels.broad import general_factors
from support import factor_config, run, shared


def alike(count, correlation):
    return np.where(np.eye(count), 1, correlation)


@pytest.mark.parametrize("misfit", [0, 0.06])
@pytest.mark.parametrize("verdict", [2, 8])
def test_both_levels_are_found_whichever_the_verdict_gave(verdict, misfit):
    common = hierarchy((4, 4), correlation=0.3) + minor_factors(40, misfit)
    levels = Levels(evidence_of(sample(common)), verdict)
    assert levels.counts == [2, 8]
    finest = levels.split.facets.groups if verdict == 2 else levels.factors
    assert partition(finest.members) == partition(np.arange(40) // 5)
    above = levels.split.facets.parents if verdict == 2 else levels.generals
    assert partition(above[finest.members]) == partition(np.arange(40) // 20)


def test_a_verdict_between_the_levels_gives_three():
    common = hierarchy((2, 2), correlation=0.7)
    assert Levels(evidence_of(sample(common)), 2).counts == [1, 2, 4]


def test_the_order_and_the_directions_of_mixed_items_do_not_matter():
    data = sample(hierarchy((4, 4)))
    data.iloc[:, ::2] *= -1
    order = np.random.default_rng(0).permutation(40)
    facets = Levels(evidence_of(data.iloc[:, order]), 2).split.facets
    assert partition(facets.groups.members) == partition(order // 5)


@pytest.mark.parametrize("scales", [1, 2, 5])
def test_clean_scales_have_one_level(scales):
    common = hierarchy((1,) * scales, length=8, general=0.7, group=0, correlation=0.15)
    assert Levels(evidence_of(sample(common)), scales).counts == [scales]


def test_no_factor_is_one_level():
    assert Levels(evidence_of(sample(hierarchy((3,)))), 0).counts == [0]


@pytest.mark.parametrize(("count", "too_low", "enough"), [(2, 0.45, 0.5), (3, 0.36, 0.4), (6, 0.32, 0.35)])
def test_few_factors_must_correlate_more_to_share_a_general_one(count, too_low, enough):
    assert general_factors(alike(count, too_low)).tolist() == list(range(count))
    assert general_factors(alike(count, enough)).tolist() == [0] * count


def test_a_factor_may_stand_alone_or_run_against_its_general_factor():
    correlations = alike(4, 0.1)
    correlations[1:, 1:] = alike(3, 0.6) * np.outer([1, -1, 1], [1, -1, 1])
    assert general_factors(correlations).tolist() == [0, 1, 1, 1]


def test_strong_general_factors_are_not_joined_for_their_high_mean():
    correlations = np.kron(alike(2, 0.4), np.full((4, 4), 0.65)) + 0.35 * np.eye(8)
    assert general_factors(correlations).tolist() == [0] * 4 + [1] * 4


def test_a_general_factor_stands_apart_from_the_rest():
    correlations = alike(5, 0.29)
    correlations[:4, :4] = alike(4, 0.35)
    assert general_factors(correlations).tolist() == [0, 1, 2, 3, 4]


def test_a_dependent_pair_is_no_facet():
    common = hierarchy((1,), length=10, general=0.65, group=0)
    common[:2, :2] += 0.3
    assert Levels(evidence_of(sample(common)), 1).counts == [1]


@pytest.mark.parametrize(("correlation", "counts"), [(0.78, [1, 2]), (0.9, [1])])
def test_groups_that_are_nearly_the_same_are_one(correlation, counts):
    common = hierarchy((1, 1), general=0.8, group=0, correlation=correlation)
    assert Levels(evidence_of(sample(common, 5000)), 1).counts == counts


@pytest.mark.parametrize(("misfit", "groups"), [(0.0, 7), (0.15, 6)])
def test_two_unusually_close_groups_are_one_only_under_diffuse_misfit(misfit, groups):
    common = hierarchy((6,), length=8, general=0.4, group=0.4)
    common[:4, 4:8] = common[4:8, :4] = 0.8 * common[0, 0]
    evidence = evidence_of(sample(common + minor_factors(48, misfit), 10_000))
    assert Levels(evidence, 1).counts == [1, groups]


def test_a_split_that_leaves_most_of_the_misfit_is_not_clean(monkeypatch):
    common = hierarchy((2,), length=8, general=0.5, group=0.28) + minor_factors(16, 0.2)
    evidence = evidence_of(sample(common, 5000))
    assert Levels(evidence, 1).counts == [1]
    monkeypatch.setattr(narrow, "CLEAN_SHARE", 0)
    assert len(Levels(evidence, 1).counts) == 2


@pytest.mark.parametrize("reversed_items", [range(6, 12), range(5, 12)], ids=["exact", "one stray"])
def test_a_split_by_direction_is_wording(reversed_items):
    data = sample(hierarchy((2,), length=6, general=0.6))
    assert Levels(evidence_of(data), 1).counts == [1, 2]
    data.iloc[:, reversed_items] *= -1
    levels = Levels(evidence_of(data), 1)
    assert levels.counts == [1] and levels.split.by_wording


def test_wording_within_one_facet_leaves_the_facets():
    common = hierarchy((3,), length=8)
    common[:4, :4] += 0.2
    data = sample(common)
    data.iloc[:, [0, 1, 2, 3, *range(8, 24, 2)]] *= -1
    split = Levels(evidence_of(data), 1).split
    assert split.by_wording and partition(split.facets.groups.members) == partition(np.arange(24) // 8)


def test_the_rule_gives_each_level_without_the_verdicts_probabilities():
    evidence = evidence_of(sample(hierarchy((4, 4))))
    broad, narrowest = (RULES.build("major", level=level).answer(evidence) for level in ("broad", "narrow"))
    assert (broad.dimensions, narrowest.dimensions) == (2, 8)
    assert broad.probabilities is None and narrowest.probabilities is None


def test_the_default_level_looks_for_no_other(monkeypatch):
    monkeypatch.delattr(Levels, "count")
    assert Major().answer(evidence_of(sample(hierarchy((2,)), 300))).probabilities is not None


def test_a_study_from_before_the_option_goes_on():
    study = factor_config({"k": 1, "loading": 0.8}, analysis={"rules": "major"}, replications=1)
    run(study)
    manifest = Path("out/manifest.json")
    stored = json.loads(manifest.read_text())
    assert "levels" not in stored["definitions"]["analysis.rules.major"]["version"]
    del stored["definitions"]["analysis.rules.major"]["level"]
    manifest.write_text(json.dumps(stored))
    run(study | {"replications": 2})
    assert "levels" in Major(level="broad").definition()["version"]


@pytest.mark.parametrize(("verdict", "counts"), [(2, [1, 2, 3]), (3, [1, 3])])
def test_a_real_test_with_a_general_factor(verdict, counts):
    data = pd.read_csv(shared("real/keyed/dirty12.csv")).dropna()
    assert Levels(evidence_of(data), verdict).counts == counts


def test_a_real_test_with_facets():
    domains, facets = Levels(evidence_of(pd.read_csv(shared("real/keyed/bfi2.csv"), dtype=float)), 5).counts
    assert domains == 5 and 12 <= facets <= 18
