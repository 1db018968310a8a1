"""One administration of a test: the responses, with all that a fault needs to know about them."""

from dataclasses import dataclass, field, replace

import numpy as np

from simstudy.model import FactorModel
from simstudy.responses import MISSING, Responses

NO_SCALE = -1


@dataclass(frozen=True, eq=False)
class Administration:
    """What a fault takes and returns. Make one with `Administration.of`.

    Attributes
    ----------
    values
        Items x persons, as the file holds them, with NaN for a missing response.
    original
        The responses before any fault.
    measured
        Which items are measurements. The others hold category codes from 0.
    floor, ceiling, middle
        Each item's limits, which are infinite for a free measurement, and the point that reversing keeps.
    position
        Each item's place on the form, from 0.
    reverse_worded, recoded
        Which items are worded in reverse, and which of those the file holds recoded.
    scale
        Each item's scale, from 0, or NO_SCALE.
    model, traits
        The true model, for the items in the direction that the file holds them; and factors x persons, if
        the responses are those of its loadings and its errors.
    style_effect, style_variance
        What response styles have added to the latent responses, as items x persons, and its variances.
    persons, items
        What the faults did, by name: a value for each person, or for each item.
    """

    values: np.ndarray
    original: Responses
    measured: np.ndarray
    floor: np.ndarray
    ceiling: np.ndarray
    middle: np.ndarray
    position: np.ndarray
    reverse_worded: np.ndarray
    recoded: np.ndarray
    scale: np.ndarray
    style_effect: np.ndarray
    style_variance: np.ndarray
    model: FactorModel | None = None
    traits: np.ndarray | None = None
    persons: dict[str, np.ndarray] = field(default_factory=dict)
    items: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, responses: Responses, model: FactorModel | None = None, traits: np.ndarray | None = None
    ) -> "Administration":
        """An administration without a fault, with the model and the factor scores behind it if known."""
        values, items = responses.as_floats(), responses.items
        measured = np.full(items, not responses.coded)
        top, centre = np.fmax.reduce(values, axis=1, initial=1), item_means(values)
        # A subclass with its own `respond` may give any values, whatever its thresholds say.
        as_modelled = type(model).respond is FactorModel.respond if model else False
        if model and as_modelled:
            measured, centre = model.continuous, np.zeros(items)
            top = (model.thresholds < np.inf).sum(axis=1)
        # The model of a correlation matrix has no errors, and its columns are not factors.
        has_factors = model is not None and not np.allclose(model.communalities, 1)
        return cls(
            values,
            responses,
            measured,
            floor=np.where(measured, -np.inf, 0),
            ceiling=np.where(measured, np.inf, top),
            middle=np.where(measured, centre, top / 2),
            position=np.arange(items),
            reverse_worded=np.zeros(items, dtype=bool),
            recoded=np.zeros(items, dtype=bool),
            scale=_scales(model) if model and has_factors else np.full(items, NO_SCALE),
            style_effect=np.broadcast_to(0.0, values.shape),
            style_variance=np.zeros(items),
            model=model,
            traits=traits if as_modelled and has_factors else None,
        )

    @property
    def responses(self) -> Responses:
        """The values, in the form of the original responses."""
        if not self.original.coded:
            return replace(self.original, by_item=self.values)
        return replace(self.original, by_item=np.nan_to_num(self.values, nan=MISSING).astype(np.int8))

    @property
    def size(self) -> int:
        """The number of persons."""
        return self.original.persons

    @property
    def unrecoded(self) -> np.ndarray:
        """Which items the file holds against the direction of their scale."""
        return self.reverse_worded & ~self.recoded

    @property
    def keyed(self) -> np.ndarray:
        """Items x persons, with every item in the direction of its scale."""
        return self.mirrored(self.values, self.unrecoded)

    @property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each item's lowest and highest answer: its limits, or without them the extremes that it has."""
        return (
            np.where(np.isfinite(self.floor), self.floor, np.fmin.reduce(self.values, axis=1)),
            np.where(np.isfinite(self.ceiling), self.ceiling, np.fmax.reduce(self.values, axis=1)),
        )

    @property
    def least(self) -> np.ndarray:
        """Items x 1: the value in the file that shows the least of the trait, such as a wrong answer."""
        lowest, highest = self.ends
        return np.where(self.unrecoded, highest, lowest)[:, None]

    def mirrored(self, values: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Items x persons: `values`, with those of the marked items reversed."""
        opposite = np.clip(2 * self.middle[:, None] - values, self.floor[:, None], self.ceiling[:, None])
        return np.where(items[:, None], opposite, values)

    def overwritten(self, cells: np.ndarray, values: np.ndarray | float) -> "Administration":
        """A copy with these values in the marked cells. A missing response stays missing."""
        return replace(self, values=np.where(cells & ~np.isnan(self.values), values, self.values))

    def noting_persons(self, name: str, column: np.ndarray) -> "Administration":
        """A copy with a further column in `persons`."""
        return replace(self, persons=_with_column(self.persons, name, column))

    def noting_items(self, name: str, column: np.ndarray) -> "Administration":
        """A copy with a further column in `items`."""
        return replace(self, items=_with_column(self.items, name, column))


def item_means(values: np.ndarray) -> np.ndarray:
    """The mean of each row's responses, or 0 without any."""
    return np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)


def _scales(model: FactorModel) -> np.ndarray:
    """For each item, the major factor on which it loads most, or NO_SCALE if it loads on none."""
    if not model.dimensions:
        return np.full(model.items, NO_SCALE)
    major = np.abs(model.loadings[:, : model.dimensions])
    return np.where(major.any(axis=1), major.argmax(axis=1), NO_SCALE)


def _with_column(columns: dict[str, np.ndarray], name: str, column: np.ndarray) -> dict[str, np.ndarray]:
    """The columns and one more, which is numbered if its name is taken."""
    free, number = name, 1
    while free in columns:
        number += 1
        free = f"{name}_{number}"
    return columns | {free: column.astype(int) if column.dtype == bool else column}
