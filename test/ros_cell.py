"""Real node processes, with a client that records what the arm does and is sent."""

from contextlib import contextmanager

import numpy as np
from conftest import ROOT
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ik_nn_plugin.ros.client import Client
from ik_nn_plugin.ros.local_nodes import LocalNodes
from ik_nn_plugin.ros.messages import nanoseconds

CELL = str(ROOT / "config/demo_cell.yaml")
HOME = [0.0, 0.0, 0.0, 0.0, 0.8, 0.0]
TOPIC = "joint_trajectory_controller/joint_trajectory"


class Watcher(Client):
    def __init__(self, nodes, listen=True):
        super().__init__(nodes.namespace)
        self.nodes, self.states, self.sent = nodes, [], []
        self.node.create_subscription(JointState, "joint_states", self.states.append, 1000)
        if listen:
            self.node.create_subscription(JointTrajectory, TOPIC, self.sent.append, 10)

    def now(self):
        return self.node.get_clock().now().nanoseconds

    def state(self, after=0.0):
        """The first report stamped `after` seconds from now."""
        due = self.now() + after * 1e9
        self.wait_for(
            lambda: self.states and nanoseconds(self.states[-1].header.stamp) > due, "the arm", 30
        )
        return self.states[-1]

    def position(self, after=0.0):
        return np.array(self.state(after).position)

    def forget(self):
        self.state()
        self.states.clear()
        self.sent.clear()


@contextmanager
def running(listen=True, ready=True, **nodes):
    """Start each named node with its parameters."""
    with LocalNodes() as local:
        for name, parameters in nodes.items():
            local.start(name, **parameters)
        if ready:
            local.wait_until_ready()
        with Watcher(local, listen) as watcher:
            yield watcher
