"""A number type for compiled code that holds WIDTH floats, and computes on all at once.

Where `lanes` leaves it to the compiler to vectorise a loop, this serves code that branches on its
results, such as a tree search. Arithmetic, `abs`, `min`, `max` and `math.sqrt` work on it, and a
float counts as WIDTH copies of itself, so the functions of `vectors` work on it too.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from ..inputs import Array
from ..jit import inlined
from .vectors import Frame, Vector

WIDTH = 8
LANE_NUMBERS = np.arange(float(WIDTH))
Wide: TypeAlias = Any
_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(32)


class _WideType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Float | types.Integer) else None


_WIDE = _WideType("wide")
_ARRAY = types.Array(types.float64, 1, "C", readonly=True)
register_model(_WideType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@lower_cast(types.Float, _WideType)
@lower_cast(types.Integer, _WideType)
def _broadcast(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.float64)
    first = builder.insert_element(_VECTOR(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _define(function: Any, signature: Any, generate: Callable[..., Any], own: bool = True) -> None:
    """Compile calls of `function` to `generate`. One that is not our `own` needs a wide value."""

    def typed(*given: Any) -> Any:
        return signature if own or _WIDE in given else None

    typers = (lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c))
    type_callable(function)(lambda context: typers[len(signature.args) - 1])
    lower_builtin(function, *signature.args)(
        lambda context, builder, _, values: generate(builder, *values)
    )


def _llvm(name: str) -> Callable[..., Any]:
    def call(builder: Any, value: Any) -> Any:
        kind, full_name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{WIDTH}f64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [value]
        )

    return call


def _address(builder: Any, array: Any, row: Any) -> Any:
    data = builder.extract_value(array, 4)  # after meminfo, parent, nitems and itemsize
    return builder.bitcast(
        builder.gep(data, [builder.mul(row, row.type(WIDTH))]), _VECTOR.as_pointer()
    )


def _store(builder: Any, array: Any, row: Any, value: Any) -> Any:
    builder.store(value, _address(builder, array, row), align=8)
    return cgutils.true_bit


def _bits_below(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _two_to_the(builder: Any, power: Any) -> Any:
    """Adding 2^52 leaves a whole number in the lowest bits, from where it becomes the exponent."""
    integers = ir.VectorType(ir.IntType(64), WIDTH)
    bits = builder.bitcast(builder.fadd(power, _VECTOR([2.0**52 + 1023] * WIDTH)), integers)
    return builder.bitcast(builder.shl(bits, integers([52] * WIDTH)), _VECTOR)


def load(array: Array, row: int) -> Wide:
    """The WIDTH values from `row * WIDTH` on."""


def store(array: Array, row: int, value: Wide) -> Any:
    """The reverse of `load`."""


def below(a: Wide, b: Wide) -> Any:
    """An integer with a bit set for each lane where a < b."""


def if_negative(test: Wide, then: Wide, otherwise: Wide) -> Wide:
    """Choose, lane by lane."""


def lane(value: Wide, index: int) -> Any:
    """One of the floats."""


def rounded(value: Wide) -> Wide:
    """To the nearest whole numbers."""


def two_to_the(power: Wide) -> Wide:
    """For whole numbers from -1022 to 1023."""


def widened(value: float) -> Wide:
    """The same in each lane."""


for _function, _generate in {
    operator.add: ir.IRBuilder.fadd,
    operator.iadd: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    min: lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b),
    max: lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
}.items():
    _define(_function, _WIDE(_WIDE, _WIDE), _generate, own=False)
_define(abs, _WIDE(_WIDE), _llvm("fabs"), own=False)
_define(math.sqrt, _WIDE(_WIDE), _llvm("sqrt"), own=False)
_define(rounded, _WIDE(_WIDE), _llvm("rint"))
_define(two_to_the, _WIDE(_WIDE), _two_to_the)
_define(widened, _WIDE(_WIDE), lambda builder, value: value)
_define(load, _WIDE(_ARRAY, types.intp), lambda b, *place: b.load(_address(b, *place), align=8))
_define(store, types.boolean(_ARRAY, types.intp, _WIDE), _store)
_define(below, types.int64(_WIDE, _WIDE), _bits_below)
_define(lane, types.float64(_WIDE, types.intp), ir.IRBuilder.extract_element)
_define(
    if_negative,
    _WIDE(_WIDE, _WIDE, _WIDE),
    lambda b, test, *choices: b.select(b.fcmp_ordered("<", test, _VECTOR(None)), *choices),
)


@inlined
def least(value: Wide) -> float:
    result = lane(value, 0)
    for index in range(1, WIDTH):
        result = min(result, lane(value, index))
    return result


@inlined
def total(value: Wide) -> float:
    result = 0.0
    for index in range(0, WIDTH, 2):
        result += lane(value, index) + lane(value, index + 1)
    return result


@inlined
def load_vector(array: Array, row: int) -> Vector:
    return load(array, row), load(array, row + 1), load(array, row + 2)


@inlined
def load_frame(array: Array, index: int) -> Frame:
    x, y = load_vector(array, 12 * index), load_vector(array, 12 * index + 3)
    return x, y, load_vector(array, 12 * index + 6), load_vector(array, 12 * index + 9)


@inlined
def store_vector(array: Array, row: int, vector: Vector) -> None:
    store(array, row, vector[0])
    store(array, row + 1, vector[1])
    store(array, row + 2, vector[2])


@inlined
def store_frame(array: Array, index: int, frame: Frame) -> None:
    store_vector(array, 12 * index, frame[0])
    store_vector(array, 12 * index + 3, frame[1])
    store_vector(array, 12 * index + 6, frame[2])
    store_vector(array, 12 * index + 9, frame[3])
