"""The levels as a tree: a few lines for the terminal, and the places of a figure for the page."""

from dataclasses import dataclass

from simstudy.analysis.nesting import Part, Tier
from simstudy.errors import counted
from simstudy.report.analysis.words import clipped, joined

_MOST_LINES, _MOST_SPLITS = 12, 6
_LISTED, _NAME_WIDTH = 4, 20
# Of the figure, in its own units.
_WIDTH, _BOX, _COLUMN = 900, 175, 210  # the widths of the whole, of a box, and of a box with its stems
_LINE, _GAP = 16, 5  # the heights of a line of items, and between boxes
_CHARACTER = 7.25  # a little more than one of its 12-unit monospace font is wide
_SIZE_WIDTH = 5  # characters of a box that its number of items takes


@dataclass(frozen=True)
class Node:
    """A dimension, with those of the next level under it."""

    part: Part
    below: list["Node"]

    @property
    def branches(self) -> list["Node"]:
        """The nodes into which this one splits, at whichever level it does."""
        return self.below[0].branches if len(self.below) == 1 else self.below


def roots_of(tiers: list[Tier], parent: str | None = None) -> list[Node]:
    if not tiers:
        return []
    parts = [part for part in tiers[0].dimensions if part.parent == parent]
    return [Node(part, roots_of(tiers[1:], part.name)) for part in parts]


def tree_lines(tiers: list[Tier]) -> list[str]:
    """As deep as fits into a dozen lines. The last nodes shown name what is under them."""
    roots = roots_of(tiers)
    for depth in range(len(tiers), 0, -1):
        lines = [line for root in roots for line in _lines(root, depth)]
        if len(lines) <= _MOST_LINES:
            return lines
    return _cut_short(lines, _MOST_LINES)


def split_lines(tiers: list[Tier]) -> list[str]:
    """One line for each dimension of the top level that splits, with its parts."""
    lines = [line for root in roots_of(tiers) if root.branches for line in _lines(root, 1)]
    return _cut_short(lines, _MOST_SPLITS)


def _cut_short(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], f"and {len(lines) - most + 1} more"]


def _lines(node: Node, depth: int) -> list[str]:
    title = f"{clipped(node.part.name, _NAME_WIDTH)} ({counted(len(node.part.items), 'item')})"
    if not node.branches:
        return [f"{title}: {joined((clipped(item, _NAME_WIDTH) for item in node.part.items), _LISTED)}"]
    if depth == 1:
        parts = (f"{clipped(each.part.name, _NAME_WIDTH)} ({len(each.part.items)})" for each in node.branches)
        return [f"{title}: {joined(parts, _LISTED + 1)}"]
    lines = [title]
    for branch in node.branches:
        first, *rest = _lines(branch, depth - 1)
        stem = "   " if branch is node.branches[-1] else "|  "
        lines += [f"+- {first}", *(stem + line for line in rest)]
    return lines


@dataclass(frozen=True)
class Box:
    """`y` is its middle, `stems` has that of each box under it, and `lines` has a last box's items."""

    part: Part
    label: str
    level: str
    x: float
    y: float
    stems: list[float]
    lines: list[str]


class TreeDrawing:
    """A column for each level, from left to right, and then all the items."""

    width, box, column, line = _WIDTH, _BOX, _COLUMN, _LINE

    def __init__(self, tiers: list[Tier]) -> None:
        self._tiers = tiers
        self.boxes: list[Box] = []
        self.height = 0.0
        for root in roots_of(tiers):
            self._place(root, 0)

    def _place(self, node: Node, depth: int) -> float:
        """Add the node's box and those under it, and return its middle."""
        stems, lines = [self._place(each, depth + 1) for each in node.below], []
        if stems:
            middle = (stems[0] + stems[-1]) / 2
            self.height += _GAP
        else:
            room = (_WIDTH - depth * _COLUMN - _BOX) / _CHARACTER - 2
            lines = _wrapped(node.part.items, int(room))
            span = len(lines) * _LINE + 2 * _GAP
            middle, self.height = self.height + span / 2, self.height + span
        label = clipped(node.part.name, int(_BOX / _CHARACTER) - _SIZE_WIDTH)
        self.boxes.append(
            Box(node.part, label, self._tiers[depth].level, depth * _COLUMN, middle, stems, lines)
        )
        return middle


def _wrapped(items: list[str], width: int) -> list[str]:
    """Lines of at most `width` characters, which break only between names."""
    lines: list[str] = []
    for name in (clipped(item, _NAME_WIDTH) for item in items):
        if lines and len(f"{lines[-1]}, {name},") <= width:
            lines[-1] += f", {name}"
        else:
            lines.append(name)
    return [*(f"{line}," for line in lines[:-1]), *lines[-1:]]
