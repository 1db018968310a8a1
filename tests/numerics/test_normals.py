import numpy as np
from scipy import stats

from simstudy.numerics.normals import standard_normal


def test_normals_follow_box_and_mullers_formula():
    u, v = np.random.default_rng(0).random((2, 5000))
    radius, angle = np.sqrt(-2 * np.log(1 - u)), 2 * np.pi * (v - 0.5)
    exact = np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])
    np.testing.assert_allclose(standard_normal(np.random.default_rng(0), (9999,)), exact[:-1], atol=1e-8)


def test_normals_are_normal_and_independent():
    sample = standard_normal(np.random.default_rng(0), (4, 50_000))
    assert stats.kstest(sample.ravel(), "norm").pvalue > 0.001
    assert np.abs(np.corrcoef([*sample, *sample**2]) - np.eye(8)).max() < 0.02
    assert standard_normal(np.random.default_rng(0), (0, 3)).shape == (0, 3)
