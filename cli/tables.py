from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("tables")
@click.argument("path", type=PATH)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "latex", "csv"]),
    default="text",
    help="The format to print and write.  [default: text]",
)
@click.option(
    "--standard-errors",
    is_flag=True,
    help="Add each mean's Monte Carlo standard error, and each rate's interval.",
)
def command(path: Path, style: str, standard_errors: bool) -> None:
    """Print a study's tables, and write them to <study>/tables/.

    PATH is a study's folder, or a folder of studies.
    """
    from simstudy.errors import listing
    from simstudy.report.status import cautions
    from simstudy.report.summary import summarise
    from simstudy.report.table_files import render, write_tables
    from simstudy.report.tables import build_tables
    from simstudy.store.folder import find_stores

    stores, printed, messages, folders = find_stores(path), [], [], []
    for store in stores:
        summary = summarise(store)
        tables, empty = build_tables(summary, standard_errors)
        folders.append(outputs := write_tables(summary, tables, style))
        if len(stores) > 1:
            printed.append(f"{'%' if style == 'latex' else '#'} Study {summary.config.name}\n")
        printed += [render(table, style) for table in tables]
        messages += [store.damage_report(), *(f"{store.path}: {line}" for line in cautions(summary))]
        if empty:
            messages.append(
                f"{store.path}: the filter of table {listing(empty)} selects nothing in this design."
            )
        if not summary.complete:
            messages.append(
                f"{store.path} is incomplete: cells marked * lack replications. See `simstudy status`."
            )
        if outputs.removed:
            messages.append(f"Removed {listing(outputs.removed)}: the study no longer has them.")
        messages += [outputs.note_on_copies(), f"Wrote {outputs.path}"]
    try:
        click.echo("\n".join(printed))
    finally:  # a closed pipe must not swallow them
        for message in messages:
            say(message)
    for outputs in folders:
        outputs.refuse_if_any_was_kept()
