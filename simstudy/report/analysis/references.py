"""Citations in the text, and the list of references that follows from them."""

import re
from importlib.resources import files


class Bibliography:
    """It knows each work by the name that a method's `citation` gives it, such as `Horn (1965)`."""

    def __init__(self, *lists: str) -> None:
        """`lists` are files among the templates, by default that of `analyze`."""
        folder = files("simstudy.report.templates")
        texts = [(folder / name).read_text(encoding="utf-8") for name in lists or ["references.txt"]]
        self._works = dict(line.split(" | ") for text in texts for line in text.splitlines())
        self._cited: set[str] = set()

    def cite(self, citation: str, remark: str = "") -> str:
        """The bracket to follow a word, such as ` (remark; Horn, 1965)`. Empty if it would hold nothing."""
        names = [name for name in self._works if name in citation]
        self._cited.update(names)
        works = "; ".join(re.sub(r" \((\d+)\)", r", \1", name) for name in names)
        if citation.startswith("simstudy"):  # the works lie behind such a method, but do not describe it
            works = f"simstudy's own, building on {works}"
        inside = "; ".join(filter(None, [remark, works]))
        return f" ({inside})" if inside else ""

    @property
    def references(self) -> list[str]:
        return sorted({self._works[name] for name in self._cited}, key=str.casefold)
