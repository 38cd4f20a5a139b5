"""Timing rivals fairly on a noisy computer, and printing the results."""

import gc
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any


def race(*rivals: Callable[[], object], seconds: float = 2.0) -> list[float]:
    """The median seconds a call of each. They take turns, after one call to warm up."""
    laps: list[list[float]] = [[] for _ in rivals]
    for rival in rivals:
        rival()
    gc.collect()
    deadline = time.perf_counter() + seconds
    while len(laps[0]) < 3 or time.perf_counter() < deadline:
        for rival, own in zip(rivals, laps):
            started = time.perf_counter()
            rival()
            own.append(time.perf_counter() - started)
    return [statistics.median(own) for own in laps]


def each(function: Callable[[Any], object], inputs: Sequence[Any]) -> Callable[[], None]:
    """A loop of single calls, as a user would write it."""

    def loop() -> None:
        for value in inputs:
            function(value)

    return loop


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
