"""The levels and the minor dimensions, in sentences."""

from simstudy.analysis.level_fits import MULTIPLE_GROUP, SECOND_ORDER
from simstudy.analysis.result import Analysis
from simstudy.errors import counted
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis.words import joined
from simstudy.retention import Major, Rule
from simstudy.retention.levels.search import FEWEST_ITEMS

_KINDS = {
    "facets": "facets",
    "wording": "wording",
    "dependent": "dependent items",
    "diffuse": "diffuse misfit",
}
_DERIVATIONS = {
    SECOND_ORDER: (
        "The loadings are those on the general factors of the broad level, through the factors below them. "
        "Omega is the general factor's share alone, and a communality includes those factors."
    ),
    MULTIPLE_GROUP: (
        "The loadings are those on the facets of the narrow level: each facet is the common part of its "
        "items' sum, in the model with every detectable dimension."
    ),
}


def minor_sources(analysis: Analysis) -> str:
    """What follows "are detectable": `, from facets`, or `: 2 from facets and 1 from wording`, or nothing."""
    counts = vars(analysis.minor) if analysis.minor else {}
    kinds = {_KINDS[kind]: count for kind, count in counts.items() if count}
    if len(kinds) > 1:
        return f": {joined(f'{count} from {kind}' for kind, count in kinds.items())}"
    return "".join(f", from {kind}" for kind in kinds)


def level_labels(analysis: Analysis) -> list[str]:
    """One for each level, such as `3 (narrow)`."""
    labels = []
    for tier in analysis.nesting:
        count, name = len(tier.dimensions), str(tier.level)
        if tier.level == "verdict":
            name = "the verdict" if count == analysis.dimensions else "the rule's default"
        labels.append(f"{count} ({name})")
    return labels


def moved_lines(analysis: Analysis, most: int | None) -> list[str]:
    moved = analysis.moved_items
    if not moved:
        return []
    verb = "loads" if len(moved) == 1 else "load"
    return [f"At the verdict's level, {joined(moved, most)} {verb} most on another factor than the tree's."]


def hint(analysis: Analysis) -> str:
    flags = [f"--factors {tier.level}" for tier in analysis.nesting if tier.level != "verdict"]
    return f"{joined(flags)} {'gives that level' if len(flags) == 1 else 'give those levels'} in full."


def derivation_lines(factors: ExploratoryFit | None) -> list[str]:
    """How the loadings came about, if not by rotating a model with so many factors."""
    return [_DERIVATIONS[factors.rotation]] if factors and factors.rotation in _DERIVATIONS else []


def rule_lines(rule: Rule) -> list[str]:
    """Which level the rule gave, if not its default."""
    if not isinstance(rule, Major) or rule.level == "verdict":
        return []
    return [f"We took the count at its {rule.level} level."]


def manuscript_lines(analysis: Analysis) -> list[str]:
    """A sentence on how the levels came about, or none where there is one level."""
    tiers = {tier.level: tier.dimensions for tier in analysis.nesting}
    if len(tiers) < 2:
        return []
    factors, clauses = counted(len(tiers["verdict"]), "factor"), []
    if broad := tiers.get("broad"):
        generals = sum(part.correlation is not None for part in broad)
        alone = f" and {counted(len(broad) - generals, 'separate factor')}" if len(broad) > generals else ""
        clauses.append(
            f"formed a broad level of {counted(generals, 'general factor')}{alone}, by average linkage of "
            "their correlations"
        )
    if narrow := tiers.get("narrow"):
        clauses.append(f"split into a narrow level of {len(narrow)} groups of {FEWEST_ITEMS} or more items")
    return [f"The {factors} {', and '.join(clauses)}."]
