import numpy as np
import pytest
from pydantic import ValidationError

from simstudy.correlations import Tetrachoric
from simstudy.errors import InputError
from simstudy.populations import parse_population

MATRIX = [[1, 0.6, -0.2], [0.6, 1, 0.3], [-0.2, 0.3, 1]]


def population(matrix=MATRIX, **settings):
    return parse_population({"matrix": matrix, "dimensions": 1} | settings)


def test_the_matrix_and_the_thresholds_come_back_from_a_large_sample():
    data = population(thresholds=[0.6745]).draw(200_000, np.random.default_rng(0))
    np.testing.assert_allclose(data.model.correlations, MATRIX, atol=1e-12)
    np.testing.assert_allclose(Tetrachoric().estimate(data.responses).matrix, MATRIX, atol=0.015)
    np.testing.assert_allclose(data.responses.by_item.mean(axis=1), 0.25, atol=0.004)
    assert data.dimensions == 1


def test_a_singular_matrix_may_have_been_rounded():
    angles = np.array([0, 0.7, 2.1])
    matrix = np.cos(angles[:, None] - angles).round(6)
    values = population(matrix.tolist()).draw(100_000, np.random.default_rng(0)).responses.by_item
    np.testing.assert_allclose(np.cov(values), matrix, atol=0.015)


def test_an_indefinite_matrix_is_refused():
    with pytest.raises(InputError, match=r"indefinite.*simstudy smooth"):
        population([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]).check()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"matrix": [[1, 0], [0, 1], [0, 0]]}, "square"),
        ({"matrix": [[2, 0], [0, 1]]}, "ones on the diagonal"),
        ({"dimensions": 4}, "3 items"),
        ({"thresholds": [[0], [1]]}, "lists 2 for 3 items"),
    ],
)
def test_settings_that_do_not_fit_the_matrix_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        population(**settings)
