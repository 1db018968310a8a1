"""What is done, missing and failed in a study."""

import textwrap

import numpy as np

from simstudy.report.formats import one_line
from simstudy.report.summary import Summary, recipe_labels

_MOST_LISTED = 10
_WIDTH = 80  # columns


def failures(summary: Summary) -> list[list[str]]:
    """The commonest reasons for a replication without an answer: method, reason, count."""
    labels = recipe_labels(summary.config)
    ranked = sorted(summary.errors.items(), key=lambda entry: (-entry[1], entry[0]))
    lines = [
        [labels[recipe], one_line(message), f"{count:,}"]
        for (recipe, message), count in ranked[:_MOST_LISTED]
    ]
    if rest := sum(count for _, count in ranked[_MOST_LISTED:]):
        lines.append(["", "other reasons", f"{rest:,}"])
    return lines


def cautions(summary: Summary) -> list[str]:
    """What a reader of the tables must know, but could overlook."""
    done, failed = (summary.by_recipe(column).sum(axis=0) for column in ("replications", "failed"))
    lines = []
    for recipe, label in enumerate(recipe_labels(summary.config)):
        if 0 < failed[recipe] == done[recipe]:
            reasons = {message: count for (its, message), count in summary.errors.items() if its == recipe}
            reason = one_line(max(reasons, key=reasons.__getitem__))
            lines.append(f"Every replication failed under {label}. The commonest reason: {reason}")
    if draws := summary.by_recipe("impossible_draws").max(axis=1).sum():
        lines.append(f"{draws:,} drawn populations were impossible, and were drawn again.")
    return lines


def incidents(summary: Summary) -> list[str]:
    counts = summary.counts
    dropped, fallback = summary.by_recipe("dropped_items").max(axis=1).sum(), counts["fallback"].sum()
    lines = [f"{dropped:,} data sets lost a constant item; {fallback:,} rows used the fallback solver"]
    for measure in summary.config.measures:
        if lacking := (counts["replications"] - counts[f"{measure.name}.n"]).sum():
            lines.append(f"{lacking:,} rows have no value of {measure.name}")
    return lines


def status_text(summary: Summary) -> str:
    config, counts = summary.config, summary.counts
    planned, done = len(counts) * config.replications, counts["replications"].sum()
    finished = summary.by_recipe("replications").min(axis=1)
    unfinished = np.flatnonzero(summary.by_recipe("incomplete").any(axis=1))
    lines = [
        f"{config.name}: {'complete' if summary.complete else 'incomplete'}",
        f"  conditions  {len(finished) - len(unfinished):,} of {len(finished):,} done",
        f"  data sets   {finished.sum():,} of {len(finished) * config.replications:,} done by all methods",
        f"  rows        {done:,} done, {planned - done:,} missing, {counts['failed'].sum():,} failed",
        *map(_wrapped, (*incidents(summary), *cautions(summary))),
    ]
    if summary.outside:
        lines.append(f"  {summary.outside:,} more rows are stored from an earlier, larger config")
    if damage := summary.store.damage_report():
        lines.append(f"  {damage}")
    if len(unfinished):
        lines.append("\nMissing (`simstudy run` on this folder computes them)")
    for position in unfinished[:_MOST_LISTED]:
        lacking = config.replications - finished[position]
        what = f"{lacking:,} replications" if lacking else "values of a measure"
        lines.append(f"  {config.design.describe(config.design.conditions()[position])}: {what}")
    if len(unfinished) > _MOST_LISTED:
        lines.append(f"  and {len(unfinished) - _MOST_LISTED:,} more conditions")
    if summary.errors:
        lines.append("\nFailed (these count as wrong answers)")
    for method, reason, count in failures(summary):
        lines.append(_wrapped(f"{count} under {method}: {reason}" if method else f"{count} for {reason}"))
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent="  ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
