"""Binary trees of bounding boxes and bounding spheres.

A tree is a table with a row for each node, and each node before its descendants. Its first child
is the next row, and column LINK has the second. In a leaf, LINK is -1 - the number of its member.
"""

import numpy as np

from ..inputs import Array, Indices
from ..jit import inlined, kernel
from ..model.vectors import norm, put_vector, subtract, vector_at

RADIUS, LINK, HALF = 3, 4, 5  # after the centre; HALF starts a box's three half sides
MAX_DEPTH = 64
_FREE_DEPTH = 36  # below this depth a split is by count, which bounds the rest


@kernel
def build_tree(centres: Array, halves: Array, are_spheres: bool) -> Array:
    """The tree of boxes with these centres and half sides, or of the spheres inside such cubes."""
    order, nodes = np.arange(len(centres)), np.zeros((max(2 * len(centres) - 1, 0), HALF + 3))
    pending, top = np.zeros((MAX_DEPTH + 1, 3), np.int64), 0
    pending[0, 1] = len(centres)
    for node in range(len(nodes)):
        first, beyond, depth = pending[top]
        members = order[first:beyond]
        axis, cut = _enclose(centres, halves, members, nodes[node])
        if are_spheres:
            nodes[node, RADIUS] = 0.0
            for k in members:
                offset = subtract(vector_at(centres, k, 0), vector_at(nodes, node, 0))
                nodes[node, RADIUS] = max(nodes[node, RADIUS], norm(offset) + halves[k, 0])
        if len(members) == 1:
            put_vector(nodes, node, 0, vector_at(centres, members[0], 0))
            nodes[node, LINK], top = -1 - members[0], top - 1
            continue
        count = 0
        for i in range(len(members)):
            if centres[members[i], axis] < cut:
                members[i], members[count] = members[count], members[i]
                count += 1
        if count == 0 or count == len(members) or depth > _FREE_DEPTH:
            count = len(members) // 2
        nodes[node, LINK] = node + 2 * count
        pending[top, 0], pending[top, 2] = first + count, depth + 1
        top += 1
        pending[top, 0], pending[top, 1], pending[top, 2] = first, first + count, depth + 1
    return nodes


@inlined
def _enclose(centres: Array, halves: Array, members: Indices, node: Array) -> tuple[int, float]:
    """Write the members' box. Return the axis along which they spread most, and their middle."""
    widest, axis, cut = -1.0, 0, 0.0
    for a in range(3):
        low, high, first, last = np.inf, -np.inf, np.inf, -np.inf
        for k in members:
            at = centres[k, a]
            low, high = min(low, at - halves[k, a]), max(high, at + halves[k, a])
            first, last = min(first, at), max(last, at)
        node[a], node[HALF + a] = (low + high) / 2, (high - low) / 2
        node[RADIUS] = max(node[RADIUS], node[HALF + a])
        if last - first > widest:
            widest, axis, cut = last - first, a, (first + last) / 2
    return axis, cut


def sphere_tree(spheres: Array) -> Array:
    """From rows of x, y, z and radius."""
    return build_tree(spheres[:, :3].copy(), spheres[:, [RADIUS] * 3].copy(), True)
