"""Choosing the best method for an arm, and saying why."""

from typing import NamedTuple

from ..errors import Error, UnknownName
from ..model.layout import EXACT_FIT, find_layout
from ..model.robot import Robot
from ..networks.network import KINDS, Network, bundled_network
from .formulas import pack_layout
from .general import choose_orders, solve_general
from .learned import Learned
from .methods import ClosedForm, Method, Problem, Searched
from .numeric import solve_numerically
from .offset_wrist import find_offset_wrist, solve_offset_wrist

METHODS = ("auto", "analytic", "numeric", *KINDS)
_SEARCH = "damped least squares with restarts"


class Choice(NamedTuple):
    name: str
    method: Method
    explanation: str
    network: Network | None = None


def choose(
    robot: Robot, name: str, network: Network | None, problem: Problem, budget: int
) -> Choice:
    if name not in METHODS:
        raise UnknownName("IK method", name, METHODS)
    name = network.kind if network is not None and name == "auto" else name
    if network is not None and network.kind != name:
        raise Error(f"The network is of kind {network.kind}, so it cannot serve as {name}.")
    numeric = Searched(solve_numerically, *problem, budget, complete=False)
    if name == "numeric":
        return Choice(name, numeric, f"{_SEARCH}, as asked")

    layout = find_layout(robot)
    if name in KINDS and layout and not problem.goal[1]:
        network = network or bundled_network(name, layout)
        network.require_fit(layout)
        about = f"proposals of the {name} network, finished by Newton steps"
        return Choice(name, Learned(network, layout, problem), about, network)
    if name not in KINDS and not problem.goal[1] and (choice := _analytic(robot, problem, budget)):
        return choice
    why = "the goal leaves the tool free to turn" if problem.goal[1] else _obstacle(robot)
    if name != "auto":
        raise Error(f"Method {name} cannot serve here, because {why}. Use auto.")
    return Choice("numeric", numeric, f"{_SEARCH}, because {why}")


def _analytic(robot: Robot, problem: Problem, budget: int) -> Choice | None:
    """The quickest method that finds every branch by construction."""
    if layout := find_layout(robot):
        about = f"closed form, because the arm has {layout.family}"
        if layout.misfit > EXACT_FIT:
            about = (
                f"closed form, then Newton steps, because the arm is within {layout.misfit:.1e} "
                f"(m or rad) of one with {layout.family}"
            )
        return Choice("analytic", ClosedForm(layout, problem), about)
    if wrist := find_offset_wrist(robot):
        about = (
            "closed form swept over joint 6, then Newton steps, because axes 2 and 3 are "
            "parallel and axes 4 and 5 meet, but axis 6 misses that point"
        )
        form = pack_layout(wrist.layout, problem.bounds, problem.goal[0])
        sweep = Searched(solve_offset_wrist, form, wrist.parts, *problem, budget, complete=True)
        return Choice("analytic", sweep, about)
    if (orders := choose_orders(robot)) is not None:
        about = (
            "elimination to a polynomial of degree 16, then Newton steps, because the arm has "
            "six revolute joints in no special layout"
        )
        elimination = Searched(solve_general, orders, *problem, budget, complete=True)
        return Choice("analytic", elimination, about)
    return None


def _obstacle(robot: Robot) -> str:
    if robot.dof != 6:
        return f"the arm has {robot.dof} joints, {'more' if robot.dof > 6 else 'fewer'} than six"
    if len(robot.arm.joints) > 6:
        return "the arm has mimic joints"
    if any(joint.kind == "prismatic" for joint in robot.arm.joints):
        return "the arm has prismatic joints"
    return "the arm's geometry fits no formula that it could use"
