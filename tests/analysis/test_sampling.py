"""--weights and --cluster, as users meet them."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.analysis.bootstrap import resampled
from simstudy.responses import Responses
from support import analyze_json, frame, invoke, latent_scores, ratings, refused, shared

DATA = ratings(300)
KEY = {"scales": {"A": ["q1:q4"], "B": ["q5:q8"]}}
TIMES = np.arange(300) % 4 + 1
QUICK = {"rules": "kaiser", "draws": 40}


def written(**columns):
    DATA.assign(**columns).to_csv("data.csv", index=False)
    return "data.csv"


@pytest.mark.parametrize("case", ["bfi_weights", "twolevel_cluster"])
def test_real_tests_agree_with_lavaan(case):
    path = shared(f"reference/confirmatory/{case}.json")
    theirs = json.loads(path.read_text())
    design, tolerance = (
        ({"weights": "weight"}, 0.005) if "weights" in case else ({"cluster": "cluster"}, 1e-5)
    )
    key = {"scales": theirs["scales"]}
    found = simstudy.analyze(path.parent / theirs["data"], scales=key, **design, **QUICK).confirmatory
    rows = pd.DataFrame(theirs["standardised"]).query("op == '=~'")
    assert found.persons == theirs["persons"]
    np.testing.assert_allclose(found.loadings.sum(axis=1), rows["est.std"], atol=tolerance)
    np.testing.assert_allclose(found.loading_errors.sum(axis=1), rows.se, rtol=tolerance)
    for index, value in asdict(found.fit).items():
        assert value == pytest.approx(theirs["fit"][index], rel=tolerance, abs=tolerance / 10), index


def test_equal_weights_change_nothing():
    plain = analyze_json(written(), "--bootstrap", 20)
    weighted = analyze_json(written(w=2.5), "--weights", "w", "--bootstrap", 20)
    assert weighted.pop("sampling")["effective_persons"] == 300
    assert plain.pop("sampling") is None
    assert weighted == plain


def test_all_that_is_estimated_is_weighted():
    data = DATA.mask(np.random.default_rng(0).random(DATA.shape) < 0.2).assign(y=DATA.q1 + DATA.q5 / 7)
    options = {"scales": KEY, "outcome": "y", **QUICK}
    weighted = simstudy.analyze(data.assign(w=TIMES), weights="w", **options)
    rows = simstudy.analyze(data.loc[data.index.repeat(TIMES)].reset_index(drop=True), **options)

    def figures(result):
        scales, items = result.scales.reliability, result.scales.items
        return [
            *result.eigenvalues,
            result.kmo.overall,
            result.hierarchy.omega_hierarchical,
            result.outcome.r_squared,
            *result.outcome.coefficients.estimate,
            *(value for scale in scales for value in (scale.alpha, scale.omega, scale.as_answered.alpha)),
            *(value for item in items for value in (item.mean, item.missing, item.item_rest)),
        ]

    np.testing.assert_allclose(figures(weighted), figures(rows), atol=0.004)
    scores = rows.scores.A.to_numpy()[TIMES.cumsum() - 1]
    np.testing.assert_allclose(weighted.scores.A, scores, atol=1e-4)
    assert weighted.bartlett.chi_square < rows.bartlett.chi_square / 2
    assert (weighted.outcome.coefficients.se > 1.4 * rows.outcome.coefficients.se).all()


def test_copies_in_clusters_leave_the_errors_as_they_were():
    data = DATA.assign(y=DATA.q1 + np.random.default_rng(0).normal(size=300))
    options = {"outcome": "y", "bootstrap": 100, **QUICK}
    once = simstudy.analyze(data, **options)
    copies = data.assign(pupil=data.index).loc[data.index.repeat(4)].reset_index(drop=True)
    clustered = simstudy.analyze(copies, cluster="pupil", **options)
    assert (clustered.sampling.clusters, clustered.sampling.design_effect) == (
        300,
        pytest.approx(4, rel=0.01),
    )
    np.testing.assert_allclose(clustered.outcome.coefficients.se, once.outcome.coefficients.se, rtol=0.15)
    widths = [(each.bootstrap.upper - each.bootstrap.lower).mean() for each in (once, clustered)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_a_resample_keeps_clusters_whole_with_their_weights():
    clusters = np.arange(60) % 12
    data = Responses(
        np.vstack([clusters, np.arange(60.0)]), ("a", "b"), weights=clusters + 1, clusters=clusters
    )
    drawn = resampled(data, np.random.default_rng(0))
    assert (drawn.units, drawn.persons) == (12, 60)
    assert all(len(set(drawn.by_item[0, members])) == 1 for members in drawn.unit_members)
    np.testing.assert_allclose(drawn.weights, (drawn.by_item[0] + 1) / (drawn.by_item[0] + 1).mean())


def test_the_halves_share_no_cluster():
    result = simstudy.analyze(DATA.assign(c=np.arange(300) // 12), cluster="c", holdout=True, **QUICK)
    assert (result.holdout.explored, result.holdout.confirmed) == (156, 144)


def test_every_text_gives_the_effective_size():
    file = written(w=TIMES, school=[f"S{n % 50}" if n % 2 else f" s{n % 50}" for n in range(300)])
    options = ["--weights", "w", "--cluster", "school", "--export", "out", "--report", "page.html"]
    printed = invoke("analyze", file, *options, "--draws", 40).stdout
    size = analyze_json(file, *options[:4])["sampling"]["effective_persons"]
    assert 200 < size <= 250
    assert f"the 50 clusters of school, the sample's effective size is {size} persons" in printed
    assert "Warning" not in printed
    for name, words in {
        "page.html": f"effective size is {size} persons",
        "out/methods.txt": f"effective size of {size} persons",
        "out/loadings.tex": f"effective N = {size}",
        "out/lavaan.txt": 'sampling.weights = "w", cluster = "school"',
    }.items():
        with open(name, encoding="utf-8") as text:
            assert words in text.read(), name


def test_very_unequal_weights_get_a_warning():
    def warnings(weights):
        return " ".join(simstudy.analyze(DATA.assign(w=weights), weights="w", **QUICK).warnings)

    # A tenth weigh 20: 300 * (30 * 400 + 270) / (30 * 20 + 270)^2 is 4.9.
    assert "design effect of 4.9" in warnings(np.where(np.arange(300) % 10, 1, 20))
    assert "unequal" not in warnings(TIMES)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("", "has no value"),
        ("NA", "has no value"),
        (-1, "negative"),
        ("heavy", "no number"),
        (9999, "far above"),
    ],
)
def test_a_bad_weight_is_refused_at_its_line(cell, words):
    weights = [cell if row == 40 else weight for row, weight in enumerate(TIMES)]
    message = refused("analyze", written(w=weights), "--weights", "w")
    assert "line 42" in message
    assert words in message


def test_an_extreme_weight_can_be_kept():
    file = written(w=np.where(np.arange(300) == 40, 400, TIMES))
    result = analyze_json(file, "--weights", "w", "--keep-codes")
    assert "line 42" in result["warnings"][1]
    assert result["sampling"]["effective_persons"] == 8


def test_a_weight_of_zero_leaves_its_row_out_and_says_so():
    result = analyze_json(written(w=np.where(np.arange(300) < 2, 0, TIMES)), "--weights", "w")
    assert result["warnings"] == ["Left out 2 rows whose w is 0 (lines 2, 3)."]
    others = simstudy.analyze(DATA.assign(w=TIMES)[2:], weights="w", **QUICK)
    np.testing.assert_allclose(result["factor_loadings"], others.factor_loadings)


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        ([*range(20)] * 14 + [None] * 20, [], "line 282: c is empty (likewise lines 283"),
        ([1, 2, 3] * 100, [], "3 clusters"),
        ([*range(20)] * 14 + [-9] * 20, ["--missing", -9], "line 282: c is '-9'"),
        ([*range(20)] * 14 + [99] * 20, ["--missing", 99], "line 282: c is '99'"),
        ([*range(120)] + ["city"] * 180, [], "The largest, 'city' (line 122), is 60% of the sample"),
        ([*range(15)] * 20, ["--holdout"], "10 clusters in each half"),
        ([*range(20)] * 15, ["--group", "q1"], "cannot be used with --cluster"),
        ([*range(20)] * 15, ["--rule", "likelihood"], "cannot allow for"),
    ],
)
def test_what_clusters_cannot_do_is_refused(labels, options, words):
    assert words in refused("analyze", written(c=labels), "--cluster", "c", *options)


def test_the_reader_offers_both_options():
    file = written(
        TOTWGT=np.linspace(20, 400, 300).round(3)[::-1] % 97 + 1.5, IDSCHOOL=np.arange(300) // 6 + 101
    )
    weight, cluster = analyze_json(file)["warnings"]
    assert "--weights TOTWGT" in weight
    assert "--cluster IDSCHOOL" in cluster
    assert analyze_json(file, "--weights", "TOTWGT", "--cluster", "IDSCHOOL")["warnings"] == []


@pytest.mark.parametrize(
    "labels",
    [
        [f"{n // 20}.{n % 20}" for n in range(50)] * 6,
        [f"12345678901234567{n:02}" for n in range(50)] * 6,
        [form.format(n) for n in range(50) for form in ("{}", "0{}", "{}.0")] * 2,
    ],
)
def test_clusters_are_told_apart_by_their_labels_and_not_as_numbers(labels):
    assert analyze_json(written(c=labels), "--cluster", "c")["sampling"]["clusters"] == 50


def test_a_school_may_have_the_number_that_the_items_use_for_missing():
    result = analyze_json(written(c=np.arange(300) % 50 + 1), "--cluster", "c", "--missing", 9)
    assert result["sampling"]["clusters"] == 50


def test_clusters_of_unequal_weight_count_as_fewer():
    file = written(c=np.arange(300) // 6, w=np.where(np.arange(300) < 12, 9, 1))
    assert analyze_json(file, "--cluster", "c", "--exclude", "w")["warnings"] == []
    (warning,) = analyze_json(file, "--cluster", "c", "--weights", "w")["warnings"]
    assert "The 50 clusters of c differ in size, and count as 21 equal ones" in warning


def test_an_outcome_in_few_clusters_is_refused():
    file = written(c=np.arange(300) // 10, y=np.where(np.arange(300) < 20, DATA.q1 / 3, np.nan))
    assert "y has values in 2 clusters" in refused("analyze", file, "--cluster", "c", "--outcome", "y")


def test_many_weights_that_lost_their_decimal_mark_are_refused():
    weights = np.linspace(1, 3, 300).round(3) * np.where(np.arange(300) % 10, 1, 1000)
    assert "line 292: w is 2940" in refused("analyze", written(w=weights), "--weights", "w")


def test_an_id_that_names_the_clusters_stays_beside_the_scores():
    data = DATA.assign(pupil=[f"P{n // 2}" for n in range(300)])
    scores = simstudy.analyze(data, cluster="pupil", ids="pupil", **QUICK).scores
    assert scores.reset_index().pupil.tolist() == data.pupil.tolist()


def test_rmsea_is_also_given_at_the_effective_size():
    options = {"scales": {"scales": {"A": ["q1:q8"]}}, **QUICK}
    once = simstudy.analyze(DATA, **options).confirmatory
    copies = DATA.assign(pupil=DATA.index).loc[DATA.index.repeat(4)].reset_index(drop=True)
    result = simstudy.analyze(copies, cluster="pupil", **options)
    found = result.confirmatory
    assert once.effective_rmsea is None
    assert found.fit.rmsea < 0.6 * once.fit.rmsea
    assert found.effective_rmsea == pytest.approx(once.fit.rmsea, rel=0.03)
    folder = result.export("out")
    for file in (result.report("page.html"), folder / "methods.txt", folder / "fit.tex"):
        assert f"RMSEA is {found.effective_rmsea:.3f}" in " ".join(file.read_text("utf-8").split()), file


def test_a_booklet_of_an_oversampled_stratum_is_worth_its_own_persons():
    oversampled = np.arange(300) < 200
    data = DATA.assign(q8=DATA.q8.where(oversampled), w=np.where(oversampled, 1, 9))
    result = simstudy.analyze(data, weights="w", **QUICK)
    assert result.warnings == []
    data = DATA.assign(q8=DATA.q8.where(~oversampled), w=data.w)
    assert simstudy.analyze(data, weights="w", **QUICK).bartlett.persons == 100


@pytest.mark.parametrize("measured", [False, True])
def test_the_correction_for_skip_logic_is_weighted(measured):
    """The heavy persons' factors correlate 0.7, and the others' 0. Only high scorers on q1 get q2 and q3."""
    scores = np.vstack([latent_scores(1500, (5, 5), correlation=r, seed=n) for n, r in enumerate([0.7, 0])])
    complete = frame(scores if measured else np.digitize(scores, [-1, -0.3, 0.3, 1]).astype(float))
    complete["w"] = np.repeat([5, 1], 1500)
    skipping = complete.copy()
    skipping.loc[complete.q1 <= complete.q1.quantile(0.3), ["q2", "q3"]] = np.nan
    whole, corrected = (simstudy.analyze(data, weights="w", factors=2) for data in (complete, skipping))
    assert corrected.screening.selected_items == ["q2", "q3"]
    found = [abs(each.factors.correlations[0, 1]) for each in (whole, corrected)]
    assert found[0] > 0.5
    assert found[1] == pytest.approx(found[0], abs=0.03)
