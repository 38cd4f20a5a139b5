"""Tests against ROS packages that have no wheels. `make test-upstream` fails where they skip."""

import functools
import os
import secrets
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from ament_index_python import get_packages_with_prefixes
from conftest import ROOT

LAUNCH = ("launch_ros", "ros2launch", "robot_state_publisher", "control_msgs")
CONTROL = (*LAUNCH, "controller_manager", "joint_trajectory_controller", "joint_state_broadcaster")
GAZEBO = (*CONTROL, "gz", "gz_ros2_control", "ros_gz_sim", "ros_gz_bridge")


def needs(*packages):
    """Marks for a test, a parameter or a module."""
    known = get_packages_with_prefixes() if os.environ.get("AMENT_PREFIX_PATH") else {}
    absent = [p for p in packages if not (p in known or find_spec(p) or shutil.which(p))]
    reason = f"{', '.join(absent)} absent: there is no wheel"
    if absent and os.environ.get("IK_NN_REQUIRE_UPSTREAM"):
        pytest.fail(reason, pytrace=False)
    return [pytest.mark.upstream, pytest.mark.skipif(bool(absent), reason=reason)]


def needing(*packages):
    return lambda test: functools.reduce(lambda f, mark: mark(f), needs(*packages), test)


@functools.cache
def _installed():
    """As colcon installs an ament_python package."""
    folder = tempfile.TemporaryDirectory()
    home = Path(folder.name)
    build = ["egg_info", "--egg-base", home, "build", "--build-base", home / "build"]
    install = ["install", "--home", home / "install", "--single-version-externally-managed"]
    command = [sys.executable, "setup.py", "-q", *build, *install, "--record", home / "files"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return folder


def workspace():
    """The environment of a sourced workspace. The source comes first, for its compiled kernels."""
    prefix = Path(_installed().name, "install")
    library = sysconfig.get_path("purelib", "posix_home", {"base": prefix})
    paths = {"AMENT_PREFIX_PATH": prefix, "PYTHONPATH": f"{ROOT}:{library}"}
    found = {k: f"{v}:{os.environ.get(k, sys.prefix)}" for k, v in paths.items()}
    return os.environ | found | {"ROS_LOG_DIR": _installed().name, "PYTHONUNBUFFERED": "1"}


def launch_command(file, **arguments):
    return ["ros2", "launch", "ik_nn_plugin", file, *(f"{k}:={v}" for k, v in arguments.items())]


class Launch:
    """`ros2 launch`, in a process group of its own, as in a terminal."""

    def __init__(self, file, output, arguments):
        self.namespace = arguments.setdefault("namespace", f"/arm_{secrets.token_hex(4)}")
        self._output = Path(output.name)
        self.process = subprocess.Popen(
            launch_command(file, **arguments),
            env=workspace() | {"GZ_PARTITION": self.namespace[1:]},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def log(self):
        return self._output.read_text(errors="replace")

    def wait_for(self, words, count=1, timeout=600):
        deadline = time.monotonic() + timeout
        while self.log().count(words) < count:
            failed = self.process.poll() is not None or "process has died" in self.log()
            assert not failed, self.log()
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.1)

    def pid_of(self, program):
        """Of a process that this launch started, or of the child that it wraps."""
        line = next(x for x in self.log().splitlines() if f"[{program}-" in x and "pid [" in x)
        pid = int(line.split("pid [")[1].strip("]"))
        return int((Path(f"/proc/{pid}/task/{pid}/children").read_text().split() or [pid])[0])

    def interrupt(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGINT)


@contextmanager
def launched(file="bringup.launch.py", **arguments):
    with tempfile.NamedTemporaryFile() as output:
        launch = Launch(file, output, arguments)
        try:
            launch.wait_for("]: ready", 3 if arguments.get("hardware") == "mujoco" else 2)
            if file == "bringup.launch.py" and arguments.get("hardware") != "mujoco":
                launch.wait_for("Configured and activated", 2, 120)
            yield launch
        finally:
            launch.interrupt()
            launch.process.wait(30)
            print(launch.log())
