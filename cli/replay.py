from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("replay", short_help="Rebuild one replication of a study.")
@click.argument("path", type=PATH)
@click.argument("levels", nargs=-1, metavar="[FACTOR=LEVEL]...")
@click.option(
    "--replication",
    type=int,
    default=1,
    show_default=True,
    metavar="N",
    help="Which replication, counting from 1.",
)
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Where to write the files.  [default: <study>/replay/<condition>-<replication>]",
)
@click.option("--code", type=PATH, metavar="DIR", help="Also run the study's own functions, found in DIR.")
@click.option("--data", type=PATH, metavar="FILE", help="The response file of a study of real data.")
def command(
    path: Path,
    levels: tuple[str, ...],
    replication: int,
    out: Path | None,
    code: Path | None,
    data: Path | None,
) -> None:
    """Rebuild one replication, and write its data, matrices and decisions as CSV.

    PATH is the study's folder. Name a level of each factor that has several:

    \b
      simstudy replay results/mine persons=250 loading=0.4 --replication 7
    """
    from simstudy.errors import InputError
    from simstudy.saving.writing import write_new_files
    from simstudy.store.folder import Store
    from simstudy.study.replay import replay

    if not all("=" in level for level in levels):
        raise click.UsageError("Write each level as FACTOR=LEVEL, such as persons=250.")
    chosen = dict(level.split("=", 1) for level in levels)
    result = replay(Store(path), chosen, replication, str(code.resolve()) if code else None, data)
    folder = out or path / "replay" / f"{result.condition.key}-{replication}"
    if result.real and folder.resolve().is_relative_to(path.resolve()):
        raise InputError(
            "These are real persons' responses, which a study's folder never holds. Name a folder outside it "
            "with --out."
        )
    write_new_files(folder, result.files, way_out="Choose another folder with --out.")
    for note in result.notes:
        say(note)
    click.echo("\n".join(str(folder / name) for name in result.files))
