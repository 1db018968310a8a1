"""Where a study's own modules are imported from.

Python keeps one module of a name for a whole process, but two studies may each have a `rules.py`.
"""

import importlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from simstudy.errors import InputError
from simstudy.numerics.global_generators import in_seeded_code
from simstudy.source_digest import SourceFile, import_root, is_package_folder, module_files, own_sources


class _CodeFolder(NamedTuple):
    """`added` says that it was not on Python's path before."""

    added: bool
    modules_before: frozenset[str]


_in_use: dict[str, _CodeFolder] = {}


def look_for_code_in(folder: str | None, modules: Iterable[str] = ()) -> None:
    """Have imports find this folder's modules, and no longer those of an earlier study.

    Raises `InputError` if Python would take another file for one of these `modules`, or for its helpers.
    """
    if not folder:
        return
    if not in_seeded_code():  # a user's function that starts a study is still part of its own
        for other in _in_use.keys() - {folder}:
            _leave(other)
    _in_use.setdefault(folder, _CodeFolder(folder not in sys.path, frozenset(sys.modules)))
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that a stray file beside a config cannot stand in for a library
    importlib.invalidate_caches()
    for module in sorted(modules):
        _refuse_namesakes(module, Path(folder))


def _leave(folder: str) -> None:
    """Take the folder off the path, and forget what was imported from it, unless the user has it there."""
    added, modules_before = _in_use.pop(folder)
    if added and folder in sys.path:
        sys.path.remove(folder)
    if any(Path(entry).resolve() == Path(folder) for entry in sys.path):
        return
    since = sys.modules.keys() - modules_before
    packages = {name.partition(".")[0] for name in since if _root_of(name) == Path(folder)}
    packages -= modules_before  # those are found some other way, as simstudy is in its own checkout
    for name in since:
        if name.partition(".")[0] in packages:
            del sys.modules[name]


def _refuse_namesakes(module: str, folder: Path) -> None:
    for file in module_files(module, folder)[:1]:
        with suppress(SyntaxError, OSError):  # importing it reports these
            for source in own_sources(module, file):
                if other := _namesake(source, folder):
                    raise InputError(
                        f"The study needs {source.path}, but Python takes {other} for the module "
                        f"{source.module}. Give the study's module another name."
                    )


def _namesake(source: SourceFile, folder: Path) -> Path | None:
    """The user's other file that an import would take in its place, unless that is a copy of it."""
    package = source.module.partition(".")[0]
    root = _root_of(package)
    if root is None or package in sys.stdlib_module_names or is_package_folder(root):
        return None
    other = root / source.path.relative_to(folder)
    return None if other.is_file() and other.read_bytes() == source.content else other


def _root_of(module: str) -> Path | None:
    """The folder on the path that the module comes from, or would come from. None if it has no file."""
    try:
        spec = find_spec(module)
        if spec and spec.has_location and spec.origin:
            return import_root(module, Path(spec.origin)).resolve()
    except (ValueError, ImportError, IndexError):  # it was put among the modules by hand
        pass
    return None
