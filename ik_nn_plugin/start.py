"""The installed programs. colcon installs no Python dependencies, so one may well be missing."""

import shlex
import sys
from importlib import import_module, metadata

_ROS = (
    "Source ROS 2 and this workspace, after: rosdep install --ignore-src -y "
    "--from-paths src src/ik_nn_plugin/interfaces"
)
_ROS_NAMES = ("rcl", "ik_nn_interfaces")


def _advice(error: ModuleNotFoundError) -> str:
    missing = f"Error: {sys.executable} cannot import {error.name}."
    if (error.name or "").startswith(_ROS_NAMES) or "_msgs" in (error.name or ""):
        return f"{missing} {_ROS}"
    needs = [need for need in metadata.requires("ik_nn_plugin") or () if ";" not in need]
    kept = [f"numpy=={numpy.version}" for numpy in metadata.distributions(name="numpy")][:1]
    install = shlex.join(["-m", "pip", "install", *needs, *kept])
    if sys.prefix != sys.base_prefix:
        return f"{missing} Run:\n  {shlex.quote(sys.executable)} {install}"
    return (
        f"{missing} In the workspace, run:\n"
        "  python3 -m venv --system-site-packages venv && touch venv/COLCON_IGNORE\n"
        f"  venv/bin/python {install}\n"
        "  venv/bin/python -m colcon build --base-paths src src/ik_nn_plugin/interfaces"
    )


def _run(name: str) -> None:
    """Or exit, with the command that installs what is missing."""
    try:
        import_module(f".{name}", __package__).main()
    except ModuleNotFoundError as error:
        sys.exit(_advice(error))


def command() -> None:
    _run("cli")


def ik_node() -> None:
    _run("ros.ik_node")


def trajectory_node() -> None:
    _run("ros.trajectory_node")


def sim_node() -> None:
    _run("ros.sim_node")


def describe_arm() -> None:
    _run("ros.description")
