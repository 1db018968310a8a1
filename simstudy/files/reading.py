"""What the user has said about how to read the data."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simstudy.files.cells import meaning

_LISTS = ("long", "key", "columns", "exclude", "ids", "missing", "order")


@dataclass(frozen=True)
class Reading:
    """The reading keywords of `analyze`.

    Attributes
    ----------
    reserved
        Columns with another role, such as the group.
    weighted, clustered
        Whether one of those holds the weights, and one the clusters.
    any_scale
        The user has asked for Pearson correlations, so measurements may stand beside categories.
    in_table_order
        The items keep the order that they have in the table, and not that of `columns`.
    """

    header: bool | None = None
    sheet: str | None = None
    sep: str | None = None
    long: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    keep_codes: bool = False
    reserved: tuple[str, ...] = ()
    weighted: bool = False
    clustered: bool = False
    any_scale: bool = False
    in_table_order: bool = False

    @classmethod
    def of(cls, **keywords: Any) -> "Reading":
        """From keywords as users give them: any sequence, or one value for a list of one."""
        for name in _LISTS:
            given = keywords.get(name)
            values = () if given is None else (given,) if np.isscalar(given) else given
            keywords[name] = tuple(map(str, values))
        return cls(**keywords)

    def changed(self, keywords: dict[str, Any]) -> "Reading":
        return Reading.of(**asdict(self) | keywords)

    @cached_property
    def missing_meanings(self) -> set[object]:
        return {meaning(code) for code in self.missing}
