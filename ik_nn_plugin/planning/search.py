"""RRT-Connect, with balanced trees and dynamic domains.

A node from which a step failed only answers for samples near it, which spares the steps that would
run into the same wall.
"""

# ruff: noqa: NPY002 (in compiled code, np.random is Numba's own, with a state for each thread)

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.arm import MAX_JOINTS
from ..model.lanes import copy
from ..model.wide import LANE_NUMBERS, WIDTH, if_negative, least, load, widened
from .edges import Space, between, distance, is_free
from .probe import CHORD
from .upright import right

_STEP, _DOMAIN = 1.0, 2.5  # distances
_FAR = 1e9


class Trees(NamedTuple):
    """One from the start and one from the goals. They can grow in several calls."""

    nodes: Array  # (2, capacity, dof)
    blocks: Array  # (2, capacity * dof): the same, WIDTH nodes at a time, joint by joint
    parents: Indices
    domains: Array
    counts: Indices


@kernel
def plant(start: Array, goals: Array, room: int) -> Trees:
    capacity, dof = (len(goals) + room) // WIDTH * WIDTH + WIDTH, len(start)
    trees = Trees(
        np.empty((2, capacity, dof)),
        np.empty((2, capacity * dof)),
        np.empty((2, capacity), np.int64),
        np.empty((2, capacity)),
        np.zeros(2, np.int64),
    )
    for k in range(len(goals) + 1):
        _add(trees, min(k, 1), goals[k - 1] if k else start, -1)
    return trees


@kernel
def grow(space: Space, trees: Trees, steps: int, seed: int) -> Array:
    """A path of (n, dof) nodes from the start to a goal; n is 0 if the trees have not met."""
    np.random.seed(seed)
    dof, side, stride = len(space.weights), 1, _STEP
    for cone in space.rules.cones:  # a longer step would sag out of it
        stride = min(stride, math.sqrt(cone[CHORD]))
    target, counts = np.empty(dof), trees.counts
    for _ in range(steps):
        side = 1 - side if counts[1 - side] < 2 * counts[side] else side
        for j in range(dof):
            target[j] = space.box[0, j] + np.random.random() * (space.box[1, j] - space.box[0, j])
        node, apart = _nearest(trees, side, space.weights, target)
        if apart > trees.domains[side, node]:
            continue
        if not _step(space, trees, side, node, target, stride / apart):
            trees.domains[side, node] = _DOMAIN
            continue
        new = trees.nodes[side, counts[side] - 1]
        node, apart = _nearest(trees, 1 - side, space.weights, new)
        while _step(space, trees, 1 - side, node, new, stride / apart):
            if apart <= stride:
                return _joined(trees)
            node, before = counts[1 - side] - 1, apart
            apart = distance(space.weights, trees.nodes[1 - side, node], new)
            if apart > before - 0.1 * stride:
                break
    return np.empty((0, dof))


@subroutine
def _step(space: Space, trees: Trees, side: int, node: int, target: Array, share: float) -> bool:
    """Add a node that share of the way to `target`, or at it, if the way is free."""
    here = trees.nodes[side, node]
    there = stack_floats(MAX_JOINTS)[: len(here)]
    copy(target, there)
    if share < 1:
        between(here, target, share, there)
        right(space.world.rows, space.rules.cones, space.box, there)
    if trees.counts[side] == trees.parents.shape[1] or not is_free(space, here, there):
        return False
    _add(trees, side, there, node)
    return True


@inlined
def _add(trees: Trees, side: int, q: Array, parent: int) -> None:
    node = trees.counts[side]
    first = node // WIDTH * WIDTH * len(q)
    if node % WIDTH == 0:
        trees.blocks[side, first : first + WIDTH * len(q)].fill(_FAR)
    for j in range(len(q)):
        trees.nodes[side, node, j] = trees.blocks[side, first + j * WIDTH + node % WIDTH] = q[j]
    trees.parents[side, node], trees.domains[side, node] = parent, np.inf
    trees.counts[side] += 1


@subroutine
def _nearest(trees: Trees, side: int, weights: Array, q: Array) -> tuple[int, float]:
    blocks, best, nodes = trees.blocks[side], widened(np.inf), widened(0.0)
    for block in range((trees.counts[side] + WIDTH - 1) // WIDTH):
        square = widened(0.0)
        for j in range(len(q)):
            step = load(blocks, block * len(q) + j) - q[j]
            square += weights[j] * step * step
        nodes = if_negative(square - best, load(LANE_NUMBERS, 0) + block * WIDTH, nodes)
        best = min(best, square)
    shortest = least(best)
    return int(least(if_negative(shortest - best, _FAR, nodes))), math.sqrt(shortest)


@kernel
def _joined(trees: Trees) -> Array:
    """The latest node of each tree is the one where they meet."""
    path = np.empty((trees.counts.sum(), trees.nodes.shape[2]))
    ends = np.full(2, trees.counts[0] - 1)
    for side in range(2):
        node = trees.counts[side] - 1
        while node >= 0:
            copy(trees.nodes[side, node], path[ends[side]])
            node, ends[side] = trees.parents[side, node], ends[side] + 2 * side - 1
    return path[ends[0] + 1 : ends[1]]
