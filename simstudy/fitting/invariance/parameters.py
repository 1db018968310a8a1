"""The table of every group's parameters, and each group's standardised solution that follows from it.

Item i's latent response in a group is nu_i + lambda_i eta + error, and it passes the thresholds tau_i. The
factors eta have means alpha and SDs sigma, and delta_i is 1 over the response's SD. So the group has the
loadings delta lambda sigma in a `Pattern`, and the locations delta (tau - nu - lambda alpha). Its other
parameters are the pattern's own. A measurement has delta 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from simstudy.fitting.confirmatory.pattern import Pattern

StepName = Literal["configural", "thresholds", "loadings", "intercepts"]
STEPS: tuple[StepName, ...] = ("configural", "thresholds", "loadings", "intercepts")

_LEAST_STARTING_ERROR = 0.1  # of an error variance: nearer to 0, the start's loadings would be huge


class Constraints(NamedTuple):
    """`own` is groups x parameters. A parameter that is neither a group's own nor `shared` by all is 0."""

    own: np.ndarray
    shared: np.ndarray

    @property
    def free(self) -> int:
        """How many parameters are estimated."""
        return int(self.own.sum() + self.shared.sum())


@dataclass(frozen=True, eq=False)
class ParameterTable:
    """Values are groups x parameters. Those of delta and sigma are logarithms.

    Attributes
    ----------
    owners
        The item of each location.
    unit_errors
        The items whose error variance is 1 in every group. Their delta follows from that.
    """

    pattern: Pattern
    owners: np.ndarray
    groups: int
    unit_errors: np.ndarray

    @cached_property
    def sections(self) -> dict[str, slice]:
        items, factors = self.pattern.keyed.shape
        loadings = self.pattern.sections.loadings.stop
        sizes = {
            "lambda": loadings,
            "others": self.pattern.parameters - loadings,
            "tau": len(self.owners),
            "nu": items,
            "delta": items,
            "alpha": factors,
            "sigma": factors,
        }
        ends = dict(zip(sizes, np.cumsum(list(sizes.values())).tolist(), strict=True))
        return {name: slice(ends[name] - size, ends[name]) for name, size in sizes.items()}

    @property
    def parameters(self) -> int:
        return self.sections["sigma"].stop

    @cached_property
    def places(self) -> dict[str, np.ndarray]:
        """The same sections, as the numbers of their parameters."""
        return {name: np.arange(section.start, section.stop) for name, section in self.sections.items()}

    @cached_property
    def binary(self) -> np.ndarray:
        """Which items have two categories."""
        return (np.bincount(self.owners) == 1) & (not self.pattern.free_variances)

    def at_step(self, step: StepName) -> "ParameterTable":
        """The table in which that step is fitted: from equal loadings on, binary items have unit errors.

        With those variances free, only the spread of the items' difficulties could tell a group's factor SD
        from them, and items of about the same difficulty would leave no solution. The earlier steps do
        without, so that a negative error variance can show.
        """
        return replace(self, unit_errors=self.binary & (step in ("loadings", "intercepts")))

    def constraints(self, step: StepName) -> Constraints:
        """Those of Wu and Estabrook (2016): each step frees what its equalities have made identifiable.

        A binary item's one threshold cannot fix its delta, which is never free.
        """
        own = np.zeros((self.groups, self.parameters), dtype=bool)
        shared = np.zeros(self.parameters, dtype=bool)
        at, reached = self.sections, STEPS[: STEPS.index(step) + 1]
        categorical = not self.pattern.free_variances
        shared[at["tau"]] = "thresholds" in reached
        shared[at["lambda"]] = "loadings" in reached
        # Every group has the parameters up to tau. The first group's later ones stay 0, and set the scale.
        own[:, : at["tau"].stop] = ~shared[: at["tau"].stop]
        if "thresholds" in reached:
            own[1:, at["nu"]] = "intercepts" not in reached
            own[1:, at["delta"]] = categorical & ~self.binary
        if "loadings" in reached:
            own[1:, at["sigma"]] = True
        if "intercepts" in reached:
            own[1:, at["alpha"]] = True
        return Constraints(own, shared)

    def of_item(self, item: int) -> np.ndarray:
        """The places of its intercept and then its loadings."""
        return np.append(self.places["nu"][item], np.flatnonzero(self.pattern.free[0] == item))

    def partial(self, freed: np.ndarray) -> Constraints:
        """The step of intercepts, but each group has its own intercept and loadings of the `freed` items."""
        own, shared = self.constraints("intercepts")
        for item in np.flatnonzero(freed).tolist():
            places = self.of_item(item)
            intercept, loadings = places[0], places[1:]
            own[1:, intercept] = True
            own[:, loadings] = True
            shared[places] = False
        return Constraints(own, shared)

    def start(self, standard: np.ndarray, constraints: Constraints) -> np.ndarray:
        """Values near those that give these standardised solutions, which are groups x their parameters."""
        values, at = np.zeros((self.groups, self.parameters)), self.sections
        values[:, : standard.shape[1]] = standard
        if self.unit_errors.any():
            common = np.square(self.loadings(values)).sum(axis=2).mean(axis=0)
            errors = np.where(self.unit_errors, np.maximum(1 - common, _LEAST_STARTING_ERROR), 1.0)
            values[:, at["lambda"]] /= np.sqrt(errors)[self.pattern.free[0]]
            values[:, at["tau"]] /= np.sqrt(errors)[self.owners]
        values[:, constraints.shared] = values[:, constraints.shared].mean(axis=0)
        return values

    def loadings(self, values: np.ndarray) -> np.ndarray:
        """Groups x items x factors: lambda."""
        loadings = np.zeros((self.groups, *self.pattern.keyed.shape))
        items, factors = self.pattern.free
        loadings[:, items, factors] = values[:, self.sections["lambda"]]
        return loadings

    def correlations(self, values: np.ndarray) -> np.ndarray:
        """Groups x factors x factors."""
        first, second = self.pattern.factor_pairs
        matrices = np.tile(np.eye(self.pattern.keyed.shape[1]), (self.groups, 1, 1))
        matrices[:, first, second] = matrices[:, second, first] = values[
            :, self.pattern.sections.between_factors
        ]
        return matrices

    def standardised(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's values of the pattern and then its locations; and the derivatives of those."""
        at, places, owners, (items, factors) = self.sections, self.places, self.owners, self.pattern.free
        loadings, means = self.loadings(values), values[:, at["alpha"]]
        spreads = np.exp(values[:, at["sigma"]])
        deltas, delta_slopes = self._deltas(values, loadings * spreads[:, None], spreads)
        centres = values[:, at["nu"]] + np.vecdot(loadings, means[:, None])
        stretch, cut_stretch = deltas[:, items] * spreads[:, factors], deltas[:, owners]
        standard = values[:, : at["tau"].stop].copy()
        standard[:, at["lambda"]] *= stretch
        standard[:, at["tau"]] = cut_stretch * (values[:, at["tau"]] - centres[:, owners])

        # Groups x standardised values x parameters. First what acts through delta, then what acts directly.
        slopes = np.zeros((*standard.shape, self.parameters))
        rows, cuts = places["lambda"], places["tau"]
        if delta_slopes is None:
            slopes[:, rows, places["delta"][items]] = standard[:, rows]
            slopes[:, cuts, places["delta"][owners]] = standard[:, cuts]
        else:
            slopes[:, at["lambda"]] = standard[:, rows, None] * delta_slopes[:, items]
            slopes[:, at["tau"]] = standard[:, cuts, None] * delta_slopes[:, owners]
        slopes[:, rows, rows] += stretch
        slopes[:, rows, places["sigma"][factors]] += standard[:, rows]
        slopes[:, places["others"], places["others"]] = 1.0
        slopes[:, cuts, cuts] = cut_stretch
        slopes[:, cuts, places["nu"][owners]] = -cut_stretch
        slopes[:, at["tau"], at["alpha"]] = -cut_stretch[:, :, None] * loadings[:, owners]
        cut, loading = self._cuts_and_loadings
        slopes[:, cuts[cut], loading] -= cut_stretch[:, cut] * means[:, factors[loading]]
        return standard, slopes

    @cached_property
    def _cuts_and_loadings(self) -> tuple[np.ndarray, ...]:
        """The pairs of a location and a loading that belong to one item."""
        return np.nonzero(self.owners[:, None] == self.pattern.free[0])

    def _deltas(
        self, values: np.ndarray, scaled: np.ndarray, spreads: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Groups x items; and, if there are `unit_errors`, the derivatives of their logarithms.

        `scaled` is lambda sigma.
        """
        at, tied = self.sections, self.unit_errors
        deltas = np.exp(values[:, at["delta"]])
        if not tied.any():
            return deltas, None
        (items, factors), (first, second) = self.pattern.free, self.pattern.factor_pairs
        structure = scaled @ self.correlations(values)
        deltas[:, tied] = 1 / np.sqrt(1 + np.vecdot(structure, scaled)[:, tied])
        # A tied log delta falls by delta squared times the rise of half the item's common variance.
        slopes = np.zeros((*deltas.shape, self.parameters))
        slopes[:, items, self.places["lambda"]] = structure[:, items, factors] * spreads[:, factors]
        slopes[:, :, self.pattern.sections.between_factors] = scaled[:, :, first] * scaled[:, :, second]
        slopes[:, :, at["sigma"]] = structure * scaled
        slopes *= -(tied * deltas**2)[:, :, None]
        slopes[:, ~tied, self.places["delta"][~tied]] = 1.0
        return deltas, slopes
