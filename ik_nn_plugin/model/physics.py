"""An arm in MuJoCo, driven by torque-limited servos."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import Error
from ..inputs import Array
from .dynamics import COULOMB_BACKWARD, COULOMB_FORWARD, MOTOR_INERTIA, VISCOUS
from .parts import inertia_tensor
from .robot import Robot

STEP = 0.001  # seconds
_BANDWIDTH = 100.0  # rad/s, of the critically damped servos


class SimulatedArm:
    """The servos feed the model's torque forward, and correct what remains. Nothing collides."""

    def __init__(self, robot: Robot, q: Array) -> None:
        try:
            import mujoco
        except ImportError:
            raise Error("The simulation needs MuJoCo: pip install mujoco") from None
        self._robot, self._mujoco = robot, mujoco
        self._model = mujoco.MjModel.from_xml_string(_mjcf(robot))
        self._data = mujoco.MjData(self._model)
        self._data.qpos[:] = q
        mujoco.mj_forward(self._model, self._data)
        self.q, self.qd = self._data.qpos, self._data.qvel
        self.torque = np.zeros(robot.dof)
        # MuJoCo's dry friction is the same both ways; a constant torque makes up the difference.
        self._drag = (robot.drives[:, COULOMB_FORWARD] - robot.drives[:, COULOMB_BACKWARD]) / 2

    def follow(self, q: Array, qd: Array, qdd: Array) -> None:
        """Advance one STEP for each row of the reference."""
        effort, correction = self._robot.limits.effort, np.empty(self._robot.dof)
        for position, velocity, forward in zip(q, qd, self._robot.torque(q, qd, qdd)):
            wanted = _BANDWIDTH * (_BANDWIDTH * (position - self.q) + 2 * (velocity - self.qd))
            self._mujoco.mj_mulM(self._model, self._data, correction, wanted)
            self.torque = np.clip(forward + correction, -effort, effort)
            self._data.qfrc_applied[:] = self.torque - self._drag
            self._mujoco.mj_step(self._model, self._data)


def _mjcf(robot: Robot) -> str:
    if len(robot.arm.joints) != robot.dof:
        raise Error(f"{robot.name} has mimic joints in its arm, which are not simulated.")
    root = Element("mujoco")
    SubElement(root, "compiler", angle="radian")
    options = {"timestep": str(STEP), "gravity": _words(robot.gravity)}
    SubElement(root, "option", options, integrator="implicitfast")
    parent = SubElement(root, "worldbody")
    for j, (joint, moments) in enumerate(zip(robot.arm.joints, robot.moments)):
        origin, drive = robot.arm.origins[j], robot.drives[j]
        parent = SubElement(parent, "body", pos=_words(origin[:3, 3]), quat=_quat(origin[:3, :3]))
        SubElement(parent, "inertial", _inertial(moments))
        hinge = {
            "type": "slide" if joint.kind == "prismatic" else "hinge",
            "armature": str(drive[MOTOR_INERTIA]),
            "damping": str(drive[VISCOUS]),
            "frictionloss": str((drive[COULOMB_FORWARD] + drive[COULOMB_BACKWARD]) / 2),
        }
        stops = np.array([robot.limits.lower[j] - 1e-3, robot.limits.upper[j] + 1e-3])
        SubElement(
            parent, "joint", hinge | ({"range": _words(stops)} if np.isfinite(stops).all() else {})
        )
    return tostring(root, "unicode")


def _inertial(moments: Array) -> dict[str, str]:
    """The nearest body that MuJoCo accepts: published inertias are not always physical."""
    mass = max(moments[3, 3], 1e-6)
    centre = moments[:3, 3] / mass
    central = inertia_tensor(moments - mass * np.outer([*centre, 1], [*centre, 1]))
    principal, axes = np.linalg.eigh(central)
    principal = np.maximum(principal, 1e-9)
    principal[:2] += 0.501 * max(principal[2] - principal[:2].sum(), 0) + 1e-9
    axes *= np.linalg.det(axes)
    return {
        "mass": str(mass),
        "pos": _words(centre),
        "quat": _quat(axes),
        "diaginertia": _words(principal),
    }


def _quat(rotation: Array) -> str:
    return _words(np.roll(Rotation.from_matrix(rotation).as_quat(), 1))


def _words(values: Array) -> str:
    return " ".join(map(repr, values.tolist()))
