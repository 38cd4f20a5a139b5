"""Only our nodes, for a cell that is already running. It supplies robot_description."""

from typing import Any

from ik_nn_plugin.ros.launching import SWITCH, argument, launch_description, motion_nodes


def generate_launch_description() -> Any:
    own = [
        argument("controller", "joint_trajectory_controller", "The trajectory controller's name."),
        argument("simulated", "false", "Declare the arm simulated: no caps.", SWITCH),
        argument(
            "move_group",
            "auto",
            "Run beside move_group and use its scene, or replace it. auto: beside one that runs.",
            ["auto", "beside", "replace"],
        ),
    ]
    return launch_description(
        own,
        lambda given: motion_nodes(
            given,
            given["move_group"],
            controller=given["controller"],
            simulated=given["simulated"] == "true",
        ),
    )
