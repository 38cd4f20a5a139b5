"""Running the nodes as child processes, where they cannot reach a real arm."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from ..errors import Error
from .linger import tied_to_this_process

_STOP_TIMEOUT = 5.0
# Each of these can carry discovery off this computer, whatever the range says.
DISCOVERY_SETTINGS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS_LOCALHOST_ONLY",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
    "ZENOH_SESSION_CONFIG_URI",
)


def isolate() -> None:
    """Keep this process and its children to localhost, and to a domain that is not the user's."""
    for name in DISCOVERY_SETTINGS:
        os.environ.pop(name, None)
    users = os.environ.get("ROS_DOMAIN_ID", "").lstrip("0")
    os.environ.update(
        ROS_DOMAIN_ID=secrets.choice([str(n) for n in range(60, 100) if str(n) != users]),
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        SKIP_DEFAULT_XML_FILE="1",  # Fast DDS would read profiles from the working folder
    )


class LocalNodes:
    """Nodes in a random namespace, which end with the `with` block or with this process."""

    def __init__(self) -> None:
        self.namespace = f"/ik_nn_{secrets.token_hex(4)}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="ik_nn_")

    def __enter__(self) -> "LocalNodes":
        return self

    def __exit__(self, *_: object) -> None:
        impatience = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            for process in self.processes.values():
                process.terminate()
            for process in self.processes.values():
                try:
                    process.wait(_STOP_TIMEOUT)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
            self._folder.cleanup()
        finally:
            signal.signal(signal.SIGINT, impatience)

    def start(self, node: str, **parameters: Any) -> None:
        folder = Path(self._folder.name)
        settings = folder / f"{node}.yaml"
        settings.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        command = [sys.executable, "-m", f"{__package__}.{node}", "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}"]
        command += ["--params-file", str(settings)] if parameters else []
        with (folder / f"{node}.log").open("wb") as log:
            self.processes[node] = subprocess.Popen(
                command,
                stdout=log,
                stderr=log,
                env={**os.environ, "ROS_LOG_DIR": str(folder)},
                start_new_session=True,
                preexec_fn=tied_to_this_process,
            )

    def log(self, node: str) -> str:
        return Path(self._folder.name, f"{node}.log").read_text(errors="replace")

    def wait_until_ready(self, timeout: float = 600.0) -> None:
        """The first start compiles the kernels, which takes a minute or two."""
        deadline = time.monotonic() + timeout
        for node, process in self.processes.items():
            while "]: ready" not in (log := self.log(node)):
                failed = process.poll() is not None or "could not be loaded" in log
                if failed or time.monotonic() > deadline:
                    raise Error(f"{node} did not become ready:\n{self.log(node)}")
                time.sleep(0.05)
