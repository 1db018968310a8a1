import json

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import simstudy
from simstudy.correlations import bivariate
from simstudy.correlations.tetrachoric import from_tables
from simstudy.errors import InputError
from support import binary, compiled, expected, shared

discordant = compiled(bivariate.discordant)


def of_table(table, zero_cells):
    (a, b), (c, d) = table
    tables, margins = np.zeros((1, 3, 2, 8)), np.zeros((1, 2, 8))
    tables[..., :2] = [[0, a], [a, 0]], [[0, c], [b, 0]], [[0, d], [d, 0]]
    margins[..., :2] = [a + b, a + c], [c + d, b + d]
    return from_tables(tables, margins, zero_cells)[0][0, 0, 1]


def rows_of(table):
    return np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], np.ravel(table), axis=0)


@given(st.floats(-4, 4), st.floats(-4, 4), st.floats(0.01, 0.999))
def test_the_discordant_cell_keeps_its_relative_precision(h, k, rho):
    exact = oracles.rectangle((-np.inf, min(h, k)), (max(h, k), np.inf), rho)
    assume(exact > 1e-30)
    assert discordant(h, k, np.sqrt((1 - rho) / (1 + rho))) == pytest.approx(exact, rel=1e-9, abs=0)


@given(
    st.lists(st.sampled_from([0, 1, 2, 7, 30, 200]), min_size=4, max_size=4),
    st.sampled_from(["half", "capped"]),
)
def test_any_table_matches_the_slow_likelihood_root(cells, zero_cells):
    table = np.reshape(cells, (2, 2)).astype(int)
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    assume(rows.all() and columns.all())
    fill = 0.5 if zero_cells == "half" else np.minimum(0.5, np.outer(rows, columns) / table.sum() / 2)
    exact = oracles.polychoric(np.where(table == 0, fill, table), rows, columns, limit=1 - 1e-7)
    assert of_table(table, zero_cells) == pytest.approx(exact, abs=1e-8)


@pytest.mark.parametrize("loading", [0.2, 0.7, 0.95])
def test_pairs_use_their_complete_rows_and_items_their_own_margins(loading):
    data = binary(150, (4, 2), spread=1.5, loading=loading)
    data = data.mask(np.random.default_rng(1).random(data.shape) < 0.2)
    result = simstudy.tetrachoric(data, zero_cells="half")
    margins = {name: data[name].value_counts().sort_index().to_numpy() for name in data}
    for first, second in ((a, b) for a in data for b in data if a < b):
        table = pd.crosstab(data[first], data[second]).reindex(index=[0, 1], columns=[0, 1], fill_value=0)
        exact = oracles.polychoric(np.maximum(table.to_numpy(), 0.5), margins[first], margins[second])
        assert (
            result.matrix.loc[first, second]
            == result.matrix.loc[second, first]
            == pytest.approx(exact, abs=1e-8)
        )
    np.testing.assert_allclose(result.thresholds, [oracles.cuts(margin)[1] for margin in margins.values()])


def test_half_reverses_the_sign_of_items_that_never_co_occur_and_the_default_does_not():
    data = rows_of([[248, 1], [1, 0]])
    assert simstudy.tetrachoric(data, zero_cells="half").matrix[0, 1] == pytest.approx(0.76, abs=0.005)
    assert -0.2 < simstudy.tetrachoric(data).matrix[0, 1] < 0
    assert simstudy.tetrachoric(data, zero_cells="none").matrix[0, 1] == -1
    assert simstudy.tetrachoric(data).empty_cells == 1


def test_a_constant_item_is_dropped_and_named():
    result = simstudy.tetrachoric(binary().assign(q2=1))
    assert result.dropped_items == ["q2"]
    pd.testing.assert_frame_equal(result.matrix, simstudy.tetrachoric(binary().drop(columns="q2")).matrix)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[0, 1], [1, 2], [1, 0]], "V2 has 3 different values"),
        ([[0, np.nan], [1, np.nan], [np.nan, 0], [np.nan, 1]], "nobody answered both V1 and V2"),
        ([[0, 1], [1, 1]], "fewer than two items vary"),
        ([0, 1, 1], "one row per person"),
    ],
)
def test_data_without_a_tetrachoric_matrix_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        simstudy.tetrachoric(data)


@pytest.mark.parametrize("name", ["lsat6", "ability", "sim2pl_30", "sim2pl_50"])
def test_reference_data(name):
    exact = expected(f"tetrachoric_{name}")["exact"]
    result = simstudy.tetrachoric(pd.read_csv(shared(f"reference/data/{name}.csv")), zero_cells="half")
    np.testing.assert_allclose(result.matrix, exact["rho"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(result.thresholds, exact["tau"], rtol=0, atol=1e-9)


def test_reference_edge_tables():
    for case in json.loads(shared("reference/edge-tables.json").read_text())["cases"]:
        exact = np.nan if case["exact"]["rho"] is None else case["exact"]["rho"]
        assert of_table(case["table"], "half") == pytest.approx(exact, abs=1e-9, nan_ok=True), case["id"]
        if case["n"] <= 10**6 and not np.isnan(exact):
            public = simstudy.tetrachoric(rows_of(case["table"]), zero_cells="half").matrix[0, 1]
            assert public == pytest.approx(exact, abs=1e-9), case["id"]
