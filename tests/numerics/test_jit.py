import numpy as np
import pytest

from simstudy.numerics import jit
from support import compiled

exp32, exp64, log64 = map(compiled, (jit.exp32, jit.exp64, jit.log64))


def test_exponentials_and_logarithm_match_numpy():
    x = np.random.default_rng(0).uniform(-1, 1, 3000)
    np.testing.assert_allclose([exp64(v) for v in 690 * x], np.exp(690 * x), rtol=1e-15)
    np.testing.assert_allclose([log64(v) for v in np.exp(690 * x)], 690 * x, rtol=0, atol=1e-11)
    single = np.float32(30 * x)
    np.testing.assert_allclose([exp32(v) for v in single], np.exp(single.astype(float)), rtol=5e-6)


@pytest.mark.parametrize("function", [exp64, log64])
def test_nan_stays_nan(function):
    assert np.isnan(function(np.nan))
