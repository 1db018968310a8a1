"""Each smoother against an independent solution of its problem."""

import numpy as np
import oracles
import pandas as pd
import pytest

import simstudy
from simstudy.correlations import Tetrachoric
from simstudy.errors import MethodError
from simstudy.numerics.spectrum import Spectrum
from simstudy.smoothers import BentlerYuan, Higham, HighamWeighted, higham, min_trace
from support import binary, expected, indefinite, responses, shared

sizes = pytest.mark.parametrize("size", [3, 7, 20])
REFERENCE = "BadRBY BadRKtB BadRLG bhwi01 burt fing97 high02 mmb13 tec03 tyda99r1 usgs13"
reference = pytest.mark.parametrize(
    "name", [*REFERENCE.split(), "sim2pl_30_tetrachoric", "sim2pl_50_tetrachoric"]
)


def assert_close(result, exact, tolerance):
    np.testing.assert_allclose(result.matrix, exact, rtol=0, atol=tolerance)


@sizes
def test_higham_matches_alternating_projections(size):
    matrix = indefinite(size, 1)
    assert_close(simstudy.smooth(matrix, "higham"), oracles.nearest_by_projections(matrix), 1e-9)


@sizes
def test_weighted_higham_matches_cvxpy(size):
    matrix, weights = indefinite(size, 2), np.geomspace(1, 50, size)
    result = simstudy.smooth(matrix, "higham_weighted", weights=list(weights))
    assert_close(result, oracles.weighted_nearest(matrix, weights), 1e-6)


def test_without_weights_rare_items_move_more_and_common_ones_less():
    data = responses(binary(120, (10, 10), spread=2.0, loading=0.9))
    data = data.select(data.varying())
    spectrum = Spectrum(Tetrachoric().estimate(data).matrix)
    plain, weighted = (
        np.linalg.norm(
            smoother.for_items(data, data.varying()).apply(spectrum).spectrum.matrix - spectrum.matrix, axis=1
        )
        for smoother in (Higham(), HighamWeighted())
    )
    rarity = data.counts.min(axis=1)
    assert (
        weighted[rarity.argmin()] > plain[rarity.argmin()]
        and weighted[rarity.argmax()] < plain[rarity.argmax()]
    )


@sizes
@pytest.mark.parametrize("solver", ["fast", "cvxpy"])
def test_bentler_yuan_matches_the_dual_problem(size, solver):
    matrix = indefinite(size, 3, noise=0.15)
    result = simstudy.smooth(matrix, "bentler_yuan", solver=solver, k=0.9)
    assert_close(result, oracles.shrink(matrix, oracles.minimum_trace(matrix), k=0.9), 1e-5)
    assert not result.fallback


def test_the_duality_gap_bounds_the_distance_from_the_minimum():
    matrix = indefinite(12, 4)
    h, gap, _ = min_trace.interior_point(matrix - np.eye(12), np.linalg.eigvalsh(matrix)[0] - 1, 1e-2)
    assert 0 < h.mean() - oracles.minimum_trace(matrix).mean() <= gap <= 1e-2


def test_an_uncertified_answer_goes_to_cvxpy_and_says_so(monkeypatch):
    matrix = indefinite(6, 5)
    certified = simstudy.smooth(matrix, "bentler_yuan")
    monkeypatch.setattr(min_trace, "interior_point", lambda r0, *_: (np.full(len(r0), 9.0), 0.1, 100))
    result = simstudy.smooth(matrix, "bentler_yuan")
    assert result.fallback
    assert_close(result, certified.matrix, 1e-5)


def test_an_unconverged_nearest_matrix_is_an_error(monkeypatch):
    monkeypatch.setattr(higham, "_MAX_ITERATIONS", 1)
    with pytest.raises(MethodError, match="did not converge"):
        simstudy.smooth(indefinite(8, 0), "higham")


@pytest.mark.parametrize("smoother", [Higham(), BentlerYuan()])
def test_study_precision_saves_iterations_and_stays_close(smoother):
    tight, loose = (smoother.apply(Spectrum(indefinite(20, 6)), flag) for flag in (True, False))
    assert loose.iterations < tight.iterations
    assert_close(loose.spectrum, tight.spectrum.matrix, 5e-4)
    assert loose.spectrum.values[-1] > -1e-12


@pytest.mark.parametrize("delta", [0, 0.1])
def test_knol_berger_and_ridge_follow_their_formulas(delta):
    matrix = indefinite(9, 7)
    values, vectors = np.linalg.eigh(matrix)
    rebuilt = vectors @ np.diag(np.maximum(values, delta)) @ vectors.T
    scale = np.diag(rebuilt.diagonal() ** -0.5)
    assert_close(simstudy.smooth(matrix, "knol_berger", delta=delta), scale @ rebuilt @ scale, 1e-12)
    c = (delta - values[0]) / (1 - delta)
    assert_close(simstudy.smooth(matrix, "ridge", delta=delta), (matrix + c * np.eye(9)) / (1 + c), 1e-12)


@reference
def test_reference_matrices(name):
    matrix = pd.read_csv(shared(f"reference/matrices/{name}.csv")).to_numpy()
    assert_close(simstudy.smooth(matrix, "higham"), expected(f"nearpd_{name}")["peer"]["matrix"], 1e-8)
    result = simstudy.smooth(matrix, "bentler_yuan")
    assert_close(result, oracles.shrink(matrix, expected(f"mintrace_{name}")["exact"]["communalities"]), 1e-5)
    assert not result.fallback


@pytest.mark.parametrize("smoother", [Higham(), BentlerYuan()])
def test_brackets_enclose_the_leading_eigenvalues_of_the_result(smoother):
    checked = 0
    for seed in range(12):
        matrix = Tetrachoric().estimate(responses(binary(150, (12, 12), spread=1.5, seed=seed))).matrix
        exact = smoother.apply(Spectrum(matrix)).spectrum.values
        for pair in smoother.brackets(Spectrum(matrix)):
            lower, upper = (np.linalg.eigvalsh(bound)[::-1][exact > 1] for bound in pair)
            assert (lower < exact[exact > 1]).all() and (exact[exact > 1] < upper).all()
            assert (lower > 0.75 * upper).all()
            checked += 1
    assert checked >= 12
