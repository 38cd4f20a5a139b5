"""What can drive an arm. The launch files read this, so it imports no dependency."""

from typing import NamedTuple

CONTROLLER = "joint_trajectory_controller"
_BOTH = ("position", "velocity")


class Hardware(NamedTuple):
    plugin: str  # empty where sim_node stands in for ros2_control
    parameters: dict[str, str]
    address_key: str = ""  # the parameter that takes a real controller's address
    commands: tuple[str, ...] = ("position",)
    states: tuple[str, ...] = _BOTH
    rate: int = 250  # of the control loop, in Hz

    @property
    def simulated(self) -> bool:
        return not self.address_key


HARDWARE = {
    "mujoco": Hardware("", {}),
    "mock": Hardware("mock_components/GenericSystem", {"calculate_dynamics": "true"}),
    "gazebo": Hardware("gz_ros2_control/GazeboSimSystem", {}),
    "abb": Hardware(
        "abb_hardware_interface/ABBSystemHardware",
        {"rws_port": "80", "egm_port": "6511"},
        "rws_ip",
        commands=_BOTH,
    ),
    "nachi": Hardware("nachi_mz04/RobotSystem", {}, "nachi_ip", states=("position",), rate=40),
}
