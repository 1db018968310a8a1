"""The data-generating mechanisms in words: the design, what all populations share, and what levels add."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any, NamedTuple

from simstudy.config.design import Crossing, Design
from simstudy.config.own_factors import Filler
from simstudy.config.schema import Config
from simstudy.errors import counted
from simstudy.populations import Scales
from simstudy.report.analysis.words import joined
from simstudy.report.manuscript.citing import StudyBibliography
from simstudy.report.manuscript.settings import (
    KEYS_CLAIM,
    fault_clauses,
    population_clauses,
    truth_is_claimed,
)
from simstudy.report.manuscript.values import NOTATION, Varied, either, value_words

CONFIG_FILE = "resolved-config.yaml"
_PART = "part of the design"  # no factor can have this name
_MOST_LEVELS, _MOST_CASES = 30, 60  # beyond these, a reader is better served by the config
_MOST_DECIDING = 2  # factors. A reader gains little from a longer search
_SCALE_FACTORS = {
    "scales": "names each scale's type",
    "items": "is the length of the whole test",
    "correlation": "is that of the scales' normal traits",
    "lengths": "is the ratio of the scales' lengths",
    "link": "is the response function",
    "guessing": "is its lower asymptote",
    "categories": "is the number of graded responses",
    "missing": "is the chance that a response is missing completely at random",
}


class _Variant(NamedTuple):
    """The clauses of the populations that have these levels, and differ only in numbers."""

    levels: dict[str, Any]
    clauses: list[str]


def mechanism_paragraphs(config: Config, works: StudyBibliography) -> list[str]:
    paragraphs = _own_populations(config, works) if config.design.own else [_scales(config, works)]
    text = " ".join(paragraphs)
    if used := [meaning for mark, meaning in NOTATION.items() if re.search(rf"\b{re.escape(mark)}", text)]:
        paragraphs.append(
            f"Here {'; '.join(used)}. Such values were drawn afresh for each data set, and within it for "
            "each item, factor or other unit that the setting applies to."
        )
    return [_design(config), *paragraphs]


def settings_in_use(config: Config) -> set[str]:
    """The keys of `population` that any condition sets."""
    sections = [section for _, section in _sections(config)] if config.design.own else []
    return {key for section in sections if isinstance(section, dict) for key in section}


def claim_lines(config: Config) -> list[str]:
    """The sentence that a key's count is no known truth, if any condition is scored against one."""
    if config.design.own and any(truth_is_claimed(section) for _, section in _sections(config)):
        return [f"For the real responses, {KEYS_CLAIM}."]
    return []


def _design(config: Config) -> str:
    design, conditions = config.design, len(config.design.conditions())
    crossings = [_crossing(crossing, design) for crossing in design.crossings]
    if len(crossings) == 1:
        lines = [f"The design {crossings[0]}."]
    else:
        lines = [f"The design had {len(crossings)} parts."]
        lines += [f"Part {number} {words}." for number, words in enumerate(crossings, start=1)]
    lines.append(
        f"That makes {counted(conditions, 'condition')}, with {counted(config.replications, 'replication')} "
        f"each, or {counted(conditions * config.replications, 'data set')}."
    )
    return " ".join(lines)


def _crossing(crossing: Crossing, design: Design) -> str:
    used = {factor: levels for factor, levels in crossing.items() if factor in design.factors_in_use()}
    varied = [f"{f} ({joined(levels, _MOST_LEVELS)})" for f, levels in used.items() if len(levels) > 1]
    fixed = [f"{factor} at {next(iter(levels))}" for factor, levels in used.items() if len(levels) == 1]
    parts = [f"{'fully crossed' if len(varied) > 1 else 'varied'} {joined(varied)}"] if varied else []
    return ", and ".join([*parts, f"held {joined(fixed)}"] if fixed else parts)


def _scales(config: Config, works: StudyBibliography) -> str:
    used = config.design.factors_in_use()
    is_2pl = not {"link", "guessing", "categories"} & {*used}
    model = "the 2PL model" if is_2pl else "an item response model"
    lines = [f"Each scale measured one trait under {model}{works.cite(Scales.citation)}."]
    if not is_2pl and "link" not in used:
        lines.append("The response function was logistic.")
    if not is_2pl and "categories" not in used:
        lines.append("The items were binary.")
    meanings = [f"'{factor}' {meaning}" for factor, meaning in _SCALE_FACTORS.items() if factor in used]
    lines.append(f"In the design, {joined(meanings)}.")
    for name, scale in config.scale_types.items():
        words = {part: value_words(value) for part, value in scale.model_dump(mode="json").items()}
        lines.append(
            f"In a scale of type {name}, the difficulties were {words['difficulty']} and the discriminations "
            f"{words['discrimination']}."
        )
    faults = fault_clauses([fault.model_dump(mode="json") for fault in config.faults], works)
    return " ".join([*lines, *map(_sentence, faults)])


def _own_populations(config: Config, works: StudyBibliography) -> list[str]:
    """Each clause stands once if all conditions have it, and otherwise under the levels that bring it."""
    variants = [_Variant(levels, population_clauses(section, works)) for levels, section in _sections(config)]
    having = defaultdict(set)
    for number, variant in enumerate(variants):
        for clause in variant.clauses:
            having[clause].add(number)
    factors = [*dict.fromkeys(f for variant in variants for f in variant.levels if f != _PART), _PART]
    deciding = {clause: _deciding(variants, numbers, factors) for clause, numbers in having.items()}
    # By the deciding factors, then by their levels in words: the clauses, in order and each once.
    cases: dict[tuple[str, ...], dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for variant in variants:
        for clause in variant.clauses:
            cases[deciding[clause]][_case(variant, deciding[clause])][clause] = None
    shared = cases.pop((), {}).get("", {})
    paragraphs = [" ".join(map(_sentence, shared))] if shared else []
    lines = [f"With {case}, {'; '.join(found)}." for each in cases.values() for case, found in each.items()]
    paragraphs += lines[:_MOST_CASES]
    if len(lines) > _MOST_CASES:
        paragraphs.append(f"{CONFIG_FILE} has the other {len(lines) - _MOST_CASES:,} cases.")
    return paragraphs


def _sections(config: Config) -> Iterator[tuple[dict[str, Any], Any]]:
    """The levels of each variant, and the `population` that they fill in."""
    for number, crossing in enumerate(config.design.crossings, start=1):
        numeric = {f: _numbers(f, levels) for f, levels in crossing.items() if _all_numbers(levels)}
        others = {factor: levels for factor, levels in crossing.items() if factor not in numeric}
        for names in product(*others.values()):
            levels = dict(zip(others, names, strict=True))
            values = dict.fromkeys(config.design.factors) | numeric
            values |= {factor: others[factor][name] for factor, name in levels.items()}
            yield levels | {_PART: number}, Filler(values).fill(config.population)


def _all_numbers(levels: dict[Any, Any]) -> bool:
    return all(type(value) in (int, float) for value in levels.values())


def _numbers(factor: str, levels: dict[Any, Any]) -> Varied | float:
    """What a factor of numbers puts into a setting."""
    if len(levels) == 1:
        return next(iter(levels.values()))
    words = [value_words(value) + ("" if name == value else f" ({name})") for name, value in levels.items()]
    if len(words) > _MOST_LEVELS:
        words[_MOST_LEVELS:] = [f"{len(words) - _MOST_LEVELS:,} other values"]
    return Varied(f"{either(words)} (by '{factor}')")


def _deciding(variants: list[_Variant], having: set[int], factors: list[str]) -> tuple[str, ...]:
    """The fewest factors whose levels tell whether a variant is among those `having` a clause. Of several
    such choices, the one under which the clause is repeated least, and which its variants all have."""
    others = [variant for number, variant in enumerate(variants) if number not in having]
    for size in range(_MOST_DECIDING + 1):
        repeats = {}
        for chosen in combinations(factors, size):
            cases = {tuple(map(variants[number].levels.get, chosen)) for number in having}
            if not any(tuple(map(variant.levels.get, chosen)) in cases for variant in others):
                repeats[chosen] = (len(cases), any(None in case for case in cases))
        if repeats:
            return min(repeats, key=repeats.__getitem__)
    in_one_part = len({variant.levels[_PART] for variant in variants}) == 1
    return tuple(factors[:-1] if in_one_part else factors)


def _case(variant: _Variant, factors: tuple[str, ...]) -> str:
    def level(factor: str) -> str:
        if factor == _PART:
            return f"part {variant.levels[factor]} of the design"
        return f"{factor} = {variant.levels[factor]}" if factor in variant.levels else f"no '{factor}'"

    return joined(map(level, factors))


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
