import numpy as np
import pytest

from simstudy.correlations import Tetrachoric
from simstudy.evidence import Evidence
from simstudy.numerics.work import Work
from simstudy.retention import Parallel, ParallelAxes, RevisedParallel
from simstudy.retention.draws import BATCH, Pool
from support import binary, responses


def normal_pool():
    return Pool(lambda number: np.random.default_rng(number).standard_normal((BATCH, 3)), "")


@pytest.mark.parametrize("criterion", [0, 37.5, 50, 95, 100])
def test_a_threshold_is_numpys_percentile(criterion):
    pool = normal_pool()
    exact = np.percentile(pool.first(50, Work()), criterion, axis=0)
    np.testing.assert_allclose(pool.threshold(50, criterion, Work()), exact, rtol=1e-14)


def test_more_draws_extend_fewer_on_any_number_of_threads():
    assert (normal_pool().first(200, Work(threads=2))[:30] == normal_pool().first(30, Work())).all()


@pytest.mark.parametrize("criterion", [50, 95, "mean"])
def test_drawing_stops_early_only_for_a_clear_case(criterion):
    pool = normal_pool()
    threshold = pool.threshold(1000, criterion, Work())
    for offsets, dimensions, draws in (
        ([9, 9, -9], 2, BATCH),
        ([9, 1e-6, -9], 2, 1000),
        ([-9, 0, 0], 0, BATCH),
    ):
        decision = pool.decide(threshold + offsets, 1000, criterion, BATCH, Work())
        assert (decision.dimensions, len(decision.draws)) == (dimensions, draws)


@pytest.mark.parametrize(("criterion", "draws"), [(95, 20), (99, 120), (100, 1000)])
def test_a_far_percentile_waits_for_a_draw_beyond_it(criterion, draws):
    assert len(normal_pool().decide(np.array([20, -20, 0]), 1000, criterion, BATCH, Work()).draws) == draws


def test_enough_draws_above_the_observed_value_settle_it():
    """The 95th percentile of 100 lies between the fifth and the sixth highest."""
    for above, draws in ((5, 100), (6, BATCH)):
        pool = Pool(lambda number, n=above: 1.0 * (np.arange(BATCH)[:, None] < n * (number == 0)), "")
        decision = pool.decide(np.array([0.9]), 100, 95, BATCH, Work())
        assert (decision.dimensions, len(decision.draws)) == (above == 5, draws)


@pytest.mark.parametrize("rule", [Parallel(draws=100), ParallelAxes(draws=100), RevisedParallel()])
def test_a_study_decides_as_the_full_computation_does_with_fewer_draws(rule):
    used = 0
    for seed in range(25):
        data = responses(binary(200, correlation=0.6, loading=0.6, seed=seed))
        full, study = (
            rule.answer(Evidence.of(data, seed, 0, tight=tight, estimator=Tetrachoric()))
            for tight in (True, False)
        )
        assert study.dimensions == full.dimensions and len(full.draws) == 100
        used += len(study.draws)
    assert used < 0.8 * 2500


@pytest.mark.parametrize(("items", "draws"), [(250, 60), (501, 20)])
def test_tight_work_stops_early_on_large_data(items, draws):
    matrix = np.full((items, items), 0.3) + 0.7 * np.eye(items)
    decision = Parallel(reference="normal").answer(Evidence.of_matrix(matrix, 1000, 1))
    assert (decision.dimensions, len(decision.draws)) == (1, draws)
