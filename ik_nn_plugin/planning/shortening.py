"""Making a search's path short: skipping nodes, and pulling the others toward a straight line."""

# ruff: noqa: NPY002 (in compiled code, np.random is Numba's own, with a state for each thread)

import numpy as np

from ..inputs import Array
from ..jit import kernel, subroutine
from ..model.lanes import copy
from .edges import Space, between, distance, is_free

_ROOM = 2  # nodes that a shortcut may add


@kernel
def shorten(space: Space, path: Array, tries: int, seed: int) -> Array:
    """Try random shortcuts between two places on the path: of all joints, or of a few."""
    np.random.seed(seed)
    nodes = np.empty((len(path) + _ROOM * tries, path.shape[1]))
    for k in range(len(path)):
        copy(path[k], nodes[k])
    count, trial = _skip_nodes(space, nodes[: len(path)]), np.empty_like(nodes)
    for turn in range(tries if count > 2 else 0):
        count = _shortcut(space, nodes, count, trial, turn % 2 == 1)
        if turn % 8 == 7:
            count = _skip_nodes(space, nodes[:count])
    return nodes[: _skip_nodes(space, nodes[:count])]


@subroutine
def _skip_nodes(space: Space, nodes: Array) -> int:
    """Go from each node to the furthest that it can see. Return how many are left."""
    here, count = 0, 1
    while here < len(nodes) - 1:
        there = min(len(nodes) - 1, here + 16)
        while there > here + 1 and not is_free(space, nodes[count - 1], nodes[there]):
            there -= 1
        copy(nodes[there], nodes[count])
        here, count = there, count + 1
    return count


@subroutine
def _shortcut(space: Space, nodes: Array, count: int, trial: Array, partial: bool) -> int:
    """Return the new count of nodes."""
    if count < 3:
        return count
    first = np.random.randint(0, count - 2)
    last = np.random.randint(first + 1, min(count - 1, first + 4))
    inner = last - first  # the nodes between the two places
    between(nodes[first], nodes[first + 1], 0.0 if partial else np.random.random(), trial[0])
    between(nodes[last + 1], nodes[last], 0.0 if partial else np.random.random(), trial[inner + 1])
    for k in range(1, inner + 1):
        copy(nodes[first + k], trial[k])
    before = _length(space.weights, trial[: inner + 2])
    if partial:
        _straighten(space.weights, nodes[first : last + 2], before, trial)
    else:
        copy(trial[inner + 1], trial[1])
    size = inner + 2 if partial else 2
    if _length(space.weights, trial[:size]) > before - 0.02:
        return count
    for k in range(size - 1):
        if not is_free(space, trial[k], trial[k + 1]):
            return count
    if partial:
        for k in range(1, inner + 1):
            copy(trial[k], nodes[first + k])
        return count
    rest = count - last - 1
    for k in range(rest):
        copy(nodes[last + 1 + k], trial[2 + k])
    for k in range(rest + 2):
        copy(trial[k], nodes[first + 1 + k])
    return first + 3 + rest


@subroutine
def _straighten(weights: Array, nodes: Array, length: float, out: Array) -> None:
    """Move some joints of the inner nodes toward steady motion between the outer two."""
    for j in range(len(weights)):
        pull, gone = max(min(3 * np.random.random() - 1, 1.0), 0.0), 0.0
        for k in range(1, len(nodes) - 1):
            gone += distance(weights, nodes[k - 1], nodes[k])
            steady = nodes[0, j] + gone / length * (nodes[-1, j] - nodes[0, j])
            out[k, j] += pull * (steady - nodes[k, j])


@subroutine
def _length(weights: Array, nodes: Array) -> float:
    total = 0.0
    for k in range(len(nodes) - 1):
        total += distance(weights, nodes[k], nodes[k + 1])
    return total
