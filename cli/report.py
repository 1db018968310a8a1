from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("report")
@click.argument("path", type=PATH)
def command(path: Path) -> None:
    """Write one HTML page, and its plots as SVG and PNG, to <study>/report/."""
    from simstudy.report.study_page import write_report
    from simstudy.store.folder import find_stores

    for store in find_stores(path):
        page = write_report(store)
        say(store.damage_report())
        click.echo(page)
