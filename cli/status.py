from pathlib import Path

import click

from simstudy_cli.console import PATH


@click.command("status")
@click.argument("path", type=PATH)
def command(path: Path) -> None:
    """Say how much of a study is done, missing and failed.

    PATH is a study's folder, or a folder of studies.
    """
    from simstudy.report.status import status_text
    from simstudy.report.summary import summarise
    from simstudy.store.folder import find_stores

    click.echo("\n\n".join(status_text(summarise(store)) for store in find_stores(path)))
