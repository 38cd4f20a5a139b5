"""The table of `ik-nn run`: poses, with a speed, a dwell and the process's state for each row."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import Error, UnknownName
from ..inputs import Array, number
from .motions import POSE_COLUMNS, PoseTable, read_poses
from .tables import LENGTH, read_table

SPEED = {
    f"{length}/{period}": metres / seconds
    for length, metres in LENGTH.items()
    for period, seconds in (("s", 1), ("min", 60))
}
TIME = {"s": 1.0, "ms": 0.001}
_STATES = {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}


class SeamTable(NamedTuple):
    path: PoseTable
    speeds: Array  # m/s, on the way to each row
    dwells: Array  # seconds
    process: list[bool]


def read_seam(file: Path, speed: float) -> SeamTable:
    """An empty speed or process is that of the row above; before the first, `speed` and on."""
    path = read_poses(file)
    rows, words, lines = read_table(file, POSE_COLUMNS, {"speed": SPEED, "dwell": TIME}, "process")
    speeds, process = [number(speed, "The speed", above=0)], [True]
    for (given, dwell), word, line in zip(rows[:, -2:].tolist(), words, lines):
        if word and word not in _STATES:
            raise UnknownName(f"process in {file}, line {line}:", word, ["on", "off"])
        if dwell < 0 or (given <= 0 and line != lines[0]):
            raise Error(f"{file}, line {line}: a speed must be above 0, and a dwell not below it.")
        speeds.append(given if given > 0 else speeds[-1])
        process.append(_STATES.get(word, process[-1]))
    return SeamTable(path, np.array(speeds[1:]), np.nan_to_num(rows[:, -1]), process[1:])
