"""The skewness and kurtosis that the verdict sees along a factor."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from simstudy.fitting.ladder import ScoreMoments
from simstudy.model import FactorModel
from simstudy.moments import Moments
from simstudy.retention.major.shapes import Shapes

WEIGHTS = np.array([[1.0, 1, 1, 1, 1, 1], [1, 0.5, 1, -1, -0.5, -2]]).T


def sample(persons, threshold=0.8, **settings):
    model = FactorModel(np.full((6, 1), 0.6), thresholds=[threshold], **settings)
    return model.sample(persons, np.random.default_rng(0))


def along(responses):
    return np.array(Shapes(ScoreMoments.of(Moments(responses))).along(WEIGHTS))


def test_the_skewness_is_that_of_the_products_of_three_different_items():
    data = sample(200)
    scores = data.by_item - data.by_item.mean(axis=1, keepdims=True)
    terms = WEIGHTS[:, 1:] * scores / scores.std(axis=1, keepdims=True)
    third = sum(terms[list(three)].prod(axis=0).mean() for three in permutations(range(6), 3))
    beyond, from_items, _ = along(data)[:, 1]
    assert beyond + from_items == pytest.approx(third / terms.sum(axis=0).std() ** 3)


@pytest.mark.parametrize("missing", [0.0, 0.3])
def test_most_of_the_skewness_of_hard_items_is_taken_off_and_a_traits_is_not(missing):
    beyond, from_items, _ = along(sample(50_000, missing=missing))[:, 0]
    assert abs(beyond) < from_items / 3  # the expansion stops at the second order
    assert along(sample(50_000, 0.0, missing=missing, skew=1.5))[0, 0] > 0.1


def test_a_weight_counts_as_so_many_persons():
    data, times = sample(300), np.resize([1, 2, 4], 300)
    repeated = data.take(np.arange(300).repeat(times))
    np.testing.assert_allclose(along(replace(data, weights=times / times.mean())), along(repeated), atol=1e-9)
