import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy
from simstudy.errors import InputError, RunError
from simstudy.fitting import optimiser
from simstudy.report.analysis.as_json import analysis_json
from support import (
    HARMAN,
    analyze_json,
    binary,
    expected,
    frame,
    invoke,
    latent_scores,
    ratings,
    refused,
    shared,
)


def analyze(data, **options):
    return simstudy.analyze(data, **{"draws": 40, **options})


@pytest.mark.parametrize(
    ("data", "estimator"),
    [(binary(), "tetrachoric"), (ratings(), "polychoric"), (frame(latent_scores(300, (4, 4))), "pearson")],
)
def test_the_estimator_and_the_verdict_follow_the_data(data, estimator):
    result = analyze(data)
    assert (result.estimator, result.verdict.rule.name, result.dimensions) == (estimator, "major", 2)
    main = result.rotated_loadings.abs().idxmax(axis=1)
    assert main["q1":"q4"].nunique() == main["q5":"q8"].nunique() == 1 and main["q1"] != main["q8"]
    values, vectors = np.linalg.eigh(result.matrix)
    minor = vectors[:, :-2] * values[:-2] @ vectors[:, :-2].T
    np.testing.assert_allclose(result.residual, minor, atol=1e-12)
    np.testing.assert_allclose(result.reproduced, result.matrix - minor, atol=1e-12)


def test_pearson_keeps_the_distances_between_codes():
    data = ratings().replace({5: 7})
    result = analyze(data, estimator="pearson", keep_codes=True)
    np.testing.assert_allclose(result.correlation, data.corr(), atol=1e-12)
    with pytest.raises(InputError, match="q1 has 5 different values"):
        analyze(ratings(), estimator="tetrachoric")


def test_pure_noise_gives_zero_in_every_output():
    binary(500, (10,), loading=0).assign(y=np.cos(np.arange(500))).to_csv("noise.csv", index=False)
    result = analyze_json("noise.csv", "--outcome", "y", "--report", "page.html", "--scores", "scores.csv")
    assert (
        result["dimensions"] == 0 and result["loadings"] == [[]] * 10 and result["communalities"] == [0] * 10
    )
    assert invoke("analyze", "noise.csv", "--exclude", "y").stdout.startswith("Verdict: 0 dimensions")
    assert len(pd.read_csv("scores.csv")) == 500


def test_an_indefinite_matrix_is_smoothed_and_the_change_reported():
    frame(np.repeat(np.eye(3, dtype=int), 10, axis=0)).to_csv("exclusive.csv", index=False)
    result = analyze_json("exclusive.csv")
    change = np.subtract(result["smoothed"], result["correlation"])
    assert result["indefinite"] and result["empty_cells"] == 3 and min(result["eigenvalues"]) > 0
    assert result["smoothing"]["distance"] == pytest.approx(np.linalg.norm(change))
    assert (
        result["kmo"] is None
        and "singular" in result["kmo_reason"]
        and "singular" in result["bartlett"]["reason"]
    )
    text = invoke("analyze", "exclusive.csv").stdout
    assert "Moved most" in text and "The sample is small" in text


def test_statistics_that_tetrachorics_do_not_support_are_given_for_pearson():
    data = binary(90, (10, 10), spread=1.3)
    result, pearson = analyze(data), analyze(data.corr(), matrix=True, persons=90)
    assert result.indefinite and result.kmo.matrix == result.bartlett.matrix == "pearson"
    assert result.kmo.overall == pytest.approx(pearson.kmo.overall)
    assert result.bartlett.chi_square == pytest.approx(-(89 - 45 / 6) * np.log(np.linalg.det(data.corr())))


def test_a_matrix_gets_the_normal_reference_and_refuses_what_needs_responses():
    result = analyze(HARMAN, matrix=True, persons=305, rule="parallel")
    assert (result.dimensions, result.verdict.rule.reference, result.scores) == (2, "normal", None)
    for options in ({"reference": "permutation"}, {"rule": "likelihood"}, {"group": "g"}, {"exclude": "V1"}):
        with pytest.raises(InputError, match=r"responses|binary"):
            analyze(HARMAN, matrix=True, persons=305, **options)


def test_results_depend_on_the_seed_but_not_on_the_threads(monkeypatch):
    data, outputs = binary(1500), []
    for threads in (1, 3):
        monkeypatch.setattr("simstudy.api.analyze._threads", lambda threads=threads: threads)
        outputs.append(analysis_json(analyze(data)))
    assert outputs[0] == outputs[1]
    assert (
        json.loads(analysis_json(analyze(data, seed=2)))["decisions"] != json.loads(outputs[0])["decisions"]
    )


def test_a_verdict_that_fails_is_never_replaced_by_another(monkeypatch):
    monkeypatch.setattr(optimiser, "_MAX_ITERATIONS", 1)
    with pytest.raises(RunError, match="likelihood gave no answer"):
        analyze(binary(), rule="likelihood")
    assert analyze(binary(), rules="all").rules["likelihood"] is None


def test_scores_composites_and_outliers():
    data = frame(latent_scores(400, (4, 4), loading=0.85))
    data.loc[7] = [2, -2, 2, -2, 0, 0, 0, 0]  # unremarkable item by item, but against the structure
    result = analyze(data)
    scores, z = result.scores, stats.zscore(data.to_numpy(), ddof=1)
    for loadings in (result.loadings, result.rotated_loadings):
        np.testing.assert_allclose(
            scores[loadings.columns], z @ np.linalg.solve(data.corr(), loadings), atol=1e-9
        )
    for composite in result.composites:
        total = sum(weight * z[:, list(data).index(item)] for item, weight in composite.weights.items())
        np.testing.assert_allclose(scores[f"{composite.component}_composite"], total)
        assert len(composite.weights) == 4
        assert composite.correlation == pytest.approx(np.corrcoef(total, scores[composite.component])[0, 1])
    mahalanobis = ((z @ np.linalg.inv(data.corr())) * z).sum(axis=1)
    np.testing.assert_allclose(
        scores["outlier_distance"], mahalanobis - scores["PC1"] ** 2 - scores["PC2"] ** 2
    )
    assert scores["outlier_distance"].idxmax() == 7 and "row 8" in result.outliers.rows


def test_outliers_are_rare_in_data_that_fit():
    options = {"rule": "kaiser", "rules": "kaiser", "components": 1}
    normal = analyze(frame(latent_scores(3000, (12,))), **options).scores
    np.testing.assert_allclose(normal["outlier_p"], stats.chi2.sf(normal["outlier_distance"], 11), atol=0.03)
    categorical = analyze(binary(3000, (80,), spread=0), **options)
    assert (stats.chi2.sf(categorical.scores["outlier_distance"], 79) < 0.001).mean() > 0.03
    assert len(categorical.outliers.rows) < 0.005 * 3000


def test_the_scores_file_keeps_the_rows_order_and_their_ids():
    data = binary(100).astype(float)
    data.loc[3] = np.nan
    ids = ["=1+1", "007", *(f"p{n}" for n in range(98))]
    data.assign(id=ids, school=np.arange(100) % 3).to_csv("ids.csv", index=False)
    invoke("analyze", "ids.csv", "--scores", "scores.csv", "--group", "school", "--components", 2)
    scores = pd.read_csv("scores.csv", dtype={"id": str})
    assert list(scores["id"]) == ["'=1+1", *ids[1:]]
    assert list(np.flatnonzero(scores["PC1"].isna())) == [3]
    assert scores["PC1"].corr(data.sum(axis=1)) > 0.95 and scores["PC1"].std() == pytest.approx(1)
    assert "--force" in refused("analyze", "ids.csv", "--scores", "scores.csv")

    data.to_csv("plain.csv", index=False)
    invoke("analyze", "plain.csv", "--scores", "scores.csv", "--force")
    assert list(pd.read_csv("scores.csv")["line"]) == list(range(2, 102))


def test_group_means_are_removed_before_the_pca():
    group = np.arange(400) % 200  # pairs: half of the degrees of freedom go
    noise = frame(latent_scores(400, (10,), loading=0) + 3 * np.sin(group)[:, None])
    assert analyze(noise).dimensions == 1
    within = analyze(noise.assign(g=group), group="g", percentile=99, draws=200)
    np.testing.assert_allclose(
        within.correlation, (noise - noise.groupby(group).transform("mean")).corr(), atol=1e-12
    )
    assert (within.dimensions, within.bartlett.persons) == (0, 201)


def test_an_outcome_is_regressed_on_the_components():
    data = binary(300, (6,))
    outcome = (data.sum(axis=1) + np.sin(np.arange(300))).mask(np.arange(300) % 10 == 0)
    result = analyze(data.assign(y=outcome), outcome="y")
    fit = stats.linregress(result.scores["PC1"][outcome.notna()], outcome.dropna())
    assert list(result.outcome.coefficients.loc["PC1", ["estimate", "se"]]) == pytest.approx(
        [fit.slope, fit.stderr]
    )
    assert (result.items, result.outcome.persons) == (6, 270)


@pytest.mark.parametrize("keyword", ["group", "outcome", "weights", "cluster", "compare"])
@pytest.mark.parametrize("column", [0, pd.Series(np.arange(300) % 2)], ids=["position", "values"])
def test_a_column_is_given_by_its_name(keyword, column):
    with pytest.raises(InputError, match=f"`{keyword}` should be the name of a column"):
        analyze(binary(), **{keyword: column})


def test_the_page_is_self_contained_and_keeps_names_as_text():
    binary().rename(columns={"q1": "<script>$\\frac$"}).to_csv("data.csv", index=False)
    invoke("analyze", "data.csv", "--draws", 40, "--report", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "http:" not in page and "https:" not in page
    assert set(re.findall(r'(?:href|src)="(data:|#|.)', page)) == {"data:", "#"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--components", 9], "only 8 components"),
        (["--draws", 0], "draws"),
        (["--percentile", "most"], "`mean` or a percentile"),
        (["--rule", "kaisre"], "Did you mean 'kaiser'"),
        (["--matrix"], "--persons"),
        (["--report", "data.csv"], ".html"),
        (["--scores", "data.csv", "--force"], "input file"),
    ],
)
def test_bad_options_are_refused(options, message):
    binary().to_csv("data.csv", index=False)
    assert message in refused("analyze", "data.csv", *options)


@pytest.mark.parametrize("name", ["bfi25", "bfi9", "druguse"])
def test_reference_pca(name):
    truth = expected(f"pca_{name}")
    path, options = shared(f"reference/{truth['input']}"), ["--matrix", "--persons", truth["n_obs"]]
    if name != "druguse":
        pd.read_csv(path).dropna()[truth["columns"]].to_csv("complete.csv", index=False)
        path, options = "complete.csv", ["--estimator", "pearson"]
    result = analyze_json(path, "--components", 2, *options)
    for key in ("eigenvalues", "loadings", "communalities", "kmo", "kmo_per_item"):
        np.testing.assert_allclose(result[key], truth["peer"][key], rtol=0, atol=1e-8)
    np.testing.assert_allclose(
        result["rotated_loadings"], truth["exact"]["varimax_loadings"], rtol=0, atol=1e-8
    )
    ours = [result["bartlett"][key] for key in ("chi_square", "df", "p_value")]
    assert ours == pytest.approx(list(truth["peer"]["bartlett"].values()), rel=1e-8, abs=0)


def test_reference_verdicts():
    assert (
        simstudy.analyze(shared("reference/data/druguse_corr.csv"), matrix=True, persons=1634).dimensions == 2
    )
    for name in ("sim2pl_30", "sim2pl_50"):
        result = simstudy.analyze(shared(f"reference/data/{name}.csv"))
        assert result.dimensions == result.rules["parallel"] == 1


@pytest.mark.parametrize("name", ["tetrachoric_ability", "tetrachoric_sim2pl_50", "polychoric_bfi25"])
def test_reference_correlations(name):
    truth = expected(name)
    result = analyze_json(shared(f"reference/{truth['input']}"), "--zero-cells", "half")
    np.testing.assert_allclose(result["correlation"], truth["exact"]["rho"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(result["thresholds"], truth["exact"]["tau"], rtol=0, atol=1e-9)
