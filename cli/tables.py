from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("tables")
@click.argument("path", type=PATH)
@click.option("--format", "style", type=click.Choice(["text", "markdown", "latex", "csv"]), default="text")
def command(path: Path, style: str) -> None:
    """Print a study's tables, and write them to <study>/tables/.

    PATH is one study or a folder of studies.
    """
    from simstudy.errors import listing
    from simstudy.report.formats import render, write_tables
    from simstudy.report.summary import summarise
    from simstudy.report.tables import build_tables
    from simstudy.store.folder import find_stores

    stores = find_stores(path)
    for store in stores:
        summary = summarise(store)
        tables, empty = build_tables(summary)
        say(store.damage_report())
        if empty:
            say(f"{store.path}: the filter of table {listing(empty)} selects nothing in this design.")
        if not summary.complete:
            say(f"{store.path} is incomplete: cells marked * lack replications. See `simstudy status`.")
        if len(stores) > 1:
            click.echo(f"{'%' if style == 'latex' else '#'} Study {summary.config.name}\n")
        try:
            for table in tables:
                click.echo(render(table, style))
        finally:
            say(f"Wrote {write_tables(summary, tables, style)}")
