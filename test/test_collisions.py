"""What touches what, against coal."""

import numpy as np
import pytest
import trimesh
from collision_oracle import Coal, clutter
from conftest import random_joints
from hypothesis import given
from hypothesis import strategies as st
from oracle import random_urdf

import ik_nn_plugin as ik
from ik_nn_plugin.model.meshes import make_mesh
from ik_nn_plugin.planning.cover import LINK_SHARE, cover

HOME = [0, 0, 0, 0, 0.8, 0]


def collision(geometry, xyz):
    return f'<collision><origin xyz="{xyz}"/><geometry>{geometry}</geometry></collision>'


def link(name, geometry="", xyz="0 0 0"):
    return f'<link name="{name}">{collision(geometry, xyz) if geometry else ""}</link>'


def joint(name, kind, parent, child, xyz="0 0 0", axis="0 0 1", extra=""):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>{extra}'
        '<limit lower="-3" upper="3" velocity="1" effort="0"/></joint>'
    )


def gripper_arm(forearm='<sphere radius="0.05"/>'):
    """Two links in a plane, a sliding finger, and a counterweight that mimics the elbow."""
    ball = '<sphere radius="0.05"/>'
    parts = [
        link("base", ball),
        link("upper", ball, "0.25 0 0"),
        link("fore", forearm, "0.2 0 0"),
        link("tool0"),
        link("finger", ball),
        link("weight", ball, "-0.3 0 0"),
        joint("shoulder", "revolute", "base", "upper"),
        joint("elbow", "revolute", "upper", "fore", "0.5 0 0"),
        joint("flange", "fixed", "fore", "tool0", "0.5 0 0"),
        joint("grip", "prismatic", "tool0", "finger", axis="0 1 0"),
        joint("crank", "revolute", "upper", "weight", "0 0 0.3", extra='<mimic joint="elbow"/>'),
    ]
    return f'<robot name="planar">{"".join(parts)}</robot>'


def test_clearance_is_never_above_coals_and_within_a_centimetre(robot):
    scene = clutter(np.random.default_rng(1), 12, robot.reach[1])
    q, oracle = random_joints(robot, 150), Coal(robot, scene)
    true = np.maximum([oracle.clearance(row) for row in q], 0)
    ours = ik.Planner(robot, scene).clearance(q)
    assert 10 < np.count_nonzero(true) < 150
    assert np.all(ours <= true + 1e-6)
    assert np.all(ours >= true - 0.0105)


def test_every_self_collision_is_found_and_few_more(robot):
    planner, oracle, q = ik.Planner(robot), Coal(robot, ik.Scene()), random_joints(robot, 150)
    always = {("link_4", "link_6")}
    true = np.array([bool(oracle.touching_links(row) - always) for row in q])
    clear = planner.is_clear(q)
    assert true.any()
    assert not np.any(clear & true)
    assert np.mean(~clear & ~true) < 0.06
    assert [not planner.contacts(row) for row in q] == clear.tolist()


@given(st.sampled_from(["box", "cylinder"]), st.tuples(*[st.floats(0.002, 0.5)] * 3))
def test_spheres_hold_all_of_a_primitive(kind, size):
    points = np.random.default_rng(0).uniform(-0.7, 0.7, (600, 3)).clip(-0.5, 0.5)
    if kind == "cylinder":
        size = size[:2]
        points[:, :2] /= np.maximum(np.hypot(*points.T[:2]), 0.5)[:, None]
    points *= size if kind == "box" else (size[0], size[0], size[1])
    spheres = cover(ik.Shape(kind, size), LINK_SHARE, "it")
    outside = np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]
    assert outside.min(axis=1).max() <= 0


def test_spheres_hold_a_ring_and_leave_its_hole():
    ring = trimesh.creation.torus(0.1, 0.02)
    shape = ik.Shape("mesh", (1, 1, -1), mesh=make_mesh(ring.vertices, ring.faces, "ring"))
    spheres = cover(shape, LINK_SHARE, "ring")
    points = trimesh.sample.sample_surface(ring, 2000, seed=0)[0]
    assert (np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) < spheres[:, 3]).any(1).all()
    assert (np.linalg.norm(spheres[:, :3], axis=1) - spheres[:, 3]).min() > 0.07


@pytest.mark.parametrize("seed", range(4))
def test_spheres_on_any_chain_are_exact(seed):
    rng = np.random.default_rng(seed)
    ball = collision('<sphere radius="0.03"/>', "0.1 0 0.05")
    text = random_urdf(rng, 5).replace("<inertial>", ball + "<inertial>")
    robot, scene = ik.Robot.from_urdf(text), clutter(rng, 8)
    oracle, q = Coal(robot, scene), random_joints(robot, 20)
    true = np.maximum([oracle.clearance(row) for row in q], 0)
    assert ik.Planner(robot, scene).clearance(q) == pytest.approx(true, abs=1e-5)


def test_side_joints_stand_where_measured_or_follow_the_arm():
    robot, scene = ik.Robot.from_urdf(gripper_arm()), ik.Scene()
    scene.add_sphere("egg", 0.02, ik.pose_from((1, 0.2, 0)))
    scene.add_sphere("lamp", 0.02, ik.pose_from((0, -0.3, 0.3)))
    planner = ik.Planner(robot, scene)
    assert planner.is_clear([0, 0])
    scene.set_joints({"grip": 0.2, "elbow": 1.0})
    assert planner.contacts([0, 0]) == [("finger", "egg", 0)]
    assert planner.contacts([0, np.pi / 2]) == [("weight", "lamp", 0)]
    scene.set_joints({"grpi": 0.2})
    with pytest.raises(ik.Error, match="Unknown joint 'grpi'"):
        planner.contacts([0, 0])


def test_the_srdf_and_allowed_pairs_except_links():
    robot, folded = ik.Robot.from_urdf(gripper_arm()), [0, 3]
    assert {c[:2] for c in ik.Planner(robot).contacts(folded)} == {("base", "finger")}
    strict = {c[:2] for c in ik.Planner(robot.with_srdf("<robot/>")).contacts(folded)}
    assert strict == {("base", "finger"), ("upper", "fore")}
    srdf = '<robot><disable_collisions link1="finger" link2="base"/></robot>'
    planner = ik.Planner(robot.with_srdf(srdf))
    assert [c[:2] for c in planner.contacts(folded)] == [("upper", "fore")]
    planner.scene.allow("fore", "upper")
    assert planner.is_clear(folded)
    planner.scene.allow("upper", "fore", allowed=False)
    assert not planner.is_clear(folded)


def test_an_allowed_obstacle_stays_solid_for_other_links():
    scene = ik.Scene()
    scene.add_box("bar", (0.5, 0.02, 0.02), ik.pose_from((0.85, 0, 0)))
    planner = ik.Planner(ik.Robot.from_urdf(gripper_arm()), scene)
    scene.allow("bar", "finger")
    assert planner.contacts([0, 0]) == [("fore", "bar", 0)]
    scene.allow("bar")
    assert planner.is_clear([0, 0])


@pytest.mark.parametrize("kind", ["stl", "obj", "dae"])
def test_a_links_mesh_is_found_in_its_package(tmp_path, kind):
    (tmp_path / "src/urdf").mkdir(parents=True)
    (tmp_path / "src/package.xml").write_text("<package><name>my_arm</name></package>")
    mesh = f'<mesh filename="package://my_arm/fore.{kind}" scale="0.001 0.001 0.001"/>'
    (tmp_path / "src/urdf/arm.urdf").write_text(gripper_arm(mesh))
    robot, scene = ik.Robot.load(tmp_path / "src/urdf/arm.urdf"), ik.Scene()
    with pytest.raises(ik.Error, match=f"link fore, 'package://my_arm/fore.{kind}', was not found"):
        ik.Planner(robot)
    (tmp_path / f"src/fore.{kind}").write_text("not a mesh")
    with pytest.raises(ik.Error, match="fore"):
        ik.Planner(robot)
    trimesh.creation.box((100, 100, 600)).export(tmp_path / f"src/fore.{kind}")
    scene.add_sphere("lamp", 0.05, ik.pose_from((0.7, 0, 0.4)))
    assert 0.04 <= ik.Planner(robot, scene).clearance([0, 0]) <= 0.05


def test_a_collada_file_keeps_its_unit(tmp_path):
    text = trimesh.creation.box((100, 100, 100)).export(file_type="dae").decode()
    (tmp_path / "a.dae").write_text(text.replace("<up_axis>", '<unit meter="0.001"/><up_axis>'))
    scene = ik.Scene()
    scene.add_mesh("cube", tmp_path / "a.dae")
    assert np.ptp(scene.objects["cube"].shapes[0].mesh.vertices) == pytest.approx(0.1)


def test_an_arm_without_shapes_is_refused():
    with pytest.raises(ik.Error, match="no <collision> shapes"):
        ik.Planner(ik.Robot.from_urdf(random_urdf(np.random.default_rng(0), 3)))


def test_the_base_may_stand_on_the_floor_but_not_in_a_post(irb140):
    scene = ik.Scene(margin=0.02)
    scene.add_box("floor", (3, 3, 0.1), ik.pose_from((0, 0, -0.05)))
    planner = ik.Planner(irb140, scene)
    assert planner.is_clear(HOME)
    scene.add_box("post", (0.05, 0.05, 0.1), ik.pose_from((-0.1, 0.1, 0)))
    assert planner.contacts(HOME)[0][:2] == ("base_link", "post")


def test_a_part_is_carried_with_its_mass_and_left_where_it_is(irb140):
    scene, flange = ik.Scene(), irb140.fk(HOME)
    scene.add_box("part", (0.06, 0.06, 0.06), flange @ ik.pose_from((0, 0, 0.05)))
    scene.add_sphere("lamp", 0.02, irb140.fk([1, *HOME[1:]]) @ ik.pose_from((0, 0, 0.09)))
    planner, rest, turned = ik.Planner(irb140, scene), [0] * 6, [1, *HOME[1:]]
    assert planner.is_clear(turned)
    planner.attach("part", "tool0", HOME, mass=3)
    assert planner.contacts(turned) == [("part", "lamp", 0)]
    loaded = irb140.with_tool(mass=3, centre=(0, 0, 0.05)).torque(HOME, rest, rest)
    assert planner.robot.torque(HOME, rest, rest) == pytest.approx(loaded, abs=0.02)
    planner.detach("part", turned)
    assert scene.objects["part"].pose == pytest.approx(
        irb140.fk(turned) @ ik.pose_from((0, 0, 0.05))
    )
    assert planner.robot is irb140


def test_touch_links_allow_only_what_they_name():
    robot, scene = ik.Robot.from_urdf(gripper_arm()), ik.Scene()
    rod, planner = [ik.Shape("sphere", (0.1,))], ik.Planner(robot, scene)
    scene.attach("rod", "finger", rod, ik.pose_from((-0.22, 0, 0)), touch_links=["base"])
    assert [c[:2] for c in planner.contacts([0, 2.9])] == [("upper", "rod")]
    scene.attach("rod", "finger", rod, ik.pose_from((-0.22, 0, 0)), touch_links=["upper"])
    assert planner.is_clear([0, 2.9])


def test_an_object_cannot_take_a_links_name_and_its_exceptions(irb140):
    scene = ik.Scene()
    scene.attach("link_2", "tool0", [ik.Shape("sphere", (0.1,))])
    with pytest.raises(ik.Error, match="name of a part of the robot"):
        ik.Planner(irb140, scene)


def test_a_copy_is_not_reached_by_changes():
    scene = ik.Scene()
    scene.add_sphere("ball", 0.1)
    copy = scene.copy()
    scene.move("ball", ik.pose_from((1, 0, 0)))
    scene.margin = 0.1
    assert (copy.objects["ball"].pose[0, 3], copy.margin) == (0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.add_box("a", (1, -1, 1)), "must not be negative"),
        (lambda s: s.add_box("a", (1, np.nan, 1)), "finite"),
        (lambda s: s.add_box("a", (1, 1, 1), 2 * np.eye(4)), "pose of a"),
        (lambda s: s.add_sphere("", 1), "name"),
        (lambda s: s.add_sphere("a", 5000), "in metres"),
        (lambda s: s.add_mesh("a", np.eye(3), [[0, 1, 3]]), "number its vertices"),
        (lambda s: s.add_mesh("a", 400 * np.eye(3), [[0, 1, 2]]), "in metres"),
        (lambda s: s.add_mesh("a", "nowhere.stl"), "not found"),
        (lambda s: s.add("a", []), "at least one shape"),
        (lambda s: s.remove("a"), "Unknown object"),
        (lambda s: s.attach("a", "tool0", [ik.Shape("sphere", (1,))], mass=-1), "negative"),
        (lambda s: setattr(s, "margin", 10), "margin"),
    ],
)
def test_bad_objects_are_refused_and_change_nothing(call, message):
    scene = ik.Scene()
    with pytest.raises(ik.Error, match=message):
        call(scene)
    assert not scene.objects
    assert not scene.attached
