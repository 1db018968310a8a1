import numpy as np
import pytest

from simstudy.fitting.optimiser import ascend, descend

ROOT = np.random.default_rng(0).normal(size=(12, 6))
HESSIAN = ROOT.T @ ROOT


def test_the_descent_finds_the_minimum_of_a_quadratic():
    def objective(x):
        gradient = HESSIAN @ (x - np.arange(6))
        return (x - np.arange(6)) @ gradient / 2, gradient

    x, converged = np.zeros(6), False
    for _ in range(3):  # too few for steps that do not learn from the earlier ones
        x, converged = descend(objective, lambda v: v / HESSIAN.diagonal(), x, 1e-14)
    assert converged
    assert x == pytest.approx(np.arange(6), abs=1e-5)


def test_the_ascent_holds_the_last_parameter_at_its_bound():
    def objective(x, _):
        return -(x - 1) @ HESSIAN @ (x - 1) / 2, -HESSIAN @ (x - 1)

    x, _ = ascend(objective, lambda v: v / HESSIAN.diagonal(), np.zeros(6), 0.5, 1e-10)
    others = 1 + np.linalg.solve(HESSIAN[:5, :5], HESSIAN[:5, 5] * 0.5)
    assert x == pytest.approx([*others, 0.5], abs=1e-4)
