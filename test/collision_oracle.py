"""coal's distances between a robot's own shapes and a scene's, placed by Pinocchio."""

import coal
import numpy as np
import pinocchio as pin
from oracle import Pinocchio
from scipy.interpolate import BPoly

import ik_nn_plugin as ik


def geometry(shape):
    if shape.kind != "mesh":
        return {"box": coal.Box, "cylinder": coal.Cylinder, "sphere": coal.Sphere}[shape.kind](
            *shape.size
        )
    mesh = coal.BVHModelOBBRSS()
    mesh.beginModel(0, 0)
    mesh.addVertices(shape.mesh.vertices * shape.size)
    mesh.addTriangles(shape.mesh.triangles)
    mesh.endModel()
    return mesh


def gap(first, second):
    (a, pose_a), (b, pose_b) = first, second
    places = [coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in (pose_a, pose_b)]
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    return coal.distance(a, places[0], b, places[1], request, result)


class Coal:
    """For scenes in the frame of the URDF's root."""

    def __init__(self, robot, scene, folders=()):
        self.arm, self.scene, self.chain = Pinocchio(robot), scene, robot.joint_names
        model = self.arm.model
        shapes = pin.buildGeomFromUrdfString(
            model, robot.urdf, pin.COLLISION, package_dirs=list(map(str, folders))
        )
        self.solids = [
            (model.frames[s.parentFrame].name, s.parentJoint, s.geometry, s.placement.homogeneous)
            for s in shapes.geometryObjects
        ]
        self._keep = shapes
        for name, held in scene.attached.items():
            frame = model.frames[model.getFrameId(held.frame, pin.BODY)]
            for shape in held.placed(frame.placement.homogeneous):
                self.solids.append((name, frame.parentJoint, geometry(shape), shape.pose))
        self.obstacles = [
            (geometry(shape), shape.pose)
            for thing in scene.objects.values()
            for shape in thing.placed(np.eye(4))
        ]

    def placed(self, q):
        model, configuration = self.arm.model, self.arm.configuration(q)
        for name, value in self.scene.joints.items():
            if model.existJointName(name) and name not in self.chain:
                configuration[model.joints[model.getJointId(name)].idx_q] = value
        pin.forwardKinematics(model, self.arm.data, configuration)
        return [
            (name, joint, (solid, self.arm.data.oMi[joint].homogeneous @ pose))
            for name, joint, solid, pose in self.solids
        ]

    def clearance(self, q):
        """Of the moving links."""
        moving = [solid for _, joint, solid in self.placed(q) if joint]
        return min(gap(solid, obstacle) for solid in moving for obstacle in self.obstacles)

    def touching_links(self, q):
        """Pairs that are more than one joint apart."""
        solids = self.placed(q)
        return {
            (first, second)
            for first, i, a in solids
            for second, j, b in solids
            if j > i + 1 and gap(a, b) <= 0
        }


def as_controller_runs(trajectory, period):
    """Joint values on SciPy's interpolation of the points that a controller gets."""
    times, *fields = trajectory.controller_points()
    curve = BPoly.from_derivatives(times, np.stack([f for f in fields if f is not None], axis=1))
    return curve(np.append(np.arange(0, times[-1], period), times[-1]))


def clutter(rng, count, reach=0.9):
    """Boxes, cylinders, spheres and open meshes around an arm, leaving its base free."""
    scene = ik.Scene()
    for k in range(count):
        angle, radius = rng.uniform(-np.pi, np.pi), rng.uniform(0.6, 1.0) * reach
        place = (radius * np.cos(angle), radius * np.sin(angle), rng.uniform(0, 1.2 * reach))
        pose, size = ik.pose_from(place, rng.normal(size=3)), rng.uniform(0.01, 0.25, 3) * reach
        if k % 4 == 0:
            scene.add_box(f"box {k}", size, pose)
        elif k % 4 == 1:
            scene.add_cylinder(f"can {k}", size[0], size[1] / 2, pose)
        elif k % 4 == 2:
            scene.add_sphere(f"ball {k}", size[0] / 2, pose)
        else:
            corners = rng.uniform(-0.1, 0.1, (5, 3))
            scene.add_mesh(f"sheet {k}", corners, [[0, 1, 2], [1, 2, 3], [2, 3, 4]], pose)
    return scene
