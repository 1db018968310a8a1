"""The compiled loops behind the verdict's features, against what they are defined to find."""

from itertools import product

import numpy as np
import pytest

from simstudy.fitting.screening.runs import _neighbours
from simstudy.retention.major.hints import _under_best_signs
from simstudy.retention.major.line_clusters import cluster_on_lines


def test_points_find_their_lines_whatever_their_sign_and_length():
    rng = np.random.default_rng(0)
    lines = np.array([[1, 0, 0], [0.6, 0.8, 0], [0, 0.6, 0.8]])
    truth = np.arange(30) % 3
    places = rng.uniform(0.5, 2, 30) * rng.choice([-1, 1], 30)
    points = places[:, None] * lines[truth] + rng.normal(0, 0.03, (30, 3))
    start = np.where(np.abs(places) < 0.8, (truth + 1) % 3, truth)
    distance, clusters, found = cluster_on_lines(points, start)
    assert (start != truth).any() and clusters.tolist() == truth.tolist()
    off_first_axes = sum((np.linalg.svd(points[truth == line])[1][1:] ** 2).sum() for line in range(3))
    assert distance == pytest.approx(off_first_axes, rel=1e-4)
    assert np.abs(found) == pytest.approx(np.abs(places), abs=0.1)


def test_the_signs_come_near_the_best_of_all():
    rng = np.random.default_rng(0)
    halves, noise = rng.choice([-1.0, 1.0], 10), rng.normal(size=(10, 10))
    coupling = (np.outer(halves, halves) + (noise + noise.T) / 3) * (1 - np.eye(10))
    best = max((np.array(signs) for signs in product([-1, 1], repeat=10)), key=lambda s: s @ coupling @ s)
    total, largest = _under_best_signs(coupling, halves * rng.uniform(-0.1, 0.5, 10))
    assert total == pytest.approx(best @ coupling @ best, rel=0.01)
    assert largest == pytest.approx((coupling * np.outer(best, best)).max(), rel=0.01)


def test_neighbouring_items_are_counted_as_person_by_person():
    codes = np.random.default_rng(0).choice([-1, 0, 1, 2], (7, 300), p=[0.1, 0.6, 0.2, 0.1]).astype(np.int8)
    slow = np.zeros((5, 4))
    for answers, item in product(codes.T.tolist(), range(5)):
        first, second, *later = answers[item:]
        if min(first, second) == 0 < max(first, second):
            ended = max(later) <= 0
            slow[item] += [1, first > 0, ended, first > 0 and ended]
    assert slow.all() and (_neighbours(codes) == slow).all()
