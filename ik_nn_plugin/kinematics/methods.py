"""The ways to solve poses, behind one interface."""

from typing import NamedTuple, Protocol

from ..inputs import Array, Indices
from ..model.layout import EXACT_FIT, Layout
from .closed_careful import solve_doubtful
from .closed_fast import DOUBTFUL, solve_many
from .formulas import BRANCHES, pack_layout
from .general import solve_general
from .newton import MAX_ANSWERS
from .numeric import solve_numerically
from .offset_wrist import OffsetWrist, solve_offset_wrist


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


class WristSweep:
    branches = MAX_ANSWERS
    complete = True

    def __init__(self, wrist: OffsetWrist, problem: Problem, budget: int) -> None:
        form = pack_layout(wrist.layout, problem.bounds, problem.goal[0])
        self._arguments = (form, wrist.parts, *problem, budget)

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        solve_offset_wrist(*self._arguments, poses, seeds, out, counts)


class Elimination:
    branches = MAX_ANSWERS
    complete = True

    def __init__(self, orders: Indices, problem: Problem, budget: int) -> None:
        self._arguments = (orders, *problem, budget)

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        solve_general(*self._arguments, poses, seeds, out, counts)


class Numeric:
    branches = MAX_ANSWERS
    complete = False

    def __init__(self, problem: Problem, budget: int) -> None:
        self._arguments = (*problem, budget)

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        solve_numerically(*self._arguments, poses, seeds, out, counts)
