"""The kernels as plain Python, which checks every index. Machine code would read on past an array's end.

As a script, this file runs the cases and pickles their results, with the kernels that none of them called.
"""

import functools
import importlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from simstudy.numerics import jit, plain_lanes

ROOT = Path(__file__).resolve().parents[2]
TOLERANCE = 1e-8  # compiled sums run in another order
WIDER_TOLERANCES = {
    "bentler_yuan": 1e-6,  # a duality gap of 1e-12 fixes the solution to about its square root
    "influence_values": 1e-5,  # these two are in single precision
    "item_responses": 1e-5,
}


def run_watched():
    uncalled, kernel = set(), jit.kernel

    def watched_kernel(function):
        name = f"{function.__module__}.{function.__name__}"
        uncalled.add(name)

        @functools.wraps(function)
        def watched(*arguments):
            uncalled.discard(name)
            return function(*arguments)

        return kernel(watched)

    jit.kernel = watched_kernel
    for file in ROOT.glob("simstudy/**/*.py"):
        if b"@kernel" in file.read_bytes():
            importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
    from kernel_cases import CASES

    return {case.__name__: case() for case in CASES}, uncalled


def test_every_kernel_stays_in_bounds_and_gives_the_compiled_result():
    from kernel_cases import CASES

    plain = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([sys.executable, __file__, "plain.pickle"], env=plain, check=True)
    results, uncalled = pickle.loads(Path("plain.pickle").read_bytes())
    assert not uncalled, "Add a case to tests/kernel_cases.py."
    for case in CASES:
        name = case.__name__
        tolerance = WIDER_TOLERANCES.get(name, TOLERANCE)
        for found, compiled in zip(results[name], case(), strict=True):
            np.testing.assert_allclose(found, compiled, tolerance, tolerance, equal_nan=False, err_msg=name)


@pytest.mark.parametrize("index", [(0, 9), (0, -8), (-1, 0), (2, 0)])
def test_lanes_that_leave_a_row_are_refused(index):
    array = np.zeros((2, 16))
    with pytest.raises(IndexError):
        plain_lanes.load(array, index)
    with pytest.raises(IndexError):
        plain_lanes.store(array, index, plain_lanes.splat(1))


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(run_watched()))
