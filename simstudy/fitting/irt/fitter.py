"""Fit exploratory models of rising dimension to one data set."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, xlogy

from simstudy.fitting.irt.integral import integrate
from simstudy.fitting.irt.nodes import LANES, rules
from simstudy.fitting.irt.posterior import adapt
from simstudy.fitting.optimiser import ascend
from simstudy.model import LOGISTIC_SD, FactorModel
from simstudy.numerics.work import Work
from simstudy.responses import MISSING, Responses

_BLOCKS_A_TASK = 8  # of persons, for one thread at a time
_VARIANTS = 8  # different sets of rules, so that errors do not repeat from block to block
_HIGHEST_ASYMPTOTE = 0.5
_SLOPE_SCALE = 3.0  # of the prior on the length of an item's slopes
_GAIN_PER_ITEM = 0.005  # a fit stops at this gain in log likelihood: 1/200 of a dimension's penalty

# Shells of the integration rule: for fitting, and for the final likelihood. With many items, posteriors are
# nearly normal and a dimension costs more, so fewer do.
_LONG_TEST = 100  # items
_SHELLS_IF_SHORT, _SHELLS_IF_LONG = (8, 48), (4, 12)
# Guessing skews the posteriors, and a coarse rule then biases the asymptote. The likelihood that this loses
# grows as persons / shells^2, and would pass for further dimensions. So a short test's shells are multiplied.
_REFINED_FROM_PERSONS, _MOST_REFINEMENT = 1000, 8

# For the start of a new dimension.
_LEAST_EIGENVALUE = 0.01  # slopes of 0 have no gradient, and would stay there
_STEEPEST_START = 2.0
_LEAST_CHANCE = 1e-12  # it is divided by


@dataclass(frozen=True, eq=False)
class IrtEstimate:
    """A model's parameters, with each person's posterior as the integration last saw it."""

    slopes: np.ndarray  # items x dimensions
    intercepts: np.ndarray
    asymptote: float
    means: np.ndarray  # blocks x dimensions x LANES
    roots: np.ndarray  # blocks x dimensions x dimensions x LANES
    objective: float = -np.inf

    @property
    def dimensions(self) -> int:
        return self.slopes.shape[1]

    def model(self, names: tuple[str, ...]) -> FactorModel:
        """The same model: a'theta plus a logistic error, standardised, and cut at -d."""
        spread = np.sqrt((self.slopes**2).sum(axis=1, keepdims=True) + LOGISTIC_SD**2)
        thresholds = -self.intercepts[:, None] / spread
        return FactorModel(self.slopes / spread, None, thresholds, "logistic", self.asymptote, names=names)


class Fitter:
    """One data set, ready to be fitted."""

    def __init__(self, responses: Responses, work: Work) -> None:
        self._work = work
        self._counts = responses.counts
        self._shares = self._counts / self._counts.sum(axis=1, keepdims=True)
        self._blocks = _blocks(responses)
        self._shells, self._fine_shells = _SHELLS_IF_LONG
        self._refinement = 1.0
        if responses.items < _LONG_TEST:
            self._shells, self._fine_shells = _SHELLS_IF_SHORT
            self._refinement = np.sqrt(responses.persons / _REFINED_FROM_PERSONS).clip(1, _MOST_REFINEMENT)

    def at(self, slopes: np.ndarray, intercepts: np.ndarray, asymptote: float = 0.0) -> IrtEstimate:
        """These parameters, with every posterior still at the prior."""
        blocks, dims = len(self._blocks), slopes.shape[1]
        roots = np.tile(np.eye(dims)[:, :, None], (blocks, 1, 1, LANES))
        return IrtEstimate(slopes, intercepts, asymptote, np.zeros((blocks, dims, LANES)), roots)

    def independence(self) -> IrtEstimate:
        """The model with no dimension."""
        return self.at(np.zeros((len(self._counts), 0)), logit(self._shares[:, 1]))

    def widen(self, fit: IrtEstimate) -> IrtEstimate:
        """A start with one more dimension, along the strongest pattern left in the residuals."""
        roots = np.pad(fit.roots, ((0, 0), (0, 1), (0, 1), (0, 0)))
        roots[:, -1, -1] = 1.0
        slopes = np.column_stack([fit.slopes, self._residual_pattern(fit)])
        means = np.pad(fit.means, ((0, 0), (0, 1), (0, 0)))
        return IrtEstimate(slopes, fit.intercepts, fit.asymptote, means, roots)

    def log_likelihood(self, fit: IrtEstimate) -> float:
        """On finer rules than the fit has seen, so it cannot have adapted to their errors."""
        if fit.dimensions == 0:
            return float(xlogy(self._counts, self._shares).sum())
        return self.evaluate(fit, self._fine_shells, order=0)[0]

    def maximise(self, start: IrtEstimate, guessing: bool) -> IrtEstimate:
        """Maximise the likelihood from `start`; with `guessing`, over a common lower asymptote too."""
        items, dims = start.slopes.shape
        start = replace(start, means=start.means.copy(), roots=start.roots.copy())
        shells = 2 * self._shells if dims == 1 else self._shells  # a shell has two nodes for each dimension
        if guessing:
            shells = round(shells * self._refinement)
        inverses = np.empty((items, dims + 1, dims + 1))
        asymptote_curvature = self._counts.sum() / 4

        def unpack(flat: np.ndarray) -> IrtEstimate:
            table = flat[:-1].reshape(items, dims + 1)
            return replace(
                start, slopes=table[:, :-1].copy(), intercepts=table[:, -1].copy(), asymptote=flat[-1]
            )

        def objective(flat: np.ndarray, refresh: bool) -> tuple[float, np.ndarray]:
            fit = unpack(flat)
            value, gradient, information = self.evaluate(fit, shells, order=2 if refresh else 1)
            # A weak prior on the length of each item's slopes keeps them finite, and favours no rotation.
            spread = _SLOPE_SCALE**2 + (fit.slopes**2).sum(axis=1)
            gradient[:, :dims] -= 2 * fit.slopes / spread[:, None]
            if refresh:
                information += np.tril(information, -1).transpose(0, 2, 1)
                inverses[:] = np.linalg.inv(information + np.eye(dims + 1) * (2 / spread)[:, None, None])
            return value - np.log(spread).sum(), np.append(gradient[:, :-1], gradient[:, -1].sum())

        def precondition(flat: np.ndarray) -> np.ndarray:
            return np.append(inverses @ flat[:-1].reshape(items, dims + 1, 1), flat[-1] / asymptote_curvature)

        first = np.append(np.column_stack([start.slopes, start.intercepts]), start.asymptote)
        highest_asymptote = _HIGHEST_ASYMPTOTE if guessing else 0.0
        best, value = ascend(objective, precondition, first, highest_asymptote, _GAIN_PER_ITEM * items)
        return replace(unpack(best), objective=value)

    def evaluate(self, fit: IrtEstimate, shells: int, order: int) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood; from order 1 its gradient; at order 2 each item's information."""
        items, dims = fit.slopes.shape

        def task(first: int) -> tuple[float, np.ndarray, np.ndarray]:
            total, gradient = 0.0, np.zeros((items, dims + 2))
            information = np.zeros((items, dims + 1, dims + 1))
            model = fit.slopes, fit.intercepts, fit.asymptote
            for block in range(first, min(first + _BLOCKS_A_TASK, len(self._blocks))):
                codes, posterior = self._blocks[block], (fit.means[block], fit.roots[block])
                adapt(codes, *model, *posterior)
                rule = rules(dims, shells, block % _VARIANTS)
                total += integrate(codes, *model, *posterior, *rule, order, gradient, information).sum()
            return total, gradient, information

        parts = self._work.map(task, range(0, len(self._blocks), _BLOCKS_A_TASK))
        totals, gradients, informations = zip(*parts, strict=True)
        return sum(totals), np.sum(gradients, axis=0), np.sum(informations, axis=0)

    def _residual_pattern(self, fit: IrtEstimate) -> np.ndarray:
        """Slopes for a further dimension, from the first eigenvector of the residuals' products."""
        items = len(fit.slopes)
        products, information = np.zeros((items, items)), np.ones(items)
        for x, mean, root in zip(self._blocks, fit.means, fit.roots, strict=True):
            variance = (np.tensordot(fit.slopes, root, 1) ** 2).sum(axis=1)
            # The chance of a 1 without guessing, averaged over the posterior as in `posterior.py`.
            known = expit((fit.slopes @ mean + fit.intercepts[:, None]) / np.sqrt(1 + np.pi / 8 * variance))
            p = np.maximum(fit.asymptote + (1 - fit.asymptote) * known, _LEAST_CHANCE)
            residual = np.where(x == MISSING, 0, (x - p) * known / p)
            products += residual @ residual.T
            information += np.where(x == MISSING, 0, (1 - p) * known**2 / p).sum(axis=1)
        np.fill_diagonal(products, 0.0)
        values, vectors = np.linalg.eigh(products / np.sqrt(np.outer(information, information)))
        size = np.sqrt(max(values[-1], _LEAST_EIGENVALUE) * self._counts.sum(axis=1) / information)
        direction = vectors[:, -1] * np.copysign(1, vectors[:, -1].sum())
        return np.clip(direction * size, -_STEEPEST_START, _STEEPEST_START)


def _blocks(responses: Responses) -> np.ndarray:
    """Blocks x items x LANES. Persons are sorted, so their order in a file cannot matter, and the last
    block is filled with persons who answered nothing and so count for nothing."""
    codes = responses.by_item
    order = np.lexsort(np.concatenate([np.packbits(codes == 1, axis=0), np.packbits(codes == 0, axis=0)]))
    blocks = np.full((math.ceil(len(order) / LANES), len(codes), LANES), MISSING, dtype=np.int8)
    for block, start in zip(blocks, range(0, len(order), LANES), strict=True):
        persons = order[start : start + LANES]
        block[:, : len(persons)] = codes[:, persons]
    return blocks
