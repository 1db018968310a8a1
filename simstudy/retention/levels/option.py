"""What a rule's option `level` does to its answer and to its definition."""

from typing import Any

from simstudy.evidence import Evidence
from simstudy.retention.base import Decision
from simstudy.retention.levels.nested import Level, Levels

# Raise it in any change that alters the broad or the narrow count.
VERSION = 2


def decision_at(level: Level, evidence: Evidence, verdict: Decision) -> Decision:
    """The count at this level. It has no probabilities: the verdict's are not about it."""
    levels = Levels(evidence, verdict.dimensions, verdict.styles)
    return Decision(levels.count(level), caveats=verdict.caveats)


def definition_at(definition: dict[str, Any]) -> dict[str, Any]:
    """A rule's definition, with this version in its own unless it gives the verdict."""
    if definition["level"] == "verdict":
        return definition
    return definition | {"version": f"{definition['version']}-levels{VERSION}"}
