import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import ik_nn_plugin as ik
from ik_nn_plugin.cli import main
from ik_nn_plugin.ros.local_nodes import isolate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
PUBLIC = ROOT.parent / "shared" / "data"
BUNDLED = ["irb140", "mz04", "puma560"]


def public_arms(*families):
    """Test parameters for the public arm descriptions, or one skip where they are absent."""
    index = PUBLIC / "urdf" / "index.json"
    if not index.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"{index} is absent"))]
    arms = [a for a in json.loads(index.read_text()) if not families or a["family"] in families]
    return [pytest.param(arm, id=arm["name"]) for arm in arms]


def load_public(arm):
    return ik.Robot.load(PUBLIC / "urdf" / arm["file"], arm["base_link"], arm["tip_link"])


def random_joints(robot, count, seed=0):
    lower, upper = np.maximum(robot.limits.lower, -7), np.minimum(robot.limits.upper, 7)
    return np.random.default_rng(seed).uniform(lower, upper, (count, robot.dof))


@pytest.fixture(scope="session")
def irb140():
    return ik.Robot.load("irb140")


@pytest.fixture(scope="session", params=BUNDLED)
def robot(request):
    return ik.Robot.load(request.param)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The ik-nn command: its exit code, output and errors."""

    def command(*words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["ik-nn", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return command


def pytest_configure():
    """Before anything starts ROS: no test may reach a real arm."""
    isolate()
