"""What the rows of a run depend on, as a manifest records it."""

import platform
from importlib.metadata import version
from typing import Any

import simstudy
from simstudy.config.loading import Request
from simstudy.config.schema import Config
from simstudy.store.manifest import Manifest
from simstudy.study import replicate

_LIBRARIES = ("numpy", "scipy", "numba", "cvxpy", "pyarrow", "joblib")


def manifest_of(request: Request) -> Manifest:
    environment = {"simstudy": simstudy.__version__, "python": platform.python_version()}
    environment |= {library: version(library) for library in _LIBRARIES}
    environment["platform"] = f"{platform.system()} {platform.machine()}"
    return Manifest(request.config, request.published, definitions(request.config), [environment])


def definitions(config: Config, own_code: bool = True) -> dict[str, Any]:
    """By the name that rows refer to it with. Defining the user's own methods imports them."""
    found: dict[str, Any] = {"seed": config.seed, "precision": config.precision}
    found["generator"] = {"version": replicate.VERSION, "random_streams": replicate.stream_fingerprint()}
    for name in sorted({name for scales in config.design.scales for name in scales.split("-")}):
        found[f"scale_types.{name}"] = config.scale_types[name].model_dump(mode="json")
    for kind, _, method in config.methods():
        if own_code or ":" not in method.method:
            found[f"analysis.{kind}s.{method.name}"] = method.definition()
    return found
