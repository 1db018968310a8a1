"""A total or subscales? The general factor's strength, and what each subscale adds to the total."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from simstudy.analysis.implied import ImpliedScores
from simstudy.analysis.key import Key
from simstudy.fitting.axes import HIGHEST_COMMUNALITY
from simstudy.fitting.general_factor import explained_common_variance, second_order_loadings

STRONG_OMEGA = 0.8  # the omega hierarchical that item banks commonly ask of a total
STRONG_ECV = 0.6
# A subscale must predict its true score a tenth better to change decisions (Feinberg & Wainer, 2014).
WORTHWHILE = 1.1
ADEQUATE = 0.7  # the reliability that research commonly asks of a score (Nunnally, 1978)
USABLE = 0.5  # below it, a score is mostly error


@dataclass(frozen=True)
class AddedValue:
    """The shares of a scale's true variance that its `own` sum and the `total` predict (Haberman, 2008).
    `omega_specific` is the share of its sum's variance that is true, and not the general factor's."""

    scale: str
    own: float
    total: float
    omega_specific: float

    @property
    def ratio(self) -> float:
        return self.own / self.total if self.total else np.inf


@dataclass(frozen=True)
class Hierarchy:
    """
    Attributes
    ----------
    source
        Whether the scales are those of the user's key, or the exploratory factors.
    total
        Whether one total score is defensible. Its scales count with the `reversed` ones turned round.
    subscales
        Those that predict their true score better than the total does.
    at_bound
        The scales that would load 1 or more on the general factor, and are held just below.
    """

    source: Literal["key", "factors"]
    ecv: float
    omega_hierarchical: float
    omega_total: float
    puc: float
    total: bool
    subscales: list[str]
    reversed: list[str]
    at_bound: list[str]
    added_value: list[AddedValue]


def find_hierarchy(key: Key, implied: ImpliedScores, source: Literal["key", "factors"]) -> Hierarchy:
    """`implied` is of an oblique fit with a factor for each of the key's scales."""
    fit, items = implied.fit, np.arange(len(key.items))
    second_order = second_order_loadings(fit.correlations)
    general = implied.explained_by(fit.loadings @ second_order[:, None])
    # Each item counts once in the total: as its main scale has it, and turned if that opposes the others.
    main_scales = np.abs(fit.loadings * key.signs).argmax(axis=1)
    total = key.signs[items, main_scales] * np.where(second_order < 0, -1, 1)[main_scales]

    added = _added_values(key, implied, general, total) if len(key.scales) > 1 else []
    subscales = [each.scale for each in added if each.own > each.total]
    ecv = explained_common_variance(fit.loadings, fit.correlations)
    omega_hierarchical = float(total @ general @ total / (total @ implied.observed @ total))
    omega_total = implied.omega(total)
    at_bound = np.isclose(second_order**2, HIGHEST_COMMUNALITY)
    share_a_scale = np.abs(key.signs) @ np.abs(key.signs).T > 0
    return Hierarchy(
        source=source,
        ecv=ecv,
        omega_hierarchical=omega_hierarchical,
        omega_total=omega_total,
        puc=float(1 - share_a_scale[np.triu_indices(len(items), 1)].mean()),
        total=_total_is_defensible(ecv, omega_hierarchical, omega_total, subscales),
        subscales=subscales,
        reversed=list(compress(key.scales, second_order < 0)),
        at_bound=list(compress(key.scales, at_bound)),
        added_value=added,
    )


def _added_values(
    key: Key, implied: ImpliedScores, general: np.ndarray, total: np.ndarray
) -> list[AddedValue]:
    """Of each scale that has items. `general` holds the covariances that the general factor explains, and
    `total` the items' signs in the total score."""
    total_variance = total @ implied.observed @ total
    added = []
    for name, own in zip(key.scales, key.signs.T, strict=True):
        if own.any():
            true, variance = own @ implied.true @ own, own @ implied.observed @ own
            from_total = (own @ implied.true @ total) ** 2 / (true * total_variance)
            specific = max((true - own @ general @ own) / variance, 0.0)
            added.append(AddedValue(name, float(true / variance), float(from_total), float(specific)))
    return added


def _total_is_defensible(
    ecv: float, omega_hierarchical: float, omega_total: float, subscales: list[str]
) -> bool:
    if omega_hierarchical >= STRONG_OMEGA:
        return True
    # A short test cannot reach that with any structure, so the same share of its true variance will do.
    mostly_general = ecv >= STRONG_ECV and omega_hierarchical >= STRONG_OMEGA * omega_total
    if mostly_general and omega_total >= USABLE:
        return True
    return not subscales and omega_total >= ADEQUATE
