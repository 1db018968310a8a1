"""A version for code that has none: a digest of a function and of what it uses from its own module."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable
from typing import Any


def source_digest(function: Callable[..., Any]) -> str:
    """Changes with the function, its helpers and its constants; not with comments or unrelated functions."""
    try:
        module = ast.parse(inspect.getsource(sys.modules[function.__module__]))
        wanted = {function.__name__}
    except (OSError, TypeError, KeyError, AttributeError):
        return "no source"
    used: set[ast.stmt] = set()
    while found := [node for node in module.body if node not in used and _defines(node) & wanted]:
        used.update(found)
        wanted.update(name.id for node in found for name in ast.walk(node) if isinstance(name, ast.Name))
    text = "\n".join(ast.unparse(node) for node in module.body if node in used or not used)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _defines(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    targets = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store)]
    return {name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)}
