import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.fitting.rotation import matched
from support import HARMAN, analyze_json, binary, frame, latent_scores, ratings, shared


def analyze(data, **options):
    return simstudy.analyze(data, **{"draws": 20, "rules": "parallel", **options})


def drawn(model, persons, seed=0):
    return frame(model.sample(persons, np.random.default_rng(seed)).as_floats().T)


@pytest.mark.parametrize("make", [binary, ratings, lambda *args, **kw: frame(latent_scores(*args, **kw))])
def test_the_population_is_recovered_on_the_latent_scale(make):
    result = analyze(make(20_000, (5, 4), correlation=0.5, loading=0.7))
    truth = 0.7 * np.repeat(np.eye(2), (5, 4), axis=0)
    np.testing.assert_allclose(result.factor_loadings, truth, atol=0.05)
    assert result.factor_correlations.loc["F1", "F2"] == pytest.approx(0.5, abs=0.05)
    assert result.general_share == pytest.approx(0.5, abs=0.05)
    assert result.srmr < 0.015
    assert [scale.items for scale in result.reliability] == [result.item_names[:5], result.item_names[5:]]


def test_rotations_differ_but_describe_one_model():
    data = ratings(1000, (4, 4), correlation=0.5)
    oblimin, varimax, promax = (analyze(data, rotation=name) for name in ("oblimin", "varimax", "promax"))
    np.testing.assert_array_equal(varimax.factor_correlations, np.eye(2))
    assert varimax.factor_loadings.to_numpy().min() > 0.1 > abs(promax.factor_loadings.to_numpy().min())
    assert varimax.general_share == pytest.approx(oblimin.general_share)
    for other in (varimax, promax):
        np.testing.assert_allclose(other.factors.model.correlations, oblimin.factors.model.correlations)


def test_components_sets_the_number_of_factors():
    data = frame(latent_scores(500, (4, 4), correlation=0))
    result = analyze(data, components=1)
    assert result.dimensions == 2 and result.factor_loadings.shape == result.loadings.shape == (8, 1)
    implied = result.factor_loadings @ result.factor_loadings.T
    residuals = (data.corr() - implied).to_numpy()[np.triu_indices(8, 1)]
    assert result.srmr == pytest.approx(np.sqrt(np.mean(residuals**2)))
    too_many = analyze(data, components=7)
    assert too_many.factor_loadings is None and too_many.loadings.shape == (8, 7)
    assert "no factor model" in too_many.warnings[-1]


def test_items_are_flagged_and_described():
    loadings = [[0.8, 0], [0.7, 0], [-0.7, 0], [0.7, 0], [0.15, 0], [0.45, 0.55], *[[0, 0.7]] * 4]
    data = drawn(simstudy.FactorModel(loadings, thresholds=[-1, 0, 1]), 3000) * 10 + 10
    data.loc[:299, "q2"] = np.nan
    result = analyze(data, components=2)
    items = result.item_statistics
    assert {item: flags for item, flags in items["flags"].items() if flags} == {
        "q3": ["reversed"],
        "q5": ["weak"],
        "q6": ["cross-loading"],
    }
    np.testing.assert_allclose(items["mean"], data.mean())
    np.testing.assert_allclose(items["missing"], data.isna().mean())
    own = data.loc[:, "q6":]
    assert items.loc["q7", "item_rest"] == pytest.approx(own["q7"].corr(own.drop(columns="q7").sum(axis=1)))
    scale = next(scale for scale in result.reliability if "q1" in scale.items)
    keyed = (data[scale.items] * [1, 1, -1, 1, 1]).cov().to_numpy()
    assert scale.reversed == ["q3"]
    assert scale.alpha == pytest.approx(5 / 4 * (1 - keyed.trace() / keyed.sum()), abs=1e-12)


def test_alpha_keeps_each_items_unit_but_a_binary_test_counts_right_answers():
    data = ratings(400, (5,)) * [1, 1, 2, 1, 1]
    by_definition = 5 / 4 * (1 - data.var().sum() / data.sum(axis=1).var())
    assert analyze(data, keep_codes=True, columns="q*").reliability[0].alpha == pytest.approx(by_definition)
    plain = binary(400, (5,))
    recoded, result = analyze(plain * [1, 2, 1, 2, 1] + [0, 0, 1, -1, 0]), analyze(plain)
    assert recoded.reliability == result.reliability
    np.testing.assert_allclose(recoded.item_statistics["mean"], plain.mean())


def test_a_matrix_has_factors_and_a_standardised_alpha():
    result = analyze(HARMAN, matrix=True, persons=305, components=1)
    assert result.reliability[0].alpha == pytest.approx(0.896073048092)
    assert result.item_statistics["mean"].isna().all() and result.codes is None


def booklets(lengths):
    data = binary(3000, lengths, loading=0.7).astype(float)
    for item, name in enumerate(data):
        data.loc[(data.index - item) % 4 > 1, name] = np.nan  # a ring of four blocks, two to a booklet
    return data


def test_booklets_get_all_that_needs_no_full_matrix():
    booklets((12, 12)).to_csv("booklets.csv", index=False)
    result = analyze_json("booklets.csv", "--report", "page.html", "--export", "paper", "--bootstrap", 20)
    assert result["dimensions"] == 2 and result["rules"]["parallel"] is None
    assert result["correlation"][0][2] is result["eigenvalues"] is result["loadings"] is None
    assert "q1 and q3" in result["warnings"][0]
    truth = 0.7 * np.repeat(np.eye(2), 12, axis=0)
    np.testing.assert_allclose(matched(np.array(result["factor_loadings"]), truth), truth, atol=0.2)
    complete = analyze(binary(3000, (12, 12), loading=0.7)).reliability[0]
    assert result["reliability"][0]["alpha"] == pytest.approx(complete.alpha, abs=0.02)


def test_what_booklets_cannot_give_is_refused():
    data = booklets((12,))
    with pytest.raises(ValueError, match="nobody answered both q1 and q3") as refusal:
        analyze(data, rule="map")
    assert refusal.value.fix == {"rule": None}
    with pytest.raises(ValueError, match="needs the components"):
        analyze(data.assign(y=np.sin(data.index)), outcome="y")
    unlinked = pd.concat([binary(200, (4,)), binary(200, (4,)).add_prefix("other_")], ignore_index=True)
    with pytest.raises(ValueError, match="nothing links"):
        analyze(unlinked)


@pytest.mark.parametrize(("common", "warned"), [(10, True), (200, False)])
def test_a_thin_link_is_named(common, warned):
    data = binary(1000, (10,)).astype(float)
    data.iloc[common:600, :5] = data.iloc[600:, 5:] = np.nan
    assert any("at most 10 persons" in warning for warning in analyze(data).warnings) == warned


def test_the_big_five_agree_with_psych():
    """Loadings by fa(cor = "poly", fm = "ml", rotate = "oblimin"), each factor's largest; and alpha."""
    result = analyze(shared("real/bfi.csv"), components=5)
    largest = result.factor_loadings.abs().max(axis=1)[["N1", "A3", "C4", "E2", "O3"]]
    np.testing.assert_allclose(largest, [0.888, 0.698, 0.692, 0.704, 0.666], atol=0.03)
    assert result.reliability[1].alpha == pytest.approx(0.703018446057, abs=1e-11)
