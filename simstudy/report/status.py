"""What is done, missing and failed in a study."""

from simstudy.config.design import FACTORS, Condition
from simstudy.report.formats import aligned
from simstudy.report.summary import Summary, recipe_labels


def failures(summary: Summary, most: int = 10) -> list[list[str]]:
    """The commonest reasons for a replication without an answer: method, reason, count."""
    labels = recipe_labels(summary.config)
    ranked = sorted(summary.errors.items(), key=lambda entry: (-entry[1], entry[0]))
    lines = [
        [labels[recipe], " ".join(message.split()), f"{count:,}"]
        for (recipe, message), count in ranked[:most]
    ]
    if rest := sum(count for _, count in ranked[most:]):
        lines.append(["", "other reasons", f"{rest:,}"])
    return lines


def incidents(summary: Summary) -> str:
    dropped, fallback = summary.by_recipe("dropped").max(axis=1).sum(), summary.counts["fallback"].sum()
    return f"{dropped:,} data sets lost a constant item; {fallback:,} rows used the fallback solver"


def status_text(summary: Summary) -> str:
    config, counts = summary.config, summary.counts
    planned, done = len(counts) * config.replications, counts["replications"].sum()
    finished = counts.groupby(list(FACTORS), sort=False)["replications"].min()
    unfinished = finished[finished < config.replications]
    lines = [
        f"{config.name}: {'complete' if summary.complete else 'incomplete'}",
        f"  conditions  {len(finished) - len(unfinished):,} of {len(finished):,} done",
        f"  data sets   {finished.sum():,} of {len(finished) * config.replications:,} done by all methods",
        f"  rows        {done:,} done, {planned - done:,} missing, {counts['failed'].sum():,} failed",
        f"  {incidents(summary)}",
    ]
    if summary.outside:
        lines.append(f"  {summary.outside:,} more rows are stored from an earlier, larger config")
    if damage := summary.store.damage_report():
        lines.append(f"  {damage}")
    if len(unfinished):
        lines.append("\nMissing (`simstudy run` on this folder computes them)")
        lines += [
            f"  {Condition(*key)}: {config.replications - n:,} replications"
            for key, n in unfinished[:10].items()
        ]
        lines += [f"  and {len(unfinished) - 10:,} more conditions"] * (len(unfinished) > 10)
    if summary.errors:
        lines.append("\nFailed (these count as wrong answers)\n" + aligned(failures(summary), labels=2))
    return "\n".join(lines)
