"""Versions for code that has none: digests of a user's source. Comments and layout do not count."""

import ast
import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import cache_from_source, find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

# With one of these, code can reach a function without spelling out its name.
_LOOKUPS = {"globals", "locals", "vars", "getattr", "eval", "exec", "modules", "__dict__", "getmembers"}
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


class SourceFile(NamedTuple):
    module: str
    path: Path
    content: bytes


# For each module that holds a user's method: its files, as they were when it was imported.
_as_imported: dict[str, list[SourceFile]] = {}


def import_current(module_name: str) -> ModuleType:
    """The module as it is on disk, though this process may have imported it, or a helper, before an edit."""
    if module_name == "__main__":
        return sys.modules[module_name]
    sources = _sources_of(module_name)  # before the import, which an outdated helper could make fail
    on_disk = {source.path: source.content for source in sources}
    for name, earlier in list(_as_imported.items()):
        if any(on_disk.get(source.path, source.content) != source.content for source in earlier):
            _forget([*_as_imported.pop(name), *sources])
    _as_imported[module_name] = sources
    return importlib.import_module(module_name)


def _forget(sources: list[SourceFile]) -> None:
    """Have the next import read these files again."""
    for source in sources:
        outdated = sys.modules.pop(source.module, None)
        # `from package import helper` would find it there. A package without a file is never read again.
        package, _, name = source.module.rpartition(".")
        if outdated and getattr(sys.modules.get(package), name, None) is outdated:
            delattr(sys.modules[package], name)
        # Python trusts its bytecode after an edit that keeps the file's size, within the same second.
        with suppress(OSError):
            Path(cache_from_source(str(source.path))).unlink()


def module_digest(module: ModuleType, name: str) -> str:
    """Of the whole module, and of the user's other modules that it imports.

    Only plain functions that nothing leads to from `name` are left out, so that a study can gain a second
    method from the same file.
    """
    statements = [node for source in _sources_of(module.__name__) for node in ast.parse(source.content).body]
    if not statements:
        return text_digest([_loose_source(module, name)])
    counted = {node for node in statements if not _is_plain_function(node)}
    mentioned = {name, "__getattr__"}.union(*map(_words, counted))
    while found := {node for node in statements if node not in counted and _defines(node) & mentioned}:
        counted |= found
        mentioned.update(*map(_words, found))
    if mentioned & _LOOKUPS:
        counted = set(statements)
    return text_digest(ast.unparse(node) for node in statements if node in counted)


def _is_plain_function(statement: ast.stmt) -> bool:
    """Whether it defines a function that no decorator can put to use."""
    return isinstance(statement, ast.FunctionDef) and not statement.decorator_list


def import_root(module_name: str, file: Path) -> Path:
    """The folder on Python's path through which this file is that module."""
    return file.parents[module_name.count(".") + (file.stem == "__init__")]


def is_package_folder(root: Path) -> bool:
    """Whether pip installs there, so that its modules are not all one user's."""
    return root.name in _PACKAGE_FOLDERS


def module_files(module_name: str, root: Path) -> list[Path]:
    """The files under this folder that are that module, in the order that Python prefers them."""
    place = root.joinpath(*module_name.split("."))
    return [file for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()]


def own_sources(module_name: str, file: Path) -> Iterator[SourceFile]:
    """The module's file, and then those that its imports lead to in its package or its folder."""
    root, own_package = import_root(module_name, file), module_name.partition(".")[0]
    seen = set()
    waiting = [(module_name, file)]
    for name, path in waiting:
        if name in seen:
            continue
        seen.add(name)
        source = SourceFile(name, path, path.read_bytes())
        yield source
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        for imported in _imports(ast.parse(source.content, path), package):
            top = imported.partition(".")[0]
            if top != "simstudy" and (top == own_package or not is_package_folder(root)):
                waiting += [(imported, found) for found in module_files(imported, root)]


def _sources_of(module_name: str) -> list[SourceFile]:
    """Its `own_sources`, or none if it has no source file. It need not have been imported."""
    if module := sys.modules.get(module_name):
        file = Path(getattr(module, "__file__", None) or "")
    else:
        file = Path(getattr(find_spec(module_name), "origin", None) or "")
    return list(own_sources(module_name, file)) if file.suffix == ".py" and file.is_file() else []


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
    """The text of one function, in a module without a source file, such as a notebook."""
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
    used = used or set(module.body)  # a lambda, say, is not defined under its name
    return text_digest(ast.unparse(node) for node in module.body if node in used)


def _defines(statement: ast.stmt) -> set[str]:
    """The names that a statement binds."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    targets = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)]
    return {name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)}
