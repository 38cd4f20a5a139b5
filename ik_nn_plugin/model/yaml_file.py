"""Reading settings from YAML, with errors that say where."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ..errors import Error, UnknownName
from ..inputs import read_bytes

MAX_MEGABYTES = 1
MAX_VALUES = 100_000  # counting each use of an alias


class _PlainLoader(yaml.composer.Composer, yaml.CSafeLoader):
    """Standard tags only: xacro adds tags to SafeLoader itself that evaluate expressions.

    It parses in C, but composes in Python, where deep nesting is an error and not a crash.
    """

    yaml_constructors: ClassVar = {
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.startswith("tag:yaml.org")
    }

    def __init__(self, content: bytes, path: Path, most: int) -> None:
        yaml.CSafeLoader.__init__(self, content)
        yaml.composer.Composer.__init__(self)
        self._path, self._most, self._count = path, most, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._count += 1
        if self._count > self._most:
            raise _too_many(self._path, self._most)
        return super().compose_node(parent, index)


def read_yaml(path: Path, megabytes: int = MAX_MEGABYTES, values: int = MAX_VALUES) -> Any:
    """The data in a YAML file. It runs no code, and refuses a key that is given twice."""
    loader = _PlainLoader(read_bytes(path, megabytes), path, values)
    try:
        root = loader.get_single_node()
        _check_tree(root, path, values)
        return None if root is None else loader.construct_document(root)
    except (yaml.YAMLError, ValueError) as error:
        if "nesting depth" not in str(error):
            raise Error(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        pass
    raise Error(f"{path} is nested too deeply.")


def _too_many(path: Path, most: int) -> Error:
    return Error(f"{path} holds more than the limit of {most:,} values.")


def _check_tree(root: Any, path: Path, most: int) -> None:
    pending = [root]
    for _ in range(most):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if isinstance(key.value, str) and key.value != "<<":
                    if key.value in seen:
                        line = key.start_mark.line + 1
                        raise Error(f"{path}, line {line}: '{key.value}' is given twice.")
                    seen.add(key.value)
                pending += [key, value]
    raise _too_many(path, most)


def entries(data: Any, where: str) -> dict[str, Any]:
    """A mapping whose keys are the user's own names. Nothing at all is an empty mapping."""
    if data is not None and not isinstance(data, dict):
        raise Error(f"{where} must hold 'name: value' lines.")
    return {str(key): value for key, value in (data or {}).items()}


def settings(data: Any, where: str, keys: Collection[str]) -> dict[str, Any]:
    """A mapping with only the given keys, in any letter case."""
    result: dict[str, Any] = {}
    for key, value in entries(data, where).items():
        if key.lower() not in keys:
            raise UnknownName(f"key in {where}:", key, keys)
        if key.lower() in result:
            raise Error(f"{where} gives '{key.lower()}' twice.")
        result[key.lower()] = value
    return result
