"""The ways to solve poses, behind one interface."""

from typing import Protocol

from ..inputs import Array, Indices
from ..model.layout import EXACT_FIT, Layout
from .closed_careful import solve_doubtful
from .closed_fast import DOUBTFUL, solve_many
from .formulas import BRANCHES, pack_layout
from .newton import MAX_ANSWERS
from .numeric import solve_numerically


class Method(Protocol):
    branches: int  # the most answers that a pose can get
    complete: bool  # whether finding no answer proves that there is none

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        """Write each pose's answers into `out`, (n, k, dof), nearest first and then NaN.

        `seeds` has one row or n. A count is the number of answers, or BAD_REQUEST.
        """


class ClosedForm:
    def __init__(self, layout: Layout, chain: Array, bounds: Array, tolerance: float) -> None:
        self.exact = layout.misfit <= EXACT_FIT
        # Near its singularities, an arm that is slightly off has up to twice the branches.
        self.branches = BRANCHES if layout.misfit <= tolerance else MAX_ANSWERS
        self.complete = True
        self.form = pack_layout(layout, bounds, tolerance)
        self._arm = (self.form, chain, bounds)

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        if not self.exact:
            counts.fill(DOUBTFUL)
        if not self.exact or solve_many(self.form, poses, seeds, out, counts):
            solve_doubtful(*self._arm, poses, seeds, out, counts)


class Numeric:
    branches = MAX_ANSWERS
    complete = False

    def __init__(self, chain: Array, bounds: Array, tolerance: float) -> None:
        self._arm = (chain, bounds, tolerance)

    def solve(self, poses: Array, seeds: Array, out: Array, counts: Indices) -> None:
        solve_numerically(*self._arm, poses, seeds, out, counts)
