"""Checks on the numbers and files that users hand in."""

import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import Error

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]
RowName = str | Callable[[int], str]  # what an error calls a row of a table


def name_of(row: int, name: RowName) -> str:
    return name if isinstance(name, str) else name(row)


def floats(values: ArrayLike, name: str) -> Array:
    """`values` in the one memory layout that the kernels are compiled for."""
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise Error(f"{name} must be numbers, not {reprlib.repr(values)}.") from None
    return array if array.flags.writeable else array.copy()


def finite(values: ArrayLike, name: str, *shapes: tuple[int, ...]) -> Array:
    """Finite numbers in one of `shapes`, where -1 stands for any length."""
    array = floats(values, name)
    if not any(_fits(array.shape, shape) for shape in shapes):
        wanted = " or ".join(str(s).replace("-1", "n") if s else "()" for s in shapes)
        raise Error(f"{name} must have shape {wanted}, not {array.shape}.")
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0]
        where = f" at index {', '.join(map(str, place))}" if len(place) else ""
        raise Error(f"{name} must be finite, but has {array[tuple(place)]}{where} (NaN or inf).")
    return array


def _fits(shape: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    return len(shape) == len(wanted) and all(w in (-1, s) for s, w in zip(shape, wanted))


def number(value: Any, name: str, *, above: float = -np.inf, at_most: float = np.inf) -> float:
    """One finite number in a range."""
    if value is None or isinstance(value, bool):
        raise Error(f"{name} must be a number, not {value}.")
    result = float(finite(value, name, ()))
    if not above < result <= at_most:
        ceiling = f" and at most {at_most:g}" if at_most < np.inf else ""
        raise Error(f"{name} must be above {above:g}{ceiling}, not {result:g}.")
    return result


def whole(value: Any, name: str, least: int, most: int) -> int:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise Error(f"{name} must be a whole number from {least} to {most:,}, not {value}.")
    return int(value)


def read_bytes(path: Path, megabytes: int) -> bytes:
    """A file's content, refused at once if it is larger than `megabytes`."""
    try:
        with path.open("rb") as file:
            content = file.read(megabytes * 10**6 + 1)
    except (OSError, ValueError) as error:
        raise Error(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > megabytes * 10**6:
        raise Error(f"{path} is larger than the limit of {megabytes} MB.")
    return content
