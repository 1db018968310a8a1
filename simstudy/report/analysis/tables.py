"""An analysis in small tables of text. Each starts with its header row."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from simstudy.analysis.answers import Answer, Step
from simstudy.analysis.persons import STATISTICS
from simstudy.analysis.power import Power
from simstudy.analysis.result import Analysis
from simstudy.models.components import ComponentFit
from simstudy.models.exploratory import ExploratoryFit
from simstudy.report.analysis.power_sentences import persons_needed
from simstudy.report.analysis.verdict_sentences import close_calls, count_of, rule_title
from simstudy.report.analysis.words import decimal, joined, percent, probability

Rows = list[list[str]]

_LONGEST_NAME = 6  # letters
_LEAST_PROBABILITY = 0.01  # of a count that is shown although it is not next to the verdict


def number_rows(
    header: Sequence[str], rows: Iterable[tuple[str, Iterable[float]]], style: str = "z.2f"
) -> Rows:
    return [list(header), *([label, *(decimal(value, style) for value in values)] for label, values in rows)]


def shown_factors(analysis: Analysis) -> ExploratoryFit | None:
    """The exploratory model, unless it has no factor."""
    return analysis.factors if analysis.factors and analysis.factors.count else None


def item_order(analysis: Analysis) -> list[int]:
    return analysis.factors.order.tolist() if analysis.factors else list(range(analysis.items))


def step_rows(answer: Answer) -> Rows:
    """How close each decision was."""
    rows = [[str(s.dimension), _call(s), f"{s.observed:,.2f}", f"{s.threshold:,.2f}"] for s in answer.steps]
    return [["dimension", "decision", answer.rule.statistic, "needed"], *rows] if rows else []


def _call(step: Step) -> str:
    call = "kept" if step.kept else "not kept"
    if step.close:
        call += ", a close call"
    return call if step.reached_by is None else f"{call}; {percent(step.reached_by)} of the draws reach it"


def rule_rows(analysis: Analysis) -> Rows:
    rows = [["rule", "dimensions", ""]]
    for answer in analysis.answers[1:]:
        if answer.decision is None:
            reason = "it needs a full matrix" if answer.error == analysis.pairs.obstacle else answer.error
            rows.append([rule_title(answer), "-", str(reason)])
            continue
        close = close_calls(answer)
        rows.append(
            [
                rule_title(answer),
                count_of(answer),
                f"a close call on dimension {joined(close)}" if close else "",
            ]
        )
    return rows if len(rows) > 1 else []


def count_rows(analysis: Analysis) -> Rows:
    """Each count near the verdict, with its probability and its share of the bootstrap resamples."""
    probabilities, resampled = analysis.probabilities, analysis.bootstrap
    counts = {
        max(analysis.dimensions - 1, 0),
        analysis.dimensions + 1,
        *(resampled.counts if resampled else ()),
    }
    if probabilities is not None:
        counts |= set(np.flatnonzero(probabilities >= _LEAST_PROBABILITY).tolist())
    shown = range(min(counts), max(counts) + 1)
    rows = [["dimensions", *map(str, shown)]]
    if probabilities is not None:
        padded = np.pad(probabilities, (0, shown.stop))
        rows.append(["probability", *(probability(padded[count]) for count in shown)])
    if resampled:
        rows.append(
            ["resamples", *(percent(resampled.counts.get(n, 0) / resampled.resamples) for n in shown)]
        )
    return rows if len(rows) > 1 else []


def power_rows(power: Power) -> Rows:
    rows = [["population", f"right with {power.persons:,} persons", f"persons needed for {power.target:.0%}"]]
    for chance in (power.fitted, *power.further):
        case = f"further factor at r = {chance.correlation}" if chance.correlation else "as fitted"
        rows.append([case, percent(chance.right), persons_needed(chance)])
    return rows


def loading_rows(analysis: Analysis, factors: ExploratoryFit) -> Rows:
    values = np.column_stack([factors.loadings, factors.model.communalities])
    rows = ((analysis.item_names[item], values[item]) for item in factors.order)
    return number_rows(["item", *factors.names, "communality"], rows)


def item_rows(analysis: Analysis) -> Rows:
    """In the order of the loadings. A column in which no item has an entry is left out."""
    items = [analysis.scales.items[item] for item in item_order(analysis)]
    columns = {
        "item": [item.item for item in items],
        "scale" if analysis.scoring.keyed else "factor": [item.factor or "" for item in items],
        "proportion" if analysis.scales.proportions else "mean": [decimal(item.mean) for item in items],
        "missing": [decimal(item.missing, ".1%") for item in items],
        "item-rest": [decimal(item.item_rest) for item in items],
        "alpha if deleted": [decimal(item.alpha_if_deleted) for item in items],
        "flags": [", ".join(item.flags) for item in items],
    }
    if not any(item.missing for item in items):
        del columns["missing"]
    filled = ([heading, *cells] for heading, cells in columns.items() if any(cells))
    return [list(row) for row in zip(*filled, strict=True)]


def factor_rows(analysis: Analysis, factors: ExploratoryFit) -> Rows:
    """Each factor's reliability, unless a key's scales have that; then its correlations with those above."""
    others = [] if factors.rotation == "varimax" else factors.names[:-1]
    keyed, sizes = analysis.scoring.keyed, np.bincount(factors.main_factors, minlength=factors.count)
    rows = [
        ["factor", "items", *(() if keyed else ("alpha", "omega")), *(f"r with {name}" for name in others)]
    ]
    for number, name in enumerate(factors.names):
        sums = [] if keyed else [analysis.reliability[number].alpha, analysis.reliability[number].omega]
        above = [factors.correlations[number, k] if k < number else None for k in range(len(others))]
        rows.append([name, str(sizes[number]), *map(decimal, [*sums, *above])])
    return _numbered(rows) if needs_numbers(factors.names) else rows


def needs_numbers(names: Iterable[str]) -> bool:
    """Whether any of these names is too long to head a column of figures."""
    return any(len(name) > _LONGEST_NAME for name in names)


def with_short_headings(rows: Rows) -> Rows:
    """Where the rows' names would make wide columns of correlations, the rows are numbered instead."""
    in_headings = (row[0] for row in rows[1:] if f"r with {row[0]}" in rows[0])
    return _numbered(rows) if needs_numbers(in_headings) else rows


def _numbered(rows: Rows) -> Rows:
    short = {f"r with {row[0]}": f"r with {number}" for number, row in enumerate(rows[1:], start=1)}
    numbered = ([f"{number} {name}", *cells] for number, (name, *cells) in enumerate(rows[1:], start=1))
    return [[short.get(heading, heading) for heading in rows[0]], *numbered]


def pair_rows(analysis: Analysis) -> Rows:
    rows = [
        [pair.first, pair.second, decimal(pair.size), f"{pair.z:.1f}"] for pair in analysis.dependent_pairs
    ]
    return [["item", "with", "residual correlation", "z"], *rows] if rows else []


def cluster_rows(analysis: Analysis) -> Rows:
    rows = [[joined(cluster.items), decimal(cluster.size)] for cluster in analysis.dependent_clusters]
    return [["cluster", "mean residual correlation"], *rows]


def eigenvalue_rows(components: ComponentFit) -> Rows:
    shares = components.variance_explained
    rows = zip(components.eigenvalues, shares, shares.cumsum(), strict=True)
    return [["component", "eigenvalue", "% variance", "cumulative"]] + [
        [str(number), decimal(value), f"{share:z.1f}", f"{total:.1f}"]
        for number, (value, share, total) in enumerate(rows, start=1)
    ]


def regression_rows(table: Mapping[str, Sequence[float]]) -> Rows:
    return number_rows(["term", *STATISTICS], table.items(), "z.3f")
