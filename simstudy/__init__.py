"""How many dimensions do these test items have, and how often is that answer right?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"
__all__ = [
    "FactorModel",
    "StudyFolder",
    "analyze",
    "load",
    "polychoric",
    "run",
    "simulate",
    "smooth",
    "summary",
    "tetrachoric",
]
_MODULES = {
    "FactorModel": "model",
    "StudyFolder": "api.results",
    "analyze": "api.analyze",
    **dict.fromkeys(("polychoric", "smooth", "tetrachoric"), "api.matrices"),
    **dict.fromkeys(("load", "run", "simulate", "summary"), "api.studies"),
}

if TYPE_CHECKING:
    from simstudy.api.analyze import analyze
    from simstudy.api.matrices import polychoric, smooth, tetrachoric
    from simstudy.api.results import StudyFolder
    from simstudy.api.studies import load, run, simulate, summary
    from simstudy.model import FactorModel


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command waits only for the libraries that it needs.
    if name in _MODULES:
        return getattr(import_module(f"simstudy.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'simstudy' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
