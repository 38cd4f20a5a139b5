"""From a pose to a network's guesses at the joint values, compiled."""

import math
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..jit import inlined, kernel, stack_floats, subroutine
from ..model.chain import MULTIPLIER, OFFSET, place_frames
from ..model.lanes import copy
from ..model.layers import affine
from ..model.poses import nearest_rigid
from ..model.scalars import clamp, nearest_turn
from ..model.trig import atan2, cos_sin
from ..model.vectors import IDENTITY, Frame, compose, dot, frame_at, spun, subtract
from ..model.wide import WIDTH, below, lane, widened
from .encoding import ABOUT_BASE, EULER, FRAME, INPUTS, MOST_INPUTS, WRIST, base_turn, encode
from .experts import MEANS, MOST_VALUES, Experts, evaluate

MOST_GUESSES = 256
_ENOUGH = 36  # for a redundant arm, which any of them serves; its patches come in random order
_TIE = 1e-9  # both sides of a wrist miss alike, and rounding should not choose between them
_LEEWAY = 0.1  # of a patch's width: an expert that answers from further outside it is ignored


class Proposer(NamedTuple):
    encoding: int
    chain: Array
    length: float  # of the arm, in metres
    ends: Array  # the two frames around a TCP's pose that make it the pose of the chain's end
    experts: Experts
    patches: Array  # (experts, 2, outputs): the least and greatest joints that each one knows
    gates: Array  # layers, a lane an expert, that map the poses it knows into the cube ±1


class Guesses(NamedTuple):
    q: Array
    misses: Array  # in metres and radians
    frames: Array


@kernel
def new_guesses(chain: Array, dof: int) -> Guesses:
    most = MOST_GUESSES if dof <= 6 else _ENOUGH
    return Guesses(np.empty((most, dof)), np.empty(most), np.empty((len(chain), 12)))


@subroutine
def propose(network: Proposer, pose: Frame, guesses: Guesses) -> int:
    """Fill `guesses` for a pose of the TCP, and return how many there are: one at least."""
    target = compose(compose(frame_at(network.ends, 0), pose), frame_at(network.ends, 1))
    inputs = stack_floats(MOST_INPUTS)
    encode(network.encoding, network.length, target, inputs)
    if network.encoding == WRIST:
        count = _on_each_side(network, inputs, atan2(target[3][1], target[3][0]), guesses.q)
    elif network.encoding == EULER:
        count = _in_halves(network.experts, inputs, guesses.q[0])
    else:
        count = _from_patches(network, inputs, guesses.q)
    for k in range(count):
        guesses.misses[k] = _complete(network, target, guesses.q[k], guesses.frames)
    return count


@inlined
def _on_each_side(network: Proposer, inputs: Array, heading: float, q: Array) -> int:
    """An expert a side of the shoulder and the elbow; two guesses each, one a side of the wrist."""
    out, count = stack_floats(MOST_VALUES), 0
    for expert in range(len(network.experts)):
        evaluate(network.experts[expert], inputs, out)
        lean, bend = atan2(out[4], out[3]), atan2(math.sqrt(out[3] ** 2 + out[4] ** 2), out[5])
        for turn, side in ((0.0, 1.0), (math.pi, -1.0)):
            angles = out[0] + heading, out[1], out[2], lean + turn, side * bend, 0.0
            for j in range(6):
                q[count, j] = (angles[j] - network.chain[j, OFFSET]) / network.chain[j, MULTIPLIER]
            count += 1
    return count


@inlined
def _in_halves(experts: Experts, inputs: Array, q: Array) -> int:
    for i in range(3, 6):  # training moved each angle's cut away from its mean
        inputs[i] = nearest_turn(inputs[i], experts[0, MEANS + i])
    evaluate(experts[0], inputs, q[:3])
    evaluate(experts[1], inputs, q[3:])
    return 1


@inlined
def _from_patches(network: Proposer, inputs: Array, q: Array) -> int:
    """Ask each expert whose gate the pose passes; failing any answer, the nearest one."""
    inputs, count, nearest, least = inputs[: INPUTS[network.encoding]], 0, 0, math.inf
    for first in range(0, len(network.patches), WIDTH):
        reach = widened(0.0)
        for i in range(len(inputs)):
            row = (first // WIDTH * len(inputs) + i) * (len(inputs) + 1)
            reach = max(reach, abs(affine(network.gates, row, inputs)))
        if not below(reach, max(least, 1.0)):
            continue
        for expert in range(first, min(first + WIDTH, len(network.patches))):
            own = lane(reach, expert - first)
            if own < least:
                nearest, least = expert, own
            if own < 1:
                count += _ask(network, expert, inputs, q[count])
                if count == len(q):
                    return count
    if count == 0:
        _ask(network, nearest, inputs, q[0])
    return max(count, 1)


@subroutine
def _ask(network: Proposer, expert: int, inputs: Array, q: Array) -> bool:
    """Write an expert's guess, kept beside its patch, and return whether it was there."""
    q.fill(0.0)
    learnt, inside = q[int(network.encoding == ABOUT_BASE) :], True
    evaluate(network.experts[expert], inputs, learnt)
    for j in range(network.patches.shape[2]):
        lower, upper = network.patches[expert, 0, j], network.patches[expert, 1, j]
        leeway = _LEEWAY * (upper - lower) + 1e-6
        kept = clamp(learnt[j], lower - leeway, upper + leeway)
        inside &= kept == learnt[j]
        learnt[j] = kept
    return inside


@inlined
def _complete(network: Proposer, target: Frame, q: Array, frames: Array) -> float:
    """Set the joints that are not learnt, and return how far `q` then misses."""
    reached = place_frames(network.chain, q, frames)
    if network.encoding == ABOUT_BASE:
        q[0] = base_turn(network.length, reached, target)
        cosine, sine = cos_sin(q[0])
        reached = compose(spun(IDENTITY, cosine, sine), reached)
    if network.encoding not in (EULER, FRAME):
        spin = atan2(dot(reached[1], target[0]), dot(reached[0], target[0]))
        q[-1] += spin / network.chain[-2, MULTIPLIER]
        cosine, sine = cos_sin(spin)
        reached = spun(reached, cosine, sine)
    square = 0.0
    for k in range(4):
        gap = subtract(reached[k], target[k])
        square += dot(gap, gap) * (1.0 if k == 3 else 0.5)
    return math.sqrt(square)


@kernel
def best_guesses(network: Proposer, box: Array, poses: Array, best: Array) -> bool:
    """For each pose, the guess that misses it, and the box, least. False if one is no pose.

    `box` has rows of lower bounds, upper bounds, and whether each joint repeats in a turn.
    """
    guesses = new_guesses(network.chain, best.shape[1])
    for n in range(len(poses)):
        valid, pose = nearest_rigid(poses[n])
        if not valid:
            return False
        least = math.inf
        for k in range(propose(network, pose, guesses)):
            q, outside = guesses.q[k], 0.0
            for j in range(len(q)):
                q[j] = nearest_turn(q[j], (box[0, j] + box[1, j]) / 2) if box[2, j] else q[j]
                outside += (q[j] - clamp(q[j], box[0, j], box[1, j])) ** 2
            fault = guesses.misses[k] + math.sqrt(outside)
            if k == 0 or fault < least - _TIE:
                least = fault
                copy(q, best[n])
    return True
