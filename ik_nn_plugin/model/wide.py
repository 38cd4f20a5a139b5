"""A row of LANES floats as one value in compiled code, with +, -, * and /.

A layer's loops are too short for the compiler to vectorise, and the C library's exp is scalar.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ..jit import inlined
from .lanes import LANES

Wide = Any
intrinsic: Callable[[Any], Any] = numba.extending.intrinsic  # callers omit its first argument

_FLOATS, _INTEGERS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)
_SERIES = np.array([1 / math.factorial(k) for k in range(12, -1, -1)])
_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # exact multiples, and a rest
_ROUNDER = 1.5 * 2**52  # adding it leaves a number's nearest integer in the lowest bits


class _WideType(numba.types.Type):
    pass


_wide = _WideType("wide")
register_model(_WideType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _widened(builder: Any, value: Any) -> Any:
    if value.type == _FLOATS:
        return value
    first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(function: Callable[..., Any], build: Callable[..., Any]) -> None:
    """Let `function` take two wide values, or one and a float."""
    pairs = (_wide, _wide), (_wide, numba.float64), (numba.float64, _wide)
    type_callable(function)(lambda context: lambda a, b: _wide if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(
            lambda context, builder, signature, values: build(
                builder, *(_widened(builder, value) for value in values)
            )
        )


def larger(a: Wide, b: Wide) -> Wide:
    """Lane by lane; `b` if either is NaN."""
    return np.where(a > b, a, b)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [values[1]])


@intrinsic
def load(typing_context: Any, table: Any, row: Any) -> Any:
    """load(table, row): a row of a contiguous array, read as rows of LANES."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=8)

    return _wide(table, numba.intp), generate


@intrinsic
def store(typing_context: Any, table: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(_widened(builder, values[2]), address, align=8)

    return numba.void(table, numba.intp, value), generate


@intrinsic
def total(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        double = ir.DoubleType()
        kind, name = ir.FunctionType(double, [double, _FLOATS]), f"fadd.v{LANES}f64"
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.{name}")
        return builder.call(reduce, [double(0), values[0]], fastmath=("reassoc",))

    return numba.float64(value), generate


@intrinsic
def _two_to_the(typing_context: Any, rounded: Any) -> Any:
    """For integers with _ROUNDER added."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        biased = builder.add(builder.bitcast(values[0], _INTEGERS), _INTEGERS([1023] * LANES))
        return builder.bitcast(builder.shl(biased, _INTEGERS([52] * LANES)), _FLOATS)

    return _wide(rounded), generate


@inlined
def exp(x: Wide) -> Wide:
    """Within 1e-15 of its value, from -300 to 700. Below that it stays at exp(-300)."""
    x = larger(x, -300.0)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    halvings = rounded - _ROUNDER
    rest = (x - halvings * _LOG_2_HIGH) - halvings * _LOG_2_LOW
    series = rest * _SERIES[0] + _SERIES[1]
    for k in range(2, len(_SERIES)):
        series = series * rest + _SERIES[k]
    return series * _two_to_the(rounded)


@inlined
def tanh(x: Wide) -> Wide:
    return 1.0 - 2.0 / (1.0 + exp(-2.0 * larger(-1.0 * x, -20.0)))
