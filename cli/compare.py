from pathlib import Path

import click

from simstudy_cli.console import PATH, say

_USUAL_REPLICATIONS = 1000


@click.command("compare")
@click.argument("path", type=PATH)
@click.option(
    "--published",
    type=PATH,
    metavar="FILE",
    help="A CSV file of the published values.  [default: the one that the config names]",
)
@click.option(
    "--replications",
    type=click.IntRange(1),
    metavar="N",
    help="The publication's replications of each condition.  [default: as the config says, or else 1000]",
)
@click.option("--all", "every_cell", is_flag=True, help="List every cell, and not only the worst.")
@click.pass_context
def command(
    ctx: click.Context, path: Path, published: Path | None, replications: int | None, every_cell: bool
) -> None:
    """Compare a study with published values.

    PATH is a study's folder, or a folder of studies. Exits with 1 if a table disagrees or has missing cells.
    """
    from simstudy.config.published import read_published
    from simstudy.errors import InputError
    from simstudy.report.comparison import compare, comparison_text
    from simstudy.report.summary import summarise
    from simstudy.store.folder import find_stores

    stores = [store for store in find_stores(path) if published or store.manifest().published]
    if not stores:
        raise InputError(f"No study in {path} has published values. Name a file of them with --published.")
    verdicts = set()
    for store in stores:
        manifest = store.manifest()
        cells = read_published(published, manifest.config) if published else manifest.published
        source = manifest.config.tables.published if manifest.config.tables else None
        if not (replications or source):
            say(f"Assuming {_USUAL_REPLICATIONS:,} published replications a condition: see --replications.")
        theirs = replications or (source.replications if source else _USUAL_REPLICATIONS)
        agreements = compare(summarise(store), cells, theirs)
        say(store.damage_report())
        click.echo(comparison_text(str(store.path), agreements, every_cell) + "\n")
        verdicts |= {agreement.verdict for agreement in agreements}
    ctx.exit(0 if verdicts == {"agrees"} else 1)
