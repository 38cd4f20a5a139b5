"""Packaging, for pip and for colcon."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "ik_nn_plugin"
PROGRAMS = ("ik_node", "trajectory_node", "sim_node", "describe_arm")
SHARED = [file for folder in ("launch", "urdf", "config") for file in Path(folder).rglob("*.*")]

setup(
    name=NAME,
    version="0.2.0",
    description="Exact inverse kinematics and time-optimal trajectories for industrial arms",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "data/urdf/*", "data/config/*.*", "data/config/*/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{file.parent}", [str(file)]) for file in SHARED if file.suffix != ".pyc"),
    ],
    install_requires=[
        "numba>=0.60",
        "numpy>=1.26",
        "plotly>=5.20",
        "pycollada>=0.7",
        "pyyaml>=6",
        "rich>=13",
        "safetensors>=0.4",
        "scipy>=1.11",
        "trimesh>=4.6",
        "typer>=0.15",
        "xacro>=2",
    ],
    extras_require={"sim": ["mujoco>=3.2"], "train": ["torch>=2.2"], "tune": ["pymoo>=0.6"]},
    entry_points={
        "console_scripts": [
            f"ik-nn = {NAME}.start:command",
            *(f"{name} = {NAME}.start:{name}" for name in PROGRAMS),
        ]
    },
)
