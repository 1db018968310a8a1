"""The `factors` population: a common factor model whose parameters are fixed, listed or drawn."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from simstudy.errors import counted
from simstudy.methods import Options, Real, Whole, problem
from simstudy.model import FactorModel, ImpossibleModel, Link
from simstudy.populations.dependence import Pairs, Testlets
from simstudy.populations.distributions import Distribution
from simstudy.populations.facets import Facets
from simstudy.populations.items import ItemPopulation
from simstudy.populations.minor import MinorFactors
from simstudy.populations.values import (
    MAX_ITEMS,
    Several,
    Value,
    Values,
    ValueTable,
    by_depth,
    draw,
    draw_whole,
    is_rows,
    require_one_each,
    support,
    whole_from,
)

_Length = Annotated[Value, whole_from(2, MAX_ITEMS)]
# A draw's work grows as the cube of the factors. The whole trial of this many takes about a second.
_FACTORS_OF_A_FULL_TRIAL = 250
# A population that is possible in half of its draws is then refused once in 1,000 times.
_FEWEST_TRIAL_ATTEMPTS = 10

_FIXED_COUNT = TypeAdapter(Annotated[Whole, Field(ge=0, le=MAX_ITEMS // 2)] | None)
_DRAWN_COUNT = TypeAdapter(Annotated[Value, whole_from(1, MAX_ITEMS // 2)])


def _fixed_or_drawn(entry: Any) -> Any:
    return (_DRAWN_COUNT if isinstance(entry, dict | Distribution) else _FIXED_COUNT).validate_python(entry)


class CrossLoadings(Options):
    """A `share` of the items, evenly spaced, also load on the next factor, on a random one, or on all."""

    loadings: Value
    share: Real = Field(default=1.0, ge=0, le=1)
    factors: Literal["next", "random", "all"] = "next"

    example: ClassVar[str] = "{loadings: 0.3, share: 0.25}"

    def add_to(self, loadings: np.ndarray, own_factor: np.ndarray, rng: np.random.Generator) -> None:
        factors, count = loadings.shape[1], int(self.share * len(own_factor) + 0.5)
        if factors < 2:
            return
        chosen = np.arange(1, count + 1) * len(own_factor) // max(count, 1) - 1
        if self.factors == "all":
            chosen, steps = chosen.repeat(factors - 1), np.tile(np.arange(1, factors), count)
        else:
            steps = rng.integers(1, factors, count) if self.factors == "random" else np.ones(count, dtype=int)
        loadings[chosen, (own_factor[chosen] + steps) % factors] = draw(self.loadings, rng, len(chosen))


class Factors(ItemPopulation):
    method: Literal["factors"] = "factors"
    factors: Annotated[int | Distribution | None, BeforeValidator(_fixed_or_drawn)] = None
    items_per_factor: Annotated[Several, by_depth(_Length, tuple[_Length, ...])] | None = None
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
    def _rows(self) -> Any:
        """The loadings, if they are given as a full matrix."""
        return self.loadings if is_rows(self.loadings) else None

    @property
    def _count(self) -> int:
        """The number of factors, without the general one; the most, if it is drawn."""
        if isinstance(self.factors, Distribution):
            return int(self.factors.support[1])
        if self._rows:
            return len(self._rows[0])
        if self.factors is None and isinstance(self.items_per_factor, tuple):
            return len(self.items_per_factor)
        return self.factors or 0

    @property
    def has_loadings(self) -> bool:
        return self.facets is None or self.facets.verdict == "broad"

    @property
    def trial_attempts(self) -> int:
        work = max(1.0, self._count / _FACTORS_OF_A_FULL_TRIAL) ** 3
        return max(_FEWEST_TRIAL_ATTEMPTS, int(super().trial_attempts / work))

    def check(self) -> None:
        rough = self.minor_factors and self.minor_factors.for_trial()
        ItemPopulation.check(self.model_copy(update={"minor_factors": rough}))

    def item_range(self) -> tuple[int, int]:
        if self._rows:
            return (len(self._rows) + self.noise_items,) * 2
        lengths = self.items_per_factor or ()
        ends = [
            support(length)
            for length in (lengths if isinstance(lengths, tuple) else (lengths,) * self._count)
        ]
        if self.facets:
            ends = [self.facets.length_range] * self._count
        fewest_factors = int(self.factors.support[0]) if isinstance(self.factors, Distribution) else len(ends)
        fewest = int(sum(low for low, _ in ends[:fewest_factors]))
        most = int(sum(high for _, high in ends))
        return fewest + self.noise_items, most + self.noise_items

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if isinstance(self.factors, Distribution):
            self._check_drawn_count(self.factors)
        if self.facets:
            self._check_facets()
        if self._rows:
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
        if has_general and self.dimensions is None:
            raise problem(
                f"needs `dimensions`: 1 if only the general factor is major, {self._count + 1} if all are.",
                "general_loadings",
            )
        require_one_each(self.general_loadings, self._loaded_items(), "items", "general_loadings")
        require_one_each(self.trait_skew, self._count + has_general, "factors", "trait_skew")
        for key in ("dependent_pairs", "testlets"):
            if (sets := getattr(self, key)) and sets.items_needed > fewest:
                raise problem(f"needs {sets.items_needed} items, but a data set may have only {fewest}.", key)
        self.check_items()
        return self

    def _loaded_items(self) -> int | None:
        fewest, most = self.item_range()
        return most - self.noise_items if fewest == most else None

    def _check_drawn_count(self, factors: Distribution) -> None:
        for key in ("items_per_factor", "loadings", "factor_correlations", "trait_skew"):
            require_one_each(getattr(self, key), None, "factors", key)
        if self.general_loadings is not None and self.dimensions not in (None, 1):
            raise problem(
                "can only be 1, the general factor, as the number of factors is drawn.", "dimensions"
            )
        if (self.dimensions or 0) > factors.support[0] + (self.general_loadings is not None):
            raise problem("is more than a data set may have factors. Leave it out.", "dimensions")
        facets_are_major = self.facets and self.facets.verdict == "narrow"
        if self.selection and self.selection.factor and not facets_are_major:
            fewest_major = int(factors.support[0]) if self.dimensions is None else self.dimensions
            if self.selection.factor > fewest_major:
                message = f"a data set may have only {counted(fewest_major, 'major factor')}. Lower it."
                raise problem(message, "selection", "factor")

    def _check_facets(self) -> None:
        if self._rows or not self._count:
            raise problem("needs `factors` of 1 or more, and no full matrix of `loadings`.", "facets")
        for key in ("items_per_factor", "general_loadings", "dimensions"):
            if getattr(self, key) is not None:
                raise problem("does not go with `facets`, which set the items and the levels.", key)

    def _check_loading_matrix(self) -> None:
        for index, row in enumerate(self._rows):
            if len(row) != self._count:
                raise problem(f"has {len(row)} loadings, and the first row {self._count}.", "loadings", index)
        if self.factors not in (None, self._count):
            raise problem(f"is {self.factors}, but `loadings` has {self._count} columns.", "factors")
        for key in ("items_per_factor", "cross_loadings"):
            if getattr(self, key) is not None:
                raise problem("does not go with a full matrix of `loadings`, which says it all.", key)

    def _check_simple_structure(self) -> None:
        if self.factors is None and not self._count:
            raise problem("this key is required, unless `loadings` is a full matrix. Add it.", "factors")
        for key in ("loadings",) if self.facets else ("items_per_factor", "loadings"):
            if self._count and getattr(self, key) is None:
                raise problem("this key is required. Add it.", key)
        require_one_each(self.items_per_factor, self._count, "factors", "items_per_factor")
        items = self._loaded_items()
        if isinstance(self.loadings, tuple) and len(self.loadings) not in (self._count, items):
            by_item = f", or for each of the {items} items" if items else ""
            raise problem(
                f"lists {len(self.loadings)}. Give one for each of the {self._count} factors{by_item}.",
                "loadings",
            )

    def _check_factor_correlations(self) -> None:
        given: Any = self.factor_correlations
        count, key = self._count, "factor_correlations"
        if not is_rows(given):
            require_one_each(given, count * (count - 1) // 2, "pairs of factors", key)
        elif len(given) != count or any(len(row) != count for row in given):
            raise problem(f"should have {count} rows of {count}, one for each factor.", key)
        elif given != tuple(zip(*given, strict=True)) or any(given[k][k] != 1 for k in range(count)):
            raise problem("should be symmetric, with ones on the diagonal.", key)

    def draw_model(self, rng: np.random.Generator) -> FactorModel:
        # The order of these draws is part of every stored result.
        if isinstance(self.factors, Distribution):
            return self.model_copy(update={"factors": int(draw_whole(self.factors, rng)[0])}).draw_model(rng)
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
        lengths = facets.draw_lengths(self._count, rng)
        items_per_factor = tuple(float(of_factor.sum()) for of_factor in lengths)
        upper = self.model_copy(update={"items_per_factor": items_per_factor})._draw_one_level(rng)
        general, group = facets.beside(upper.loadings, upper.communalities, np.concatenate(lengths), rng)
        above, narrow = upper.dimensions, group.shape[1]
        broad = above or narrow  # without a general loading there is one level
        order = np.arange(above + narrow)
        if facets.verdict == "narrow":
            order = np.roll(order, narrow)
        correlations = np.eye(above + narrow)
        correlations[:above, :above] = upper.factor_correlations
        return FactorModel(
            np.hstack([general, group])[:, order],
            correlations[np.ix_(order, order)],
            dimensions=broad if facets.verdict == "broad" else narrow,
            skew=np.pad(upper.skew, (0, narrow))[order],
            broad=broad,
            narrow=narrow,
        )

    def _draw_factors(self, rng: np.random.Generator) -> FactorModel:
        loadings, correlations = self._draw_loadings(rng), self._draw_correlations(rng)
        if self.general_loadings is not None:
            loadings = np.column_stack([draw(self.general_loadings, rng, len(loadings)), loadings])
            correlations = np.pad(correlations, (1, 0))
            correlations[0, 0] = 1
        loadings = np.vstack([loadings, np.zeros((self.noise_items, len(correlations)))])
        return FactorModel(loadings, correlations, skew=draw(self.trait_skew, rng, len(correlations)))

    def _draw_loadings(self, rng: np.random.Generator) -> np.ndarray:
        if self._rows:
            return np.array([draw(row, rng) for row in self._rows])
        if not self._count or self.items_per_factor is None:
            return np.zeros((0, 0))
        lengths = draw_whole(self.items_per_factor, rng, self._count)
        own_factor = np.arange(self._count).repeat(lengths)
        if isinstance(self.loadings, tuple) and len(self.loadings) == self._count:
            by_factor = zip(self.loadings, lengths, strict=True)
            own = np.concatenate([draw(value, rng, length) for value, length in by_factor])
        else:
            own = draw(self.loadings, rng, len(own_factor))
        loadings = np.zeros((len(own), self._count))
        loadings[np.arange(len(own)), own_factor] = own
        if self.cross_loadings:
            self.cross_loadings.add_to(loadings, own_factor, rng)
        return loadings

    def _draw_correlations(self, rng: np.random.Generator) -> np.ndarray:
        given: Any = self.factor_correlations
        if is_rows(given):
            given = tuple(value for k, row in enumerate(given) for value in row[k + 1 :])
        above = ~np.tri(self._count, dtype=bool)
        upper = np.zeros(above.shape)
        upper[above] = draw(given, rng, above.sum())
        return upper + upper.T + np.eye(self._count)


def _distinct_factors(model: FactorModel) -> FactorModel:
    """Factors that correlate perfectly are one, and a factor without a loading is none."""
    correlations = model.factor_correlations
    twins = np.abs(correlations) == 1
    loadings = model.loadings @ (correlations * twins)
    keep = ~np.tril(twins, -1).any(axis=1) & loadings.any(axis=0)
    if keep.all():
        return model
    return FactorModel(loadings[:, keep], correlations[np.ix_(keep, keep)], skew=model.skew[keep])
