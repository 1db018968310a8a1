"""Response styles: factors that raise agreement with an item, whichever way it is worded.

An item's latent response is common + sqrt(unique) * error. A style with the loading w makes it
common + sqrt(unique - w^2) * error + w * style, so the item keeps its loadings and its variance.
Where no factors are known, common is 0 and unique is 1: all of the item's content shrinks by sqrt(1 - w^2).
"""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import expit, logit, ndtr, ndtri

from simstudy.methods import problem
from simstudy.model import LOGISTIC_SD, ImpossibleModel, Link
from simstudy.populations.faults.administration import Administration
from simstudy.populations.faults.base import Fault
from simstudy.populations.faults.item_choice import ItemChoice, items_by_scale, listed_items
from simstudy.populations.values import Numbers, Portion, Share, by_depth, draw

# Keeps a quantile finite where a category is all but impossible for a person.
_LEAST_CHANCE = 1e-15
_Sets = tuple[Numbers, ...]


class Acquiescence(Fault):
    """One style, with the same loading on all the `items`."""

    method: Literal["acquiescence"] = "acquiescence"
    loading: Share
    items: ItemChoice = ItemChoice()

    citation: ClassVar[str] = "Maydeu-Olivares & Coffman (2006)"

    @property
    def items_needed(self) -> int:
        return self.items.items_needed

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        loadings = self.items.choose(given, rng) * draw(self.loading, rng)
        style = rng.standard_normal(given.size)
        return _with_styles(self, given, {self.name: (loadings, style)}, rng)


class WordingFactors(Fault):
    """A style for each of some `scales`, given by their numbers or as lists of items."""

    method: Literal["wording_factors"] = "wording_factors"
    loading: Share
    correlation: Portion = 0.0
    scales: Annotated[Literal["each"] | Numbers | _Sets, by_depth(Literal["each"], Numbers, _Sets)] = "each"

    citation: ClassVar[str] = "Garcia-Pardina, Abad, Christensen, Golino & Garrido (2024)"

    @property
    def _item_lists(self) -> list[tuple[int, ...]]:
        return [entry for entry in self.scales if isinstance(entry, tuple)]

    @property
    def items_needed(self) -> int:
        return max(map(max, self._item_lists), default=0)

    @model_validator(mode="after")
    def _no_item_twice(self) -> Self:
        listed = [item for members in self._item_lists for item in members]
        if len(set(listed)) < len(listed):
            raise problem("names an item twice. An item has one wording factor.", "scales")
        return self

    def apply(self, given: Administration, rng: np.random.Generator) -> Administration:
        sets = [listed_items(given, members) for members in self._item_lists]
        sets = sets or items_by_scale(given, self.scales)  # type: ignore[arg-type]
        correlation = draw(self.correlation, rng)[0]
        shared = np.sqrt(correlation) * rng.standard_normal(given.size)
        styles = {}
        for number, members in enumerate(sets, 1):
            style = shared + np.sqrt(1 - correlation) * rng.standard_normal(given.size)
            styles[f"{self.name}{number}"] = (members * draw(self.loading, rng), style)
        return _with_styles(self, given, styles, rng)


def _with_styles(
    fault: Fault,
    given: Administration,
    styles: dict[str, tuple[np.ndarray, np.ndarray]],
    rng: np.random.Generator,
) -> Administration:
    """The administration with these styles: by name, the items' loadings and the persons' scores."""
    loadings, scores = (np.array(part) for part in zip(*styles.values(), strict=True))
    effect = np.where(given.recoded, -1, 1)[:, None] * (loadings.T @ scores)
    variance = np.square(loadings).sum(axis=0)
    values = given.values.copy()
    for item in np.flatnonzero(variance):
        if given.model and given.model.guessing[item]:
            raise fault.refusal("cannot act on items that are guessed. Remove `guessing`.")
        answered = ~np.isnan(values[item])
        if answered.any():
            values[item, answered] = _styled(
                given, int(item), answered, variance[item], effect[item, answered], rng
            )
    for name, (by_item, by_person) in styles.items():
        given = given.noting_items(name, by_item).noting_persons(name, by_person)
    return replace(
        given,
        values=values,
        style_effect=given.style_effect + effect,
        style_variance=given.style_variance + variance,
    )


def _styled(
    given: Administration,
    item: int,
    answered: np.ndarray,
    variance: float,
    effect: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """One item's responses, once the styles' `effect` has replaced this `variance` of its error."""
    values, model, traits = given.values[item, answered], given.model, given.traits
    link: Link = "normal"
    unique, unit = 1.0, 1.0  # the error's variance, and the latent response's SD in the values' units
    if model is not None and traits is not None:
        common = model.loadings[item] @ traits[:, answered] + given.style_effect[item, answered]
        if model.groups and given.original.compared is not None:
            common += model.groups.bias(item, traits, given.original.compared)[answered]
        unique = 1 - model.communalities[item] - given.style_variance[item]
        cuts, link = model.thresholds[item], model.link
    elif given.measured[item]:
        common, unit = values.mean(), values.std()
    else:
        below = np.bincount(values.astype(int)).cumsum()[:-1] / len(values)
        common, cuts = 0.0, ndtri(below)
    if variance > unique:
        raise ImpossibleModel(
            f"{given.original.names[item]} has a unique variance of {unique:.3g}, and a response style would "
            f"take {variance:.3g}. Use lower loadings."
        )
    kept = np.sqrt(1 - variance / unique)
    if given.measured[item]:
        return common + kept * (values - common) + unit * effect
    edges, codes = np.concatenate([[-np.inf], cuts, [np.inf]]), values.astype(int)
    spread = np.sqrt(unique)
    error = _errors_between((edges[codes] - common) / spread, (edges[codes + 1] - common) / spread, link, rng)
    return np.searchsorted(cuts, common + kept * spread * error + effect)


def _errors_between(low: np.ndarray, high: np.ndarray, link: Link, rng: np.random.Generator) -> np.ndarray:
    """Standardised errors, drawn on the condition that each lies between its bounds."""
    cdf, quantile, sd = (ndtr, ndtri, 1.0) if link == "normal" else (expit, logit, LOGISTIC_SD)
    start, end = cdf(sd * low), cdf(sd * high)
    chance = start + (end - start) * rng.random(len(low))
    return quantile(np.clip(chance, _LEAST_CHANCE, 1 - _LEAST_CHANCE)) / sd
