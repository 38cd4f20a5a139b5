"""Expanding xacro files, without letting their expressions run code.

xacro hands `${...}` and `$(eval ...)` to Python's eval. Here each expression is checked first,
so that it reaches arithmetic and data, and not the interpreter.
"""

import ast
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import xacro
from xacro import substitution_args

from ..errors import Error
from .packages import packages_near

# Each leads from data to the interpreter: frames, classes, or format's attribute look-up.
_FORBIDDEN_SYNTAX = (ast.Lambda, ast.GeneratorExp, ast.NamedExpr, ast.Await, ast.Yield)
_FORBIDDEN_ATTRIBUTES = {"mro", "format", "format_map"}
_LOCK = threading.Lock()  # xacro keeps its state in globals


def expand_xacro(path: Path) -> str:
    """The URDF text of a xacro file."""
    with (
        _LOCK,
        patch.object(xacro, "safe_eval", partial(_checked, xacro.safe_eval)),
        patch.dict(xacro._global_symbols["python"], vars=None, type=None),
        patch.object(substitution_args, "eval", _eval_without_builtins, create=True),
        patch.object(
            substitution_args, "_eval_find", partial(_find, substitution_args._eval_find, path)
        ),
    ):
        try:
            return str(xacro.process_file(str(path)).toxml())
        except Exception as error:  # xacro passes on whatever an expression raised
            raise Error(f"Cannot expand {path}: {' '.join(str(error).split())}") from None


def _checked(evaluate: Callable[..., Any], expression: str, *symbols: Any) -> Any:
    for node in ast.walk(ast.parse(expression.strip(), mode="eval")):
        attribute = node.attr if isinstance(node, ast.Attribute) else ""
        name = node.id if isinstance(node, ast.Name) else ""
        if (
            isinstance(node, _FORBIDDEN_SYNTAX)
            or attribute in _FORBIDDEN_ATTRIBUTES
            or attribute.startswith("_")
            or name.startswith("__")
        ):
            raise Error(f"'{ast.unparse(node)}' could run code, and is not allowed")
    return evaluate(expression, *symbols)


def _eval_without_builtins(expression: str, _: Any, symbols: Any) -> Any:
    return _checked(eval, expression, {"__builtins__": {}}, symbols)


def _find(find_installed: Callable[[str], str], path: Path, package: str) -> str:
    """`$(find package)`: a package beside or around the file, or else an installed one."""
    for folder in packages_near(package, path.resolve().parent):
        return str(folder)
    try:
        return find_installed(package)
    except (ImportError, OSError, KeyError):
        raise Error(
            f"package '{package}' was not found: source its workspace, or put it beside this one"
        ) from None
