"""The URDF and the controllers' settings with which ros2_control drives an arm.

bringup.launch.py runs this as the program `describe_arm`, on the Python that has our dependencies.
"""

import json
import sys
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from ..errors import Error
from ..inputs import Array, finite
from ..model.bundled import CONFIG
from ..model.parts import inertia_tensor
from ..model.robot import Robot
from ..model.urdf import parse_xml, read_tree
from ..trajectory.retiming import require_timing_limits
from .hardware import CONTROLLER, HARDWARE, Hardware
from .sources import read_cell

_LEAST_MASS, _LEAST_INERTIA = 0.01, 1e-6  # Gazebo drops a lighter link, with all that it carries


def describe(sources: dict[str, str], given: dict[str, str], settings_file: str) -> dict[str, Any]:
    """For the parameters that name a robot, and the launch's arguments."""
    name, address, robot = given["hardware"], given["address"], read_cell(sources).robot
    require_timing_limits(robot)
    require_suitable(name, robot, address)
    start = np.clip(0, robot.limits.lower, robot.limits.upper)
    if words := given["initial_positions"].strip("[]").replace(",", " ").split():
        start = finite(words, "initial_positions", (robot.dof,))
        robot.limits.require_inside(start[None], "initial_positions")
    root = control_description(robot, HARDWARE[name], address, start)
    if name == "gazebo":
        fit_for_gazebo(root, settings_file, given["namespace"] or "/")
    return {
        "urdf": tostring(root, "unicode"),
        "start": start.tolist(),
        "settings": controller_settings(robot, HARDWARE[name], given["use_sim_time"] == "true"),
    }


def control_description(robot: Robot, hardware: Hardware, address: str, start: Array) -> Element:
    """The robot's URDF, fixed to `world`, with `hardware` in place of any that it names itself.

    A simulated arm begins at `start`.
    """
    root = parse_xml(robot.urdf, "The URDF")
    plugins = [e for e in root.findall("gazebo") if e.find("plugin") is not None]
    for element in (*root.findall("ros2_control"), *plugins):
        root.remove(element)
    tree = read_tree(root)
    if "world" not in tree.links:
        _fix_to_world(root, tree.root, robot.mounting @ np.linalg.inv(robot.arm.pose_base_in_root))
    if not hardware.plugin:
        return root
    system = SubElement(root, "ros2_control", name=robot.name, type="system")
    driver = SubElement(system, "hardware")
    SubElement(driver, "plugin").text = hardware.plugin
    given = {} if hardware.simulated else {hardware.address_key: address}
    for name, value in (hardware.parameters | given).items():
        SubElement(driver, "param", name=name).text = value
    values = dict(zip(robot.joint_names, start.tolist()))
    for joint in tree.joints_outward() if hardware.simulated else ():
        if joint.kind in ("revolute", "continuous", "prismatic") and joint.leader is None:
            values.setdefault(joint.name, min(max(0.0, joint.lower), joint.upper))
    for name, position in values.items():
        element = SubElement(system, "joint", name=name)
        for kind in hardware.commands:
            SubElement(element, "command_interface", name=kind)
        states = [SubElement(element, "state_interface", name=kind) for kind in hardware.states]
        if hardware.simulated:
            SubElement(states[0], "param", name="initial_value").text = repr(position)
    return root


def _fix_to_world(root: Element, link: str, pose: Array) -> None:
    SubElement(root, "link", name="world")
    joint = SubElement(root, "joint", name=f"world-{link}", type="fixed")
    SubElement(joint, "parent", link="world")
    SubElement(joint, "child", link=link)
    SubElement(joint, "origin", _origin(pose))


def _origin(pose: Array) -> dict[str, str]:
    rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    return {key: " ".join(map(repr, v.tolist())) for key, v in (("xyz", pose[:3, 3]), ("rpy", rpy))}


def fit_for_gazebo(root: Element, settings_file: str, namespace: str) -> None:
    """Add the plugin that hosts ros2_control, and make each inertia one that Gazebo accepts."""
    plugin = SubElement(
        SubElement(root, "gazebo"),
        "plugin",
        filename="libgz_ros2_control-system.so",
        name="gz_ros2_control::GazeboSimROS2ControlPlugin",
    )
    SubElement(plugin, "parameters").text = settings_file
    SubElement(plugin, "position_proportional_gain").text = "0.5"
    SubElement(SubElement(plugin, "ros"), "namespace").text = namespace
    links = read_tree(root).links
    for link in root.findall("link"):
        if (moments := links[link.attrib["name"]].moments) is not None:
            link[:] = [*(e for e in link if e.tag != "inertial"), _inertial(moments)]


def _inertial(moments: Array) -> Element:
    """Published inertias are not always physical: no moment may exceed the other two together."""
    mass, pose = float(moments[3, 3]), np.eye(4)
    pose[:3, 3] = moments[:3, 3] / mass if mass else 0
    central = inertia_tensor(moments - mass * np.outer(pose[:, 3], pose[:, 3]))
    excess = 2 * np.linalg.eigvalsh(central)[2] - np.trace(central)
    central += (1.01 * max(excess, 0) + _LEAST_INERTIA) * np.eye(3)
    element = Element("inertial")
    SubElement(element, "origin", _origin(pose))
    SubElement(element, "mass", value=repr(max(mass, _LEAST_MASS)))
    terms = zip(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), central[np.triu_indices(3)].tolist())
    SubElement(element, "inertia", {name: repr(value) for name, value in terms})
    return element


def controller_settings(robot: Robot, hardware: Hardware, sim_time: bool) -> dict[str, Any]:
    """config/controllers.yaml, completed for one arm."""
    settings = yaml.safe_load((CONFIG / "controllers.yaml").read_text())
    settings["/**/controller_manager"]["ros__parameters"]["update_rate"] = hardware.rate
    settings[f"/**/{CONTROLLER}"]["ros__parameters"].update(
        joints=robot.joint_names,
        command_interfaces=list(hardware.commands),
        state_interfaces=list(hardware.states),
    )
    for node in settings.values():
        node["ros__parameters"]["use_sim_time"] = sim_time
    return settings


def require_suitable(name: str, robot: Robot, address: str) -> None:
    """Refuse, before any driver starts, what would connect to the wrong arm or to none."""
    if HARDWARE[name].simulated:
        if address:
            raise Error(f"hardware:={name} is simulated, and takes no address.")
        return
    if not address:
        raise Error(f"hardware:={name} needs the robot controller's address:=<IP>.")
    if {"irb140": "abb", "mz04": "nachi", "puma560": ""}.get(robot.name, name) != name:
        raise Error(f"The {name} driver cannot drive the {robot.name}.")
    if name == "abb" and not all(joint.startswith("joint") for joint in robot.joint_names):
        raise Error("The abb driver names the joints joint_1 and so on, so it takes no prefix.")


def main() -> None:
    """`describe`, from JSON on the standard input to JSON on the standard output."""
    try:
        json.dump(describe(*json.load(sys.stdin)), sys.stdout)
    except Error as error:
        sys.exit(str(error))
