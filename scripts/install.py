"""Set-up steps for the Makefile, run by the virtual environment's own Python.

Usage: install.py package | interfaces | torch | <requirements file>
"""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

PREFIX = Path(sys.prefix)
ROS_IS_SOURCED = bool(os.environ.get("ROS_DISTRO"))
TORCH = "torch==2.13.0+cpu"  # the local version label rules out every CUDA build
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def run(*command: str | Path, required: bool = True) -> bool:
    """Run a command, and show its output only if it fails and was required."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode and required:
        sys.exit(f"{done.stdout}\nThis set-up step failed: {' '.join(map(str, command))}")
    return not done.returncode


def pip_install(*arguments: str, required: bool = True) -> bool:
    # A sourced ROS 2 was compiled against the NumPy beside it, so that one stays.
    kept = [f"numpy=={metadata.version('numpy')}"] if ROS_IS_SOURCED else []
    print("Installing", *arguments, flush=True)
    return run(sys.executable, "-m", "pip", "install", *arguments, *kept, required=required)


def install_package() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 (the message is for older Pythons)
        sys.exit(f"Python {platform.python_version()} is too old: try make PYTHON=python3.12")
    ros = [] if ROS_IS_SOURCED else ["-r", "requirements/ros.txt"]
    pip_install(*ros, "-e", ".[sim]")
    (PREFIX / "COLCON_IGNORE").touch()


def install_torch() -> None:
    if not pip_install(TORCH, required=False):
        pip_install(TORCH, "--index-url", TORCH_CPU_INDEX)


def repair_exported_include_folders() -> None:
    """The wheels' CMake files name their builder's Python and NumPy headers; name ours."""
    import numpy

    ours = f"{sysconfig.get_path('include')};{numpy.get_include()}"
    for file in PREFIX.glob("share/*/cmake/*rosidl_generator_pyExport.cmake"):
        file.write_text(re.sub(r'(?<=")/opt/python/[^"]*', lambda _: ours, file.read_text()))


def build_interfaces() -> None:
    """Build interfaces/ with the rosidl generators, and install it into the environment."""
    print("Building interfaces/", flush=True)
    os.environ["PATH"] = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ.pop("MAKEFLAGS", None)
    if not ROS_IS_SOURCED:
        repair_exported_include_folders()
        os.environ["AMENT_PREFIX_PATH"] = str(PREFIX)
    options = {
        "CMAKE_INSTALL_PREFIX": PREFIX,
        "CMAKE_PREFIX_PATH": os.environ.get("AMENT_PREFIX_PATH", "").replace(os.pathsep, ";"),
        "CMAKE_C_FLAGS": "-O1",
        "Python3_EXECUTABLE": sys.executable,
        "PYTHON_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    with tempfile.TemporaryDirectory() as build:
        run("cmake", "-S", "interfaces", "-B", build, *(f"-D{k}={v}" for k, v in options.items()))
        run("cmake", "--build", build, "--parallel", str(os.cpu_count()), "--target", "install")


if __name__ == "__main__":
    steps = {"package": install_package, "interfaces": build_interfaces, "torch": install_torch}
    if sys.argv[1] in steps:
        steps[sys.argv[1]]()
    else:
        pip_install("-r", sys.argv[1])
