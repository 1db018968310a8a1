r"""The bivariate normal distribution, in the two forms that the estimators use.

**Near independence**, Pearson's (1900) tetrachoric series is a polynomial in rho:

.. math:: \Phi_2(h, k; \rho) - \Phi(h)\Phi(k) = \sum_{n \ge 1} c_n(h) c_n(k) \rho^n,
          \quad c_n(h) = \phi(h) He_{n-1}(h) / \sqrt{n!}

**Elsewhere**, Plackett's (1954) integral is taken from rho = 1 downwards. With
x = sqrt((1 - rho) / (1 + rho)), A = (h - k)^2 / 8 and B = (h + k)^2 / 8, the discordant cell is

.. math:: \Phi(\min(h, k)) - \Phi_2(h, k; \rho)
          = \frac{1}{\pi} \int_0^x \frac{\exp(-(1 + t^2)(A / t^2 + B))}{1 + t^2} dt

Its integrand is positive, so even a cell of 1e-100 keeps its relative precision.
"""

import math

import numpy as np

from simstudy.numerics.jit import exp64, inlined, kernel, subroutine
from simstudy.numerics.lanes import Lanes, largest, load, splat

# The series serves up to this |rho|, and ends at the power of rho that is this small. An item's squared
# coefficients sum to its variance, so by Cauchy-Schwarz the rest is below LEFT_OUT times both items' SDs.
REACH, LEFT_OUT = 0.9, 1e-13
_STEPS = 100  # in a table of how many terms each |rho| needs
_UPPER_RHOS = np.arange(1, REACH * _STEPS + 2) / _STEPS
_TERMS_BY_STEP = np.ceil(math.log(LEFT_OUT) / np.log(_UPPER_RHOS)).astype(np.int64)
TERMS = int(_TERMS_BY_STEP[-1])
# The recurrence of the Hermite polynomials, for these normalised coefficients.
_ORDER = np.arange(1, TERMS)
_ONE_BACK, _TWO_BACK = 1 / np.sqrt(_ORDER + 1), (_ORDER - 1) / np.sqrt(_ORDER * (_ORDER + 1))

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2  # for the interval from 0 to 1
# The integrand falls off like exp(-A / t^2). A panel spans at most this factor in t, and this much of that
# exponent, which those nodes integrate to rounding error.
_PANEL_RATIO, _PANEL_EXPONENT = 3, 16
# Panels end where that exponent would underflow, or has risen by so much that the rest is lost in rounding.
_UNDERFLOW, _NEGLIGIBLE_RISE = 690, 30
_FLAT = 1e-26  # below this exponent, one panel reaches down to 0
_ROUNDING = 1e-16


@kernel
def series_coefficients(thresholds: np.ndarray, terms: int | np.integer) -> np.ndarray:
    """c_1 to c_terms (at most TERMS) as rows, one column per threshold. An infinite threshold gives zeros."""
    c, finite = np.empty((terms, len(thresholds))), np.empty(len(thresholds))
    for i in range(len(finite)):
        finite[i] = thresholds[i] if abs(thresholds[i]) < np.inf else 0.0
        c[0, i] = math.exp(-thresholds[i] * thresholds[i] / 2) / math.sqrt(2 * math.pi)
    for n in range(1, terms):
        before = n - 2 if n > 1 else 0
        for i in range(len(finite)):
            c[n, i] = _ONE_BACK[n - 1] * finite[i] * c[n - 1, i] - _TWO_BACK[n - 1] * c[before, i]
    return c


@inlined
def series(c: np.ndarray, first: int, others: int, rho: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The series, its slope and half its second derivative, for cut `first` with each from `others` on."""
    value = slope = bend = splat(0.0)
    for n in range(_TERMS_BY_STEP[int(largest(abs(rho)) * _STEPS)] - 1, -1, -1):
        bend = bend * rho + slope
        slope = slope * rho + value
        value = value * rho + c[n, first] * load(c, (n, others))
    return value * rho, slope * rho + value, bend * rho + slope


@inlined
def discordant_slope(h: float, k: float, x: float) -> float:
    """The derivative of `discordant` with respect to x."""
    square = x * x
    return exp64(-(1 + square) * ((h - k) ** 2 / square + (h + k) ** 2) / 8) / (math.pi * (1 + square))


@subroutine
def discordant(h: float, k: float, x: float) -> float:
    """P(X < min(h, k), Y > max(h, k)) at rho = (1 - x^2) / (1 + x^2), for 0 <= x <= 1."""
    a = (h - k) ** 2 / 8
    total, upper = 0.0, x
    while upper > _ROUNDING * x:
        exponent = a / (upper * upper)
        if exponent > _UNDERFLOW or exponent > a / (x * x) + _NEGLIGIBLE_RISE:
            break
        shrinkage = max(1 / _PANEL_RATIO, math.sqrt(exponent / (exponent + _PANEL_EXPONENT)))
        lower = 0.0 if exponent < _FLAT else upper * shrinkage
        panel = 0.0
        for node in range(len(_NODES)):
            panel += _WEIGHTS[node] * discordant_slope(h, k, lower + (upper - lower) * _NODES[node])
        total += panel * (upper - lower)
        upper = lower
    return total
