"""What the sample could have shown, in sentences. `most` cuts a list short; None does not."""

from simstudy.analysis.power import SIZES, Chance, Power
from simstudy.errors import counted
from simstudy.report.analysis.sampling_sentences import SIMULATED_AS_SIMPLE
from simstudy.report.analysis.words import joined, percent

_POWER_LIMITS = {
    "fitted": "the verdict is too often wrong without the further factor",
    "further": "the verdict is too often wrong with the further factor",
    "both": "the verdict is too often wrong both with the further factor and without it",
}
GROUPED_POWER = (
    "These samples have no groups: add one person for each group beyond the first. Groups that differ much "
    "make the true shares lower for categorical items."
)


def power_lines(power: Power, most: int | None) -> list[str]:
    lines = [
        f"In {power.replications} samples of {power.persons:,} persons from the fitted model, the verdict is "
        f"right in {percent(power.fitted.right)}."
    ]
    if power.further:
        lines.append(
            f"A further factor is made by moving {joined(power.further_items, most)} to a factor of their "
            f"own, which correlates with {power.host}."
        )
        lines.append(
            f"A size is enough only if the verdict is right in {power.target:.0%} both with that factor and "
            "without it."
        )
        lines += power_limits(power)
    else:
        lines.append("A further factor cannot be tried: there are too few items to give it three.")
    if power.grouped:
        lines.append(GROUPED_POWER)
    if not power.simple_random:
        lines.append(SIMULATED_AS_SIMPLE)
    if failed := sum(chance.failed for chance in (power.fitted, *power.further)):
        lines.append(f"{counted(failed, 'simulated sample')} gave no answer, which counts as wrong.")
    return lines


def power_limits(power: Power) -> list[str]:
    """Why fewer persons will not do: a sentence for each cause."""
    lines = []
    for limit, cause in _POWER_LIMITS.items():
        if limited := [chance.correlation for chance in power.further if chance.limited_by == limit]:
            lines.append(f"At r = {joined(limited)}, the limit is that with fewer persons {cause}.")
    return lines


def persons_needed(chance: Chance) -> str:
    if chance.persons_needed is None:
        return f"more than {max(chance.by_persons):,}"
    return f"{SIZES[0]} or fewer" if chance.persons_needed == SIZES[0] else f"{chance.persons_needed:,}"
