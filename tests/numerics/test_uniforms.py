import numpy as np
import pytest

from simstudy.numerics.uniforms import uniform


@pytest.mark.parametrize("source", [np.random.PCG64, np.random.PCG64DXSM])
@pytest.mark.parametrize("shape", [(0,), (7, 3), (4096,), (4097,), (3, 2773), (500, 1001)])
def test_the_numbers_and_all_later_ones_are_numpys(shape, source):
    ours, theirs = (np.random.Generator(source(sum(shape))) for _ in range(2))
    for _ in range(3):
        # An odd number of small integers leaves half a word in the generator.
        np.testing.assert_array_equal(ours.integers(9, size=3), theirs.integers(9, size=3))
        np.testing.assert_array_equal(uniform(ours, shape), theirs.random(shape))
