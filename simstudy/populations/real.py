"""The `data` population: persons, scales and items of a real file, drawn without replacement."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, JsonValue, PrivateAttr, model_validator

from simstudy.errors import InputError, MethodError, counted, suggestion
from simstudy.methods import Options, Text, Whole, problem
from simstudy.model import MAX_CUTS
from simstudy.numerics import seeds
from simstudy.populations.base import Columns, DataSet, Population, Shape
from simstudy.populations.faults import Administration, AnyFaults, require_reversed_items
from simstudy.populations.faults.administration import NO_SCALE
from simstudy.populations.item_bank import MEASURED, ItemBank
from simstudy.populations.values import (
    MAX_ITEMS,
    Drawn,
    Lengths,
    Share,
    Value,
    by_depth,
    draw,
    draw_whole,
    one_or_several,
    support,
    whole_from,
)
from simstudy.responses import MISSING, Responses

_ScaleCount = Annotated[Value, whole_from(1, MAX_ITEMS)]
_Names = Annotated[tuple[Text, ...], Field(min_length=1)]
_Words = Annotated[tuple[Text, ...], BeforeValidator(one_or_several)]
# A study of all a file's persons may lose a few, who answered none of the items drawn. With fewer than this
# share, a row's `persons` would mislead.
_NEARLY_ALL = 0.98
# These find a shortfall that one draw in 30 has, 19 times in 20. A rarer one fails its rows.
_TRIALS_OF_THE_GAPS = 100


class ReadingOptions(Options):
    """How to read the file: the options of `analyze` that have these names."""

    header: bool | None = None
    sheet: Text | None = None
    sep: str | None = None
    long: _Words = ()
    key: _Words = ()
    columns: _Words = ()
    exclude: _Words = ()
    ids: _Words = ()
    missing: _Words = ()
    order: _Words = ()
    keep_codes: bool = False

    example: ClassVar[str] = "{missing: [-9]}"


class RealData(Population):
    """`factors` is how many of the key's `scales` to draw, or lists them. By default all are taken whole.

    The config reads the files that `data` and `scales` name, and hands them over with `drawing_from`.
    """

    method: Literal["data"] = "data"
    data: str = Field(min_length=1)
    scales: JsonValue = None
    reading: ReadingOptions = ReadingOptions()
    factors: Annotated[Drawn | tuple[str, ...], by_depth(_ScaleCount, _Names)] | None = None
    items_per_factor: Lengths | None = None
    dimensions: Whole | None = Field(default=None, ge=0)
    categories: Whole | None = Field(default=None, ge=2, le=MAX_CUTS + 1)
    missing: Share = 0.0
    faults: AnyFaults = ()

    _bank: ItemBank | None = PrivateAttr(default=None)

    citation: ClassVar[str] = "the user's own responses"

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if self.scales is None and (self.dimensions is None or self.factors is not None):
            message = "this key is required: name the file's key. Or state `dimensions`, without `factors`."
            raise problem(message, "scales")
        if not isinstance(self.scales, str | dict | None):
            raise problem("needs the name of a key's file, or `Scale: [items]` entries.", "scales")
        if isinstance(self.factors, tuple) and len(set(self.factors)) < len(self.factors):
            raise problem("names a scale twice. Remove one.", "factors")
        return self

    def drawing_from(self, bank: ItemBank | None) -> Self:
        """A copy that draws from this bank."""
        twin = self.model_copy()
        twin._bank = bank
        return twin

    @property
    def bank(self) -> ItemBank:
        if self._bank is None:
            raise InputError(f"A stored study does not hold the responses of {self.data}. Run its config.")
        return self._bank

    @property
    def has_model(self) -> bool:
        return False

    @property
    def has_loadings(self) -> bool:
        return False

    def definition(self) -> dict[str, Any]:
        """The files stand for what they hold, so they may be moved or renamed."""
        files = ("data", "scales", "reading")
        settings = {key: value for key, value in super().definition().items() if key not in files}
        return settings | {"data": self.bank.file_digest, "as_read": self.bank.digest}

    @property
    def _pool(self) -> list[int]:
        """The scales that a data set may have."""
        if isinstance(self.factors, tuple):
            return [self.bank.scales.index(name) for name in self.factors]
        return list(range(len(self.bank.scales)))

    @property
    def _scale_range(self) -> tuple[int, int]:
        """The fewest and the most scales of a data set."""
        if self.factors is None or isinstance(self.factors, tuple):
            return len(self._pool), len(self._pool)
        fewest, most = support(self.factors)
        return int(fewest), int(most)

    @property
    def _lengths(self) -> dict[int, Drawn | None]:
        """How many items to draw from each scale of the pool. None takes them all."""
        given = self.items_per_factor
        if isinstance(given, tuple):
            return dict(zip(self._pool, given, strict=True))
        return dict.fromkeys(self._pool, given)

    @property
    def _item_sets(self) -> list[np.ndarray]:
        """The items of each scale of the pool. If every data set has all the scales, they are one set."""
        by_scale = [self.bank.members(scale) for scale in self._pool]
        return by_scale if self._scale_range[0] < len(by_scale) else [np.unique(np.concatenate(by_scale))]

    def check(self) -> None:
        self._check_scales()
        self._check_lengths()
        if (self.dimensions or 0) > (fewest := self._item_range[0]):
            raise problem(f"cannot be more than the {fewest} items of a data set.", "dimensions")
        bank = self.bank
        items = np.concatenate(self._item_sets)
        if MEASURED not in bank.categories[items] and (self.categories or 0) > bank.categories[items].max():
            raise problem(
                f"can only merge categories, and the items have at most {bank.categories[items].max()}. "
                "Lower it, or leave it out.",
                "categories",
            )
        if (bank.signs[:, self._pool] >= 0).all():
            require_reversed_items(self.faults, "faults")
        super().check()

    def _check_scales(self) -> None:
        known = self.bank.scales
        named = self.factors if isinstance(self.factors, tuple) else ()
        for index, name in enumerate(named):
            if name not in known:
                raise problem(f"the key has no scale '{name}'. {suggestion(name, known)}", "factors", index)
        if (most := self._scale_range[1]) > len(known):
            raise problem(f"asks for {most} scales, but the key has {len(known)}. Lower it.", "factors")

    def _check_lengths(self) -> None:
        bank, given, pool = self.bank, self.items_per_factor, self._pool
        if isinstance(given, tuple) and len(given) != len(pool):
            message = f"lists {len(given)} for {counted(len(pool), 'scale')}. Give one each, or one for all."
            raise problem(message, "items_per_factor")
        # An item of two scales may have gone to the other one.
        shared = (np.count_nonzero(bank.signs[:, pool], axis=1) > 1) & (self._scale_range[1] > 1)
        for scale, length in self._lengths.items():
            members = bank.members(scale)
            own = len(members) - shared[members].sum()
            if length is not None and support(length)[1] > own:
                which = " that are in no other" if own < len(members) else ""
                raise problem(
                    f"asks for {support(length)[1]:g} items, but scale {bank.scales[scale]} has "
                    f"{own}{which}. Lower it, or list a number for each scale.",
                    "items_per_factor",
                )

    def check_persons(self, persons: int) -> None:
        available = min(len(self.bank.respondents(items)) for items in self._item_sets)
        if persons > available:
            which = "" if available == self.bank.responses.persons else " to a scale that may be drawn"
            raise InputError(
                f"`persons` is {persons:,}, but {self.data} has the responses of only {available:,}{which}, "
                "and nobody is drawn twice. Lower `persons`."
            )
        if self.bank.responses.complete:
            return
        rng = seeds.stream("trial")
        try:
            for _ in range(_TRIALS_OF_THE_GAPS):
                drawn = self._draw_items(self._draw_scales(rng), rng) != NO_SCALE
                self._respondents(np.flatnonzero(drawn), persons)
        except MethodError as error:
            raise InputError(str(error)) from None

    def _respondents(self, items: np.ndarray, persons: int) -> np.ndarray:
        """Those who answered one of these items, or a `MethodError` if they are too few."""
        respondents = self.bank.respondents(items)
        if len(respondents) < _NEARLY_ALL * persons:
            raise MethodError(
                f"`persons` is {persons:,}, but only {len(respondents):,} answered any of the items in one "
                "draw. Lower `persons`, or draw more items."
            )
        return respondents

    def shapes(self) -> list[Shape]:
        most_categories = dict.fromkeys(
            None if MEASURED in counts else int(counts.max())
            for counts in map(self._categories_of, self._item_sets)
        )
        return [Shape(items, most) for items in sorted(set(self._item_range)) for most in most_categories]

    @property
    def _item_range(self) -> tuple[int, int]:
        """The fewest and the most items of a data set."""
        length_ranges = [
            support(len(self.bank.members(scale)) if length is None else length)
            for scale, length in self._lengths.items()
        ]
        shortest, longest = np.sort(length_ranges, axis=0).T
        fewest_scales, most_scales = self._scale_range
        fewest, most = int(shortest[:fewest_scales].sum()), int(longest[-most_scales:].sum())
        distinct = len(np.unique(np.concatenate(self._item_sets)))  # an item may be in two scales
        return min(fewest, distinct), min(most, distinct)

    def _categories_of(self, items: np.ndarray) -> np.ndarray:
        """Their numbers of categories in a data set."""
        in_file = self.bank.categories[items]
        if self.categories is None:
            return in_file
        return np.where(in_file == MEASURED, self.categories, np.minimum(in_file, self.categories))

    def draw_clean(self, persons: int, rng: np.random.Generator) -> "RealSample":
        # The order of these draws is part of every stored result.
        bank, scales = self.bank, self._draw_scales(rng)
        scale_of_item = self._draw_items(scales, rng)
        items = np.flatnonzero(scale_of_item != NO_SCALE)
        respondents = self._respondents(items, persons)
        chosen = respondents[rng.choice(len(respondents), min(persons, len(respondents)), replace=False)]
        names = tuple(bank.responses.names[item] for item in items)
        values = np.array(Responses(bank.responses.by_item[np.ix_(items, chosen)], names).as_floats())
        categories = self._categories_of(items)
        for row in np.flatnonzero(categories != bank.categories[items]):
            values[row] = _coarser(values[row], bank, items[row], categories[row])
        if self.missing:
            values[rng.random(values.shape) < draw(self.missing, rng, len(items))[:, None]] = np.nan
        if np.isnan(values).all():
            raise MethodError("no response is left. Lower `missing`.")
        if MEASURED not in categories:
            values = np.nan_to_num(values, nan=MISSING).astype(np.int8)
        return RealSample(
            Responses(values, names),
            len(scales) if self.dimensions is None else self.dimensions,
            tuple(bank.scales[scale] for scale in scales),
            scale=np.array([scales.index(scale) for scale in scale_of_item[items]]),
            reverse_worded=bank.signs[items, scale_of_item[items]] < 0,
            categories=categories,
            lines=bank.lines[chosen],
        )

    def _draw_scales(self, rng: np.random.Generator) -> list[int]:
        if self.factors is None or isinstance(self.factors, tuple):
            return self._pool
        count = draw_whole(self.factors, rng)[0]
        return sorted(rng.choice(self._pool, count, replace=False).tolist())

    def _draw_items(self, scales: list[int], rng: np.random.Generator) -> np.ndarray:
        """For each of the file's items, the scale that it is drawn for, or NO_SCALE."""
        scale_of_item = np.full(self.bank.responses.items, NO_SCALE)
        for scale in scales:
            members, length = self.bank.members(scale), self._lengths[scale]
            free = members[scale_of_item[members] == NO_SCALE]
            if length is not None:
                free = rng.choice(free, draw_whole(length, rng)[0], replace=False)
            scale_of_item[free] = scale
        return scale_of_item

    def administration(self, clean: DataSet) -> Administration:
        """The file tells each item's scale, direction and categories, whatever this sample shows of them."""
        assert isinstance(clean, RealSample)
        given = super().administration(clean)
        measured, top = clean.categories == MEASURED, clean.categories - 1
        return replace(
            given,
            measured=measured,
            floor=np.where(measured, -np.inf, 0),
            ceiling=np.where(measured, np.inf, top),
            middle=np.where(measured, given.middle, top / 2),
            reverse_worded=clean.reverse_worded,
            scale=clean.scale,
        )


def _coarser(values: np.ndarray, bank: ItemBank, item: int, categories: int) -> np.ndarray:
    """One item's responses in fewer categories. Each goes to the new one that holds its midpoint."""
    if bank.categories[item] != MEASURED:
        return np.floor((values + 0.5) * categories / bank.categories[item])
    return np.where(np.isnan(values), np.nan, bank.quantiles(item, categories).searchsorted(values))


@dataclass(frozen=True, eq=False)
class RealSample:
    """A `DataSet` of real responses. `scale` is each item's place among the `scales` that were drawn."""

    responses: Responses
    dimensions: int
    scales: tuple[str, ...]
    scale: np.ndarray
    reverse_worded: np.ndarray
    categories: np.ndarray
    lines: np.ndarray
    model: None = None
    traits: None = None
    impossible_draws: int = 0

    def item_parameters(self) -> Columns:
        scales = [self.scales[scale] for scale in self.scale]
        return {"item": self.responses.names, "scale": scales, "reversed": self.reverse_worded.astype(int)}

    def person_parameters(self) -> Columns:
        return {"line": self.lines}
