"""Tiny computations that between them reach every kernel. Each returns its arrays and numbers."""

import numpy as np

from simstudy.correlations import Polychoric, Tetrachoric
from simstudy.fitting.influence import influence_tables, influences
from simstudy.fitting.irt.fitter import Fitter
from simstudy.fitting.ladder import Ladder, ScoreMoments
from simstudy.fitting.lasso import lasso_path
from simstudy.fitting.rotation import varimax_turn
from simstudy.fitting.screening.runs import _neighbours
from simstudy.model import item_names
from simstudy.moments import Moments
from simstudy.numerics import eigen, lapack
from simstudy.numerics.normals import standard_normal
from simstudy.numerics.spectrum import Spectrum
from simstudy.numerics.work import Work
from simstudy.populations.scales import _respond
from simstudy.responses import Responses
from simstudy.retention.major.features import Steps
from simstudy.retention.null_data import permuted
from simstudy.retention.rank_matching import match_ranks
from simstudy.smoothers import BentlerYuan, Higham

# Sizes on both sides of a vector of 8 items, and of a word of 64 persons.
SIZES = [(2, 63), (8, 64), (9, 65)]


def _responses(items, persons, categories=2, missing=0.0, **design):
    """Of one factor. The second item nearly copies the first, which takes it beyond the series."""
    rng = np.random.default_rng(items)
    latent = rng.standard_normal(persons) + rng.standard_normal((items, persons))
    latent[1] = latent[0] + 0.3 * rng.standard_normal(persons)
    codes = np.digitize(latent, np.linspace(-1.5, 1.5, categories + 1)[1:-1]).astype(np.int8)
    codes[rng.random(codes.shape) < missing] = -1
    return Responses(codes, item_names(items), **design)


def _indefinite(size):
    matrix = np.triu(np.random.default_rng(size).uniform(-0.5, 0.5, (size, size)), 1)
    matrix[0, 1], matrix[0, 2], matrix[1, 2] = 0.8, 0.7, -0.6
    return matrix + matrix.T + np.eye(size)


def _estimates(estimator, data_sets):
    estimates = map(estimator.estimate, data_sets)
    return [part for estimate in estimates for part in (estimate.matrix, estimate.empty_cells)]


def tetrachoric():
    data_sets = [_responses(*size, missing=missing) for size in SIZES for missing in (0, 0.1)]
    twins = Responses(np.tile(data_sets[0].by_item[0], (2, 1)), item_names(2))  # with two empty cells
    return _estimates(Tetrachoric(), [*data_sets, twins])


def polychoric():
    return _estimates(Polychoric(), [_responses(*size, categories=3, missing=0.1) for size in SIZES])


def weights_and_groups():
    weighted = _responses(3, 65, 3, missing=0.1, weights=np.linspace(0.5, 1.5, 65))
    grouped = _responses(3, 65, missing=0.1, groups=np.arange(65) % 2)
    return _estimates(Polychoric(), [weighted]) + _estimates(Tetrachoric(), [grouped])


def eigenvalues():
    found = []
    for matrix in (np.eye(1), np.eye(3), *map(_indefinite, (3, 8, 9))):
        values, vectors = eigen.eigenpairs(matrix)
        above = eigen.leading_above(matrix, np.full(len(matrix), 1.1))
        found += [values, vectors**2, eigen.eigenvalues(matrix), above]
    return found


def cholesky():
    matrices = np.array([_indefinite(4) + 2 * np.eye(4), _indefinite(4)])
    definite, factors = lapack.cholesky_each(matrices)
    return [definite, factors[0], lapack.cholesky_each(matrices, invert=True)[1][0]]


def _smoothed(smoother):
    found = []
    for size in (3, 9):
        spectrum = Spectrum(_indefinite(size))
        found += [smoother.apply(spectrum).spectrum.matrix, *next(smoother.brackets(spectrum))]
    return found


def bentler_yuan():
    return _smoothed(BentlerYuan())


def higham():
    return _smoothed(Higham())


def random_data():
    rng = np.random.default_rng(0)
    slopes, steps = np.array([0.5, 1.0, 2.0]), np.array([-0.5, 0.5])
    items = (np.array([0, 0, 1]), slopes, slopes - 1, steps, 0.1)
    return [
        standard_normal(rng, (3, 3)),
        permuted(_responses(3, 20, 3, missing=0.1))(rng, 2),
        *(_respond(rng.random((3, 9)), rng.normal(size=(2, 9)), *items, ogive) for ogive in (False, True)),
    ]


def matched_ranks():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 20)).round(1) * [[1], [50], [0]]  # with ties, far out, and all equal
    matched = np.empty_like(scores)
    match_ranks(scores, np.sort(rng.normal(size=scores.shape).round()), matched)
    return [matched]


def ladder():
    rung = Ladder(ScoreMoments.of(Moments(_responses(6, 200)))).rung(2)
    return [rung.loadings @ rung.loadings.T]


def verdict_features():
    features = Steps(Ladder(ScoreMoments.of(Moments(_responses(9, 200))))).features(2)
    return [np.array(list(features.values()))]


def exam():
    codes = _responses(9, 3000, missing=0.1).by_item.copy()
    codes[6:, :2000] = 0  # more persons run out of time than 8 bits can count
    return [_neighbours(codes), _neighbours(codes[:3])]


def varimax():
    return varimax_turn(np.random.default_rng(0).uniform(-0.5, 0.5, (5, 3)), np.eye(3))


def lasso():
    return [part for fit in lasso_path(np.corrcoef(_responses(5, 65).by_item), 5, 0.1) for part in fit]


def influence_values():
    data = _responses(3, 65, 3, missing=0.1)
    correlations = Polychoric().estimate(data).matrix
    tables, variances = influence_tables(data.by_item, Moments(data).thresholds, correlations)
    return [variances, influences(data.by_item, tables, range(60, 65))]


def item_responses():
    fitter = Fitter(_responses(3, 20, missing=0.1), Work())
    fit = fitter.at(np.array([[1.0, 0.0], [0.8, 0.5], [0.3, 1.2]]), np.array([-0.5, 0.0, 0.5]), 0.1)
    return fitter.evaluate(fit, shells=2, order=2)


CASES = [
    tetrachoric,
    polychoric,
    weights_and_groups,
    eigenvalues,
    cholesky,
    bentler_yuan,
    higham,
    random_data,
    matched_ranks,
    ladder,
    verdict_features,
    exam,
    varimax,
    lasso,
    influence_values,
    item_responses,
]
