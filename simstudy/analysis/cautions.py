"""Warnings about what the sample can show."""

from collections.abc import Sequence

import numpy as np

from simstudy.analysis.correlations import ItemCorrelations
from simstudy.analysis.key import Key
from simstudy.correlations.gates import find_gates
from simstudy.correlations.skip_logic import constant_within_pair
from simstudy.errors import counted, listing
from simstudy.evidence import Evidence
from simstudy.responses import Responses

_FEW_PERSONS, _FEW_PERSONS_PER_ITEM = 100, 3
_THIN_LINK = 50
_SMALL_GROUP = 10  # persons: fewer tell too little of where their group's thresholds lie
_GATES_NAMED = 3  # a test that stops after some failures has a gate at nearly every item


def small_sample(evidence: Evidence) -> list[str]:
    persons, items = evidence.persons, evidence.items
    if persons >= max(_FEW_PERSONS, _FEW_PERSONS_PER_ITEM * items):
        return []
    size = f"{persons:,} persons"
    if evidence.grouped:
        data = evidence.data
        size = f"{data.persons:,} persons in {counted(data.group_count, 'group')} count as {size}"
    elif not evidence.simple_random:
        size = f"with their weights or clusters, {evidence.data.persons:,} persons count as {size}"
    return [
        f"The sample is small: {size} for {items:,} items. Correlations, loadings and the "
        "number of dimensions can all differ greatly in another sample."
    ]


def about_pairs(evidence: Evidence, pairs: ItemCorrelations) -> list[str]:
    """The warnings on pairs of items that few persons answered, or only persons of one kind."""
    moments, names = evidence.moments, evidence.data.names
    warnings = thin_link(moments.effective_pair_persons, names)
    warnings += _skipped_pairs(evidence.data)
    if evidence.grouped and (gates := find_gates(moments)):
        follow_ups = listing(dict.fromkeys(names[gate.follow_up] for gate in gates), 6)
        warnings.append(
            f"Who answered {follow_ups} depends on other responses. Within groups nothing corrects for that, "
            "and it can make a dimension. Check the verdict without the groups."
        )
    constant = constant_within_pair(moments) & ~np.isnan(pairs.values)
    if filled := [f"{names[i]} and {names[j]}" for i, j in np.argwhere(np.triu(constant | constant.T, 1))]:
        warnings.append(
            f"In {counted(len(filled), 'pair')} ({listing(filled, 3)}), an item does not vary among those "
            "who answered both, which chance can explain. Such a pair's correlation is poorly determined."
        )
    return warnings


def _skipped_pairs(data: Responses) -> list[str]:
    if data.skipped is None:
        return []
    names = np.array(data.names)
    cause = "all or nearly all who answered both gave it the same response, as with skip logic"
    if data.grouped:
        cause = "in no group do both vary, beyond a stray response, among those who answered both"
    gates = np.flatnonzero(data.skipped.any(axis=1))
    warnings = [
        f"{names[gate]} has no correlation with {listing(names[data.skipped[gate]], 6)}: {cause}. "
        "No result uses such a pair."
        for gate in gates[:_GATES_NAMED]
    ]
    if len(gates) > _GATES_NAMED:
        warnings.append(f"Some pairs of {listing(names[gates[_GATES_NAMED:]], 6)} have none either.")
    return warnings


def selected(items: Sequence[str], has_key: bool) -> list[str]:
    """The warning on items that only selected persons answered."""
    if not items:
        return []
    biased = "the other rules, the components" + (
        ", and the key's model with its omega and scores" if has_key else ""
    )
    return [
        f"Who answered {listing(items, 6)} depends on other responses, as with skip logic or routing. The "
        "verdict, the exploratory factors and alpha allow for that. Pairwise correlations do not, so these "
        f"are biased: {biased}."
    ]


def small_groups(evidence: Evidence) -> list[str]:
    """The warning on categorical items where most persons are in small groups."""
    if not evidence.grouped or not evidence.moments.margins.any():
        return []
    data = evidence.data
    sizes = data.group_sums(np.ones(data.persons))
    if 2 * sizes[sizes < _SMALL_GROUP].sum() <= data.persons:
        return []
    return [
        f"Most persons are in groups of fewer than {_SMALL_GROUP}. Where such groups differ, an easy and a "
        "hard item correlate too little. That hardly moves the default verdict or the loadings, but minor "
        "dimensions and other rules' counts can be too many."
    ]


def saturated(factors: int, items: int) -> str:
    warning = (
        f"A model with {counted(factors, 'factor')} for these {items} items has no degree of freedom. "
        "Its fit cannot be tested, and neither a further dimension nor a dependent pair could show."
    )
    return f"{warning} The data determine only the product of the two loadings." if items == 2 else warning


def thin_link(pair_persons: np.ndarray, names: Sequence[str]) -> list[str]:
    """Whether the items fall into two sets that few persons have in common."""
    most = pair_persons.diagonal().max()
    if pair_persons.min() >= min(_THIN_LINK, most / 2):
        return []
    persons, side = _weakest_cut(pair_persons)
    if persons >= min(_THIN_LINK, most / 2):
        return []
    fewer = side if 2 * side.sum() <= len(side) else ~side
    these = listing([name for name, within in zip(names, fewer, strict=True) if within], 4)
    return [
        f"The link is thin: at most {persons:.0f} persons answered both an item of one set ({these}) and one "
        "of the others. The data can hardly show whether the two sets measure the same thing."
    ]


def _weakest_cut(pair_persons: np.ndarray) -> tuple[float, np.ndarray]:
    """The split whose strongest link is weakest: the lightest edge of Prim's maximum spanning tree."""
    joined = np.arange(len(pair_persons)) == 0
    reach, weakest, side = pair_persons[0].copy(), np.inf, joined
    while not joined.all():
        item = int(np.where(joined, -1, reach).argmax())
        if reach[item] < weakest:
            weakest, side = float(reach[item]), joined.copy()
        joined[item] = True
        np.maximum(reach, pair_persons[item], out=reach)
    return weakest, side


def no_components(pairs: ItemCorrelations, names: Sequence[str]) -> str:
    if not pairs.absent_pairs:
        return f"There are no principal components: {pairs.obstacle}."
    cause = pairs.obstacle
    if pairs.absent_pairs > 4:
        first, second = (names[item] for item in np.argwhere(np.isnan(pairs.values))[0].tolist())
        cause = f"{pairs.absent_pairs:,} pairs, such as {first} and {second}, have no correlation"
    return (
        f"The matrix is incomplete: {cause}. The factors rest on the pairs that exist, alpha and omega "
        "are for a person who answers every item, and there are no principal components."
    )


def at_bound(items: Sequence[str]) -> str:
    return (
        f"The communality is at its bound of 1 for {listing(items, 4)} (a Heywood case). Such an item's "
        "loading, its factor's omega and the scores' errors cannot be trusted. The usual causes are two "
        "items that nearly repeat each other, a factor with too few items, and too few persons."
    )


def guessed_directions(key: Key) -> list[str]:
    """The note on a key that was made from the items' names."""
    turned = [key.items[item] for item in np.flatnonzero(key.signs.min(axis=1) < 0)]
    if not turned:
        return []
    return [
        "Names give no directions. Taken as reversed, since they run against their scales: "
        f"{listing(turned, 20)}."
    ]
