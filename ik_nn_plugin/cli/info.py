"""ik-nn info."""

import ik_nn_plugin as library

from .options import Base, CalibrationFile, CellFile, LimitsFile, RobotName, Tip, load_cell


def info(
    robot: RobotName = None,
    cell: CellFile = None,
    limits: LimitsFile = None,
    base: Base = None,
    tip: Tip = None,
    calibration: CalibrationFile = None,
) -> None:
    """Show a robot's joints, limits and IK solver.

    Example: ik-nn info --robot irb140
    """
    from ..model.limits import KINDS

    loaded = load_cell(robot, cell, limits, base, tip, calibration=calibration)
    arm = loaded.robot
    print(f"{arm.name}: {arm.dof} joints from {arm.base} to {arm.tip}")
    print(f"IK: {library.IKSolver(arm).explanation}")
    if arm.calibration is not None:
        print(f"Calibrated: no part moves by over {arm.calibration.largest_change:.2g} m or rad")
    print(f"Gravity in the base frame: {(arm.gravity.round(3) + 0.0).tolist()} m/s^2")
    for name, carrier in loaded.tools.items():
        mounted = " (mounted)" if carrier is arm else ""
        print(f"Tool {name}{mounted}: TCP at {carrier.tcp[:3, 3].round(6).tolist()} m")
    for name, pose in loaded.work_objects.items():
        print(f"Work object {name}: at {pose[:3, 3].round(6).tolist()} m in the world")

    width = max(map(len, [*arm.joint_names, "joint"]))
    print(f"\n{'joint':{width}}" + "".join(f"{kind:>13} " for kind in KINDS))
    for j, name in enumerate(arm.joint_names):
        cells = (
            f"{'none':>13} "
            if abs(value) == float("inf")
            else f"{value:13.5g}{'*' if kind in arm.limits.estimates else ' '}"
            for kind, value in zip(KINDS, arm.limits.table[:, j])
        )
        print(f"{name:{width}}{''.join(cells)}")
    print("\nUnits: rad (m if prismatic), per s, s^2 and s^3; effort in N m (N).")
    if arm.limits.estimates:
        print("* An estimate, not the maker's figure. Check it before you move a real arm.")
