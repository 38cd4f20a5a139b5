"""L-BFGS. SciPy's wakes BLAS threads at each step, which is several times slower under load."""

from collections import deque
from collections.abc import Callable

from ..inputs import Array

_MEMORY, _FIRST_STEP, _BACKTRACKS, _STALLED = 12, 0.1, 10, 1e-6


def minimise(cost: Callable[[Array], tuple[float, Array]], x: Array, iterations: int) -> Array:
    """`cost` gives a value near 1, and its gradient."""
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    value, slope = cost(x)
    scale = _FIRST_STEP / (float(slope @ slope) ** 0.5 + 1e-12)
    for _ in range(iterations):
        step, shares = -slope, []
        for moved, change, bend in reversed(history):
            shares.append(moved @ step / bend)
            step = step - shares[-1] * change
        step = scale * step
        for (moved, change, bend), share in zip(history, reversed(shares)):
            step = step + (share - change @ step / bend) * moved
        for _ in range(_BACKTRACKS):
            new_value, new_slope = cost(x + step)
            if new_value <= value + 1e-4 * (slope @ step):
                break
            step = 0.3 * step
        else:
            return x
        change, gain = new_slope - slope, value - new_value
        if (bend := float(step @ change)) > 1e-14:
            history.append((step, change, bend))
            scale = bend / (change @ change)
        x, value, slope = x + step, new_value, new_slope
        if gain < _STALLED:
            break
    return x
