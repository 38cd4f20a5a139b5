"""Reading settings from YAML, with errors that say where."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ..errors import Error, UnknownName
from ..inputs import read_bytes

MAX_MEGABYTES = 1
MAX_VALUES = 100_000  # counting each use of an alias


class _PlainLoader(yaml.SafeLoader):
    """Standard tags only: xacro adds tags to SafeLoader itself that evaluate expressions."""

    yaml_constructors: ClassVar = {
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.startswith("tag:yaml.org")
    }


def read_yaml(path: Path) -> Any:
    """The data in a YAML file. It runs no code, and refuses a key that is given twice."""
    content = read_bytes(path, MAX_MEGABYTES)
    try:
        _check_tree(yaml.compose(content, _PlainLoader), path)
        return yaml.load(content, _PlainLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise Error(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise Error(f"{path} is nested too deeply.") from None


def _check_tree(root: Any, path: Path) -> None:
    pending = [root]
    for _ in range(MAX_VALUES):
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
    raise Error(f"{path} holds more than the limit of {MAX_VALUES:,} values.")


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
