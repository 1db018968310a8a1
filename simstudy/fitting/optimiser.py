"""Limited-memory BFGS (Nocedal, 1980) with a preconditioner.

One recursion gives the direction. How far to go along it depends on what the objective's values are worth:
`descend` is for exact ones, and `ascend` for those that carry an error of integration.
"""

from collections.abc import Callable

import numpy as np

from simstudy.errors import MethodError
from simstudy.numerics.jit import kernel, subroutine

MEMORY = 12  # the steps that shape a direction

_SUFFICIENT_GAIN = 0.1  # Armijo's condition: the share of its promise that a step must keep
_BACKTRACK = 0.4  # what is left of a step that failed it
_SHORTEST_STEP = 1e-8  # a shorter one is lost in rounding
_LEAST_CURVATURE = 1e-3  # of a step's promise: a flatter step would spoil the next direction

_REFRESH_EVERY = 4  # steps, since renewing the preconditioner costs more than a step
_MAX_ITERATIONS = 400
_LONGEST_MOVE = 2.0  # of any one parameter in a step
_TRIALS = 4  # of a step, each a quarter as long as the last


def descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    precondition: Callable[[np.ndarray], np.ndarray],
    x: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, bool]:
    """The vector after `MEMORY` steps at most, and whether the next promises less than `tolerance`.

    `objective(x)` gives the value to minimise, and its gradient. `precondition(vector)` multiplies by an
    approximate inverse of the Hessian, which the caller renews before calling again.
    """
    moves, turns, kept = np.empty((MEMORY, len(x))), np.empty((MEMORY, len(x))), 0
    value, gradient = objective(x)
    for _ in range(MEMORY):
        direction = _direction(gradient, moves[:kept], turns[:kept], precondition)
        promise = gradient.dot(direction)
        if promise < tolerance:
            return x, True
        length = 1.0
        while True:
            move = -length * direction
            trial = x + move
            trial_value, trial_gradient = objective(trial)
            if trial_value <= value - _SUFFICIENT_GAIN * length * promise:
                break
            length *= _BACKTRACK
            if length < _SHORTEST_STEP:
                return x, True
        turn = trial_gradient - gradient
        if move.dot(turn) > _LEAST_CURVATURE * length * promise:
            moves[kept], turns[kept] = move, turn
            kept += 1
        x, value, gradient = trial, trial_value, trial_gradient
    return x, False


def ascend(
    objective: Callable[[np.ndarray, bool], tuple[float, np.ndarray]],
    precondition: Callable[[np.ndarray], np.ndarray],
    x: np.ndarray,
    last_at_most: float,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """The maximum of `objective` and its value, with the last parameter between 0 and `last_at_most`.

    `objective(x, refresh)` gives the value and gradient, and renews the preconditioner if asked to.
    The ascent ends when three steps together gain less than `tolerance`, or no step gains at all.
    """
    moves = turns = forgotten = np.empty((0, len(x)))

    def stretched(vector: np.ndarray) -> np.ndarray:
        """Lengthened where the last step met less curvature than the preconditioner expects."""
        stretch = moves[-1] @ turns[-1] / (turns[-1] @ precondition(turns[-1])) if len(moves) else 1.0
        return precondition(vector) * max(1.0, stretch)

    value, gradient = objective(x, True)
    gains = [np.inf] * 3
    for iteration in range(1, _MAX_ITERATIONS + 1):
        free = _free_parameters(x, gradient, last_at_most)
        step = free * _direction(free * gradient, moves, turns, stretched)
        step /= max(1.0, np.abs(step).max() / _LONGEST_MOVE)
        for _ in range(_TRIALS):
            step[-1] = np.clip(step[-1], -x[-1], last_at_most - x[-1])
            new_value, new_gradient = objective(x + step, iteration % _REFRESH_EVERY == 0)
            # Over a short step the gradients measure the gain better than the difference of two noisy values.
            gain = (gradient + new_gradient) @ step / 2
            if gain > 0 and new_value > value - tolerance:
                break
            step /= 4
        else:
            if not len(moves) and np.isfinite(value):
                return x, value
            moves = turns = forgotten
            continue
        turn = free * (gradient - new_gradient)
        if turn @ step > 0:
            moves, turns = np.vstack([moves, step])[-MEMORY:], np.vstack([turns, turn])[-MEMORY:]
        # The gradients' word is taken only as far as the values bear it out, give or take their noise.
        borne_out = max(new_value - value, 0.0) + tolerance / 4
        gains = [*gains[1:], min(gain, borne_out)]
        x, value, gradient = x + step, new_value, new_gradient
        if sum(gains) < tolerance:
            return x, value
    raise MethodError("the item response model did not converge")


def _free_parameters(x: np.ndarray, gradient: np.ndarray, last_at_most: float) -> np.ndarray:
    """1 for each parameter, but 0 for the last while the gradient presses it against a bound."""
    free = np.ones(len(x))
    at_upper_bound = gradient[-1] > 0 and x[-1] >= last_at_most
    at_lower_bound = gradient[-1] <= 0 and x[-1] <= 0
    if at_upper_bound or at_lower_bound:
        free[-1] = 0.0
    return free


def _direction(
    gradient: np.ndarray,
    moves: np.ndarray,
    turns: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The two-loop recursion. `moves` are past changes of the parameters, and `turns` of the gradient."""
    rest, shares = gradient.copy(), np.empty(len(moves))
    _first_loop(rest, moves, turns, shares)
    direction = precondition(rest)
    _second_loop(direction, moves, turns, shares)
    return direction


@kernel
def _first_loop(rest: np.ndarray, moves: np.ndarray, turns: np.ndarray, shares: np.ndarray) -> None:
    """Take out of `rest` what the past steps account for, latest first, and write each one's share."""
    for past in range(len(moves) - 1, -1, -1):
        shares[past] = _inner(moves[past], rest) / _inner(moves[past], turns[past])
        for i in range(len(rest)):
            rest[i] -= shares[past] * turns[past, i]


@kernel
def _second_loop(direction: np.ndarray, moves: np.ndarray, turns: np.ndarray, shares: np.ndarray) -> None:
    """Put those shares back into `direction` as moves, earliest first."""
    for past in range(len(moves)):
        back = _inner(turns[past], direction) / _inner(moves[past], turns[past])
        for i in range(len(direction)):
            direction[i] += (shares[past] - back) * moves[past, i]


@subroutine
def _inner(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
