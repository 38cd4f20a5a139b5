"""Pinocchio's reading of a robot's URDF, and random URDFs to try."""

import numpy as np
import pinocchio as pin
from scipy.interpolate import BPoly
from scipy.spatial.transform import Rotation

import ik_nn_plugin as ik


class Pinocchio:
    """Joints outside the arm stay at zero; mimic joints follow their leaders."""

    def __init__(self, robot):
        self.model = pin.buildModelFromXML(robot.urdf)
        self.data = self.model.createData()
        self.base, self.tip = (
            self.model.getFrameId(name, pin.BODY) for name in (robot.base, robot.tip)
        )
        self.spread = np.zeros((self.model.nv, robot.dof))
        self.offset = np.zeros(self.model.nv)
        for joint in robot.arm.joints:
            row = self.model.joints[self.model.getJointId(joint.name)].idx_v
            self.spread[row, robot.joint_names.index(joint.leader or joint.name)] = joint.multiplier
            self.offset[row] = joint.offset

    def configuration(self, q):
        return pin.integrate(self.model, pin.neutral(self.model), self.spread @ q + self.offset)

    def fk(self, q):
        pin.framesForwardKinematics(self.model, self.data, self.configuration(q))
        return self.data.oMf[self.base].actInv(self.data.oMf[self.tip]).homogeneous

    def jacobian(self, q):
        self.fk(q)
        to_base = np.kron(np.eye(2), self.data.oMf[self.base].rotation.T)
        arguments = (self.configuration(q), self.tip, pin.LOCAL_WORLD_ALIGNED)
        jacobian = pin.computeFrameJacobian(self.model, self.data, *arguments).reshape(6, -1)
        return to_base @ jacobian @ self.spread

    def torque(self, q, qd, qdd):
        state = (self.configuration(q), self.spread @ qd, self.spread @ qdd)
        return self.spread.T @ pin.rnea(self.model, self.data, *state)

    def add_mass(self, mass, centre):
        frame = self.model.frames[self.tip]
        point = pin.Inertia(mass, np.array(centre, float), np.zeros((3, 3)))
        self.model.appendBodyToJoint(frame.parentJoint, point, frame.placement)


def words(values):
    return " ".join(repr(float(value)) for value in values)


def random_urdf(rng, count):
    """A chain of any joint types on oblique axes, with side links; the tip is `tool0`."""

    def origin():
        return (
            f'<origin xyz="{words(rng.uniform(-0.3, 0.3, 3))}" rpy="{words(rng.normal(size=3))}"/>'
        )

    def link(name):
        a, b, c = rng.uniform(0.02, 0.04, 3)
        return (
            f'<link name="{name}"><inertial>{origin()}<mass value="{rng.uniform(0.5, 3)}"/>'
            f'<inertia ixx="{a}" iyy="{b}" izz="{c}" ixy="0.002" ixz="-0.001" iyz="0.003"/>'
            "</inertial></link>"
        )

    def joint(kind, parent, child, extra=""):
        return (
            f'{link(child)}<joint name="to_{child}" type="{kind}"><parent link="{parent}"/>'
            f'<child link="{child}"/>{origin()}<axis xyz="{words(rng.normal(size=3))}"/>'
            f'<limit lower="-2.5" upper="2.5" velocity="2" effort="2000"/>{extra}</joint>'
        )

    parts = [link("world"), joint("fixed", "world", "l0")]
    for i in range(count):
        kind = rng.choice(["revolute", "revolute", "continuous", "prismatic"])
        follows = i > 0 and rng.random() < 0.15
        mimic = '<mimic joint="to_l1" multiplier="-0.7" offset="0.2"/>' if follows else ""
        parts.append(joint(kind, f"l{i}", f"l{i + 1}", mimic))
        parts.append(joint(rng.choice(["fixed", "revolute"]), f"l{i + 1}", f"side{i}"))
    parts.append(joint("fixed", f"l{count}", "tool0"))
    return f'<robot name="random">{"".join(parts)}</robot>'


def disguised(robot, rng):
    """The same arm with random link frames, joint zeros, axis signs, mounting and tool."""

    def random_pose():
        return ik.pose_from(rng.uniform(-0.2, 0.2, 3), rng.uniform(-3, 3, 3))

    parts, previous = ['<link name="l0"/>'], random_pose()
    for i, origin in enumerate(robot.arm.origins[:-1]):
        link = ik.pose_from((0, 0, rng.uniform(-0.2, 0.2)), rng.uniform(-3, 3, 3))
        zero = ik.pose_from(rpy=(0, 0, rng.uniform(-3, 3)))
        placed = previous @ origin @ zero @ link
        rpy = Rotation.from_matrix(placed[:3, :3]).as_euler("xyz")
        parts.append(
            f'<link name="l{i + 1}"/><joint name="j{i}" type="revolute"><parent link="l{i}"/>'
            f'<child link="l{i + 1}"/><origin xyz="{words(placed[:3, 3])}" rpy="{words(rpy)}"/>'
            f'<axis xyz="{words(link[2, :3] * rng.choice([-1, 1]))}"/>'
            '<limit lower="-3.5" upper="3" velocity="1" effort="0"/></joint>'
        )
        previous = np.linalg.inv(link)
    urdf = f'<robot name="disguised">{"".join(parts)}</robot>'
    return ik.Robot.from_urdf(urdf).with_tool(random_pose())


def contains(answers, q, within=1e-6):
    """Whether `q` is among the answers, on any turn."""
    return bool(np.any(np.abs(np.angle(np.exp(1j * (answers - q)))).max(axis=-1) < within))


def assert_answers(robot, answers, poses, within=1e-9):
    assert np.all((answers >= robot.limits.lower) & (answers <= robot.limits.upper))
    assert np.abs(robot.fk(answers) - poses).max() < within


def awkward_waypoints(rng, lower, upper):
    """Random waypoints with repeats, reversals, tiny moves and visits to the limits."""
    points = [rng.uniform(lower, upper)]
    for _ in range(rng.integers(0, 9)):
        step = rng.normal(size=len(lower)) * 10.0 ** rng.integers(-9, 1)
        one_joint = np.eye(len(lower))[rng.integers(len(lower))]
        choices = (
            rng.uniform(lower, upper),
            points[-1],
            points[-1] + step,
            points[-1] + one_joint * rng.normal(),
            points[max(len(points) - 2, 0)],
            np.where(one_joint, upper, points[-1]),
        )
        points.append(np.clip(choices[rng.integers(len(choices))], lower, upper))
    return np.array(points)


def controller_curve(times, q, qd, qdd=None):
    """SciPy's Hermite interpolation of controller points."""
    given = [q, qd] if qdd is None else [q, qd, qdd]
    ends = np.stack(given, axis=1)
    if len(times) < 50:
        return BPoly.from_derivatives(times, ends)
    h, degree = np.diff(times)[:, None], 2 * len(given) - 1  # the same, without its slow loop
    sides = []
    for end, step in ((ends[:-1], h / degree), (ends[1:], -h / degree)):
        sides.append([end[:, 0], end[:, 0] + step * end[:, 1]])
        if qdd is not None:
            sides[-1].append(end[:, 0] + 2 * step * end[:, 1] + 1.25 * step**2 * end[:, 2])
    return BPoly(np.array(sides[0] + sides[1][::-1]), times)


def assert_within_limits(robot, q, qd, qdd):
    limits = robot.limits
    assert np.all((q >= limits.lower - 3e-9) & (q <= limits.upper + 3e-9))
    assert np.all(np.abs(qd) <= limits.velocity)
    assert np.all(np.abs(qdd) <= limits.acceleration)
    if np.isfinite(limits.effort).any():
        assert np.all(np.abs(robot.torque(q, qd, qdd)) <= limits.effort)


def assert_holds_limits(trajectory):
    """The second promise, on the motion and on the curve that a controller makes of its points."""
    robot = trajectory.robot
    times, *points = trajectory.controller_points()
    assert (times[0], times[-1]) == (0, trajectory.duration)
    assert np.all(np.diff(np.round(times * 1e9)) >= 1)
    assert np.abs(times * 1e9 - np.round(times * 1e9)).max() < 0.01
    assert not points[1][[0, -1]].any()
    if not trajectory.duration:
        return
    even, step = np.linspace(0, trajectory.duration, 4001, retstep=True)
    q = trajectory.sample(even)[0]
    noise = 1e-14 / step
    assert np.all(np.abs(np.diff(q, axis=0)) / step <= robot.limits.velocity + noise)
    assert np.all(
        np.abs(np.diff(q, 2, axis=0)) / step**2 <= robot.limits.acceleration + noise / step
    )

    assert np.all(np.abs(np.diff(q, 3, axis=0)) / step**3 <= robot.limits.jerk + noise / step**2)

    within = times[:-1, None] + np.outer(np.diff(times), np.linspace(1e-6, 1 - 1e-6, 13))
    at = np.union1d(even, within)
    curve, state = controller_curve(times, *points), trajectory.sample(at)
    assert_within_limits(robot, *state)
    assert_within_limits(robot, curve(at), curve(at, 1), curve(at, 2))
    if "jerk" in robot.limits.known:
        assert np.all(np.abs(curve(at, 3)) <= robot.limits.jerk)
        assert not points[2][[0, -1]].any()
    assert np.abs(curve(at) - state[0]).max() <= 1e-4
    assert ik.peak_use(robot, times, *points).holds


def revolute_urdf(origins):
    """Joints about z, each at a 4x4 origin in the one before."""
    parts = ['<link name="l0"/>']
    for i, origin in enumerate(origins):
        rpy = Rotation.from_matrix(origin[:3, :3]).as_euler("xyz")
        parts.append(
            f'<link name="l{i + 1}"/><joint name="j{i + 1}" type="continuous"><axis xyz="0 0 1"/>'
            f'<parent link="l{i}"/><child link="l{i + 1}"/>'
            f'<origin xyz="{words(origin[:3, 3])}" rpy="{words(rpy)}"/></joint>'
        )
    return f'<robot name="made">{"".join(parts)}</robot>'


def from_dh(d, a, alpha):
    """An arm from a standard Denavit-Hartenberg table, with alpha in degrees."""
    links = [ik.pose_from((x, 0, z), (np.radians(t), 0, 0)) for z, x, t in zip(d, a, alpha)]
    return ik.Robot.from_urdf(revolute_urdf([np.eye(4), *links[:-1]])).with_tool(links[-1])


def calibrated(robot, rng, metres=0.001, radians=0.00175):
    """The arm with a random error in each joint's place and direction."""
    errors = [ik.pose_from(*rng.normal(size=(2, 3)) * [[metres], [radians]]) for _ in range(6)]
    bent = ik.Robot.from_urdf(revolute_urdf(robot.arm.origins[:-1] @ errors))
    bent = bent.with_limits(lower=robot.limits.lower, upper=robot.limits.upper)
    return bent.with_tool(robot.arm.origins[-1] @ robot.tcp)
