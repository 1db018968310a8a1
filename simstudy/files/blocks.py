"""Blocks of items: families of names, and runs of columns on one response scale."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from simstudy.files.coding import Item
from simstudy.files.ids import by_stem, stem
from simstudy.files.response_scales import ResponseScale

FEWEST_ITEMS = 3  # two columns share a scale by chance: sex and handedness are both 1 or 2
LARGE_BLOCK = 5  # background questions seldom come in fives with one scale and one stem
# Where fewer of a scale's columns are in families, its items are named by words, and a shared stem is chance.
_SHARE_IN_FAMILIES = 1 / 3
_SHARE_FITTING = 0.7  # of a true block, so that one of four items may be skewed but not one of three
_FEWEST_TOTALS = 20  # fewer persons may each have endorsed just one of a few rare items


@dataclass(frozen=True, eq=False)
class ItemBlock:
    """`stem` is None for a run of columns whose names have nothing in common."""

    items: list[Item]
    scale: ResponseScale
    stem: str | None
    mixed: bool = False  # the items share no scale, and `scale` is the widest of theirs
    remnant: bool = False  # a few columns of a family whose others have scales of their own

    @property
    def uneven(self) -> bool:
        """Whether many of its columns only come close to its scale, as background questions do."""
        fitting = sum(map(self.scale.fits, self.items))
        return self.mixed or self.remnant or fitting < _SHARE_FITTING * len(self.items)

    @cached_property
    def ipsative(self) -> bool:
        """Whether all rows have one total, as ranks, display orders and one question's dummy codes do."""
        totals = np.sum([item.values() for item in self.items], axis=0)
        totals = totals[totals > 0]  # the reference category has no dummy
        return len(totals) >= max(_FEWEST_TOTALS, len(self.items[0].codes) / 2) and np.ptp(totals) == 0


def find_blocks(scales: dict[Item, ResponseScale]) -> list[ItemBlock]:
    """The blocks among these columns, which are in the table's order. A column is in one at most."""
    users = Counter(scales.values())
    families = _families(scales, users)
    in_families = Counter(block.scale for block in families for _ in block.items)
    blocks = [b for b in families if in_families[b.scale] >= _SHARE_IN_FAMILIES * users[b.scale]]
    named = {item for block in blocks for item in block.items}
    # Formats may alternate, so only a column on a scale of its own ends a run.
    for _, stretch in groupby(scales, lambda item: users[scales[item]] >= FEWEST_ITEMS):
        runs = defaultdict(list)
        for item in stretch:
            if item not in named:
                runs[scales[item]].append(item)
        for scale, run in runs.items():
            if len(run) >= FEWEST_ITEMS:
                blocks.append(ItemBlock(_trimmed(run, scale), scale, None))
    return blocks + _mixed_families(scales, blocks)


def name_style(item: Item) -> tuple[bool, bool]:
    """Whether its name has a stem, and whether it has several words."""
    return stem(item.name) is not None, " " in item.name


def _trimmed(run: list[Item], scale: ResponseScale) -> list[Item]:
    """The run without outer columns that are named in another style, or only come close to the scale."""
    ((style, _),) = Counter(map(name_style, run)).most_common(1)
    styled = [number for number, item in enumerate(run) if name_style(item) == style]
    fitting = [number for number in styled if scale.fits(run[number])]
    if len(fitting) < FEWEST_ITEMS:
        return run
    # Where items within the run leave an end unused, an outer one may too.
    inner = run[fitting[0] : fitting[-1] + 1]
    low, high = max(item.levels[0] for item in inner), min(item.levels[-1] for item in inner)
    kept = fitting + [n for n in styled if run[n].levels[0] <= low and run[n].levels[-1] >= high]
    return run[min(kept) : max(kept) + 1]


def _families(scales: dict[Item, ResponseScale], users: Counter[ResponseScale]) -> list[ItemBlock]:
    """Columns that share both their stem and their scale. Two suffice if they are all of a numbered stem."""
    blocks = []
    for name, family in by_stem(scales).items():
        fewest = 2 if len(family) == 2 and name.endswith("#") else FEWEST_ITEMS
        scored = all(item.counts_points for item in family)
        scattered = not scored and any(users[scales[item]] < fewest for item in family)
        for scale, size in Counter(scales[item] for item in family).items():
            if size >= fewest:
                items = [item for item in family if scales[item] == scale]
                blocks.append(ItemBlock(items, scale, name, remnant=scattered and size < LARGE_BLOCK))
    return blocks


def _mixed_families(scales: dict[Item, ResponseScale], blocks: list[ItemBlock]) -> list[ItemBlock]:
    """Families without a common scale, such as tasks with different maximum scores."""
    placed = {item for block in blocks for item in block.items}
    mixed = []
    for name, family in by_stem(scales).items():
        if len(family) >= FEWEST_ITEMS and placed.isdisjoint(family):
            widest = max((scales[item] for item in family), key=lambda scale: scale.high)
            mixed.append(ItemBlock(family, widest, name, mixed=True))
    return mixed
