import numpy as np
import oracles
import pandas as pd
import pytest

import simstudy
from simstudy.correlations import Polychoric
from support import binary, expected, ratings, responses, shared


@pytest.mark.parametrize(("persons", "loading"), [(2000, 0.1), (200, 0.6), (60, 0.8), (150, 0.97)])
def test_matches_the_slow_likelihood_root(persons, loading):
    data = ratings(persons, (3,), loading=loading)
    data = data.assign(q2=6 - data["q2"], q3=data["q3"].clip(2, 4)).astype(float)
    data.iloc[::7, 0] = np.nan
    data.iloc[1, :2] = 5  # a person against the trend, in a cell that a high correlation makes very rare
    matrix = simstudy.polychoric(data).matrix
    for first, second in (("q1", "q2"), ("q1", "q3"), ("q2", "q3")):
        margins = [data[name].value_counts().sort_index() for name in (first, second)]
        table = pd.crosstab(data[first], data[second]).reindex(
            index=margins[0].index, columns=margins[1].index
        )
        exact = oracles.polychoric(table.fillna(0).to_numpy(), *margins)
        assert matrix.loc[first, second] == pytest.approx(exact, abs=1e-8)


def test_binary_items_give_the_uncorrected_tetrachoric():
    data = binary(80, (5, 5), spread=1.6)
    tetrachoric = simstudy.tetrachoric(data, zero_cells="none")
    assert tetrachoric.empty_cells > 0
    np.testing.assert_allclose(simstudy.polychoric(data).matrix, tetrachoric.matrix, rtol=0, atol=1e-8)


def test_an_item_correlates_perfectly_with_its_copy_and_its_reverse():
    item = ratings()["q1"]
    matrix = simstudy.polychoric(np.column_stack([item, item, -item])).matrix
    assert list(matrix[0]) == [1, 1, -1]


def test_unused_categories_change_nothing():
    data = ratings(100) - 1
    spaced = Polychoric().estimate(responses(data.assign(q1=2 * data["q1"] + 1)))
    plain = Polychoric().estimate(responses(data))
    np.testing.assert_allclose(spaced.matrix, plain.matrix, rtol=0, atol=1e-9)
    assert spaced.empty_cells == plain.empty_cells


def test_reference_data():
    exact = expected("polychoric_bfi25")["exact"]
    result = simstudy.polychoric(pd.read_csv(shared("reference/data/bfi25.csv")))
    np.testing.assert_allclose(result.matrix, exact["rho"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(result.thresholds, exact["tau"], rtol=0, atol=1e-9)
