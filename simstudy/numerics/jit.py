"""How kernels are compiled, and the few operations that numba lacks.

With NUMBA_DISABLE_JIT=1 kernels run as plain Python, where a debugger can enter and every index is checked.
There a sum keeps the width of its terms, so a kernel that adds up small integers starts from `np.int64(0)`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba import extending, types
from numba.extending import register_jitable

from simstudy.numerics import private
from simstudy.numerics.cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

# All that the intrinsics here, in lanes.py and in lapack.py take from numba.core.
_CODE_GENERATORS = (
    "base.BaseContext.cast",
    "base.BaseContext.get_dummy_value",
    "base.BaseContext.get_value_type",
    "base.BaseContext.make_array",
    "cgutils.alloca_once",
    "cgutils.alloca_once_value",
    "cgutils.get_item_pointer",
    "cgutils.get_or_insert_function",
    "cgutils.raw_memcpy",
    "cgutils.unpack_tuple",
)
cgutils = private.find("numba.core.cgutils")


def _can_compile() -> bool:
    if numba.config.DISABLE_JIT:
        return False
    if all(private.find(f"numba.core.{name}") for name in _CODE_GENERATORS):
        return True
    private.warn_of_change("its code runs as plain Python, a hundred times as slowly or worse")
    return False


COMPILED = _can_compile()


def _if_known(**options: bool) -> dict[str, bool]:
    """Those of these undocumented options that this release of numba has. They only save time."""
    return {
        name: on for name, on in options.items() if private.find(f"numba.core.cpu.CPUTargetOptions.{name}")
    }


# Reordering sums is what lets loops use vector lanes. The flags that assume away NaN and infinity stay off.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}}
# No kernel is called from C, so compiling an entry for that would be time lost.
_NO_C_ENTRY = _if_known(no_cfunc_wrapper=True)
_INLINE = _if_known(forceinline=True)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on its first call, and keep the machine code on disk."""
    if not COMPILED:
        return np.errstate(all="ignore")(function)  # machine code, too, makes NaN and infinity in silence
    dispatcher = numba.njit(nogil=True, **_NO_C_ENTRY, **_OPTIONS)(function)
    keep_on_disk(dispatcher)
    return dispatcher


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call, which is quicker than making it a `kernel` too."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A `subroutine` that becomes part of its callers' loops, and keeps the order of its own sums."""
    return register_jitable(error_model="numpy", fastmath={"contract"}, **_INLINE)(function)


def intrinsic(plain: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """numba's decorator for a function that writes its own machine code. `plain` does the same in Python."""
    return extending.intrinsic if COMPILED else lambda _: plain


# Adding this to a number rounds it to an integer, which is left in the lowest bits of the sum's mantissa.
_ROUNDER_64, _ROUNDER_32 = 1.5 * 2**52, 1.5 * 2**23
_LOG2_E, _LN_2, _ROOT_2 = 1.4426950408889634, 0.6931471805599453, 1.4142135623730951
# log(2) in two parts, of which the first is short enough to be multiplied by an exponent without rounding.
_LN_2_HIGH, _LN_2_LOW = 0.6931471803691238, 1.9082149292705877e-10


@intrinsic(plain=lambda shifted: np.exp2(shifted - 1.5 * 2 ** np.finfo(type(shifted)).nmant))
def _power_of_two(_: Any, shifted: Any) -> Any:
    """2**k, built directly from the bits of k plus its precision's rounder."""
    integer, mantissa, bias = (types.int64, 52, 1023) if shifted == types.float64 else (types.int32, 23, 127)

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bits = context.get_value_type(integer)
        exponent = builder.add(builder.bitcast(args[0], bits), bits(bias))
        return builder.bitcast(builder.shl(exponent, bits(mantissa)), args[0].type)

    return shifted(shifted), generate


@inlined
def exp64(x: float) -> float:
    """exp(x) to 1e-15 for x in [-700, 700], clamped outside. Unlike libm's, it runs in vector lanes."""
    x = -700.0 if x < -700.0 else x
    x = 700.0 if x > 700.0 else x
    # exp(x) = 2**k exp(r), where k is an integer and r is small enough for Taylor's series.
    shifted = x * _LOG2_E + _ROUNDER_64
    k = shifted - _ROUNDER_64
    r = x - k * _LN_2_HIGH - k * _LN_2_LOW
    high = 1 / 5040 + r * (
        1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600))))
    )
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * high))))))
    return series * _power_of_two(shifted)


@inlined
def exp32(x: Any) -> Any:
    """The single-precision twin of `exp64`: relative error 5e-6 for x in [-80, 80], clamped outside."""
    f = numba.float32
    x = f(-80) if x < f(-80) else x
    x = f(80) if x > f(80) else x
    shifted = x * f(_LOG2_E) + f(_ROUNDER_32)
    r = x - (shifted - f(_ROUNDER_32)) * f(_LN_2)
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * (f(1 / 24) + r * f(1 / 120)))))
    return series * _power_of_two(shifted)


@intrinsic(plain=lambda value: np.frexp(value)[1] - 1.0)
def _binary_exponent(_: Any, value: Any) -> Any:
    """floor(log2(value)) as a float, read from the bits of a positive double."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bits = context.get_value_type(types.int64)
        biased = builder.lshr(builder.bitcast(args[0], bits), bits(52))
        return builder.sitofp(builder.sub(biased, bits(1023)), args[0].type)

    return types.float64(types.float64), generate


@inlined
def log64(x: float) -> float:
    """log(x) to 1e-11 for x in [1e-300, 1e300], in vector lanes."""
    # x = 2**k mantissa, with a mantissa near 1, whose log is 2 atanh(t).
    k = _binary_exponent(x * _ROOT_2)
    mantissa = x * _power_of_two(_ROUNDER_64 - k)
    t = (mantissa - 1) / (mantissa + 1)
    s = t * t
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s * (1 / 13))))))
    return k * _LN_2 + 2 * t * series
