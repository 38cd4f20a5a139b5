"""Real node processes, with a client that records what the arm does and is sent."""

import time
from contextlib import contextmanager

import numpy as np
from conftest import ROOT
from numpy.testing import assert_allclose
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ik_nn_plugin.ros.client import Client
from ik_nn_plugin.ros.local_nodes import LocalNodes
from ik_nn_plugin.ros.messages import nanoseconds

CELL = str(ROOT / "config/demo_cell.yaml")
HOME = [0.0, 0.0, 0.0, 0.0, 0.8, 0.0]
FAR = [2.5, 0.5, -0.5, 0, 0.8, 0]
SIM = {"cell": CELL, "initial_positions": HOME}
TOPIC = "joint_trajectory_controller/joint_trajectory"


class Watcher(Client):
    def __init__(self, nodes, listen=True):
        super().__init__(nodes.namespace)
        self.nodes, self.states, self.sent = nodes, [], []
        self._callers = {}
        self.node.create_subscription(JointState, "joint_states", self._record, 1000)
        if listen:
            self.node.create_subscription(JointTrajectory, TOPIC, self.sent.append, 10)

    def _record(self, state):
        """ros2_control lists the joints in any order."""
        order = np.argsort(state.name)
        state.name = sorted(state.name)
        state.position, state.velocity = (
            np.take(v, order).tolist() for v in (state.position, state.velocity)
        )
        self.states.append(state)

    def now(self):
        """On the arm's clock, which in Gazebo starts at zero."""
        self.wait_for(lambda: self.states, "the arm", 30)
        latest = nanoseconds(self.states[-1].header.stamp)
        return latest + 10**8 if latest < 10**15 else self.node.get_clock().now().nanoseconds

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

    def call(self, kind, name, timeout=60, **fields):
        if name not in self._callers:
            self._callers[name] = self.node.create_client(kind, name)
        self.wait_for(self._callers[name].service_is_ready, name, timeout)
        return self._answer(self._callers[name].call_async(kind.Request(**fields)), name, timeout)

    def send(self, kind, name, **fields):
        """A goal's handle."""
        if name not in self._callers:
            self._callers[name] = ActionClient(self.node, kind, name)
        self.wait_for(self._callers[name].server_is_ready, name, 30)
        return self._answer(self._callers[name].send_goal_async(kind.Goal(**fields)), name, 30)

    def publish(self, topic, message, qos=10):
        if topic not in self._callers:
            self._callers[topic] = self.node.create_publisher(type(message), topic, qos)
            self.wait_for(self._callers[topic].get_subscription_count, topic, 10)
            self.idle(0.2)  # for the subscriber to find us too
        self._callers[topic].publish(message)

    def idle(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end, "the clock", seconds + 10)

    def scale_speed(self, share):
        setting = Parameter("speed_scaling", value=float(share)).to_parameter_msg()
        reply = self.call(SetParameters, "sim_node/set_parameters", parameters=[setting])
        assert reply.results[0].successful

    def start_far_move(self, scaling=0.2):
        handle = self.start_move(FAR, velocity_scaling=scaling)
        self.wait_for(lambda: self.states and self.states[-1].position[0] > 0.2, "motion", 30)
        return handle


def assert_braked_on_the_line_to_far(client, robot):
    state = client.state(after=0.8)
    q = np.array([s.position for s in client.states])
    assert np.abs(state.velocity).max() < 0.01
    assert 0.01 < q[-1, 0] < 2.3
    assert_allclose(q, HOME + np.outer(q[:, 0] / FAR[0], np.subtract(FAR, HOME)), atol=1e-3)
    qd = np.array([s.velocity for s in client.states])
    steps = np.diff([nanoseconds(s.header.stamp) for s in client.states])[:, None] / 1e9
    assert np.all(np.abs(np.diff(qd, axis=0)) <= 1.2 * robot.limits.acceleration * steps + 0.01)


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
