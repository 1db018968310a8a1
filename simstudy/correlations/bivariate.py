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

from simstudy.numerics.jit import exp64, kernel, ordered_kernel

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2


@kernel
def series_coefficients(thresholds: np.ndarray, terms: int) -> np.ndarray:
    """c_1 to c_terms as rows, one column per threshold. An infinite threshold gives zeros."""
    c = np.zeros((terms, len(thresholds)))
    finite = np.zeros(len(thresholds))
    for i, h in enumerate(thresholds):
        if abs(h) < np.inf:
            finite[i] = h
            c[0, i] = math.exp(-h * h / 2) / math.sqrt(2 * math.pi)
    for n in range(1, terms):
        near, far = 1 / math.sqrt(n + 1), (n - 1) / math.sqrt(n * (n + 1))
        for i in range(len(finite)):
            c[n, i] = near * finite[i] * c[n - 1, i] - far * c[max(n - 2, 0), i]
    return c


@ordered_kernel
def discordant_slope(h: float, k: float, x: float) -> float:
    """The derivative of `discordant` with respect to x."""
    square = x * x
    return exp64(-(1 + square) * ((h - k) ** 2 / square + (h + k) ** 2) / 8) / (math.pi * (1 + square))


@kernel
def discordant(h: float, k: float, x: float) -> float:
    """P(X < min(h, k), Y > max(h, k)) at rho = (1 - x^2) / (1 + x^2), for 0 <= x <= 1."""
    a = (h - k) ** 2 / 8
    total, upper = 0.0, x
    while upper > 1e-16 * x:
        # The integrand falls off like exp(-a / t^2). A panel spans at most a factor of 3 in t and 16 in
        # that exponent, which 16 Gauss-Legendre nodes integrate to rounding error.
        exponent = a / (upper * upper)
        if exponent > 690 or exponent > a / (x * x) + 30:
            break
        lower = 0.0 if exponent < 1e-26 else upper * max(1 / 3, math.sqrt(exponent / (exponent + 16)))
        panel = 0.0
        for node in range(len(_NODES)):
            panel += _WEIGHTS[node] * discordant_slope(h, k, lower + (upper - lower) * _NODES[node])
        total += panel * (upper - lower)
        upper = lower
    return total
