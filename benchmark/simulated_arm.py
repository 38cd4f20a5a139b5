"""An imperfect arm, simulated with Pinocchio, and a laser tracker to measure it."""

import numpy as np
import pinocchio as pin

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

NOISE, ANGLE_NOISE = 2e-5, 5e-5  # standard deviations on each axis, in metres and radians
_GEOMETRY = np.repeat([0.001, np.radians(0.1)], 3)  # likewise, of every joint and of the tool
_SAG = 1e-3  # radians that a joint yields to its greatest gravity torque
_ECCENTRICITY = (4e-4, 1.5e-4)  # radians: the first and second harmonic of each gear
_PAYLOAD = pin.Inertia(3.0, np.array([0.03, 0.0, 0.1]), np.zeros((3, 3)))


class SimulatedArm:
    """`tilt` is how much the bearings yield across their axes, beside the gears along them.
    No offset of the joints describes that exactly."""

    def __init__(self, robot: ik.Robot, seed: int = 0, tilt: float = 0.0) -> None:
        self.robot, self._random, self._tilt = robot, np.random.default_rng(seed), tilt
        self._model = model = pin.buildModelFromXML(robot.urdf)
        tip = model.frames[model.getFrameId(robot.tip, pin.BODY)]
        model.appendBodyToJoint(tip.parentJoint, _PAYLOAD, tip.placement)
        self._data = model.createData()
        self._origins = [model.jointPlacements[j + 1] * self._error() for j in range(robot.dof)]
        self._tcp = tip.placement * pin.SE3(robot.tcp) * self._error()
        self._phases = self._random.uniform(0, 2 * np.pi, (len(_ECCENTRICITY), robot.dof))
        moments = np.array([self._moments(q) for q in self.random_joints(200)])
        self._compliance = _SAG / np.linalg.norm(moments, axis=2).max(axis=0)

    def _error(self) -> pin.SE3:
        return pin.exp6(self._random.normal(0, _GEOMETRY))

    def _moments(self, q: Array) -> Array:
        """(dof, 3): what each joint must hold against gravity, in its own frame."""
        pin.rnea(self._model, self._data, q, 0 * q, 0 * q)
        return np.array([force.angular for force in list(self._data.f)[1:]])

    def random_joints(self, count: int) -> Array:
        limits = self.robot.limits
        return self._random.uniform(limits.lower, limits.upper, (count, self.robot.dof))

    def fk(self, readings: Array) -> Array:
        """(n, 4, 4): where the TCP truly is."""
        return np.array([self._pose(q) for q in readings])

    def _pose(self, q: Array) -> Array:
        bends = -self._compliance[:, None] * self._moments(q)
        harmonics = np.outer(np.arange(len(_ECCENTRICITY)) + 1, q) + self._phases
        pin.forwardKinematics(self._model, self._data, q + _ECCENTRICITY @ np.sin(harmonics))
        pose = pin.SE3.Identity()
        for origin, joint, bend in zip(self._origins, list(self._data.joints)[1:], bends):
            axis = joint.S.ravel()[3:]
            along = axis * (axis @ bend)
            yielded = pin.SE3(pin.exp3(along + self._tilt * (bend - along)), np.zeros(3))
            pose = pose * origin * joint.M * yielded
        return np.array((pose * self._tcp).homogeneous)

    def measure(self, readings: Array) -> Array:
        """`fk`, with the tracker's noise."""
        noise = self._random.normal(0, np.repeat([NOISE, ANGLE_NOISE], 3), (len(readings), 6))
        return self.fk(readings) @ [pin.exp6(twist).homogeneous for twist in noise]
