"""Warnings about what the sample can show."""

from collections.abc import Sequence

import numpy as np

from simstudy.analysis.correlations import ItemCorrelations
from simstudy.analysis.key import Key
from simstudy.correlations.gates import find_gates
from simstudy.correlations.skip_logic import constant_within_pair
from simstudy.errors import counted, listing
from simstudy.evidence import Evidence
from simstudy.fitting.communities import connected_sets
from simstudy.remarks import advised
from simstudy.responses import Responses

_FEW_PERSONS, _FEW_PERSONS_PER_ITEM = 100, 3  # a sample below either is called small
_THIN_LINK = 50  # persons who answered both items of a pair
_SMALL_GROUP = 10  # persons: fewer tell too little of where their group's thresholds lie
_GATES_NAMED = 3  # a test that stops after some failures has a gate at nearly every item
_PAIRS_NAMED = 4  # as many as the evidence's own message lists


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
    return [
        *_thin_link(evidence.moments.pair_worth, evidence.names, evidence.simple_random),
        *_skipped_pairs(evidence.data),
        *_selected_within_groups(evidence),
        *_constant_by_chance(evidence, pairs),
    ]


def _selected_within_groups(evidence: Evidence) -> list[str]:
    gates = find_gates(evidence.moments) if evidence.grouped else []
    if not gates:
        return []
    follow_ups = listing(dict.fromkeys(evidence.names[gate.follow_up] for gate in gates), 6)
    return [
        advised(
            f"Who answered {follow_ups} depends on other responses. Within groups nothing corrects for that, "
            "and it can make a dimension.",
            "Check the verdict without the groups.",
        )
    ]


def _constant_by_chance(evidence: Evidence, pairs: ItemCorrelations) -> list[str]:
    """The warning on pairs that have a correlation only because their empty cells were filled."""
    constant, names = constant_within_pair(evidence.moments) & ~np.isnan(pairs.values), evidence.names
    filled = [f"{names[i]} and {names[j]}" for i, j in np.argwhere(np.triu(constant | constant.T, 1))]
    if not filled:
        return []
    return [
        f"In {counted(len(filled), 'pair')} ({listing(filled, 3)}), an item does not vary among those "
        "who answered both, which chance can explain. Such a pair's correlation is poorly determined."
    ]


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
    biased = "the other rules, the components"
    if has_key:
        biased += ", and the key's model with its omega and scores"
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
    if sizes[sizes < _SMALL_GROUP].sum() <= data.persons / 2:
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


def _thin_link(pair_persons: np.ndarray, names: Sequence[str], simple_random: bool) -> list[str]:
    """The warning on items that fall into two sets which few persons have in common."""
    # In a small sample, a pair is not thin if it has half the persons of the most answered item.
    linked = pair_persons >= min(_THIN_LINK, pair_persons.diagonal().max() / 2)
    if linked.all() or connected_sets(linked).max() == 0:
        return []
    persons, side = _weakest_cut(pair_persons)
    fewer = side if side.mean() <= 0.5 else ~side
    these = listing([name for name, within in zip(names, fewer, strict=True) if within], 4)
    who = f"{persons:.0f} persons" if simple_random else f"the worth of {persons:.0f} persons"
    return [
        f"The link is thin: at most {who} answered both an item of one set ({these}) and one "
        "of the others. The data can hardly show whether the two sets measure the same thing."
    ]


def _weakest_cut(pair_persons: np.ndarray) -> tuple[float, np.ndarray]:
    """The split whose strongest link is weakest: that link's persons, and the side with the first item."""
    from scipy.sparse.csgraph import minimum_spanning_tree  # slow to import, and seldom needed

    # The tree of the strongest links. Every length is positive, since scipy reads 0 as no link.
    tree = minimum_spanning_tree(pair_persons.max() + 1 - pair_persons)
    weakest = float(pair_persons[tree.nonzero()].min())
    set_of = connected_sets(pair_persons > weakest)
    return weakest, set_of == set_of[0]


def no_components(pairs: ItemCorrelations, names: Sequence[str]) -> str:
    if not pairs.absent_pairs:
        return f"There are no principal components: {pairs.obstacle}."
    cause = pairs.obstacle
    if pairs.absent_pairs > _PAIRS_NAMED:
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
