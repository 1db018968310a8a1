from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("merge", short_help="Combine the shards of one study.")
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="DIR...")
@click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="A new folder, or one with the same study."
)
def command(folders: tuple[Path, ...], out: Path) -> None:
    """Combine the shards of one study, and say what is still missing.

    Each DIR is a folder that `run --shard` wrote.
    """
    from simstudy.report.status import status_text
    from simstudy.report.summary import summarise
    from simstudy.store.folder import Store, find_stores
    from simstudy.store.merge import merge

    sources, target = [store for folder in folders for store in find_stores(folder)], Store(out)
    merge(sources, target)
    for source in sources:
        say(source.damage_report())
    click.echo(status_text(summarise(target)))
