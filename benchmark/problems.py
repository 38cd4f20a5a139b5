"""MotionBenchMaker's UR5 problems, and roboplan's RRT-Connect and Pinocchio's checks on them.

MBM names a folder with ur5_spherized.urdf, ur5.srdf and problems.tar.bz2, as in VAMP's
resources/ur5. MBM_PART, such as 1/2, takes every second problem from the second on.
"""

import os
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from roboplan import core, rrt

import ik_nn_plugin as ik
from ik_nn_plugin.inputs import Array

FOLDER = Path(os.environ.get("MBM", Path(__file__).parents[2] / "shared/data/mbm"))
URDF, SRDF = FOLDER / "ur5_spherized.urdf", FOLDER / "ur5.srdf"
VELOCITY, ACCELERATION = 3.15, 10.0  # the URDF's 0.5 rad/s is a placeholder
GROUP, COLOUR = "manipulator", np.ones(4)


class Problem(NamedTuple):
    name: str
    scene: ik.Scene
    start: Array
    goal: Array
    seconds: float  # to read the scene


def ur5() -> ik.Robot:
    robot = ik.Robot.load(URDF, srdf=SRDF)
    return robot.with_limits(velocity=VELOCITY, acceleration=ACCELERATION)


def problems(every: int = 1) -> Iterator[Problem]:
    first, parts = map(int, os.environ.get("MBM_PART", "0/1").split("/"))
    names = ur5().joint_names
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(FOLDER / "problems.tar.bz2") as archive:
            archive.extractall(folder, filter="data")
        for file in sorted(Path(folder).glob("*/*/scene*.yaml"))[first::parts][::every]:
            request = yaml.safe_load(
                file.with_name(file.name.replace("scene", "request")).read_text()
            )
            state, wanted = request["start_state"]["joint_state"], request["goal_constraints"][0]
            start = dict(zip(state["name"], state["position"]))
            goal = {joint["joint_name"]: joint["position"] for joint in wanted["joint_constraints"]}
            ends = np.array([[values[name] for name in names] for values in (start, goal)])
            started = time.perf_counter()
            scene = ik.Scene.load(file)
            yield Problem(
                f"{file.parent.name}/{file.stem}",
                scene,
                ends[0],
                ends[1],
                time.perf_counter() - started,
            )


class Roboplan:
    """Its own model of the same spheres and obstacles, checked by Pinocchio and coal."""

    def __init__(self, problem: Problem) -> None:
        self.scene = core.Scene("ur5", core.loadUrdfSceneDescriptionFromXml(_without_visuals()))
        self.scene.importSrdf(SRDF.read_text())
        self.scene.setCollisions("fts_robotside", "wrist_2_link", False)  # they always touch
        for name, thing in problem.scene.objects.items():
            for shape in thing.placed(np.eye(4)):
                pose = np.asfortranarray(shape.pose)
                if shape.kind == "box":
                    self.scene.addBoxGeometry(name, "universe", core.Box(*shape.size), pose, COLOUR)
                else:
                    self.scene.addCylinderGeometry(
                        name, "universe", core.Cylinder(*shape.size), pose, COLOUR
                    )
        names = list(problem.scene.objects)
        self.scene.setCollisions([(a, b) for k, a in enumerate(names) for b in names[:k]], False)
        options = rrt.RRTOptions(GROUP, max_nodes=100_000, max_planning_time=20, rrt_connect=True)
        self.search = rrt.RRT(self.scene, options)
        self.search.setRngSeed(0)
        joints = self.scene.getJointNames()
        self.ends = [core.JointConfiguration(joints, q) for q in (problem.start, problem.goal)]

    def collides(self, q: Array) -> bool:
        return bool(self.scene.hasCollisions(q))

    def path(self, shortened: bool = False) -> Array:
        path = self.search.plan(self.ends[0], self.ends[1])
        if shortened:
            path = core.PathShortcutter(self.scene, core.PathShortcuttingOptions(GROUP)).shortcut(
                path
            )
        return np.array(path.positions)


def _without_visuals() -> str:
    from xml.etree import ElementTree

    root = ElementTree.parse(URDF).getroot()
    for link in root.iter("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    return ElementTree.tostring(root, "unicode")
