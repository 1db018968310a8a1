"""What every smoother in the family's table promises."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simstudy
from simstudy.errors import InputError, MethodError
from simstudy.smoothers import SMOOTHERS
from support import HARMAN, frame, indefinite

every_smoother = pytest.mark.parametrize(
    "name", [n for n, member in SMOOTHERS.members.items() if member.repairs]
)
matrices = st.builds(indefinite, st.integers(3, 25), st.integers(0, 1000), st.sampled_from([0.05, 0.5, 2.0]))


def smooth(matrix, name, order=None):
    weights = 1.0 + np.arange(len(matrix)) % 4
    options = (
        {"weights": list(weights if order is None else weights[order])} if name == "higham_weighted" else {}
    )
    return simstudy.smooth(matrix, name, **options)


@every_smoother
@given(matrices)
def test_gives_a_correlation_matrix_and_leaves_the_input_alone(name, matrix):
    original = matrix.copy()
    result = smooth(matrix, name)
    assert result.changed and not result.fallback
    assert (result.matrix == result.matrix.T).all() and (result.matrix.diagonal() == 1).all()
    assert np.linalg.eigvalsh(result.matrix)[0] > -1e-12
    assert (matrix == original).all()
    assert not smooth(result.matrix, name).changed


@every_smoother
@given(matrices)
def test_item_order_is_irrelevant(name, matrix):
    order = np.random.default_rng(0).permutation(len(matrix))
    shuffled = smooth(matrix[np.ix_(order, order)], name, order).matrix
    np.testing.assert_allclose(shuffled, smooth(matrix, name).matrix[np.ix_(order, order)], rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", SMOOTHERS.members)
@pytest.mark.parametrize("matrix", [HARMAN, np.ones((4, 4)), np.eye(2)])
def test_a_valid_matrix_is_unchanged(name, matrix):
    result = smooth(matrix, name)
    assert not result.changed and (result.matrix == matrix).all() and result.matrix is not matrix


@every_smoother
def test_a_data_frame_keeps_its_names(name):
    result = smooth(frame(indefinite(4, 0)), name).matrix
    assert list(result.columns) == list(result.index) == ["q1", "q2", "q3", "q4"]


def test_no_smoothing_never_passes_an_indefinite_matrix_unasked():
    matrix = indefinite(5, 0)
    with pytest.raises(MethodError, match="indefinite"):
        simstudy.smooth(matrix, "none")
    assert (simstudy.smooth(matrix, "none", indefinite="keep").matrix == matrix).all()


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1, 0.5], [0.4, 1]], {}, "not symmetric"),
        ([[2, 0.5], [0.5, 1]], {}, "not 1"),
        ([[1, np.nan], [np.nan, 1]], {}, "missing"),
        ([[1, 0, 0], [0, 1, 0]], {}, "square"),
        (np.eye(2), {"method": "higam"}, "Did you mean 'higham'"),
        (np.eye(2), {"k": 1.5}, "option k"),
        (np.eye(2), {"method": "higham_weighted", "weights": [1, 2, 3]}, "3 weights for 2 items"),
        (indefinite(3, 0), {"method": "higham_weighted"}, "needs `weights`"),
    ],
)
def test_bad_input_is_refused(matrix, options, message):
    with pytest.raises(InputError, match=message):
        simstudy.smooth(matrix, **options)
