"""The `factors` population: a common factor model whose parameters are fixed, listed or drawn."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from simstudy.errors import counted
from simstudy.methods import Whole, problem
from simstudy.model import FactorModel, ImpossibleModel, Link
from simstudy.populations.cross_loadings import CrossLoadings
from simstudy.populations.dependence import Pairs, Testlets
from simstudy.populations.distributions import Distribution
from simstudy.populations.facets import Facets
from simstudy.populations.items import ItemPopulation
from simstudy.populations.minor import MinorFactors
from simstudy.populations.values import (
    MAX_ITEMS,
    Lengths,
    Value,
    Values,
    ValueTable,
    draw,
    draw_whole,
    is_rows,
    require_one_each,
    support,
    whole_from,
)

# A draw's work grows as the cube of the factors. The whole trial of this many takes about a second.
_FACTORS_OF_A_FULL_TRIAL = 250
# A population that is possible in half of its draws is then refused once in 1,000 times.
_FEWEST_TRIAL_ATTEMPTS = 10

_FIXED_COUNT = TypeAdapter(Annotated[Whole, Field(ge=0, le=MAX_ITEMS // 2)] | None)
_DRAWN_COUNT = TypeAdapter(Annotated[Value, whole_from(1, MAX_ITEMS // 2)])


def _fixed_or_drawn(entry: Any) -> Any:
    return (_DRAWN_COUNT if isinstance(entry, dict | Distribution) else _FIXED_COUNT).validate_python(entry)


class Factors(ItemPopulation):
    method: Literal["factors"] = "factors"
    factors: Annotated[int | Distribution | None, BeforeValidator(_fixed_or_drawn)] = None
    items_per_factor: Lengths | None = None
    loadings: ValueTable | None = None
    factor_correlations: ValueTable = 0.0
    cross_loadings: CrossLoadings | None = None
    general_loadings: Values | None = None
    facets: Facets | None = None
    noise_items: Whole = Field(default=0, ge=0, le=MAX_ITEMS)
    dimensions: Whole | None = Field(default=None, ge=0)
    link: Link = "normal"
    trait_skew: Values = 0.0
    minor_factors: MinorFactors | None = None
    dependent_pairs: Pairs | None = None
    testlets: Testlets | None = None

    citation: ClassVar[str] = (
        "the common factor model, with minor factors after Tucker, Koopman & Linn (1969)"
    )

    @property
    def _loading_rows(self) -> Any:
        """The loadings, if they are given as a full matrix; otherwise None."""
        return self.loadings if is_rows(self.loadings) else None

    @property
    def _factor_count(self) -> int:
        """The number of factors, without the general one; the most, if it is drawn."""
        if isinstance(self.factors, Distribution):
            return int(self.factors.support[1])
        if self._loading_rows:
            return len(self._loading_rows[0])
        if self.factors is None and isinstance(self.items_per_factor, tuple):
            return len(self.items_per_factor)
        return self.factors or 0

    @property
    def has_loadings(self) -> bool:
        return self.facets is None or self.facets.verdict == "broad"

    @property
    def trial_attempts(self) -> int:
        work = max(1.0, self._factor_count / _FACTORS_OF_A_FULL_TRIAL) ** 3
        return max(_FEWEST_TRIAL_ATTEMPTS, int(super().trial_attempts / work))

    def check(self) -> None:
        rough = self.minor_factors and self.minor_factors.for_trial()
        ItemPopulation.check(self.model_copy(update={"minor_factors": rough}))

    def item_range(self) -> tuple[int, int]:
        if self._loading_rows:
            items = len(self._loading_rows) + self.noise_items
            return items, items
        ranges = self._length_ranges()
        fewest_factors = (
            int(self.factors.support[0]) if isinstance(self.factors, Distribution) else len(ranges)
        )
        fewest = int(sum(low for low, _ in ranges[:fewest_factors]))
        most = int(sum(high for _, high in ranges))
        return fewest + self.noise_items, most + self.noise_items

    def _length_ranges(self) -> list[tuple[float, float]]:
        """For each factor of a simple structure, its fewest and its most items."""
        if self.facets:
            return [self.facets.length_range] * self._factor_count
        if isinstance(self.items_per_factor, tuple):
            return [support(length) for length in self.items_per_factor]
        return [support(self.items_per_factor or 0)] * self._factor_count

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if isinstance(self.factors, Distribution):
            self._check_drawn_count(self.factors)
        if self.facets:
            self._check_facets()
        if self._loading_rows:
            self._check_loading_matrix()
        else:
            self._check_simple_structure()
        self._check_factor_correlations()
        fewest, most = self.item_range()
        if fewest < 2:
            raise problem("needs at least 2 items. Without factors, give `noise_items: 8`, say.")
        if most > MAX_ITEMS:
            raise problem(f"{most:,} items are over the limit of {MAX_ITEMS:,}. Use fewer.")
        has_general = self.general_loadings is not None
        with_general = self._factor_count + has_general
        if has_general and self.dimensions is None:
            raise problem(
                f"needs `dimensions`: 1 if only the general factor is major, {with_general} if all are.",
                "general_loadings",
            )
        require_one_each(self.general_loadings, self._loaded_items(), "items", "general_loadings")
        require_one_each(self.trait_skew, with_general, "factors", "trait_skew")
        for key in ("dependent_pairs", "testlets"):
            if (sets := getattr(self, key)) and sets.items_needed > fewest:
                raise problem(f"needs {sets.items_needed} items, but a data set may have only {fewest}.", key)
        self.check_items()
        return self

    def _loaded_items(self) -> int | None:
        """The number of items without the noise items, or None if it is drawn."""
        fewest, most = self.item_range()
        return most - self.noise_items if fewest == most else None

    def _check_drawn_count(self, factors: Distribution) -> None:
        for key in ("items_per_factor", "loadings", "factor_correlations", "trait_skew"):
            require_one_each(getattr(self, key), None, "factors", key)
        if self.general_loadings is not None and self.dimensions not in (None, 1):
            raise problem(
                "can only be 1, the general factor, as the number of factors is drawn.", "dimensions"
            )
        fewest = int(factors.support[0])
        if self.general_loadings is None and (self.dimensions or 0) > fewest:
            raise problem("is more than a data set may have factors. Leave it out.", "dimensions")
        facets_are_major = self.facets and self.facets.verdict == "narrow"
        if self.selection and self.selection.factor and not facets_are_major:
            fewest_major = fewest if self.dimensions is None else self.dimensions
            if self.selection.factor > fewest_major:
                message = f"a data set may have only {counted(fewest_major, 'major factor')}. Lower it."
                raise problem(message, "selection", "factor")

    def _check_facets(self) -> None:
        if self._loading_rows or not self._factor_count:
            raise problem("needs `factors` of 1 or more, and no full matrix of `loadings`.", "facets")
        for key in ("items_per_factor", "general_loadings", "dimensions"):
            if getattr(self, key) is not None:
                raise problem("does not go with `facets`, which set the items and the levels.", key)

    def _check_loading_matrix(self) -> None:
        for index, row in enumerate(self._loading_rows):
            if len(row) != self._factor_count:
                raise problem(
                    f"has {len(row)} loadings, and the first row {self._factor_count}.", "loadings", index
                )
        if self.factors not in (None, self._factor_count):
            raise problem(f"is {self.factors}, but `loadings` has {self._factor_count} columns.", "factors")
        for key in ("items_per_factor", "cross_loadings"):
            if getattr(self, key) is not None:
                raise problem("does not go with a full matrix of `loadings`, which says it all.", key)

    def _check_simple_structure(self) -> None:
        if self.factors is None and not self._factor_count:
            raise problem("this key is required, unless `loadings` is a full matrix. Add it.", "factors")
        required = ("loadings",) if self.facets else ("items_per_factor", "loadings")
        for key in required:
            if self._factor_count and getattr(self, key) is None:
                raise problem("this key is required. Add it.", key)
        require_one_each(self.items_per_factor, self._factor_count, "factors", "items_per_factor")
        count, items = self._factor_count, self._loaded_items()
        if isinstance(self.loadings, tuple) and len(self.loadings) not in (count, items):
            by_item = f", or for each of the {items} items" if items else ""
            message = f"lists {len(self.loadings)}. Give one for each of the {count} factors{by_item}."
            raise problem(message, "loadings")

    def _check_factor_correlations(self) -> None:
        given: Any = self.factor_correlations
        count, key = self._factor_count, "factor_correlations"
        if not is_rows(given):
            require_one_each(given, count * (count - 1) // 2, "pairs of factors", key)
        elif len(given) != count or any(len(row) != count for row in given):
            raise problem(f"should have {count} rows of {count}, one for each factor.", key)
        elif given != tuple(zip(*given, strict=True)) or any(given[k][k] != 1 for k in range(count)):
            raise problem("should be symmetric, with ones on the diagonal.", key)

    def draw_model(self, rng: np.random.Generator) -> FactorModel:
        # The order of these draws is part of every stored result.
        if isinstance(self.factors, Distribution):
            count = int(draw_whole(self.factors, rng)[0])
            return self.model_copy(update={"factors": count}).draw_model(rng)
        major = self._draw_levels(self.facets, rng) if self.facets else self._draw_one_level(rng)
        # Facets are part of the model that the minor factors are misfit to, whichever level is the verdict.
        fitted = major.loadings.shape[1] if self.facets else major.dimensions
        unique = np.maximum(1 - major.communalities, 0)
        misfit = [
            sets.error_loadings(major.items, rng) * np.sqrt(unique)[:, None]
            for sets in (self.dependent_pairs, self.testlets)
            if sets
        ]
        if self.minor_factors:
            known = np.hstack([major.orthogonal_loadings, *misfit])
            misfit.append(self.minor_factors.loadings(known, unique, fitted, rng))
        return FactorModel(
            np.hstack([major.loadings, *misfit]),
            major.factor_correlations,
            link=self.link,
            dimensions=major.dimensions,
            broad=major.broad,
            narrow=major.narrow,
            skew=major.skew,
            **self.draw_items(major.items, rng),
        )

    def _draw_one_level(self, rng: np.random.Generator) -> FactorModel:
        """The factors, with the stated number of them as major."""
        model = _distinct_factors(self._draw_factors(rng))
        if self.dimensions is None:
            return model
        if self.dimensions > model.dimensions:
            raise ImpossibleModel(
                f"dimensions is {self.dimensions}, but the distinct factors with loadings number "
                f"{model.dimensions}. Lower it, or leave it out."
            )
        return FactorModel(
            model.loadings, model.factor_correlations, dimensions=self.dimensions, skew=model.skew
        )

    def _draw_levels(self, facets: Facets, rng: np.random.Generator) -> FactorModel:
        """The factors and their facets, with those of the verdict's level first."""
        lengths = facets.draw_lengths(self._factor_count, rng)
        items_per_factor = tuple(float(of_factor.sum()) for of_factor in lengths)
        upper = self.model_copy(update={"items_per_factor": items_per_factor})._draw_one_level(rng)
        general, of_facets = facets.draw_loadings(upper, np.concatenate(lengths), rng)
        narrow = of_facets.shape[1]
        broad = upper.dimensions or narrow  # without a general loading there is one level
        order = np.arange(upper.dimensions + narrow)
        if facets.verdict == "narrow":
            order = np.roll(order, narrow)
        correlations = np.eye(len(order))
        correlations[: upper.dimensions, : upper.dimensions] = upper.factor_correlations
        return FactorModel(
            np.hstack([general, of_facets])[:, order],
            correlations[np.ix_(order, order)],
            dimensions=broad if facets.verdict == "broad" else narrow,
            skew=np.pad(upper.skew, (0, narrow))[order],
            broad=broad,
            narrow=narrow,
        )

    def _draw_factors(self, rng: np.random.Generator) -> FactorModel:
        """The factors as they are stated, with any general one first."""
        loadings, correlations = self._draw_loadings(rng), self._draw_correlations(rng)
        if self.general_loadings is not None:
            loadings = np.column_stack([draw(self.general_loadings, rng, len(loadings)), loadings])
            correlations = np.pad(correlations, (1, 0))
            correlations[0, 0] = 1
        loadings = np.vstack([loadings, np.zeros((self.noise_items, len(correlations)))])
        return FactorModel(loadings, correlations, skew=draw(self.trait_skew, rng, len(correlations)))

    def _draw_loadings(self, rng: np.random.Generator) -> np.ndarray:
        """Items x factors, without the noise items and the general factor."""
        if self._loading_rows:
            return np.array([draw(row, rng) for row in self._loading_rows])
        if not self._factor_count or self.items_per_factor is None:
            return np.zeros((0, 0))
        lengths = draw_whole(self.items_per_factor, rng, self._factor_count)
        own_factor = np.arange(self._factor_count).repeat(lengths)
        if isinstance(self.loadings, tuple) and len(self.loadings) == self._factor_count:
            by_factor = zip(self.loadings, lengths, strict=True)
            own = np.concatenate([draw(value, rng, length) for value, length in by_factor])
        else:
            own = draw(self.loadings, rng, len(own_factor))
        loadings = np.zeros((len(own), self._factor_count))
        loadings[np.arange(len(own)), own_factor] = own
        if self.cross_loadings:
            self.cross_loadings.add_to(loadings, own_factor, rng)
        return loadings

    def _draw_correlations(self, rng: np.random.Generator) -> np.ndarray:
        given: Any = self.factor_correlations
        if is_rows(given):
            given = tuple(value for k, row in enumerate(given) for value in row[k + 1 :])
        above = ~np.tri(self._factor_count, dtype=bool)
        upper = np.zeros(above.shape)
        upper[above] = draw(given, rng, above.sum())
        return upper + upper.T + np.eye(self._factor_count)


def _distinct_factors(model: FactorModel) -> FactorModel:
    """The model with perfectly correlated factors merged into the first, and without any that is empty."""
    correlations = model.factor_correlations
    twins = np.abs(correlations) == 1
    loadings = model.loadings @ (correlations * twins)
    has_earlier_twin = np.tril(twins, -1).any(axis=1)
    keep = ~has_earlier_twin & loadings.any(axis=0)
    if keep.all():
        return model
    return FactorModel(loadings[:, keep], correlations[np.ix_(keep, keep)], skew=model.skew[keep])
