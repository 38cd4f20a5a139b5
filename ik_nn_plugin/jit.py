"""The decorators that compile hot loops.

Numba's cache does not notice a change to a function in another file, so the cache folder is
named after a hash of the package's source.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

Function = TypeVar("Function", bound=Callable[..., Any])

# No flag that assumes finite numbers: the kernels use NaN and infinity.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}}


def _cache_folder() -> Path:
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        source = file.read_bytes()
        if b"jit import" in source or file.name == "jit.py":
            digest.update(source)
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home, "ik_nn_plugin", digest.hexdigest()[:16])


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile on the first call, keep the machine code on disk, and run without the GIL."""
    others = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(CACHE_FOLDER)  # read once, as the function is decorated
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = others


def only_for(compiled: Function, *example: Any) -> Function:
    """Compile a @kernel for the types of `example`, and make it raise TypeError for others.

    Its own dispatch is then the type check, which is quicker than any written in Python.
    """
    dispatcher = cast(Any, compiled)
    if not dispatcher.signatures:
        dispatcher.compile(tuple(map(numba.typeof, example)))
        dispatcher.disable_compile()
    return compiled


def inlined(function: Function) -> Function:
    """A part of a @kernel that allocates nothing, compiled into its callers."""
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """As `inlined`, for a long function: compiled once, and called."""
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


@intrinsic(prefer_literal=True)
def _stack_floats(typing_context: Any, count: Any) -> Any:
    vector = numba.float64[::1]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        length, itemsize = (context.get_constant(numba.intp, n) for n in (count.literal_value, 8))
        data = cgutils.alloca_once(builder, context.get_data_type(numba.float64), length)
        array = context.make_array(vector)(context, builder)
        populate_array(array, data, [length], [itemsize], itemsize, meminfo=None)
        return array._getvalue()

    return vector(count), generate


# In compiled code: a constant number of floats on the stack. They must not outlive the function.
stack_floats = cast(Callable[[int], Any], _stack_floats)
