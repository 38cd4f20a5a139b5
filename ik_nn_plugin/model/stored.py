"""Files of trained numbers: safetensors, which holds only numbers and text."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from ..errors import Error
from ..inputs import Array, finite
from ..outputs import write_atomically

MAX_MEGABYTES = 500

Texts = Mapping[str, str]
Tensors = Mapping[str, Array]
Model = TypeVar("Model")


@dataclass(frozen=True)
class FileFormat:
    name: str
    version: int  # the newest, which it writes
    command: str  # that makes such a file

    def write(self, path: Path, texts: Texts, tensors: Tensors) -> None:
        """Atomically. The same content gives the same bytes."""
        texts = {"format": f"ik_nn_plugin.{self.name}", "version": str(self.version), **texts}
        arrays = {name: np.ascontiguousarray(value, float) for name, value in tensors.items()}
        content = safetensors.numpy.save(arrays, texts)
        size = int.from_bytes(content[:8], "little")
        header = json.loads(content[8 : 8 + size])  # the library orders its keys at random
        ordered = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        write_atomically(path, content[:8] + ordered.encode().ljust(size) + content[8 + size :])

    def read(self, path: Path, unpack: Callable[[Texts, Tensors], Model]) -> Model:
        """What `unpack` makes of a file. Its KeyError or Error means that the file is damaged."""
        try:
            if path.stat().st_size > MAX_MEGABYTES * 10**6:
                raise Error(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
            with safetensors.safe_open(path, "numpy") as file:
                texts = file.metadata() or {}
                if texts.get("format") != f"ik_nn_plugin.{self.name}":
                    raise Error(f"{path} is not a {self.name} file. Make one with {self.command}.")
                tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        except OSError as error:
            raise Error(f"Cannot read {path}: {error.strerror or error}.") from None
        except (TypeError, safetensors.SafetensorError) as error:
            raise Error(f"{path} is cut short, or is no safetensors file: {error}") from None
        if texts.get("version") not in [str(k + 1) for k in range(self.version)]:
            raise Error(
                f"{path} comes from a newer release of ik_nn_plugin: its format version is "
                f"{texts.get('version')!s:.20}, and this one reads up to {self.version}. Upgrade."
            )
        try:
            return unpack(texts, tensors)
        except KeyError as error:
            raise Error(f"{path} is damaged: it has no {error}.") from None
        except Error as error:
            raise Error(f"{path} is damaged: {error}") from None


def shaped(tensors: Tensors, shapes: Texts, sizes: dict[str, int]) -> dict[str, Array]:
    """The finite tensors named in `shapes`, where a letter is a size that must be the same
    wherever it stands. Those not yet in `sizes` are added to it."""
    checked = {}
    for name, letters in shapes.items():
        found = (*tensors[name].shape, 1, 1, 1)
        shape = tuple(sizes.setdefault(letter, max(n, 1)) for letter, n in zip(letters, found))
        checked[name] = finite(tensors[name], name, shape)
    return checked
