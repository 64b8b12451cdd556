"""Trying values of a module's constant, and keeping one."""

import ast
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

Fitted = tuple[ModuleType, str, object]


def losses(
    module: ModuleType, name: str, values: Iterable[float], loss: Callable[[], float]
) -> dict[float, float]:
    found = {}
    for value in values:
        with patch.object(module, name, value):
            found[value] = loss()
        print(f"  {name} = {value}: {found[value]:.4f}", flush=True)
    return found


def rewrite(module: ModuleType, name: str, value: object) -> None:
    """Give a constant a new value, both in the running module and in its file."""
    setattr(module, name, value)
    path = Path(module.__file__)
    source = path.read_bytes()
    node = _value_of(ast.parse(source), name)
    lines = source.splitlines(keepends=True)
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    path.write_bytes(before + repr(value).encode() + after)


def _value_of(tree: ast.Module, name: str) -> ast.expr:
    for assignment in (each for each in tree.body if isinstance(each, ast.Assign)):
        (target,), value = assignment.targets, assignment.value
        is_several = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
        targets, values = (target.elts, value.elts) if is_several else ([target], [value])
        for each, node in zip(targets, values, strict=True):
            if getattr(each, "id", None) == name:
                return node
    raise LookupError(f"there is no constant {name}")
