"""The ways to solve poses, behind one interface."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..inputs import Array, Indices
from ..model.layout import EXACT_FIT, Layout
from .closed_careful import solve_doubtful
from .closed_fast import DOUBTFUL, solve_many
from .formulas import BRANCHES, pack_layout
from .newton import MAX_ANSWERS


class Problem(NamedTuple):
    """The arrays that every kernel takes first."""

    chain: Array
    bounds: Array
    goal: Array


class Method(Protocol):
    branches: int  # the most answers that a pose can get
    complete: bool  # whether finding no answer proves that there is none

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        """Write each pose's answers into `out`, (n, k, dof), nearest first and then NaN.

        `seeds` has one row or n. A count is the number of answers, or BAD_REQUEST.
        """


class ClosedForm:
    complete = True

    def __init__(self, layout: Layout, problem: Problem) -> None:
        self.exact = layout.misfit <= EXACT_FIT
        # Near its singularities, an arm that is slightly off has up to twice the branches.
        self.branches = BRANCHES if layout.misfit <= problem.goal[0] else MAX_ANSWERS
        self.form, self._problem = pack_layout(layout, problem.bounds, problem.goal[0]), problem

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        if not self.exact:
            counts.fill(DOUBTFUL)
        if not self.exact or solve_many(self.form, poses, seeds, out, counts):
            solve_doubtful(self.form, *self._problem, poses, seeds, out, counts)


class ByCount:
    """One method for a single answer to each pose, and another for several."""

    def __init__(self, single: Method, several: Method) -> None:
        self._single, self._several = single, several
        self.branches, self.complete = several.branches, several.complete

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        (self._single if out.shape[1] == 1 else self._several).solve(poses, seeds, out, counts)


class Searched:
    """A kernel that finds up to MAX_ANSWERS, with the arguments that it takes before the poses."""

    branches = MAX_ANSWERS

    def __init__(self, kernel: Callable[..., None], *arguments: object, complete: bool) -> None:
        self._kernel, self._arguments, self.complete = kernel, arguments, complete

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        self._kernel(*self._arguments, poses, seeds, out, counts)
