"""MoveIt's scene files, and the cell file's scene."""

import numpy as np
import pytest

import ik_nn_plugin as ik

YAML = """
world:
  collision_objects:
    - id: shelf unit
      header: {frame_id: pallet}
      pose: {position: {x: 1, y: 0, z: 0}, orientation: {x: 0, y: 0, z: 0, w: 1}}
      primitives:
        - {type: 1, dimensions: [0.1, 0.2, 0.3]}
        - {type: cylinder, dimensions: [0.4, 0.05]}
      primitive_poses:
        - {position: [0, 0, 0.5], orientation: [0, 0, 0, 1]}
        - {position: [0, 0, 0], orientation: [0, 0, 0.7071, 0.7071]}
    - id: sheet
      meshes:
        - vertices: [{x: 0, y: 0, z: 2}, {x: 1, y: 0, z: 2}, {x: 0, y: 1, z: 2}]
          triangles: [{vertex_indices: [0, 1, 2]}]
fixed_frame_transforms:
  - {child_frame_id: pallet, transform: {translation: [0, 1, 0], rotation: [0, 0, 0, 1]}}
"""
STATE = """
robot_state:
  joint_state: {name: [joint_1], position: [0.5]}
  attached_collision_objects:
    - link_name: tool0
      touch_links: [link_5]
      weight: 2
      object: {id: cup, primitives: [{type: sphere, dimensions: [0.03]}]}
allowed_collision_matrix:
  entry_names: [link_1, sheet, cup]
  entry_values: [{enabled: [false, true, false]}, [true, false, false], [false, false, false]]
link_padding: [{link_name: link_1, padding: 0.02}]
"""
TEXT = """my cell
* shelf unit
1 1 0
0 0 0 1
2
box
0.1 0.2 0.3
0 0 0.5
0 0 0 1
0 0 0 0
cylinder
0.05 0.4
0 0 0
0 0 0.7071 0.7071
0 0 0 0
1
handle
0 0 0
0 0 0 1
* sheet
0 0 0
0 0 0 1
1
mesh
3 1
0 0 2
1 0 2
0 1 2
0 1 2
0 0 0
0 0 0 1
0 0 0 0
0
.
"""
OLD_TEXT = "(noname)+\n* floor\n1\nplane\n0 0 2 1\n0 0 0\n0 0 0 1\n0 0 0 0\n.\n"


def load(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return ik.Scene.load(tmp_path / name)


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(("name", "text"), [("a.yaml", YAML), ("a.scene", TEXT)])
def test_both_files_give_the_same_solids(tmp_path, name, text, dress):
    scene = load(tmp_path, name, dress(text))
    box, can = scene.objects["shelf unit"].placed(np.eye(4))
    assert (box.size, can.size) == ((0.1, 0.2, 0.3), (0.05, 0.4))
    assert box.pose == pytest.approx(ik.pose_from((1, 1, 0.5)))
    assert can.pose == pytest.approx(ik.pose_from((1, 1, 0), (0, 0, np.pi / 2)))
    assert scene.objects["sheet"].shapes[0].mesh.vertices[1].tolist() == [1, 0, 2]


def test_the_robot_state_and_the_matrix_are_read(tmp_path):
    scene = load(tmp_path, "a.yaml", YAML + STATE)
    cup = scene.attached["cup"]
    assert (cup.frame, cup.touch_links, cup.mass) == ("tool0", {"link_5"}, 2)
    assert scene.allowed == {frozenset(("link_1", "sheet"))}
    assert (dict(scene.joints), scene.margin) == ({"joint_1": 0.5}, 0.02)


def test_a_file_is_in_the_world_and_not_in_the_base(tmp_path, irb140):
    scene, q = load(tmp_path, "old.scene", OLD_TEXT), np.zeros(6)
    raised = irb140.with_mounting(ik.pose_from((0, 0, 0.25)))
    gaps = [ik.Planner(robot, scene).clearance(q) for robot in (irb140, raised)]
    assert 0.5 < gaps[0] == pytest.approx(gaps[1] - 0.25)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "", "empty"),
        ("a.yaml", YAML.replace("collision_objects", "objects"), "Unknown key in world"),
        ("a.yaml", YAML.replace("primitive_poses", "primitive_pose"), "Unknown key"),
        ("a.yaml", YAML.replace("id: sheet", "id: shelf unit"), "id of its own"),
        ("a.yaml", YAML.replace("[0.4, 0.05]", "[0.4]"), "dimensions of shelf unit"),
        ("a.yaml", YAML.replace("type: 1", "type: torus"), "torus"),
        ("a.yaml", YAML.replace("0, 0, 0.5", "0, 0, 500"), "millimetres"),
        ("a.yaml", "world: {octomap: {octomap: {data: [1]}}}", "octomap"),
        ("a.yaml", "world: " + "[" * 50_000, "nested too deeply"),
        ("a.scene", TEXT[:-20], "cut short"),
        ("a.scene", TEXT.replace("0 0 0 1\n2\n", "0 0 0 1\n1\n"), "more shapes than"),
        ("a.scene", TEXT.replace("0.05 0.4", "0,05 0,4"), "shelf unit must be numbers"),
        ("a.scene", TEXT.replace("* sheet", "sheet"), "shelf unit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(ik.Error, match=message) as refusal:
        load(tmp_path, name, text)
    assert name in str(refusal.value)


def test_the_cell_file_names_a_scene_or_lists_one(tmp_path):
    (tmp_path / "a.scene").write_text(TEXT)
    file = tmp_path / "cell.yaml"
    file.write_text("robot: irb140")
    assert ik.Cell.load(file).scene is None
    file.write_text("robot: irb140\nscene: a.scene\nmargin: 0.01")
    scene = ik.Cell.load(file).scene
    assert (list(scene.objects), scene.margin) == (["shelf unit", "sheet"], 0.01)
    file.write_text("robot: irb140\nscene:\n  table: {box: {size: [8, 1, 0.1]}, xyz: [1, 0, 0]}")
    assert ik.Cell.load(file).scene.objects["table"].shapes[0].size == (8, 1, 0.1)
