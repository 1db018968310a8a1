"""Versions for code that has none: digests of a user's source. Comments and layout do not count."""

import ast
import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

# With one of these, code can reach a function without spelling out its name.
_LOOKUPS = {"globals", "locals", "vars", "getattr", "eval", "exec", "modules", "__dict__", "getmembers"}
_digest_at_import: dict[tuple[str, str], str] = {}


def import_current(module_name: str, name: str) -> ModuleType:
    """The module as it is on disk, though this process may have imported it before an edit."""
    module = importlib.import_module(module_name)
    key, digest = (str(getattr(module, "__file__", None)), name), module_digest(module, name)
    if _digest_at_import.get(key, digest) != digest and module_name != "__main__":
        for stale in _own_sources(module):
            sys.modules.pop(stale, None)
        module = importlib.import_module(module_name)
    _digest_at_import[key] = digest
    return module


def module_digest(module: ModuleType, name: str) -> str:
    """Of the whole module, and of the user's other modules that it imports.

    Only plain functions that nothing leads to from `name` are left out, so that a study can gain a second
    method from the same file.
    """
    statements = [node for tree in _own_sources(module).values() for node in tree.body]
    if not statements:
        return text_digest([_loose_source(module, name)])
    counted = {node for node in statements if not isinstance(node, ast.FunctionDef) or node.decorator_list}
    mentioned = {name, "__getattr__"}.union(*map(_words, counted))
    while found := {node for node in statements if node not in counted and _defines(node) & mentioned}:
        counted |= found
        mentioned.update(*map(_words, found))
    return text_digest(ast.unparse(node) for node in statements if node in counted or mentioned & _LOOKUPS)


def _own_sources(module: ModuleType) -> dict[str, ast.Module]:
    """By name: the module, and those that its imports lead to in its package or its folder."""
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py" or not file.is_file():
        return {}
    root = file.parents[module.__name__.count(".") + (file.stem == "__init__")]
    installed = root.name in ("site-packages", "dist-packages")
    sources: dict[str, ast.Module] = {}
    waiting = [(module.__name__, file)]
    for name, path in waiting:
        if name in sources or not path.is_file():
            continue
        sources[name] = ast.parse(path.read_bytes())
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        for imported in _imports(sources[name], package):
            top, place = imported.partition(".")[0], root.joinpath(*imported.split("."))
            if top != "simstudy" and (top == module.__name__.partition(".")[0] or not installed):
                waiting += [(imported, place / "__init__.py"), (imported, place.with_suffix(".py"))]
    return sources


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Every name in an import statement that could be a module's."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _words(statement: ast.stmt) -> set[str]:
    """The variables, attributes and imported names in it."""
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.alias: "name"}
    return {getattr(node, fields[type(node)]) for node in ast.walk(statement) if type(node) in fields}


def _loose_source(module: ModuleType, name: str) -> str:
    """For a module without a source file, such as a notebook."""
    try:
        return inspect.getsource(getattr(module, name))
    except (OSError, TypeError, AttributeError):
        return "no source"


def text_digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def function_digest(function: Callable[..., Any]) -> str:
    """Of a plain function and what it uses, in the module that defines it. Format 1 stored only this."""
    try:
        module = ast.parse(inspect.getsource(sys.modules[function.__module__]))
        wanted = {function.__name__}
    except (OSError, TypeError, KeyError, AttributeError):
        return "no source"
    used: set[ast.stmt] = set()
    while found := [node for node in module.body if node not in used and _defines(node) & wanted]:
        used.update(found)
        wanted.update(name.id for node in found for name in ast.walk(node) if isinstance(name, ast.Name))
    return text_digest(ast.unparse(node) for node in module.body if node in used or not used)


def _defines(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    targets = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)]
    return {name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)}
