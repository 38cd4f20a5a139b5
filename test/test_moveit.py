"""What move_group serves, asked with the real moveit_msgs. Pinocchio is the oracle."""

import tarfile
import time

import numpy as np
import pinocchio
import pytest
import rclpy
import yaml
from conftest import PUBLIC, random_joints
from geometry_msgs.msg import Point, Pose, PoseStamped, TransformStamped
from ik_nn_interfaces.msg import Outcome
from numpy.testing import assert_allclose
from oracle import assert_within_limits, controller_curve
from ros_cell import CELL, FAR, HOME, SIM, running
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from shape_msgs.msg import Mesh, MeshTriangle, SolidPrimitive
from std_msgs.msg import Header, String
from upstream import needs

import ik_nn_plugin as ik
from ik_nn_plugin.ros.messages import (
    LATCHED,
    pose_message,
    read_pose,
    read_trajectory,
    trajectory_message,
)

pytestmark = needs("moveit_msgs", "control_msgs", "tf2_ros")
if not pytestmark[1].args[0]:
    from moveit_msgs import action, msg, srv
    from moveit_msgs.msg import MoveItErrorCodes as Codes

ROBOT = ik.Cell.load(CELL).robot
NAMES = ROBOT.joint_names
LEFT, RIGHT = [0.9, 0.3, 0, 0, 1.27, 0], [-0.9, 0.3, 0, 0, 1.27, 0]  # the tool points down
MODEL = pinocchio.buildModelFromXML(ROBOT.urdf)


def link_pose(q, link="tool0"):
    data = MODEL.createData()
    pinocchio.framesForwardKinematics(MODEL, data, np.array(q, float))
    return data.oMf[MODEL.getFrameId(link)].homogeneous


def matrix(pose):
    return read_pose(pose.position, pose.orientation, "")


def state(q, names=NAMES):
    return msg.RobotState(joint_state=JointState(name=names, position=list(map(float, q))))


def box(name, size, xyz, frame="base_link", **fields):
    return msg.CollisionObject(
        id=name,
        header=Header(frame_id=frame),
        pose=pose_message(ik.pose_from(xyz)),
        primitives=[SolidPrimitive(type=SolidPrimitive.BOX, dimensions=list(map(float, size)))],
        **fields,
    )


def wall():
    """Between LEFT and RIGHT."""
    return box("wall", (0.46, 0.02, 0.4), (0.54, 0, 0.2))


def apply(client, *objects, attached=(), is_diff=True, **fields):
    scene = msg.PlanningScene(is_diff=is_diff, **fields)
    scene.world.collision_objects, scene.robot_state.is_diff = objects, True
    scene.robot_state.attached_collision_objects = attached
    return client.call(srv.ApplyPlanningScene, "apply_planning_scene", scene=scene).success


def scene_of(client):
    return client.call(srv.GetPlanningScene, "get_planning_scene").scene


def joint_goal(q, names=NAMES):
    each = [msg.JointConstraint(joint_name=n, position=float(v)) for n, v in zip(names, q)]
    return msg.Constraints(joint_constraints=each)


def oriented(pose, tolerances=(1e-3,) * 3, **fields):
    bounds = {f"absolute_{a}_axis_tolerance": float(t) for a, t in zip("xyz", tolerances)}
    turn = pose_message(pose).orientation
    return msg.OrientationConstraint(link_name="tool0", orientation=turn, **bounds, **fields)


def pose_goal(pose, frame="", with_orientation=True):
    region = msg.BoundingVolume(
        primitives=[SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[1e-4])],
        primitive_poses=[pose_message(ik.pose_from(pose[:3, 3]))],
    )
    header = Header(frame_id=frame)
    place = msg.PositionConstraint(header=header, link_name="tool0", constraint_region=region)
    turns = [oriented(pose, header=header)] * with_orientation
    return msg.Constraints(position_constraints=[place], orientation_constraints=turns)


def request(goal, start=None, **fields):
    fields = {"group_name": "manipulator", "allowed_planning_time": 20.0} | fields
    start = msg.RobotState(is_diff=True) if start is None else state(start)
    return msg.MotionPlanRequest(goal_constraints=[goal], start_state=start, **fields)


def plan(client, *given, **fields):
    asked = request(*given, **fields)
    reply = client.call(srv.GetMotionPlan, "plan_kinematic_path", motion_plan_request=asked)
    return reply.motion_plan_response


def sampled(trajectory, robot=ROBOT):
    """The controller's curve at 1 kHz, which must hold the limits."""
    times, points = read_trajectory(trajectory.joint_trajectory, robot.joint_names)
    curve = controller_curve(times, *np.swapaxes(points, 0, 1))
    at = np.append(np.arange(0, times[-1], 1e-3), times[-1])
    assert_within_limits(robot, curve(at), curve(at, 1), curve(at, 2))
    return curve(at)


def compute_ik(client, pose, seed=HOME, frame="", **fields):
    target = PoseStamped(header=Header(frame_id=frame), pose=pose_message(pose))
    fields = {"group_name": "manipulator", "robot_state": state(seed)} | fields
    asked = msg.PositionIKRequest(pose_stamped=target, **fields)
    return client.call(srv.GetPositionIK, "compute_ik", ik_request=asked)


def validity(client, q, **fields):
    return client.call(srv.GetStateValidity, "check_state_validity", robot_state=state(q), **fields)


def execute(client, trajectory):
    handle = client.send(action.ExecuteTrajectory, "execute_trajectory", trajectory=trajectory)
    return client.finish_move(handle, 30).error_code


@pytest.fixture(scope="module")
def nodes():
    fast = {"cell": CELL, "max_scaling": 0.8, "simulated": True}
    with running(ik_node={"cell": CELL}, trajectory_node=fast, sim_node=SIM) as watcher:
        yield watcher


@pytest.fixture
def client(nodes):
    assert apply(nodes, is_diff=False)
    assert nodes.move(HOME, timeout=30).outcome.code == Outcome.OK
    nodes.forget()
    yield nodes
    assert "Traceback" not in nodes.nodes.log("trajectory_node") + nodes.nodes.log("ik_node")


def test_fk_and_ik_agree_with_the_oracle(client):
    for q in random_joints(ROBOT, 20):
        links = ["tool0", "link_3", "flange"]
        fields = {"fk_link_names": links, "robot_state": state(q[::-1], NAMES[::-1])}
        reply = client.call(srv.GetPositionFK, "compute_fk", **fields)
        assert (reply.error_code.val, reply.fk_link_names) == (Codes.SUCCESS, links)
        for link, found in zip(links, reply.pose_stamped):
            assert_allclose(matrix(found.pose), link_pose(q, link), atol=1e-9)
        for link, pose in (("", link_pose(q)), ("flange", link_pose(q, "flange"))):
            reply = compute_ik(client, pose, q + 1e-5, ik_link_name=link)
            assert reply.solution.joint_state.name == NAMES
            assert_allclose(reply.solution.joint_state.position, q, atol=1e-6)
        reply = compute_ik(client, ROBOT.fk(q), q, ik_link_name="torch")
        assert_allclose(reply.solution.joint_state.position, q, atol=1e-6)
    reply = client.call(srv.GetPositionFK, "compute_fk", fk_link_names=["tool0", "hand"])
    assert (reply.error_code.val, reply.fk_link_names) == (Codes.INVALID_LINK_NAME, ["tool0"])
    assert_allclose(matrix(reply.pose_stamped[0].pose), link_pose(HOME), atol=1e-3)


def test_ik_refusals_have_moveits_codes(client):
    pose = link_pose(LEFT)
    for fields, code in (
        ({"group_name": ""}, Codes.INVALID_GROUP_NAME),
        ({"ik_link_name": "link_2"}, Codes.INVALID_LINK_NAME),
        ({"frame": "moon"}, Codes.FRAME_TRANSFORM_FAILURE),
        ({"robot_state": state([0], ["elbow"])}, Codes.INVALID_ROBOT_STATE),
        ({"robot_state": state([np.nan] * 6)}, Codes.INVALID_ROBOT_STATE),
        ({"constraints": joint_goal([3.0])}, Codes.NO_IK_SOLUTION),
    ):
        assert compute_ik(client, pose, **fields).error_code.val == code, fields
    assert compute_ik(client, ik.pose_from((3, 0, 0))).error_code.val == Codes.NO_IK_SOLUTION


def test_poses_in_other_frames(client):
    from tf2_msgs.msg import TFMessage

    camera = ik.pose_from((0.3, -0.2, 1.0), (0.1, 0.2, 0.3))
    link = TransformStamped(header=Header(frame_id="base_link"), child_frame_id="camera")
    link.transform.rotation, move = pose_message(camera).orientation, link.transform.translation
    move.x, move.y, move.z = camera[:3, 3].tolist()
    client.publish("/tf_static", TFMessage(transforms=[link]), LATCHED)
    client.idle(0.3)
    assert apply(client, box("crate", (0.1, 0.1, 0.1), (0, 2, 0), "camera"))
    frames = {"camera": camera, "crate": camera @ ik.pose_from((0, 2, 0))}
    frames |= {"pipe": ik.Cell.load(CELL).frame("pipe"), "world": ik.pose_from((0, 0, -0.2))}
    for frame, placed in frames.items():
        pose = np.linalg.inv(placed) @ link_pose(LEFT)
        found = compute_ik(client, pose, LEFT, frame).solution.joint_state.position
        assert_allclose(found, LEFT, atol=1e-8)
        end = sampled(plan(client, pose_goal(pose, frame)).trajectory)[-1]
        assert_allclose(link_pose(end), link_pose(LEFT), atol=1e-8)


def test_avoid_collisions_tries_every_branch(client):
    q = [0, 0.5, -1, 0, 0.8, 0]
    assert apply(client, box("lamp", (0.05, 0.05, 0.05), link_pose(q, "link_3")[:3, 3]))
    assert_allclose(compute_ik(client, link_pose(q), q).solution.joint_state.position, q, atol=1e-8)
    other = compute_ik(client, link_pose(q), q, avoid_collisions=True).solution.joint_state.position
    assert_allclose(link_pose(other), link_pose(q), atol=1e-8)
    assert (validity(client, other).valid, validity(client, q).valid) == (True, False)
    assert validity(client, q).contacts[0].contact_body_2 == "lamp"
    assert apply(client, box("lamp", (0.05, 0.05, 0.05), link_pose(q)[:3, 3]))
    code = compute_ik(client, link_pose(q), q, avoid_collisions=True).error_code
    assert (code.val, "lamp" in code.message) == (Codes.NO_IK_SOLUTION, True)


def test_the_scene_follows_its_topics(client):
    def poses():
        return {o.id: matrix(o.pose)[:3, 3] for o in scene_of(client).world.collision_objects}

    def change(name, operation, **fields):
        thing = msg.CollisionObject(id=name, operation=operation, **fields)
        client.publish("collision_object", thing)

    for k in range(50):
        client.publish("collision_object", box(f"box{k}", (0.1, 0.1, 0.1), (2, k / 10, 0)))
    assert len(poses()) == 50
    change("", msg.CollisionObject.REMOVE)
    corners = [Point(x=x, y=y) for x, y in ((0.0, 0.0), (0.1, 0.0), (0.0, 0.1))]
    sheet = Mesh(vertices=corners, triangles=[MeshTriangle(vertex_indices=[0, 1, 2])])
    change("a", msg.CollisionObject.ADD, meshes=[sheet], mesh_poses=[Pose(position=Point(x=2.0))])
    assert_allclose(poses()["a"], [2, 0, 0])
    change(
        "a",
        msg.CollisionObject.MOVE,
        pose=pose_message(ROBOT.fk(LEFT) @ ik.pose_from((-0.02, -0.02, -0.1))),
    )
    assert not validity(client, LEFT).valid
    client.publish("collision_object", box("a", (1, 1, 1), (3, 0, 0), operation=b"\x02"))
    client.publish("collision_object", box("b", (1, 1, 1), (3, 0, 0), "moon"))
    (thing,) = scene_of(client).world.collision_objects
    assert (len(thing.primitives), thing.meshes) == (1, [sheet])
    assert not apply(client, box("c", (1, 1, 1), (3, 0, 0)), box("d", (1, np.nan, 1), (3, 0, 0)))
    assert not apply(client, box("link_1", (1, 1, 1), (3, 0, 0)))
    assert list(poses()) == ["a"]


def test_a_large_scene_and_an_obstacle_named_as_a_work_object(client):
    began = time.perf_counter()
    for k in range(1000):
        client.publish("collision_object", box(f"box{k}", (0.01,) * 3, (1.5, k / 100 - 5, 0)))
    assert apply(client, box("pipe", (0.05,) * 3, ROBOT.fk(LEFT)[:3, 3]))
    loaded = time.perf_counter()
    assert "pipe" in compute_ik(client, link_pose(LEFT), avoid_collisions=True).error_code.message
    solved = time.perf_counter()
    assert plan(client, joint_goal(RIGHT)).error_code.val == Codes.SUCCESS
    print(f"FIGURE scene, IK, plan: {np.diff([began, loaded, solved, time.perf_counter()])} s")
    assert len(scene_of(client).world.collision_objects) == 1001


def test_a_held_object_moves_with_the_arm_and_survives_a_round_trip(client):
    grip = ROBOT.fk(HOME) @ ik.pose_from((0, 0, 0.05))
    assert apply(client, box("part", (0.04, 0.04, 0.04), grip[:3, 3]))
    held = msg.AttachedCollisionObject(link_name="tool0", touch_links=["tool"], weight=1.0)
    held.object.id = "part"
    client.publish("attached_collision_object", held)
    carried = (ROBOT.fk(LEFT) @ ik.pose_from((0, 0, 0.05)))[:3, 3]
    assert apply(client, box("pin", (0.01, 0.01, 0.01), carried))
    whole = scene_of(client)
    assert apply(client, is_diff=False)
    assert client.call(srv.ApplyPlanningScene, "apply_planning_scene", scene=whole).success
    (contact,) = validity(client, LEFT).contacts
    assert (contact.contact_body_1, contact.body_type_1) == ("part", contact.ROBOT_ATTACHED)
    assert plan(client, joint_goal(LEFT), HOME).error_code.val == Codes.GOAL_IN_COLLISION
    entries = [msg.AllowedCollisionEntry(enabled=[True, True])] * 2
    allowed = msg.AllowedCollisionMatrix(entry_names=["part", "pin"], entry_values=entries)
    assert apply(client, allowed_collision_matrix=allowed)
    assert client.move(LEFT, timeout=30).outcome.code == Outcome.OK
    held.object.operation = msg.CollisionObject.REMOVE
    assert apply(client, attached=[held])
    left = {thing.id: thing for thing in scene_of(client).world.collision_objects}
    assert_allclose(matrix(left["part"].pose)[:3, 3], carried, atol=1e-3)


def test_plans_go_around_and_ptp_and_lin_are_checked(client):
    line = sampled(plan(client, pose_goal(link_pose(RIGHT)), LEFT, planner_id="LIN").trajectory)
    places = np.array([link_pose(q)[:3, 3] for q in line[::20]])
    assert np.ptp(places[:, [0, 2]], axis=0).max() < 1e-3
    direct = sampled(plan(client, joint_goal(RIGHT), LEFT, planner_id="PTP").trajectory)
    assert np.ptp(direct[:, 1:], axis=0).max() < 1e-9
    assert apply(client, wall())
    for planner_id in ("PTP", "LIN"):
        code = plan(client, joint_goal(RIGHT), LEFT, planner_id=planner_id).error_code
        assert (code.val, "wall" in code.message) == (Codes.INVALID_MOTION_PLAN, True), code
    around = sampled(plan(client, joint_goal(RIGHT), LEFT, planner_id="RRTConnect").trajectory)
    assert_allclose(around[[0, -1]], [LEFT, RIGHT], atol=1e-9)
    assert all(validity(client, q).valid for q in around[::25])
    somewhere = pose_goal(link_pose(RIGHT), with_orientation=False)
    end = sampled(plan(client, somewhere, LEFT).trajectory)[-1]
    assert_allclose(link_pose(end)[:3, 3], link_pose(RIGHT)[:3, 3], atol=1e-8)


@pytest.mark.parametrize("parameterization", [0, 1])
def test_it_keeps_the_tool_upright(client, parameterization):
    assert apply(client, wall())
    level = oriented(link_pose(LEFT), (0.1, 0.1, 3.1416), parameterization=parameterization)
    rule = msg.Constraints(orientation_constraints=[level])
    reply = plan(client, joint_goal(RIGHT), LEFT, path_constraints=rule)
    assert reply.error_code.val == Codes.SUCCESS, reply.error_code
    for q in sampled(reply.trajectory)[::10]:
        error = Rotation.from_matrix(link_pose(LEFT)[:3, :3].T @ link_pose(q)[:3, :3])
        in_frame = link_pose(LEFT)[:3, :3] @ error.as_rotvec()
        assert np.abs((in_frame if parameterization else error.as_euler("XYZ"))[:2]).max() < 0.1
    assert [r.result for r in validity(client, HOME, constraints=rule).constraint_result] == [False]
    for ends, code in (
        ((joint_goal(HOME), LEFT), Codes.GOAL_VIOLATES_PATH_CONSTRAINTS),
        ((joint_goal(LEFT), HOME), Codes.START_STATE_VIOLATES_PATH_CONSTRAINTS),
    ):
        assert plan(client, *ends, path_constraints=rule).error_code.val == code


def test_what_is_not_supported_is_refused_by_name(client):
    seen = msg.Constraints(visibility_constraints=[msg.VisibilityConstraint()])
    later = msg.TrajectoryConstraints(constraints=[joint_goal(LEFT)])
    for goal, fields, words in (
        (seen, {}, "visibility_constraints"),
        (msg.Constraints(), {}, "A goal must be"),
        (joint_goal(LEFT), {"path_constraints": joint_goal([0])}, "joint_constraints"),
        (joint_goal(LEFT), {"path_constraints": pose_goal(np.eye(4))}, "position_constraints"),
        (joint_goal(LEFT), {"trajectory_constraints": later}, "trajectory_constraints"),
        (joint_goal(LEFT), {"planner_id": "CIRC"}, "CIRC"),
        (joint_goal(LEFT), {"group_name": "legs"}, "legs"),
        (joint_goal([0, 3]), {}, "joint_2"),
        (joint_goal([np.nan]), {}, "joint_1"),
        (joint_goal([0], ["elbow"]), {}, "elbow"),
        (joint_goal(LEFT), {"start": [0, 3, 0, 0, 0, 0]}, "joint_2"),
    ):
        reply = plan(client, goal, **fields)
        assert reply.error_code.val != Codes.SUCCESS
        assert words in reply.error_code.message
        assert not reply.trajectory.joint_trajectory.points


def test_a_cartesian_path_stops_short_of_an_obstacle(client):
    def path(poses, **fields):
        fields = {"max_step": 0.0025, "avoid_collisions": True, "start_state": state(LEFT)} | fields
        waypoints = list(map(pose_message, poses))
        service = srv.GetCartesianPath, "compute_cartesian_path"
        return client.call(*service, group_name="arm", waypoints=waypoints, **fields)

    start, end = link_pose(LEFT), link_pose(RIGHT)
    assert path([end]).fraction == 1
    assert path([end], max_step=0.0).error_code.val == Codes.FAILURE
    steps = path([ik.pose_from((0, 0, 0.02))] * 2, header=Header(frame_id="tool0"))
    assert_allclose(
        link_pose(sampled(steps.solution)[-1]), start @ ik.pose_from((0, 0, 0.04)), atol=1e-8
    )
    assert apply(client, wall())
    reply = path([end])
    assert (reply.error_code.val, 0.3 < reply.fraction < 0.5) == (Codes.SUCCESS, True)
    reached = link_pose(sampled(reply.solution)[-1])[:3, 3]
    assert_allclose(reached, (start + reply.fraction * (end - start))[:3, 3], atol=1e-6)
    blind = path([end], avoid_collisions=False)
    assert blind.fraction == 1
    assert client.move(LEFT, timeout=30).outcome.code == Outcome.OK
    assert "wall" in execute(client, blind.solution).message
    assert_allclose(client.position(after=0.3), LEFT, atol=1e-3)


def test_execution_takes_any_points_that_are_safe(client):
    def motion(times, q, names=NAMES, rates=True):
        q = np.array(q, float)
        points = trajectory_message(names, np.array(times, float), q, 0 * q, 0 * q)
        for point in points.points if not rates else ():
            point.velocities, point.accelerations = [], []
        return msg.RobotTrajectory(joint_trajectory=points)

    for bad, words in (
        (motion([0, 0.3], [HOME, FAR]), "velocity reaches"),
        (motion([0, 1.45], [HOME, FAR]), "cap of 80%"),
        (motion([0, 9], [HOME, [3.3, *HOME[1:]]]), "position limit"),
        (motion([0, 2], [LEFT, RIGHT]), "from the start"),
        (motion([0, 2], [HOME, [np.nan] * 6]), "finite"),
        (motion([1, 1], [HOME, LEFT]), "increase"),
        (motion([0, 2], [HOME[1:], LEFT[1:]], NAMES[1:]), "joint_names"),
        (motion([0, 4], [HOME, [0, 1.9, 0.8, 0, 0.8, 0]]), "touches"),
        (msg.RobotTrajectory(), "joint_names"),
    ):
        code = execute(client, bad)
        assert (code.val != Codes.SUCCESS, words in code.message) == (True, True), code
    assert np.ptp([state.position for state in client.states], axis=0).max() < 1e-3
    assert execute(client, motion([0, 1], [HOME[::-1], LEFT[::-1]], NAMES[::-1])).val == 1
    assert execute(client, motion([0.5, 1.5], [LEFT, HOME], rates=False)).val == 1
    assert execute(client, plan(client, joint_goal(HOME)).trajectory).val == 1
    assert execute(client, plan(client, joint_goal(RIGHT)).trajectory).val == 1
    assert_allclose(client.position(), RIGHT, atol=1e-3)


def test_move_action_plans_executes_and_stops(client):
    def start(goal, slow=0.0, **options):
        asked = request(goal, RIGHT, max_velocity_scaling_factor=slow)
        options = msg.PlanningOptions(**options)
        return client.send(action.MoveGroup, "move_action", request=asked, planning_options=options)

    shown = client.finish_move(start(joint_goal(LEFT), plan_only=True), 30)
    assert_allclose(sampled(shown.planned_trajectory)[0], RIGHT)
    assert_allclose(client.position(), HOME, atol=1e-3)
    assert client.finish_move(start(joint_goal(LEFT)), 30).error_code.val == Codes.SUCCESS
    assert_allclose(client.position(), LEFT, atol=1e-3)
    client.publish("trajectory_execution_event", String(data="nothing"))
    handle = start(joint_goal(RIGHT), 0.1)
    client.wait_for(lambda: client.states[-1].position[0] < 0.8, "motion", 20)
    assert client.finish_move(start(joint_goal(HOME))).error_code.val == Codes.CONTROL_FAILED
    client.publish("trajectory_execution_event", String(data="stop"))
    assert client.finish_move(handle, 30).error_code.val == Codes.PREEMPTED

    handle = start(joint_goal(RIGHT), 0.1)
    client.idle(0.4)
    assert apply(client, wall())
    code = client.finish_move(handle, 30).error_code
    assert (code.val, "wall" in code.message) == (Codes.CONTROL_FAILED, True)
    assert validity(client, client.position()).valid


def test_a_long_plan_blocks_neither_ik_nor_cancel(client):
    """A ball that floats with the tool cannot get into the closed box around its goal."""
    ball = box("ball", (0.01,) * 3, (-0.5, 0, 0), "tool0")
    centre = (link_pose(RIGHT) @ ik.pose_from((-0.5, 0, 0)))[:3, 3]
    sides = [
        box(f"side{sign}{axis}", 0.1 - 0.099 * axis, centre + 0.05 * sign * axis)
        for sign in (1, -1)
        for axis in np.eye(3)
    ]
    held = msg.AttachedCollisionObject(link_name="tool0", object=ball)
    assert apply(client, *sides, attached=[held])
    asked = request(joint_goal(RIGHT), allowed_planning_time=60.0)
    handle = client.send(action.MoveGroup, "move_action", request=asked)
    ending = handle.get_result_async()
    client.idle(0.5)
    assert compute_ik(client, link_pose(LEFT), avoid_collisions=True).error_code.val == 1
    assert validity(client, LEFT).valid
    assert not ending.done(), ending.result().result.error_code
    began = time.monotonic()
    handle.cancel_goal_async()
    assert client.finish_move(handle, 30).error_code.val == Codes.PREEMPTED
    assert time.monotonic() - began < 2
    late = plan(client, joint_goal(RIGHT), allowed_planning_time=0.05)
    assert late.error_code.val == Codes.TIMED_OUT


def test_beside_move_group_it_serves_nothing_and_waits_for_the_scene():
    """The test's own node plays move_group's part, which is to answer get_planning_scene."""

    def served(node):
        found = client.node.get_service_names_and_types_by_node(node, client.nodes.namespace)
        return {name.rpartition("/")[2] for name, _ in found}

    def answer(_, reply):
        reply.scene.world.collision_objects = [box("pin", (0.05,) * 3, ROBOT.fk(LEFT)[:3, 3])]
        return reply

    with running(ik_node={"cell": CELL}, sim_node=SIM) as client:
        client.wait_for(
            lambda: client.node.count_services(f"{client.nodes.namespace}/compute_ik"), "IK", 10
        )
        place = {"namespace": client.nodes.namespace, "context": client.node.context}
        client.node.executor.add_node(move_group := rclpy.create_node("move_group", **place))
        client.nodes.start("trajectory_node", cell=CELL)
        client.nodes.wait_until_ready()
        client.wait_for(lambda: "compute_ik" not in served("ik_node"), "the withdrawal", 10)
        outcome = client.move(RIGHT, timeout=30).outcome
        assert (outcome.code, "has not arrived" in outcome.message) == (Outcome.NOT_READY, True)
        client.wait_for(lambda: "get_planning_scene" not in served("trajectory_node"), "it", 10)
        move_group.create_service(srv.GetPlanningScene, "get_planning_scene", answer)
        assert "pin" in client.move(LEFT, timeout=30).outcome.message
        assert client.move([0.1, *HOME[1:]], timeout=30).outcome.code == Outcome.OK


def as_message(kind, data):
    """MotionBenchMaker writes vectors, quaternions and a primitive's type in short forms."""
    message, fields = kind(), list(kind.get_fields_and_field_types())
    for key, value in (data if isinstance(data, dict) else dict(zip(fields, data))).items():
        old = getattr(message, key)
        inner = kind.SLOT_TYPES[fields.index(key)]
        if hasattr(old, "SLOT_TYPES"):
            value = as_message(type(old), value)
        elif hasattr(inner := getattr(inner, "value_type", None), "namespaces"):
            part = getattr(__import__(".".join(inner.namespaces), fromlist=["_"]), inner.name)
            rows = [{"enabled": v} for v in value] if key == "entry_values" else value
            value = [as_message(part, row) for row in rows]
        elif key == "type":
            value = getattr(SolidPrimitive, value.upper())
        elif isinstance(old, float) or hasattr(old, "typecode"):
            value = np.array(value, float).tolist()
        setattr(message, key, value)
    return message


@pytest.mark.skipif(not (PUBLIC / "mbm").exists(), reason="the public problems are absent")
def test_motion_bench_maker_requests_as_they_stand(tmp_path):
    urdf, srdf = (str(PUBLIC / "mbm" / name) for name in ("ur5_spherized.urdf", "ur5.srdf"))
    names = ik.Robot.load(urdf, srdf=srdf).joint_names
    each = {name: {"has_acceleration_limits": True, "max_acceleration": 10} for name in names}
    (tmp_path / "limits.yaml").write_text(yaml.safe_dump({"joint_limits": each}))
    cell = {"robot": urdf, "srdf": srdf, "limits": "limits.yaml", "ignore_torque": True}
    (tmp_path / "cell.yaml").write_text(yaml.safe_dump(cell))
    robot = ik.Cell.load(tmp_path / "cell.yaml").robot
    with tarfile.open(PUBLIC / "mbm/problems.tar.bz2") as archive:
        texts = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}

    model = pinocchio.buildModelFromUrdf(urdf)
    spheres = pinocchio.buildGeomFromUrdf(model, urdf, pinocchio.COLLISION)
    data, placed = model.createData(), spheres.createData()
    radii = np.array([sphere.geometry.radius for sphere in spheres.geometryObjects])

    def clearance(path, scene):
        centres = []
        for q in path:
            pinocchio.updateGeometryPlacements(model, data, spheres, placed, q)
            centres.append([pose.translation.copy() for pose in placed.oMg])
        least = np.inf
        for thing in scene.world.collision_objects:
            for part, pose in zip(thing.primitives, thing.primitive_poses):
                pose, size = matrix(thing.pose) @ matrix(pose), np.array(part.dimensions)
                local = np.abs((np.array(centres) - pose[:3, 3]) @ pose[:3, :3])
                if part.type == part.CYLINDER:
                    radial = np.hypot(local[..., 0], local[..., 1])
                    local, size = np.stack([local[..., 2], radial], -1), size * (1, 2)
                gaps = np.linalg.norm(np.maximum(local - size / 2, 0), axis=-1) - radii
                least = min(least, gaps.min())
        return least

    codes, seconds = [], []
    with running(
        trajectory_node={"cell": str(tmp_path / "cell.yaml"), "simulated": True}
    ) as client:
        for name in sorted(name for name in texts if "request" in name):
            asked = as_message(msg.MotionPlanRequest, yaml.load(texts[name], yaml.CSafeLoader))
            text = texts[name.replace("request", "scene")]
            scene = as_message(msg.PlanningScene, yaml.load(text, yaml.CSafeLoader))
            assert client.call(srv.ApplyPlanningScene, "apply_planning_scene", scene=scene).success
            began, service = time.perf_counter(), (srv.GetMotionPlan, "plan_kinematic_path")
            reply = client.call(*service, 90, motion_plan_request=asked).motion_plan_response
            seconds.append(time.perf_counter() - began)
            codes.append(reply.error_code.val)
            if codes[-1] == Codes.SUCCESS:
                path = sampled(reply.trajectory, robot)
                goal = {
                    c.joint_name: c.position for c in asked.goal_constraints[0].joint_constraints
                }
                assert_allclose(path[-1], [goal[joint] for joint in names], atol=1e-9)
                assert clearance(path[::10], scene) > 0, name
            else:
                assert codes[-1] in (Codes.START_STATE_IN_COLLISION, Codes.GOAL_IN_COLLISION), name
                print("FIGURE", name, reply.error_code.message)
    print(f"FIGURE {codes.count(1)} of {len(codes)} solved; {np.percentile(seconds, [50, 95])} s")
    assert codes.count(Codes.SUCCESS) > 0.95 * len(codes)
