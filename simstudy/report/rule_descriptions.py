"""What a methods text says of the rules whose name and options would not tell a reviewer what was done."""

from simstudy.retention import ComparisonData, Hull, Major, Rule

# The percent correct in docs/which-rule.md: the lowest and highest of the designs within the training range,
# and that of the held-out design. A test compares them with the summaries under results/.
MAJOR_ACCURACY = {"lowest": 72.1, "highest": 99.9, "held_out": 82.3}

_MAJOR = (
    "The rule 'major' is a neural network that was trained on simulated tests, and on no real one. It reads "
    "factor models of rising dimension, and its probabilities are relative to those simulations."
)
_ACCURACY = (
    "In simstudy's own evaluation, with the default options, it was right in {lowest}% to {highest}% of new "
    "simulated data sets under eight designs like those of its training, and in {held_out}% under a design "
    "less like them. Real tests may be harder."
)
_HULL = (
    "The Hull method compared least-squares factor models by their common part accounted for (CAF), with at "
    "most one factor more than its parallel analysis of components found."
)
_COMPARISON_DATA = "The comparison data method read Pearson correlations, and cannot answer 0."


def rule_sentences(rules: list[Rule], with_accuracy: bool = True) -> list[str]:
    """Each kind of rule is described once, however many of these are of that kind."""
    major = f"{_MAJOR} {_ACCURACY.format(**MAJOR_ACCURACY)}" if with_accuracy else _MAJOR
    descriptions = {Major: major, Hull: _HULL, ComparisonData: _COMPARISON_DATA}
    return [text for kind, text in descriptions.items() if any(isinstance(rule, kind) for rule in rules)]
