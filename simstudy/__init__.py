"""How many dimensions do these test items have, and how often is that answer right?"""

from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["analyze", "load", "polychoric", "run", "smooth", "tetrachoric"]

if TYPE_CHECKING:
    from simstudy.api import analyze, load, polychoric, run, smooth, tetrachoric


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `simstudy --help` does not wait for numba and pandas.
    if name in __all__:
        from simstudy import api

        return getattr(api, name)
    raise AttributeError(f"module 'simstudy' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
