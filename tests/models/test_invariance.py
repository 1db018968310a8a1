"""The steps of invariance and the search for items, against lavaan and against known differences."""

import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from compared import in_groups

import simstudy
from simstudy.correlations import Polychoric
from simstudy.errors import MethodError
from simstudy.evidence import Evidence
from simstudy.fitting.invariance import joint
from simstudy.fitting.invariance.sampling import fewest_columns
from simstudy.models import Confirmatory
from simstudy.models.invariance import Invariance
from simstudy.responses import Responses
from support import frame, latent_scores, responses, shared

SIMPLE = Confirmatory(scales={"A": [1, 2, 3, 4, 5], "B": [6, 7, 8, 9, 10]})
TANGLED = Confirmatory(scales={"A": [1, 2, 3, 4, 5], "B": [6, 7, 8, 9, 10, 1]}, dependent=[(3, 7)])
THREE = (0, 0.5, -0.3)


def compared(data, model=SIMPLE, **design):
    items = data.drop(columns="g")
    coded = items.nunique().max() < 10
    source = responses(items) if coded else Responses(items.to_numpy().T, tuple(items))
    source = replace(source, compared=data["g"].to_numpy(), **design)
    return Invariance(model, Evidence.of(source, 1, 1, estimator=Polychoric()))


def figures(fitted):
    rows = [[s.fit.chi_square, s.fit.df, s.fit.rmsea, s.fit.srmr, s.difference] for s in fitted.steps]
    return np.array(rows, dtype=float)


def factor_means(fitted):
    """The later groups' means, and their errors."""
    solution = fitted.items.partial
    places = solution.table.places["alpha"]
    return solution.point.values[1:, places].ravel(), solution.standard_errors(places)[1:].ravel()


@pytest.mark.parametrize("case", ["bfi_gender", "holzinger_school"])
def test_real_tests_agree_with_lavaan(case):
    path = shared(f"reference/confirmatory/{case}.json")
    theirs = json.loads(path.read_text())
    found = simstudy.analyze(
        path.parent / theirs["data"],
        scales={"scales": theirs["scales"]},
        compare=theirs["group"],
        rules="map",
    ).comparison
    assert found.estimator == theirs["estimator"]
    for step, expected in zip(found.steps, theirs["steps"], strict=True):
        ours = asdict(step) | asdict(step.fit)
        del expected["unscaled_chi_square"]
        assert step.step == expected.pop("step")
        assert {name: ours[name] for name in expected} == pytest.approx(expected, rel=1e-4, abs=1e-6)


# From lavaan 0.7-2 with semTools 0.5-7, by benchmarks/invariance.R.
@pytest.mark.parametrize(
    ("categories", "missing", "expected"),
    [
        (
            (4, 2, 5, 3),
            0.1,
            [
                [82.43886, 96, 0, 0.0416716, np.nan],
                [95.08044, 110, 0, 0.0416716, 12.57535],
                [103.26247, 128, 0, 0.0436436, 9.41985],
                [156.74771, 144, 0.0148953, 0.0445335, 49.67392],
            ],
        ),
        (
            (),
            0,
            [
                [92.64843, 96, 0, 0.0236948, np.nan],
                [103.48803, 114, 0, 0.0282891, 10.78400],
                [193.91183, 130, 0.0350581, 0.0372007, 98.92190],
            ],
        ),
    ],
)
@pytest.mark.parametrize("sparse_from", [0, np.inf], ids=["sparse", "dense"])
def test_steps_in_three_groups_agree_with_lavaan(categories, missing, expected, sparse_from, monkeypatch):
    monkeypatch.setattr(joint, "_SPARSE_FROM", sparse_from)
    fitted = compared(in_groups(400, THREE, categories, {3: 0.5}, missing), TANGLED)
    np.testing.assert_allclose(figures(fitted), expected, rtol=1e-4)


# Lavaan's, with q3 set free, and for binary items with equal error variances.
@pytest.mark.parametrize(
    ("data", "means", "errors"),
    [
        ((THREE, (), {3: 0.5}), [0.59316, 0.50377, -0.31191, -0.36505], [0.08537, 0.08378, 0.0936, 0.08917]),
        ((THREE, (5,), {3: 0.5}), [0.58823, 0.53058, -0.30987, -0.3439], [0.09136, 0.08829, 0.1015, 0.09297]),
        (((0, 0.5), (2,), {3: 0.7}), [0.68548, 0.52521], [0.11182, 0.09053]),
    ],
)
def test_factor_means_agree_with_lavaan(data, means, errors):
    fitted = compared(in_groups(400, *data))
    assert np.flatnonzero(fitted.flagged).tolist() == [2]
    np.testing.assert_allclose(factor_means(fitted), [means, errors], atol=2e-4)


def test_steps_of_binary_items_agree_with_lavaan():
    expected = [
        [69.61178, 68, 0.0062905, 0.0477971, np.nan],
        [78.77132, 76, 0.0078023, 0.0516606, 8.96201],
        [111.47605, 84, 0.0233681, 0.0520741, 38.89128],
    ]
    fitted = compared(in_groups(categories=(2,), shifts={3: 0.5}))
    np.testing.assert_allclose(figures(fitted), expected, rtol=1e-4)


@pytest.mark.parametrize("categories", [(2,), (3,)])
def test_few_categories_allow_no_step_of_thresholds(categories):
    found = compared(in_groups(categories=categories)).steps
    assert [step.step for step in found] == ["configural", "loadings", "intercepts"]
    assert all(step.difference_df > 0 and step.p_value > 0.01 for step in found[1:])


@pytest.mark.parametrize("seed", range(5))
def test_equally_difficult_binary_items_have_every_step(seed):
    data = in_groups(means=(0, 0), categories=(), seed=seed)
    assert [step.status for step in compared((data > 0).astype(int)).steps] == ["proper"] * 3


@pytest.mark.parametrize("categories", [(5,), (2,), ()])
def test_two_biased_items_of_five_leave_the_others_and_the_means_alone(categories):
    fitted = compared(in_groups(4000, categories=categories, shifts={1: 0.4, 4: 0.4}))
    assert np.flatnonzero(fitted.flagged).tolist() == [0, 3]
    assert not fitted.items.unsettled.any()
    np.testing.assert_allclose(factor_means(fitted)[0], 0.5, atol=0.07)
    assert fitted.means_if_equal[1, 0] > 0.65


def test_sizes_are_the_differences_of_expected_scores():
    """The same persons without the shift give the truth."""
    data, fair = in_groups(20_000, shifts={3: 0.4}), in_groups(20_000)
    spread = np.sqrt(data.groupby("g").q3.var().mean())
    test = compared(data).items.tests[2]
    assert test.differences[1] == pytest.approx((data.q3 - fair.q3)[data.g == 1].mean() / spread, abs=0.02)
    assert test.differences[1] < test.size < 1.1 * test.differences[1]


def test_an_item_that_is_reversed_in_one_group_is_flagged():
    data = in_groups()
    data.loc[data.g == 1, "q1"] = 4 - data.q1
    assert np.flatnonzero(compared(data).flagged).tolist() == [0]


def test_a_binary_item_without_error_does_not_stop_the_search():
    data = in_groups(categories=(2,), shifts={8: 0.8})
    data["q1"] = (data[["q2", "q3", "q4", "q5"]].sum(axis=1) > 2).astype(int)
    fitted = compared(data)
    assert fitted.steps[0].status == "improper"
    assert "q1 would have a negative error variance" in fitted.steps[0].reason
    assert np.flatnonzero(fitted.flagged).tolist() == [7]


def test_an_item_that_one_group_was_not_asked_is_left_out():
    data = in_groups(shifts={8: 0.6})
    fitted = compared(data.assign(q2=data.q2.mask(data.g == 0)))
    assert np.flatnonzero(~fitted.kept).tolist() == [1]
    assert np.flatnonzero(fitted.flagged).tolist() == [7]


def test_a_scale_without_a_fair_majority_is_unsettled():
    search = compared(in_groups(2000, shifts={1: 0.9, 2: -0.5, 3: 0.45, 4: -1})).items
    assert search.unsettled.tolist() == [True, False]
    assert search.flagged.sum() == 2


def test_a_scale_is_unsettled_if_either_end_of_it_could_be_blamed():
    """The middle item lies too near both others to side with one."""
    data = in_groups(400, shifts={1: 0.2, 5: -0.2}, seed=1)[["q1", "q3", "q5", "g"]]
    assert compared(data, Confirmatory(scales={"A": [1, 2, 3]})).items.unsettled.all()


@pytest.mark.parametrize("categories", [(5,), ()])
def test_whole_weights_give_the_estimates_of_repeated_rows(categories):
    data = in_groups(300, categories=categories, shifts={3: 0.8}, missing=0.05)
    times = np.arange(600) % 3 + 1
    weighted, repeated = compared(data, weights=times), compared(data.loc[data.index.repeat(times)])
    np.testing.assert_allclose(weighted.means_if_equal, repeated.means_if_equal, atol=1e-4)
    # Twice the rows, and Kish's design effect of 7/6.
    assert np.mean(factor_means(weighted)[1] / factor_means(repeated)[1]) == pytest.approx(
        np.sqrt(7 / 3), 0.1
    )


@pytest.mark.parametrize("categories", [(5,), ()])
def test_copies_in_one_cluster_add_no_evidence(categories):
    data = in_groups(400, categories=categories, shifts={3: 0.5})
    once, thrice = compared(data), compared(pd.concat([data] * 3), clusters=np.tile(np.arange(800), 3))
    np.testing.assert_allclose(factor_means(thrice), factor_means(once), rtol=0.005)
    np.testing.assert_allclose(figures(thrice)[:, [0, 4]], figures(once)[:, [0, 4]], rtol=0.02)


def test_clusters_that_hold_both_groups_link_their_errors():
    """Partners share their traits, so the difference of their means is far more precise."""
    first = in_groups(400, (0,), categories=())
    noise = np.random.default_rng(1).normal(0, 0.2, (400, 10))
    data = pd.concat([first, (first.drop(columns="g") + noise).assign(g=1)])
    paired = compared(data, clusters=np.tile(np.arange(400), 2))
    assert (factor_means(paired)[1] < factor_means(compared(data))[1] / 4).all()


def test_few_clusters_do_not_inflate_the_configural_test():
    """Each group has 10 clusters, which hold a fifth of the variance. With so few, the test errs low."""
    model = Confirmatory(scales={"A": list(range(1, 11)), "B": list(range(11, 21))})
    clusters, statistics = np.arange(800) // 40, []
    for seed in range(0, 30, 2):
        between, within = latent_scores(20, (10, 10), seed=seed), latent_scores(800, (10, 10), seed=seed + 1)
        values = np.sqrt(0.2) * between[clusters] + np.sqrt(0.8) * within
        data = frame(np.digitize(values, [-0.5, 0.5])).assign(g=clusters // 10)
        statistics.append(compared(data, model, clusters=clusters).steps[0].fit.chi_square)
    # The mean of 15 chi-squares with 338 df has a standard error of 6.7.
    assert np.mean(statistics) < 338 + 2 * 6.7


def test_groups_of_few_clusters_are_refused():
    with pytest.raises(MethodError, match="group 1 has fewer than 5 clusters"):
        compared(in_groups(), clusters=np.arange(1200) // 200)


def test_the_derivatives_are_those_of_the_standardised_solutions():
    plain = compared(in_groups(200, THREE, (2, 4)), TANGLED).table
    values = np.random.default_rng(0).uniform(-0.5, 0.5, (3, plain.parameters))
    for table in (plain, plain.at_step("loadings")):
        steps = 1e-6 * np.eye(table.parameters)
        numerical = [table.standardised(values + h)[0] - table.standardised(values - h)[0] for h in steps]
        np.testing.assert_allclose(table.standardised(values)[1], np.stack(numerical, 2) / 2e-6, atol=1e-7)


def test_fewest_columns_keep_the_sums_of_products():
    values = np.random.default_rng(0).standard_normal((4, 30))[[0, 1, 1, 2, 3]]
    columns = fewest_columns(values)
    assert columns.shape == (5, 4)
    np.testing.assert_allclose(columns @ columns.T, values @ values.T)
