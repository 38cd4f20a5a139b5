"""Hu's roadmap: the safest route is the one of least weight, by Dijkstra's algorithm.

A short step weighs its length over the mean clearance of its ends, and an edge is several steps.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from ..inputs import Array, Indices
from ..trajectory.path import Cubic
from .checker import Checker
from .descent import EACH
from .edges import Space, are_free
from .parts import sampling_box
from .probe import TOUCHING, Rules, gaps
from .query import CUSHION, Query
from .rounding import KEPT
from .upright import NO_CONES

SAFE = 0.5  # metres; more clearance than this is no safer
_SAMPLES, _NEIGHBOURS, _END_NEIGHBOURS = 3000, 8, 60
_STEP, _FINE_STEP = 0.25, 0.08  # distances: in the roadmap, and along a route
_NUDGES = (0.2, 0.1, 0.05, 0.02)  # radians, in each round of improving a route
_RESOLUTION = 0.05
_ROUTE_POINTS = 20
_ISLAND = 0.05  # of the nodes
_ESCAPE_STEPS = 100_000


class Roadmap:
    """It is built once for a state of a scene, and gives the same route for the same request."""

    def __init__(self, checker: Checker) -> None:
        self.checker, robot = checker, checker.robot
        box, margin = sampling_box(robot, np.zeros((1, robot.dof))), checker.margin
        q = np.random.default_rng(0).uniform(box[0], box[1], (_SAMPLES, robot.dof))
        self.nodes = q[gaps(checker.world, q, margin + CUSHION, TOUCHING, EACH)[0].min(axis=1) > 0]
        self._index = KDTree(self.nodes * np.sqrt(checker.weights))
        rules = Rules(box, margin, margin, CUSHION, (CUSHION, CUSHION), NO_CONES)
        space = Space(checker.world, rules, box, checker.levers, checker.weights, _RESOLUTION)
        pairs = np.unique(np.sort(self._near(self.nodes, _NEIGHBOURS + 1, 0)), axis=0)
        edges = self._weighed(space, self.nodes, pairs[pairs[:, 0] != pairs[:, 1]])
        # An island would only strand the ends that are joined to it.
        island = connected_components(_graph(edges, len(self.nodes)), directed=False)[1]
        kept = np.bincount(island)[island] > _ISLAND * len(island)
        self._edges = edges[kept[edges[:, 0].astype(int)]]
        self._edges[:, :2] = (np.cumsum(kept) - 1)[self._edges[:, :2].astype(int)]
        self.nodes = self.nodes[kept]
        self._index = KDTree(self.nodes * np.sqrt(checker.weights))

    def curves(self, query: Query) -> Iterator[Cubic]:
        """Along the safest route; then, should that not serve, from the ordinary search."""
        space = query.space(query.goals[0], CUSHION, _RESOLUTION)
        route = self.route(query, space) if np.any(query.goals[0] != query.start) else None
        if route is not None:
            for nudge in _NUDGES:
                route = self._improved(space, route, nudge)
            room = 0.9 * (self.checker.clearances(route, SAFE).min() - self.checker.margin) / KEPT
            rules = space.rules._replace(cushion=max(room, CUSHION), spare=(max(room, 0.0),) * 2)
            space = space._replace(rules=rules)
            if (curve := query.rounded(space, route, 2 * _STEP)) is not None:
                yield curve
        yield from query.curves()

    def route(self, query: Query, space: Space) -> Array | None:
        """(n, dof) points from the start to a goal, or None if the roadmap has no way."""
        ends, first = np.vstack([query.start, query.goals]), len(self.nodes)
        points, goals = np.vstack([self.nodes, ends]), first + np.arange(1, len(ends))
        direct = np.column_stack([np.full(len(goals), first), goals])
        tried = np.vstack([self._near(ends, _END_NEIGHBOURS, first), direct])
        edges = np.vstack([self._edges, self._weighed(space, points, tried)])
        for end in (first, goals[0]):  # one in a narrow place must search its way out
            if first and not np.any((edges[:, 0] == end) & (edges[:, 1] < first)):
                way = query.search(space, points[end], self.nodes, _ESCAPE_STEPS, False)
                if way is not None:
                    exit_ = self._near(way[-1:], 1, 0)[0, 1]
                    chain = [end, *range(len(points), len(points) + len(way) - 2), exit_]
                    points = np.vstack([points, way[1:-1]])
                    steps = np.column_stack([chain[:-1], chain[1:]])
                    edges = np.vstack([edges, self._weighed(None, points, steps)])
        return _lightest(points, edges, first, goals)

    def _improved(self, space: Space, route: Array, nudge: float) -> Array:
        """The lightest way through points along the route, and copies nudged from the obstacles."""
        gone = np.append(0, np.cumsum(np.linalg.norm(np.diff(route, axis=0), axis=1)))
        fine = np.union1d(gone, np.linspace(0, gone[-1], _ROUTE_POINTS))
        points = np.column_stack([np.interp(fine, gone, column) for column in route.T])
        ways = self.checker.ways_out(points, SAFE)[1]
        ways *= nudge / (np.linalg.norm(ways, axis=1, keepdims=True) + 1e-9)
        count, points = len(points), np.vstack([points, np.clip(points + ways, *space.box)])
        pairs = np.column_stack(np.triu_indices(2 * count, 1))
        apart = np.abs(pairs[:, 0] % count - pairs[:, 1] % count)
        pairs = pairs[(apart > 0) & ((apart < 4) | ((pairs[:, 1] < count) & (apart % 4 == 0)))]
        better = _lightest(
            points, self._weighed(space, points, pairs, _FINE_STEP), 0, np.array([count - 1])
        )
        return route if better is None else better

    def _near(self, q: Array, count: int, first: int) -> Indices:
        """Pairs of a row of `q`, numbered from `first`, and one of its nearest nodes."""
        count = min(count, len(self.nodes))
        if not count:
            return np.empty((0, 2), np.int64)
        nearest = self._index.query(q * np.sqrt(self.checker.weights), count)[1]
        return np.column_stack([first + np.arange(len(q)).repeat(count), nearest.ravel()])

    def _weighed(
        self, space: Space | None, points: Array, pairs: Indices, step: float = _STEP
    ) -> Array:
        """Rows of two points' numbers and a weight, for the pairs whose edge is free in `space`."""
        if space is not None:
            pairs = pairs[are_free(space, points[pairs[:, 0]], points[pairs[:, 1]])]
        starts, moves = points[pairs[:, 0]], points[pairs[:, 1]] - points[pairs[:, 0]]
        lengths = np.sqrt(np.square(moves) @ self.checker.weights) + 1e-9
        steps = np.ceil(lengths / step).astype(np.int64)
        edge = np.arange(len(pairs)).repeat(steps + 1)
        shares = (np.arange(len(edge)) - np.searchsorted(edge, edge)) / steps[edge]
        room = self.checker.clearances(starts[edge] + shares[:, None] * moves[edge], SAFE)
        inverse = (edge[1:] == edge[:-1]) * 2 / np.maximum(room[1:] + room[:-1], 1e-4)
        return np.column_stack(
            [pairs, np.bincount(edge[1:], inverse, len(pairs)) * lengths / steps]
        )


def _graph(edges: Array, count: int) -> csr_array:
    return coo_array((edges[:, 2], edges[:, :2].T.astype(np.int32)), (count, count)).tocsr()


def _lightest(points: Array, edges: Array, start: int, goals: Indices) -> Array | None:
    weights, before = dijkstra(_graph(edges, len(points)), False, start, return_predecessors=True)
    route = [goals[weights[goals].argmin()]]
    if np.isinf(weights[route[0]]):
        return None
    while route[-1] != start:
        route.append(before[route[-1]])
    return points[route[::-1]]
