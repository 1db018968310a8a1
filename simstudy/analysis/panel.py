"""Which rules an analysis asks: the verdict's, and those beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from simstudy.analysis.entries import Entry, build
from simstudy.errors import InputError, option
from simstudy.evidence import Evidence
from simstudy.files.table import MAX_ITEMS
from simstudy.retention import RULES, Parallel, Rule

_VERDICT = "major"
_BESIDE = ("parallel", "map", "ega")
_ALL = "all"
# The default draws of parallel analysis, for tests of up to so many items. A draw costs their cube.
_DRAWS_BY_ITEMS = ((250, 1000), (500, 100), (MAX_ITEMS, 40))


@dataclass(frozen=True)
class Panel:
    """`reference`, `draws`, `percentile` and `keep_persons` go to each rule that has such an option and
    does not set it."""

    verdict: Entry | None = None
    beside: Sequence[Entry] = ()
    reference: str | None = None
    draws: int | None = None
    percentile: float | str | None = None
    keep_persons: bool = False

    def rules(self, evidence: Evidence) -> list[Rule]:
        """The rules to ask, with the verdict's first.

        A rule that does not suit the data is refused if named, or else left out.
        """
        rules: dict[str, Rule] = {}
        for entry in [self.verdict or _VERDICT, *(entry for entry in self.beside if entry != _ALL)]:
            rule = self._build(entry, evidence)
            if reason := _unsuited(rule, evidence):
                raise InputError(f"The rule {rule.name} {reason}.")
            first_of_name = rules.setdefault(rule.name, rule)
            # A bare name asks for no options, so an earlier rule of that name answers it.
            if first_of_name != rule and entry != rule.name:
                raise InputError(f"Two different rules are called {rule.name}. Give one of them label=NAME.")
        for name in self._unnamed():
            if name in rules:
                continue
            rule = self._build(name, evidence)
            reason = _unsuited(rule, evidence)
            if not reason:
                rules[name] = rule
            elif name == "parallel":  # only the user's own choice of reference can bring that about
                raise InputError(f"The rule {name} {reason}.")
        return list(rules.values())

    def _unnamed(self) -> Sequence[str]:
        """The rules that are asked without the user's naming them."""
        if _ALL in self.beside:
            return list(RULES.members)
        return ["parallel"] if self.beside else _BESIDE  # the scree plot is drawn against parallel analysis

    def _build(self, entry: Entry, evidence: Evidence) -> Rule:
        reference = self.reference or ("permutation" if evidence.has_responses else "normal")
        draws = self.draws
        if draws is None and isinstance(build(RULES, entry), Parallel):
            draws = next(draws for most, draws in _DRAWS_BY_ITEMS if evidence.items <= most)
        return build(
            RULES,
            entry,
            reference=reference,
            draws=draws,
            percentile=self.percentile,
            keep_persons=self.keep_persons or None,
        )


def _unsuited(rule: Rule, evidence: Evidence) -> str | None:
    """Why the rule cannot read these data, as the end of a sentence. None if it can."""
    if not evidence.has_responses:
        if rule.needs_responses:
            return "as chosen needs the responses. For a matrix, use parallel with the normal reference"
        return rule.unsuited(evidence.items, None)
    if rule.ignores_groups and evidence.grouped:
        instead = "the permutation or normal reference" if isinstance(rule, Parallel) else "another rule"
        return f"as chosen ignores groups. With {option('group')}, use {instead}"
    if rule.needs_simple_sample and not evidence.simple_random:
        return f"cannot allow for {option('weights')} or {option('cluster')}. Use another rule"
    return rule.unsuited(evidence.items, evidence.data.categories)
