"""How far a controller has got with a motion, from the reference that it reports."""

import numpy as np

from ..inputs import Array
from .playback import Playback

_BEHIND, _AHEAD = 0.02, 0.005  # seconds searched before the last place, and past the clock's
_SAMPLES, _ZOOMS = 33, 4
_TIE = 1e-9  # radians that a second from the expected time counts for
_FULL_SPEED, _STANDSTILL = 0.98, 0.002


class Progress:
    """A controller that scales its speed runs a motion's time slower than its own clock.

    Not every controller reports that time, so it is read from the reference position. Where the
    motion rests, any time fits, and the latest one possible is taken.
    """

    def __init__(self, curve: Playback, time: float, clock: float) -> None:
        self.curve = curve
        self.time, self.clock = time, clock  # seconds into the motion, at a controller's time
        self.rate = 1.0  # seconds of the motion in one of the clock

    def at(self, clock: float) -> float:
        return self.time + self.rate * (clock - self.clock)

    def update(self, clock: float, q: Array, qd: Array | None = None) -> float:
        """Take in a reference, and return its distance from the motion, in radians."""
        step = max(clock - self.clock, 0.0)
        expected = self.time + step
        low, high = self.time - _BEHIND, expected + _AHEAD
        for _ in range(_ZOOMS):
            times = np.linspace(low, high, _SAMPLES)
            positions, velocities, _ = self.curve.sample(times)
            misses = np.abs(positions - q).max(axis=1)
            # A motion that turns back passes each position twice.
            against = 0 if qd is None else _BEHIND * np.abs(qd).max() * (velocities @ qd < 0)
            best = int(np.argmin(misses + against + _TIE * np.abs(times - expected)))
            low, high = times[max(best - 1, 0)], times[min(best + 1, _SAMPLES - 1)]
        if step > 0:
            rate = (times[best] - self.time) / step
            self.rate = 1.0 if rate > _FULL_SPEED else 0.0 if rate < _STANDSTILL else float(rate)
            self.time, self.clock = float(times[best]), clock
        return float(misses[best])
