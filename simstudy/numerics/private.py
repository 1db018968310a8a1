"""numba's private interface, of which any release may rename a part. The kernels must run without it."""

import functools
import pkgutil
import warnings
from typing import Any

import numba


def find(name: str) -> Any:
    """The module, class or function with this dotted name, or None if this release lacks it."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return None


@functools.cache
def warn_of_change(consequence: str) -> None:
    """Say, once in a process, what the user loses by this release of numba."""
    warnings.warn(
        f"numba {numba.__version__} lacks a part that simstudy uses, so {consequence}. The results hold. "
        "Install simstudy again, which brings a release of numba that it was tested with.",
        RuntimeWarning,
        stacklevel=1,
    )
