"""Choosing the best method for an arm, and saying why."""

from typing import NamedTuple

from ..errors import Error, UnknownName
from ..model.layout import EXACT_FIT, find_layout
from ..model.robot import Robot
from ..networks.network import Network, bundled_network
from ..networks.network_file import KINDS, LAYERS
from .formulas import pack_layout
from .general import choose_orders, solve_general
from .learned import Learned
from .methods import ByCount, ClosedForm, Method, Problem, Searched
from .numeric import solve_numerically
from .offset_wrist import find_offset_wrist, solve_offset_wrist

METHODS = ("auto", "analytic", "numeric", *KINDS)
_SEARCH = "damped least squares with restarts"


class Choice(NamedTuple):
    name: str
    method: Method
    explanation: str
    network: Network | None = None
    learned: Learned | None = None  # the part of `method` that uses it


def choose(
    robot: Robot, name: str, network: Network | None, problem: Problem, budget: int, audit: bool
) -> Choice:
    """docs/networks.md has the measurements that "auto" follows."""
    if name not in METHODS:
        raise UnknownName("IK method", name, METHODS)
    if network is not None and name not in ("auto", network.kind, LAYERS[network.kind]):
        raise Error(f"The network is of kind {network.kind}, so it cannot serve as {name}.")
    given = network and network.proposer(robot)  # refuses another arm's, even if it goes unused
    numeric = Searched(solve_numerically, *problem, budget, complete=False)
    if name == "numeric":
        return Choice(name, numeric, f"{_SEARCH}, as asked")

    loose = bool(problem.goal[1])
    why = "the goal leaves the tool free to turn" if loose else _obstacle(robot)
    analytic = None if loose else _analytic(robot, problem, budget)
    if (loose and name != "auto") or (name == "analytic" and not analytic):
        raise Error(f"Method {name} cannot serve here, because {why}. Use auto.")
    best = analytic or Choice("numeric", numeric, f"{_SEARCH}, because {why}")
    redundant = robot.dof > 6
    # Beside a closed form a network can only be meant for study, so one that is given is used.
    if name in KINDS or (network and not loose and (redundant or find_layout(robot))):
        network = network or bundled_network(name, robot)
        proposer = given or network.proposer(robot)
        learned = Learned(proposer, problem, best.method, audit and not redundant)
        about = f"proposals of the {network.kind} network, finished by Newton steps"
        if name == "auto" and redundant:
            about += f", for several answers; for one, {_SEARCH}"
            return Choice(network.kind, ByCount(numeric, learned), about, network, learned)
        return Choice(network.kind, learned, about, network, learned)
    return best._replace(network=network)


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
