"""Comparisons that compile to one instruction. Numba's min and max spend several on NaN."""

from ..jit import inlined


@inlined
def greater(a: float, b: float) -> float:
    """`a` if either is NaN."""
    return b if b > a else a


@inlined
def lesser(a: float, b: float) -> float:
    """`a` if either is NaN."""
    return b if b < a else a


@inlined
def clamp(value: float, lower: float, upper: float) -> float:
    return lesser(greater(value, lower), upper)
