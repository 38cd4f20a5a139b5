"""An arm, real or simulated, with its controllers and our nodes."""

from typing import Any

from ik_nn_plugin.start import imported


def generate_launch_description() -> Any:
    bringup, launching = imported("ros.bringup"), imported("ros.launching")
    argument = launching.argument
    own = [
        argument("hardware", "mock", "What drives the arm.", list(bringup.HARDWARE)),
        argument("address", "", "The robot controller's IP address. abb and nachi need it."),
        argument("initial_positions", "", "A simulated arm's joint values, separated by commas."),
        argument("gui", "false", "Open Gazebo's window.", launching.SWITCH),
    ]
    return launching.launch_description(own, bringup.actions)
