"""Which columns are items: those of the blocks, and those beside them that plainly belong.

Names and codes decide. Correlations are consulted only for a small block, for a block's ends, and for a
column with the items' name or their scale. They can admit it or raise a doubt, but never drop an item.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import combinations

import numpy as np

from simstudy.files.blocks import FEWEST_ITEMS, LARGE_BLOCK, ItemBlock, find_blocks, name_style
from simstudy.files.checks.relations import Closeness
from simstudy.files.coding import Item
from simstudy.files.ids import stem
from simstudy.files.response_scales import ResponseScale, shared_scales

# Shares of a typical item's correlation: a weak item has the first, and an ordinary one the second.
# A share is NaN where correlations cannot tell. So `not share < _WEAK` gives the benefit of that doubt.
_WEAK, _ORDINARY = 0.35, 0.6
_RECODED = 0.85  # two columns that correlate more are versions of one question
_WEIGHT_OF_CATEGORIES = 2  # against measurements, since a response time may stand beside each item


class _Verdict(Enum):
    ITEM = auto()
    ADMITTED = auto()  # an item, of which the user is told
    DOUBTFUL = auto()  # for the user to say
    NO_ITEM = auto()


@dataclass
class Membership:
    """The columns that are items, and those that may be. `admitted` items deserve a second look."""

    scales: dict[Item, ResponseScale]
    items: set[Item] = field(default_factory=set)
    admitted: list[Item] = field(default_factory=list)
    doubtful: list[Item] = field(default_factory=list)


def find_members(columns: list[Item]) -> Membership:
    """The membership of columns that vary, in the table's order. Without a block, there are no items."""
    found = Membership(shared_scales(columns))
    blocks = find_blocks(found.scales)
    if sum(len(block.items) for block in blocks) < FEWEST_ITEMS:
        return found
    main = max(blocks, key=lambda block: _likeness_to_a_test(block, blocks))
    # The core is certain, and the other columns are judged by how they correlate with it.
    core = [block for block in blocks if block is main or _needs_no_evidence(block, main)]
    closeness = Closeness(columns, [item for block in core for item in block.items])
    span, stems = _span(columns, core), {block.stem for block in core}
    for block in blocks:
        # It stands amid the core's items, and belongs to a larger family of names.
        woven_in = not span.isdisjoint(block.items) and (block.remnant or block.stem in stems)
        verdict = _Verdict.ITEM if block in core else _block_verdict(block, main, woven_in, closeness)
        # Tasks with partial credit share their maximum by chance, so each gets a verdict of its own.
        one_by_one = woven_in and _is_partial_credit(block.items[0], main.scale)
        if verdict is _Verdict.ITEM:
            found.items.update(block.items)
        elif verdict is _Verdict.DOUBTFUL and not one_by_one:
            found.doubtful += block.items
    taken = [block for block in blocks if block.items[0] in found.items]
    _Neighbours(found, taken, main, _span(columns, taken), closeness).judge()
    return found


def _span(columns: list[Item], blocks: list[ItemBlock]) -> set[Item]:
    """The columns from the blocks' first item to their last."""
    places = [columns.index(block.items[end]) for block in blocks for end in (0, -1)]
    return set(columns[min(places) : max(places) + 1])


def _likeness_to_a_test(block: ItemBlock, blocks: list[ItemBlock]) -> tuple[int, bool, int]:
    """A key that is largest for the likeliest test: by the size of its scale, and then by its own."""
    size = sum(len(other.items) for other in blocks if other.scale == block.scale)
    is_scale = block.scale.categorical and size >= LARGE_BLOCK and not block.mixed
    return size * (_WEIGHT_OF_CATEGORIES if is_scale else 1), not block.ipsative, len(block.items)


def _needs_no_evidence(block: ItemBlock, main: ItemBlock) -> bool:
    """Whether its name and codes alone make a block one of items, beside the main one."""
    if block.uneven or (block.ipsative and not main.ipsative):
        return False
    if block.scale != main.scale:
        return block.stem is not None and len(block.items) >= LARGE_BLOCK
    if len(block.items) < FEWEST_ITEMS:
        return len(main.items) < FEWEST_ITEMS  # the whole test is named in pairs
    if block.stem and len(block.items) < LARGE_BLOCK and len(main.items) >= LARGE_BLOCK:
        return False  # it may hold the subscales' scores
    return block.stem is not None or main.stem is None


def _block_verdict(block: ItemBlock, main: ItemBlock, woven_in: bool, closeness: Closeness) -> _Verdict:
    """The verdict on a small or mixed block, or on a run without a stem: it has to correlate as a scale."""
    items = block.items
    small, pair = len(items) < LARGE_BLOCK, len(items) < FEWEST_ITEMS
    uneven = block.uneven and closeness.is_telling
    if block.ipsative and not main.ipsative:
        return _Verdict.DOUBTFUL
    shares = [closeness.share(item, items) for item in items]
    if block.mixed and not np.min(shares) >= _WEAK:
        # Background questions have a stem too: D1, D2, D3.
        return _Verdict.DOUBTFUL if any(map(main.scale.fits, items)) else _Verdict.NO_ITEM
    rejected = _Verdict.NO_ITEM if small and not (block.stem or woven_in) else _Verdict.DOUBTFUL
    twins = [closeness.between(*two) > _RECODED for two in combinations(items, 2)]
    recoded = any(twins) if uneven or pair else all(twins) and closeness.share(items[0]) < _WEAK
    flags = map(closeness.is_computed, items)
    computed = any(flags) if uneven and not woven_in else all(flags)
    if recoded or computed:
        return rejected
    if block.stem and block.scale == main.scale and (not uneven or woven_in):
        return _Verdict.ITEM
    share = float(np.median(shares))
    if (uneven or (small and not block.scale.categorical)) and not woven_in:
        belongs = share >= _ORDINARY
    elif main.stem and not block.stem:
        # Status columns also go together, so beside named items a run has to be longer than theirs.
        long_enough = len(items) > FEWEST_ITEMS
        belongs = long_enough and share >= _ORDINARY
        if long_enough and block.scale == main.scale and share != 0:
            rejected = _Verdict.DOUBTFUL
    else:
        belongs = not share < _WEAK
    return _Verdict.ITEM if belongs else rejected


@dataclass
class _Neighbours:
    """Judges the columns outside the blocks that were taken."""

    found: Membership
    blocks: list[ItemBlock]
    main: ItemBlock
    span: set[Item]
    closeness: Closeness

    def judge(self) -> None:
        """Add to `found` the neighbours that belong, and move the blocks' doubtful ends out of its items."""
        found, columns = self.found, list(self.found.scales)
        verdicts = {}
        # Each admitted column can make the next one a neighbour, on either side.
        for number in [*range(len(columns)), *reversed(range(len(columns)))]:
            item = columns[number]
            if item in found.items or item in found.doubtful:
                continue
            beside = sum(other in found.items for other in _with_neighbours(columns, number))
            verdicts[item] = self._verdict(item, beside)
            if verdicts[item] in (_Verdict.ITEM, _Verdict.ADMITTED):
                found.items.add(item)
        for block in self.blocks:
            for inwards in (block.items, block.items[::-1]):
                verdicts |= self._outer_verdicts(block, inwards)
            # Tick boxes and consents share a stem and the codes of binary items, but measure nothing.
            if block is not self.main and self._is_unrelated(block):
                verdicts = dict.fromkeys(block.items, _Verdict.ADMITTED) | verdicts
        found.items -= {item for item, verdict in verdicts.items() if verdict is _Verdict.DOUBTFUL}
        found.admitted += [item for item, verdict in verdicts.items() if verdict is _Verdict.ADMITTED]
        found.doubtful += [item for item, verdict in verdicts.items() if verdict is _Verdict.DOUBTFUL]

    def _outer_verdicts(self, block: ItemBlock, inwards: list[Item]) -> dict[Item, _Verdict]:
        """The doubts at one end of a block, where a background question may have its codes by chance."""
        verdicts = {}
        at_the_border = self._borders_an_outsider(inwards[0])
        numbered = block.stem is not None and block.stem.endswith("#")
        only_items = block.stem is None and len(self.found.items) == len(self.found.scales)
        for item in inwards[: len(inwards) // 2]:
            share = self.closeness.share(item, block.items)
            fits = block.scale.fits(item)
            regular = fits if numbered else ResponseScale.of(item) == block.scale
            recoded = self._goes_with_an_outsider(item) and self.closeness.share(item) < _WEAK
            unrelated = share == 0 and not (only_items or (numbered and fits))
            if recoded or (unrelated and at_the_border and not regular):
                verdicts[item] = _Verdict.DOUBTFUL
            elif unrelated or (at_the_border and not fits and not share >= _ORDINARY):
                verdicts[item] = _Verdict.ADMITTED
            else:
                break
        return verdicts

    def _is_unrelated(self, block: ItemBlock) -> bool:
        return all(self.closeness.share(item, block.items) == 0 for item in block.items)

    def _borders_an_outsider(self, item: Item) -> bool:
        columns = list(self.found.scales)
        return not self.found.items.issuperset(_with_neighbours(columns, columns.index(item)))

    def _verdict(self, item: Item, beside: int) -> _Verdict:
        """The verdict on a column that has `beside` items next to it: 0, 1 or 2."""
        scales = {block.scale for block in self.blocks}
        has_stem = stem(item.name) in {block.stem for block in self.blocks} - {None}
        inside = beside == 2 or (beside == 1 and item in self.span)
        named_alike = has_stem or (beside > 0 and self._continues_the_names(item))
        fits = any(scale.fits(item) for scale in scales)
        points = any(_is_partial_credit(item, scale) for scale in scales)
        on_scale = fits or points or any(scale.holds(item) for scale in scales)
        unordered = len(item.labels) > 2 and not item.in_order
        overlaps = any(scale.overlaps(item) for scale in scales)

        # First what its name, codes and place settle.
        if not on_scale and unordered and has_stem and beside == 2:
            return _Verdict.ITEM  # the check of its labels asks for their order, or leaves it out
        if not on_scale and (unordered or not (has_stem or (named_alike and overlaps))):
            return _Verdict.NO_ITEM
        if named_alike and (fits or (on_scale and inside)):
            return _Verdict.ITEM
        # The codes of a background question start at 0 or 1, whereas an easy item may have only high ones.
        if has_stem and inside and item.levels[0] > 1 and item.levels[-1] in {s.high for s in scales}:
            return _Verdict.ITEM

        # Then its correlations: the less the rest speaks for it, the higher they have to be.
        share = self.closeness.share(item)
        if share == 0 and not (has_stem or on_scale or inside):
            return _Verdict.NO_ITEM
        if not (has_stem or beside):
            may_be_one = share >= _ORDINARY or (fits and self.main.stem is None)
            return _Verdict.DOUBTFUL if may_be_one else _Verdict.NO_ITEM
        if not overlaps or self.closeness.is_computed(item) or self._goes_with_an_outsider(item):
            return _Verdict.DOUBTFUL
        if not named_alike:
            if fits and beside == 2 and share >= _ORDINARY:
                return _Verdict.ITEM  # rev_q5, between q4 and q6
            in_a_series = stem(item.name) is not None and not fits  # D2, beside D1 and D3
            return _Verdict.ADMITTED if share >= _ORDINARY and not in_a_series else _Verdict.DOUBTFUL
        if has_stem and points:
            return _Verdict.ITEM
        if (inside or points or (has_stem and on_scale)) and share >= _WEAK:
            return _Verdict.ITEM
        if share >= _ORDINARY and (has_stem or on_scale or self._no_background):
            return _Verdict.ITEM if has_stem else _Verdict.ADMITTED
        # Where correlations can say nothing, a plausible place has to do or, among very few persons, a name.
        plausible = inside or (not self.closeness.is_telling and (on_scale or points))
        return _Verdict.ADMITTED if np.isnan(share) and plausible else _Verdict.DOUBTFUL

    @cached_property
    def _no_background(self) -> bool:
        """Whether every other column correlates with the items, as in a test of tasks with own maxima."""
        return all(self.closeness.share(item) > 0 for item in self.found.scales.keys() - self.found.items)

    def _continues_the_names(self, item: Item) -> bool:
        """Whether it is named by words as the items are, or as Q1 is beside Q3_1."""
        if self.main.stem is None:
            return name_style(item) in map(name_style, self.main.items)
        return _letters(item.name) == _letters(self.main.items[0].name)

    def _goes_with_an_outsider(self, item: Item) -> bool:
        """Whether it is another version of a column that is no item, as two groupings of age are."""
        outsiders = set(self.found.scales) - self.found.items - {item}
        return any(self.closeness.between(item, other) > _RECODED for other in outsiders)


def _with_neighbours(columns: list[Item], place: int) -> list[Item]:
    return columns[max(place - 1, 0) : place + 2]


def _is_partial_credit(item: Item, scale: ResponseScale) -> bool:
    """Whether it counts points from 0, beside items that are scored 0 or 1."""
    return (scale.low, scale.high) == (0, 1) and item.counts_points


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold())
