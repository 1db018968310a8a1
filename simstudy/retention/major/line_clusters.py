"""K-means with lines through the origin for centres, so that an item's sign and strength play no part."""

import math

import numpy as np

from simstudy.numerics.jit import kernel

_ROUNDS = 4  # the start is a rotation's, and so already close
_TINY = 1e-9


def cluster_on_lines(points: np.ndarray, start: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The sum of squared distances from the lines, each point's line, and its place along it.

    There are as many lines as dimensions, and `start` gives each point's first one.
    """
    lengths = np.vecdot(points, points)
    members = start == np.arange(points.shape[1])[:, None]
    longest = points[(members * lengths).argmax(axis=1)]
    clusters, places = start.copy(), np.vecdot(points, longest[start])
    _refine(points, clusters, places)
    return max(float(lengths.sum() - places @ places), 0.0), clusters, places


@kernel
def _refine(points: np.ndarray, clusters: np.ndarray, places: np.ndarray) -> None:
    """In each round, turn each line towards its points, and then move each point to the nearest line."""
    count, dimensions = points.shape
    lines = np.empty((dimensions, dimensions))
    for _ in range(_ROUNDS):
        for line in range(dimensions):
            squares = 0.0
            for d in range(dimensions):
                total = 0.0
                for i in range(count):
                    total += (clusters[i] == line) * places[i] * points[i, d]
                lines[line, d] = total
                squares += total * total
            for d in range(dimensions):
                lines[line, d] /= math.sqrt(squares) + _TINY
        for i in range(count):
            clusters[i], places[i] = 0, 0.0
            for line in range(dimensions):
                place = 0.0
                for d in range(dimensions):
                    place += points[i, d] * lines[line, d]
                if abs(place) > abs(places[i]):
                    clusters[i], places[i] = line, place
