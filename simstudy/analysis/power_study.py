"""The study behind a power analysis: populations made from the fitted model, as a config states them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simstudy.analysis.likeness import items_like, rounded
from simstudy.errors import InputError, option
from simstudy.methods import Method
from simstudy.models.exploratory import ExploratoryFit
from simstudy.retention import Recipe

CORRELATIONS = (0.5, 0.7, 0.85)
FEWEST_ITEMS = 3  # that make a factor
REPLICATIONS = 100  # a share near 80% then has a standard error of 4 points

Case = float | None  # the correlation of the further factor; None for the model as fitted


@dataclass(frozen=True, eq=False)
class PowerStudy:
    factors: ExploratoryFit
    persons: int
    recipe: Recipe
    seed: int

    @cached_property
    def host(self) -> int:
        """The factor with most items, which the further one correlates with."""
        return int(np.bincount(self.factors.main_factors).argmax())

    @cached_property
    def moved(self) -> list[int]:
        """The items that go to the further factor: an equal share of all, from the longest factors and
        evenly spread over their loadings. Empty if that cannot leave three items to each."""
        main_factors, count = self.factors.main_factors, self.factors.count
        lengths = np.bincount(main_factors, minlength=count)
        left = lengths.copy()
        for _ in range(len(main_factors) // (count + 1)):
            if left.max() > FEWEST_ITEMS:
                left[left.argmax()] -= 1
        moved: list[int] = []
        for factor, given in enumerate(lengths - left):
            ranked = [item for item in self.factors.order.tolist() if main_factors[item] == factor]
            # The middle item of each of `given` equal stretches.
            moved += [ranked[(2 * place + 1) * len(ranked) // (2 * given)] for place in range(given)]
        return sorted(moved) if len(moved) >= FEWEST_ITEMS else []

    @property
    def cases(self) -> list[Case]:
        return [None, *(CORRELATIONS if self.moved else ())]

    def config(self, sizes: Mapping[Case, Sequence[int]] | None = None) -> dict[str, Any]:
        """The config for the given sample sizes of each case; or for the user's own, in every case."""
        sizes = sizes or {case: [self.persons] for case in self.cases}
        designs = [
            {"persons": sorted(persons), "further_factor": {str(case or "none"): self._structure(case)}}
            for case, persons in sizes.items()
        ]
        return {
            "name": "power",
            "seed": self.seed,
            "replications": REPLICATIONS,
            "analysis": self._methods(),
            "design": designs,
            "population": {
                "loadings": "$further_factor.loadings",
                "factor_correlations": "$further_factor.correlations",
                "dimensions": "$further_factor.dimensions",
                **items_like(self.factors),
            },
        }

    def _structure(self, correlation: Case) -> dict[str, Any]:
        """One case's loadings, factor correlations and true count, as the config states them."""
        loadings, correlations = self.factors.loadings, self.factors.correlations
        if correlation is not None:
            # The further factor is `correlation` times its host, plus a part of its own.
            with_others = correlation * correlations[self.host]
            correlations = np.block([[correlations, with_others[:, None]], [with_others, 1]])
            loadings = np.pad(loadings, ((0, 0), (0, 1)))
            # A moved item keeps its communality and its direction.
            alone = np.copysign(np.sqrt(self.factors.model.communalities), self.factors.main_loadings)
            loadings[self.moved] = 0
            loadings[self.moved, -1] = alone[self.moved]
        return {
            "dimensions": len(correlations),
            "correlations": rounded(correlations),
            "loadings": rounded(loadings),
        }

    def _methods(self) -> dict[str, Any]:
        recipe = self.recipe
        return {
            "estimators": [_entry(recipe.estimator)],
            "smoothers": [_entry(recipe.smoother)],
            "rules": [_entry(recipe.rule)],
        }


def require_study(study: PowerStudy | None) -> PowerStudy:
    if study is None:
        raise InputError(
            "A power analysis and its study simulate from the fitted factors, and here there are none. "
            "Leave them out to see the verdict, or simulate from the best single factor with "
            f"{option('factors', 1)}."
        )
    return study


def _entry(method: Method) -> str | dict[str, Any]:
    options = method.model_dump(mode="json", exclude_defaults=True, exclude={"method"})
    return {"method": method.method, **options} if options else method.method
