"""The exploratory factors' fit and their items, in sentences. `most` cuts a list short; None does not."""

from simstudy.analysis.result import Analysis
from simstudy.analysis.scales import AT_BOUND, SALIENT
from simstudy.errors import counted
from simstudy.report.analysis.level_sentences import derivation_lines
from simstudy.report.analysis.words import LISTED, joined

_NAMED = 3  # items of a response scale
_FLAGS = {
    "reversed": "Reversed (a negative main loading)",
    "weak": f"Weak (no loading reaches {SALIENT})",
    "cross-loading": f"Cross-loading (two loadings reach {SALIENT})",
    AT_BOUND: "At its bound (a communality that would reach 1)",
}


def fit_line(analysis: Analysis) -> str:
    """The size of the residuals. It is not called SRMR, which for categorical items is another figure."""
    fit = f"The residual Pearson correlations have a root mean square of {analysis.srmr:.3f}."
    return " ".join([fit, *derivation_lines(analysis.factors)])


def label_score_lines(analysis: Analysis) -> list[str]:
    """The numbers that answers in words were given."""
    lines = []
    for scale in analysis.label_scores[:LISTED]:
        whose = "" if len(scale.items) == analysis.items else f" to {joined(scale.items, _NAMED)}"
        scores = joined(f"{score} ({label})" for label, score in scale.scores.items())
        lines.append(f"Answers{whose} were scored {scores}.")
    if rest := sum(len(scale.items) for scale in analysis.label_scores[LISTED:]):
        lines.append(f"The labels of {counted(rest, 'more item')} were numbered likewise.")
    return lines


def mean_lines(analysis: Analysis) -> list[str]:
    """What a reader of the items' means has to know."""
    if analysis.codes is None:
        return []
    lines = label_score_lines(analysis)
    if analysis.scales.proportions:
        return [*lines, "A proportion is that of the higher code, before any reversal."]
    return [*lines, "Means are before any reversal."]


def flagged(analysis: Analysis) -> dict[str, list[str]]:
    """The items under each flag that any item has."""
    lists = {flag: [item.item for item in analysis.scales.items if flag in item.flags] for flag in _FLAGS}
    return {flag: items for flag, items in lists.items() if items}


def flag_lines(analysis: Analysis, most: int | None) -> list[str]:
    """What is wrong with the items. A reversed item is no fault."""
    faults = {flag: items for flag, items in flagged(analysis).items() if flag != "reversed"}
    return [f"{_FLAGS[flag]}: {joined(items, most)}." for flag, items in faults.items()]


def reversed_lines(analysis: Analysis, most: int | None) -> list[str]:
    items = flagged(analysis).get("reversed")
    return [f"{_FLAGS['reversed']}: {joined(items, most)}."] if items else []


def lone_pairs(analysis: Analysis) -> list[str]:
    """The dependent pairs that no cluster holds, each with its size."""
    clusters = [set(cluster.items) for cluster in analysis.dependent_clusters]
    return [
        f"{pair.first} with {pair.second} ({pair.size:.2f})"
        for pair in analysis.dependent_pairs
        if not any({pair.first, pair.second} <= cluster for cluster in clusters)
    ]


def dependence_in_brief(analysis: Analysis, most: int) -> str:
    """One sentence on the dependent pairs, the strongest first. There has to be one."""
    pairs = analysis.dependent_pairs
    named = [f"{pair.first} with {pair.second} ({pair.size:.2f})" for pair in pairs]
    return f"The residuals correlate in {counted(len(pairs), 'pair')}: {joined(named, most)}."


def strongest_cluster_lines(analysis: Analysis, most: int) -> list[str]:
    clusters = analysis.dependent_clusters
    if not clusters:
        return []
    title = "Cluster" if len(clusters) == 1 else f"The strongest of {len(clusters)} clusters"
    return [f"{title}: {joined(clusters[0].items, most)} ({clusters[0].size:.2f})."]


def dependence_lines(analysis: Analysis, most: int | None) -> list[str]:
    if analysis.factors is None:
        return []
    if not analysis.dependent_pairs:
        if analysis.factors.saturated:
            return ["There are too few items to test for dependent pairs."]
        if (analysis.detectable or 0) > analysis.factors.count:
            return ["No pair of items stands out: what the factors leave is spread thinly over many."]
        return ["No pair of items has more in common than the factors explain."]
    clusters = analysis.dependent_clusters
    lines = [
        f"Cluster: {joined(cluster.items, most and 2 * most)} ({cluster.size:.2f})."
        for cluster in clusters[:most]
    ]
    if len(clusters) > len(lines):
        lines.append(f"And {counted(len(clusters) - len(lines), 'weaker cluster')}.")
    if pairs := lone_pairs(analysis):
        lines.append(f"{'Pairs' if len(pairs) > 1 else 'Pair'}: {joined(pairs, most)}.")
    return lines
