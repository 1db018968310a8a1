from pathlib import Path

import click

from simstudy_cli.console import say


@click.command("init", short_help="Write a study's config to start from.")
@click.argument("name", default="quick")
def command(name: str) -> None:
    """Write a config to start from into this folder, with the files that it needs.

    \b
    NAME is one of:
      quick          a corner of Debelak & Tran (2013) that runs in seconds
                     (the default)
      smoothers      a factor model of your own, with minor factors and measures
      fixed-cutoffs  how often CFI > .95 passes one factor where there are two
      confirmatory   the confirmatory test's level, and its intervals' coverage
      rules          the rules compared on the design of Debelak & Tran
      robustness     the rules compared under harder conditions
      careless       a small study of careless responders, which runs in seconds
      respondents    the verdict under careless persons, wording, skips and
                     wild values
      groups         whether `analyze --compare` flags just the biased items
      weights-and-clusters
                     such samples beside simple ones of their effective size
      full, as-printed, green-2016, lim-jahng-2019, garcia-pardina-2022,
      jimenez-2023   published studies
    """
    from simstudy.config.starters import starter_files
    from simstudy.saving.writing import write_new_files

    files = starter_files(name)
    write_new_files(Path(), files, way_out="Move it away, or work in another folder.")
    click.echo("\n".join(files))
    say(f"Next: simstudy run {next(iter(files))}")
