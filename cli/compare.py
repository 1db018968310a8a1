from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("compare")
@click.argument("path", type=PATH)
@click.pass_context
def command(ctx: click.Context, path: Path) -> None:
    """Compare a study with the published values that its config names.

    Exits with 1 if a table disagrees or has missing cells.
    """
    from simstudy.errors import InputError
    from simstudy.report.comparison import compare, comparison_text
    from simstudy.report.summary import summarise
    from simstudy.store.folder import find_stores

    stores = [store for store in find_stores(path) if store.manifest().published]
    if not stores:
        raise InputError(
            f"No study in {path} has published values. Name a file under `tables.published`, and run again."
        )
    verdicts = set()
    for store in stores:
        agreements = compare(summarise(store))
        say(store.damage_report())
        click.echo(comparison_text(str(store.path), agreements) + "\n")
        verdicts |= {agreement.verdict for agreement in agreements}
    ctx.exit(0 if verdicts == {"agrees"} else 1)
