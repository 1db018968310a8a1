"""Groups, clusters and unequal selection."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import simstudy
from simstudy.errors import InputError
from simstudy.populations import parse_population
from simstudy_cli.main import cli

BASE = {"factors": 2, "items_per_factor": 3, "loadings": 0.7, "factor_correlations": 0.3}


def draw(persons, seed=1, **settings):
    return parse_population(BASE | settings).draw(persons, np.random.default_rng(seed))


def study(persons=200, **settings):
    return {
        "name": "survey",
        "seed": 1,
        "replications": 2,
        "population": BASE | settings,
        "design": {"persons": persons},
        "analysis": {"rules": "kaiser"},
    }


def intraclass(values, cluster):
    """From the analysis of variance, for clusters of one size."""
    by_cluster = values[np.argsort(cluster, kind="stable")].reshape(cluster.max() + 1, -1)
    return 1 - by_cluster.var(axis=1, ddof=1).mean() / values.var()


def design_effect(weights):
    return np.mean(weights**2) / np.mean(weights) ** 2


def test_groups_differ_as_stated():
    biased = [{"items": [1], "shift": 0.4}, {"items": [5], "loading_change": -0.3, "group": 2}]
    groups = {"shares": [0.4, 0.6], "means": [0, [0.5, -0.2]], "sds": [1, 1.5], "biased": biased}
    data = draw(100_000, groups=groups)
    first, second = (data.responses.by_item[:, data.responses.compared == group] for group in (0, 1))
    assert first.shape[1] == 40_000
    assert np.cov(first) == pytest.approx(data.model.correlations, abs=0.025)
    assert second.mean(axis=1) == pytest.approx([0.75, 0.35, 0.35, -0.14, -0.08, -0.14], abs=0.02)
    assert second.var(axis=1)[3:5] == pytest.approx([0.49 * 2.25 + 0.51, 0.16 * 2.25 + 0.51], abs=0.03)
    assert data.model.biased.tolist() == [True, False, False, False, True, False]
    assert data.model.groups.means.tolist() == [[0, 0], [0.5, -0.2]]


def test_a_loading_change_weakens_a_negative_loading_too():
    groups = {"biased": {"items": [4], "loading_change": -0.3}}
    data = draw(40_000, loadings=[0.7, -0.7], groups=groups)
    second = data.responses.compared == 1
    assert np.cov(data.responses.by_item[3, second], data.traits[1, second])[0, 1] == pytest.approx(
        -0.4, abs=0.02
    )


def test_a_count_of_biased_items_is_drawn_anew_and_a_shift_of_zero_is_no_bias():
    groups = {"sizes": [7, 13], "biased": {"count": 2, "shift": 0.4}}
    sets = [draw(20, seed, groups=groups) for seed in range(8)]
    assert {data.model.biased.sum() for data in sets} == {2}
    assert len({tuple(data.model.biased) for data in sets}) > 3
    assert np.bincount(sets[0].responses.compared).tolist() == [7, 13]
    assert not draw(20, groups={"biased": {"count": 2, "shift": 0}}).model.biased.any()


@pytest.mark.parametrize("link", ["normal", "logistic"])
def test_clusters_have_their_correlations_and_keep_the_model(link):
    data = draw(100_000, link=link, trait_skew=1, clusters={"size": 5, "icc": 0.3, "unique_icc": 0.2})
    values, cluster = data.responses.by_item, data.responses.clusters
    errors = (values - data.model.loadings @ data.traits)[0]
    assert intraclass(data.traits[0], cluster) == pytest.approx(0.3, abs=0.015)
    assert intraclass(errors, cluster) == pytest.approx(0.2, abs=0.015)
    assert np.cov(values) == pytest.approx(data.model.correlations, abs=0.025)
    assert stats.skew(data.traits[0]) == pytest.approx(1, abs=0.07)
    assert stats.kurtosis(errors) == pytest.approx(1.2 if link == "logistic" else 0, abs=0.15)


def test_groups_of_clusters_split_none_and_booklets_go_with_neither():
    settings = {"clusters": {"size": 50, "icc": 0.1}, "groups": {"of": "clusters"}, "booklets": {"blocks": 3}}
    responses = draw(1_000, **settings).responses
    table = pd.DataFrame({"group": responses.compared, "asked": responses.answered[0]})
    spread = table.groupby(responses.clusters).nunique()
    assert (spread["group"] == 1).all() and (spread["asked"] == 2).all()


@pytest.mark.parametrize(
    "score", [{}, {"factor": 1}, {"factor": 1, "favours": "extremes"}, {"items": [1, 2], "favours": "low"}]
)
@pytest.mark.parametrize("clusters", [None, {"size": 4, "icc": 0.5}])
def test_weights_undo_the_selection(score, clusters):
    data = draw(100_000, selection={"design_effect": 2, **score}, clusters=clusters)
    values, weights = data.responses.by_item, data.responses.weights
    assert design_effect(weights) == pytest.approx(2, abs=0.12)
    assert np.average(values, axis=1, weights=weights) == pytest.approx(np.zeros(6), abs=0.025)
    assert np.cov(values, aweights=weights) == pytest.approx(data.model.correlations, abs=0.03)
    unweighted_error = np.abs(values @ values.T / len(weights) - data.model.correlations).max()
    assert (max(unweighted_error, abs(values[0].mean())) > 0.2) == bool(score)


def test_selection_by_one_binary_item_has_its_design_effect():
    data = draw(20_000, thresholds=[0.5], selection={"design_effect": 2, "items": [1]})
    assert design_effect(data.responses.weights) == pytest.approx(2, abs=0.1)


def test_a_response_style_keeps_the_bias_and_the_design():
    data = draw(
        60_000,
        thresholds=[0],
        groups={"biased": {"items": [1], "shift": 0.5}},
        clusters={"size": 2, "icc": 0.1},
        selection={"design_effect": 1.1},
        faults=[{"method": "reversed_items", "items": [1]}, {"method": "acquiescence", "loading": 0.6}],
    )
    responses = data.responses
    assert data.model.groups.shifts[1, 0] == -0.5
    assert responses.by_item[0, responses.compared == 1].mean() == pytest.approx(
        stats.norm.cdf(-0.5), abs=0.01
    )
    assert responses.clusters.max() > 25_000 and np.ptp(responses.weights) > 0


@pytest.mark.parametrize(("withhold", "given"), [(None, ["cluster", "weight"]), ("weights", ["cluster"])])
def test_replay_writes_what_the_methods_were_given(tmp_path, withhold, given):
    settings = {
        "groups": {"count": 3},
        "clusters": {"size": 9, "icc": 0.1},
        "selection": {"design_effect": 2},
    }
    simstudy.run(study(**settings, withhold=withhold), tmp_path / "study", jobs=1)
    result = CliRunner().invoke(cli, ["replay", str(tmp_path / "study"), "--out", str(tmp_path / "replay")])
    assert result.exit_code == 0, result.output
    responses, persons = (pd.read_csv(tmp_path / f"replay/{name}.csv") for name in ("responses", "persons"))
    assert list(responses)[6:] == ["group", *given]
    assert list(persons)[-3:] == ["group", "cluster", "weight"]
    assert set(responses["group"]) == {"group1", "group2", "group3"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"groups": {"sizes": [100, 100]}, "persons": [100, 200]}, "add up to 200, but `persons` is 100"),
        ({"groups": {"shares": [0.5, 0.2]}}, "add up to 0.7"),
        ({"groups": {"shares": [0.999, 0.001]}}, "leave a group empty"),
        ({"groups": {"means": [0, 1], "sds": [1, 1, 1]}}, "lists 3 for 2 groups"),
        ({"groups": {"means": [0, [1, 1, 1]]}}, "3 `means` for 2 major factors"),
        ({"groups": {"sds": [1, 0]}}, "above 0"),
        ({"groups": {"biased": {"items": [7], "shift": 1}}}, "needs 7 items"),
        ({"groups": {"of": "clusters"}}, "needs `clusters`"),
        ({"clusters": {"size": 200, "icc": 0.1}}, "would hold all 200"),
        ({"selection": {"design_effect": 2, "factor": 3}}, "names factor 3"),
        ({"selection": {"design_effect": 2, "factor": 3}, "minor_factors": {"share": 0.1}}, "has 2 major"),
        (
            {"selection": {"design_effect": 2, "factor": 2}, "factors": {"choice": [1, *[2] * 99]}},
            "only 1 major",
        ),
        ({"selection": {"design_effect": 2, "items": [1]}, "thresholds": [5]}, "vary too little"),
    ],
)
def test_what_cannot_be_drawn_is_refused_before_the_run(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        simstudy.run(study(**settings), tmp_path / "study", jobs=1)
    assert not (tmp_path / "study").exists()
