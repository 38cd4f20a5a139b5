"""The arm as `joint_states` reports it."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import JointState

from ..inputs import Array
from .messages import nanoseconds

STALE = 0.5  # seconds without a report, after which the arm's state is unknown
RESTING = 0.01  # rad/s, as ros2_control's stopped_velocity_tolerance


class ArmState(NamedTuple):
    q: Array
    resting: bool
    stamp: int  # nanoseconds on the controller's clock, which may not be ours
    received: float  # time.monotonic()

    @property
    def age(self) -> float:
        return time.monotonic() - self.received

    @property
    def now(self) -> int:
        """The controller's clock at this moment."""
        return self.stamp + round(self.age * 1e9)


def read_state(
    message: JointState,
    joint_names: Sequence[str],
    previous: ArmState | None,
    now: int,
    received: float,
) -> ArmState | None:
    """None unless the message is new, with a finite position for each of the arm's joints."""
    places = {name: k for k, name in enumerate(message.name)}
    if len(message.position) != len(message.name) or not places.keys() >= set(joint_names):
        return None
    order = [places[name] for name in joint_names]
    q, stamp = np.array(message.position)[order], nanoseconds(message.header.stamp) or now
    if not np.isfinite(q).all() or (previous is not None and stamp == previous.stamp):
        return None
    speeds = np.full(len(q), np.nan)
    if len(message.velocity) == len(message.name):
        speeds = np.array(message.velocity)[order]
    if previous is not None and stamp > previous.stamp:
        # Some drivers report no velocity, NaN, or always zero.
        speeds = np.fmax(
            np.abs(speeds), np.abs(q - previous.q) / max((stamp - previous.stamp) / 1e9, 0.02)
        )
    return ArmState(q, bool(np.all(np.abs(speeds) < RESTING)), stamp, received)
