"""Playing a list of points as ros2_control's trajectory controller does."""

import numpy as np

from ..inputs import Array
from .interpolation import State, pieces_between
from .polynomials import states_at


class Playback:
    """The reference that a controller follows after it accepts a trajectory.

    `times` are in seconds from that moment. A first point in the future is approached from the
    `measured` state; one that is due is a step. After the last point, its position is held.
    """

    def __init__(self, times: Array, points: list[State], measured: State) -> None:
        if times[0] > 0:
            times, points = np.append(0, times), [measured, *points]
        self._times, self._goal = times, points[-1][0]
        self._pieces = np.zeros((len(times), 6, len(self._goal)))
        self._pieces[-1, 0] = self._goal
        # Each piece uses the fields that both of its ends have.
        fields = np.array([len(point) for point in points])
        shared = np.minimum(fields[:-1], fields[1:])
        for count in np.unique(shared):
            which = np.flatnonzero(shared == count)
            first, second = (
                tuple(np.array([points[k][:count] for k in which + end]).swapaxes(0, 1))
                for end in (0, 1)
            )
            self._pieces[which, : 2 * count] = pieces_between(first, second, np.diff(times)[which])

    def sample(self, times: Array) -> Array:
        """(3, n, dof): position, velocity and acceleration."""
        which = np.maximum(np.searchsorted(self._times, times, "right") - 1, 0)
        return states_at(self._pieces, which, times - self._times[which])[:3].swapaxes(1, 2)
