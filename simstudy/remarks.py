"""Notes and warnings on the data, which speak to the analyst at first, and later to a paper's readers."""


class Remark(str):
    """The analyst's wording, which has another for a manuscript. That is empty if it has no place there."""

    published: str


def remark(text: str, *, published: str) -> str:
    said = Remark(text)
    said.published = published
    return said


def advised(fact: str, advice: str) -> str:
    """A fact, and what the analyst can do about it. A manuscript gets only the fact."""
    return remark(f"{fact} {advice}", published=fact)


def unpublished(text: str) -> str:
    """For the analyst alone, as is a note on a file's layout."""
    return remark(text, published="")


def for_manuscript(remarks: list[str]) -> list[str]:
    """A plain string reads the same in both places."""
    wordings = (each.published if isinstance(each, Remark) else each for each in remarks)
    return list(filter(None, wordings))
