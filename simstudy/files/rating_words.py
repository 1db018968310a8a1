"""What rating labels mean, by the phrases in rating_words.txt."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files

_NEGATIVE_PREFIXES = ("dis", "un", "in", "im", "des", "dés", "dé", "mé", "on")


@cache
def _section(name: str) -> list[list[str]]:
    """Each line's phrases."""
    text = files("simstudy.files").joinpath("rating_words.txt").read_text(encoding="utf-8")
    lines = text.split(f"[{name}]\n")[1].split("\n\n")[0].splitlines()
    return [line.split(", ") for line in lines if not line.startswith("#")]


def _phrases(name: str) -> list[str]:
    return [phrase for line in _section(name) for phrase in line]


def is_no_answer(label: str) -> bool:
    return bool(re.search("|".join(_phrases("no answer")), label, re.IGNORECASE))


def may_be_no_answer(label: str) -> bool:
    """Whether it denies or doubts something, as "never used it" and "unsure" do."""
    return not set(_words(label)).isdisjoint(_phrases("negation") + _phrases("doubt"))


def _words(label: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"n['\u2019]t", " not", label))


def by_meaning(labels: Sequence[str]) -> list[str] | None:
    """Lower-case labels from low to high, or None unless each has a known place of its own."""
    words = [_words(label) for label in labels]
    plain = [" ".join(label) for label in words]
    # "Never true" to "always true" is the ladder from "never" to "always".
    shared = set.intersection(*map(set, words)) if words else set()
    bare = [" ".join(word for word in label if word not in shared) for label in words]
    on_ladders = (_on_ladder(texts, ladder) for texts in (plain, bare) for ladder in _section("ladders"))
    for ranks in (*on_ladders, _between_poles(plain)):
        if len(set(ranks)) == len(labels):
            return [label for _, label in sorted(zip(ranks, labels, strict=True))]
    return None


def is_two_sided(labels: Sequence[str]) -> bool:
    """Whether the labels are as many degrees of a word as of its opposite."""
    ranks = _between_poles([" ".join(_words(label)) for label in labels])
    return bool(ranks) and _is_balanced(ranks)


def _is_balanced(ranks: Collection[int]) -> bool:
    return sum(rank < 0 for rank in ranks) == sum(rank > 0 for rank in ranks)


def _on_ladder(labels: list[str], ladder: list[str]) -> list[int]:
    """The rank of each label that is on it."""
    ranks = {phrase: rank for rank, phrases in enumerate(ladder) for phrase in phrases.split("|")}
    return [ranks[label] for label in labels if label in ranks]


def _between_poles(labels: list[str]) -> list[int]:
    """Signed strengths, if the labels are degrees of one word and of its opposite. Otherwise none."""
    neutral = re.compile(rf"({'|'.join(_phrases('neutral'))})\b")
    parsed = {label: _parsed(label) for label in labels if not neutral.match(label)}
    poles = {pole for pole, _ in parsed.values()}
    if len(poles) > 1 and "" in poles:
        poles.discard("")  # "not at all" need not repeat the word
        if sum(pole in poles for pole, _ in parsed.values()) == 1:
            return []  # the one other word is a degree that is not known
    low = None  # the negative pole
    if len(poles) > 1:
        high, low = sorted(poles, key=len)[:2]  # a prefix makes the negative word the longer one
        if [high, low] in _section("opposites"):
            high, low = low, high
        opposed = [low, high] in _section("opposites") or low in [p + high for p in _NEGATIVE_PREFIXES]
        if len(poles) > 2 or not opposed:
            return []
    ranks = {label: -strength if pole == low else strength for label, (pole, strength) in parsed.items()}
    two_sided = _is_balanced(ranks.values())
    # Between "slightly" and "very", nothing says where "not sure" goes.
    return [ranks.get(label, 0) for label in labels] if two_sided or len(ranks) == len(labels) else []


def _parsed(label: str) -> tuple[str, int]:
    """The word that a label is a degree of, and the strength from 1, which a negation makes negative."""
    degrees = {phrase: rank for rank, line in enumerate(_section("degrees"), start=1) for phrase in line}
    # "-" stands in the file for the word without a degree.
    found = max((phrase for phrase in degrees if f" {phrase} " in f" {label} "), key=len, default="-")
    words = f" {label} ".replace(f" {found} ", " ", 1).split()
    pole = " ".join(word for word in words if word not in _phrases("negation") + _phrases("filler"))
    if not set(words).intersection(_phrases("negation")):
        return pole, degrees[found]
    # "Not very" is weaker than "not", whereas "not at all" is stronger.
    return pole, -1 if degrees[found] == degrees["very"] else -degrees[found]
