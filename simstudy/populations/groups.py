"""Groups of persons that differ in their factors, and items that work differently in them."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from simstudy.errors import InputError, MethodError
from simstudy.group_differences import GroupDifferences
from simstudy.methods import Options, Real, Whole, problem
from simstudy.model import FactorModel
from simstudy.populations.values import (
    Count,
    Numbers,
    Several,
    Value,
    Values,
    draw,
    draw_whole,
    is_positive,
    one_or_several,
    support,
)

MAX_GROUPS = 100
_PER_GROUP = ("shares", "sizes", "means", "sds")
_ROUNDING = 0.02  # three shares of 0.33 add up well enough


class ItemBias(Options):
    """In one `group`, by default the last, the listed `items` or a `count` of random ones work differently.

    `shift` is added to their latent responses, and `loading_change` to the size of their main loading.
    """

    items: Numbers | None = None
    count: Count | None = None
    group: Whole | None = Field(default=None, ge=1)
    shift: Value = 0.0
    loading_change: Value = 0.0

    example: ClassVar[str] = "{items: [3], shift: 0.4}"

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.items is None) == (self.count is None):
            raise problem("give either `items`, a list of their numbers, or a `count` to draw at random.")
        return self

    @property
    def items_needed(self) -> int:
        return max(self.items) if self.items else int(support(self.count or 0)[1])

    def choose(self, items: int, rng: np.random.Generator) -> np.ndarray:
        """The positions of its items among that many, or a `MethodError`."""
        if self.items_needed > items:
            raise MethodError(f"`biased` needs {self.items_needed} items, but there are {items}.")
        if self.items:
            return np.unique(self.items) - 1
        return rng.permutation(items)[: draw_whole(self.count or 0, rng)[0]]


class GroupPlan(Options):
    """Each list has an entry for each group. One of `means` or `sds` is for all the major factors, or is a
    list with a value for each. Groups are `of` single persons, or of whole clusters."""

    count: Whole | None = Field(default=None, ge=2, le=MAX_GROUPS)
    shares: tuple[Annotated[Real, Field(gt=0)], ...] | None = None
    sizes: tuple[Annotated[Whole, Field(ge=1)], ...] | None = None
    means: tuple[Values, ...] | None = None
    sds: tuple[Values, ...] | None = None
    biased: Annotated[tuple[ItemBias, ...], BeforeValidator(one_or_several)] = ()
    of: Literal["persons", "clusters"] = "persons"

    example: ClassVar[str] = "{means: [0, 0.5], biased: {items: [3], shift: 0.4}}"

    @property
    def number(self) -> int:
        """How many groups there are: as stated, as listed, or two."""
        listed = (len(entries) for key in _PER_GROUP if (entries := getattr(self, key)) is not None)
        return self.count or next(listed, 2)

    @property
    def proportions(self) -> np.ndarray:
        relative = np.array(self.shares or self.sizes or [1] * self.number, dtype=float)
        return relative / relative.sum()

    @property
    def concern_factors(self) -> bool:
        """Whether the groups differ in more than shifts of items."""
        return bool(self.means or self.sds or any(bias.loading_change for bias in self.biased))

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if not 2 <= self.number <= MAX_GROUPS:
            raise problem(f"needs 2 to {MAX_GROUPS} groups. List a value for each, as in `means: [0, 0.5]`.")
        for key in _PER_GROUP:
            if (entries := getattr(self, key)) is not None and len(entries) != self.number:
                raise problem(f"lists {len(entries)} for {self.number} groups. Give one for each.", key)
        if self.shares and self.sizes:
            raise problem("give either `shares` or `sizes`.", "sizes")
        if self.shares and abs(sum(self.shares) - 1) > _ROUNDING:
            raise problem(f"should add up to 1, but add up to {sum(self.shares):g}.", "shares")
        for entry in self.sds or ():
            if not all(map(is_positive, entry if isinstance(entry, tuple) else [entry])):
                raise problem("should be above 0, whatever is drawn.", "sds")
        for index, bias in enumerate(self.biased):
            if (bias.group or 0) > self.number:
                raise problem(f"is {bias.group}, but there are {self.number}.", "biased", index, "group")
        return self

    def check_persons(self, persons: int) -> None:
        """Raise `InputError` if a sample of this size cannot be so divided."""
        if self.sizes and sum(self.sizes) != persons:
            raise InputError(
                f"the groups' sizes add up to {sum(self.sizes):,}, but `persons` is {persons:,}. Make them "
                "agree, or give `shares`."
            )

    def counts(self, units: int) -> np.ndarray:
        """How many of these persons or clusters each group has."""
        return np.diff(np.round(self.proportions.cumsum() * units), prepend=0).astype(int)

    def draw_differences(self, model: FactorModel, rng: np.random.Generator) -> GroupDifferences:
        """How the groups differ from this model, or a `MethodError`."""
        if self.concern_factors and not model.dimensions:
            raise MethodError("the groups differ in a factor, but the population has no major one.")
        means = self._by_factor("means", 0.0, model, rng)
        sds = self._by_factor("sds", 1.0, model, rng)
        shifts, changes = np.zeros((2, self.number, model.items))
        main_factor = np.zeros(model.items, dtype=int)
        direction = np.ones(model.items)  # a change is to the size of a loading, whatever its sign
        if model.dimensions:
            main_factor = np.abs(model.loadings[:, : model.dimensions]).argmax(axis=1)
            direction[model.loadings[np.arange(model.items), main_factor] < 0] = -1
        for bias in self.biased:
            group = (bias.group or self.number) - 1
            chosen = bias.choose(model.items, rng)
            shifts[group, chosen] += draw(bias.shift, rng, len(chosen))
            changes[group, chosen] += direction[chosen] * draw(bias.loading_change, rng, len(chosen))
        return GroupDifferences(self.proportions, means, sds, shifts, changes, main_factor)

    def _by_factor(self, key: str, usual: float, model: FactorModel, rng: np.random.Generator) -> np.ndarray:
        """Groups x factors: that setting for the major factors, and the usual value for the others."""
        table = np.full((self.number, model.loadings.shape[1]), usual)
        entries: tuple[Several, ...] = getattr(self, key) or ()
        for group, entry in enumerate(entries):
            if isinstance(entry, tuple) and len(entry) != model.dimensions:
                raise MethodError(
                    f"group {group + 1} has {len(entry)} `{key}` for {model.dimensions} major factors. Give "
                    "one each, or one for all."
                )
            table[group, : model.dimensions] = draw(entry, rng, model.dimensions)
        return table
