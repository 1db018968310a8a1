import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import simstudy
from simstudy.correlations import Polychoric, Tetrachoric
from simstudy.retention import Parallel
from support import binary, decide, expected, frame, ratings, responses, shared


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


def of_table(table, zero_cells="capped"):
    table = np.asarray(table)
    rows = np.repeat(np.argwhere(table >= 0), table.ravel(), axis=0)
    return Polychoric(zero_cells=zero_cells).estimate(responses(frame(rows))).matrix[0, 1]


@pytest.mark.parametrize("zero_cells", ["capped", "half", "none"])
def test_a_rating_among_binary_items_leaves_their_tetrachorics_alone(zero_cells):
    data = binary(80, (5, 5), spread=1.6)
    tetrachoric = Tetrachoric(zero_cells=zero_cells).estimate(responses(data))
    mixed = Polychoric(zero_cells=zero_cells).estimate(responses(data.assign(rating=ratings(80)["q1"] - 1)))
    assert tetrachoric.empty_cells > 0
    np.testing.assert_allclose(mixed.matrix[:-1, :-1], tetrachoric.matrix, rtol=0, atol=1e-8)
    assert (np.abs(np.triu(mixed.matrix, 1)).max() == 1) == (zero_cells == "none")


@given(
    st.sampled_from([(2, 3), (4, 2), (3, 3), (3, 4)]).flatmap(
        lambda shape: arrays(int, shape, elements=st.sampled_from([0, 0, 0, 1, 3, 40]), fill=st.nothing())
    ),
    st.sampled_from(["half", "capped"]),
)
def test_sparse_tables_match_the_slow_root_of_their_filled_table(table, zero_cells):
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    assume(rows.all() and columns.all() and not table.all())
    cells = np.argwhere(table)
    signs = {np.sign(np.prod(first - second)) for first in cells for second in cells}
    fill = 0.5 if 2 in table.shape else 0.0 if signs >= {-1, 1} else 0.5 / (table == 0).sum()
    if zero_cells == "capped":
        fill = np.minimum(fill, np.outer(rows, columns) / table.sum())
    exact = oracles.polychoric(np.where(table == 0, fill, table), rows, columns)
    assert of_table(table, zero_cells) == pytest.approx(exact, abs=1e-8)


def test_every_table_can_be_filled():
    table = np.array([[30, 9, 1], [8, 25, 7], [0, 6, 20]])
    rows = responses(frame(np.repeat(np.argwhere(table >= 0), table.ravel(), axis=0)))
    for every, fill in ((False, 0), (True, 0.5)):
        exact = oracles.polychoric(np.maximum(table, fill), table.sum(axis=1), table.sum(axis=0))
        estimate = Polychoric(zero_cells="half", fill_every_table=every).estimate(rows)
        assert estimate.matrix[0, 1] == pytest.approx(exact, abs=1e-8)


def test_rare_ratings_that_never_co_occur_correlate_weakly():
    table = [[246, 1, 1], [1, 0, 0], [1, 0, 0]]
    assert of_table(table, "none") == -1
    assert -0.2 < of_table(table) <= 0


def test_items_endorsed_once_seldom_pass_for_a_dimension():
    answers = []
    for seed in range(20):
        data = (ratings(500, (5, 5, 5), seed=seed) - 1).assign(first=0, second=0)
        data.loc[0, "first"] = data.loc[1, "second"] = 1
        answers.append(decide(Parallel(draws=40), data, Polychoric()).dimensions)
    assert answers.count(3) >= 13


def test_only_without_a_fill_does_an_item_correlate_perfectly_with_its_copy_and_its_reverse():
    item = ratings()["q1"] - 1
    data = responses(frame(np.column_stack([item, item, 4 - item])))
    assert list(Polychoric(zero_cells="none").estimate(data).matrix[0]) == [1, 1, -1]
    _, copy, reverse = Polychoric().estimate(data).matrix[0]
    assert 0.99 < copy < 1 and reverse == pytest.approx(-copy)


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
