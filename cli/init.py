from pathlib import Path

import click

from simstudy_cli.console import say


@click.command("init")
@click.argument("name", default="quick")
def command(name: str) -> None:
    """Write a config to start from into this folder, with the files that it needs.

    NAME is quick (the default), full, as-printed, rules or robustness.
    """
    from simstudy.config.starters import starter_files
    from simstudy.files.writing import write_new_files

    files = starter_files(name)
    write_new_files(Path(), files, way_out="Move it away, or work in another folder.")
    click.echo("\n".join(files))
    say(f"Next: simstudy run {next(iter(files))}")
