from pathlib import Path

import click

from simstudy_cli.console import PATH, say


@click.command("report", short_help="Write a study's web page, or export it for a manuscript.")
@click.argument("path", type=PATH)
@click.option(
    "--export",
    type=PATH,
    metavar="DIR",
    help="Also write a manuscript's methods text, tables and PDF figures, and all of it as results.docx.",
)
def command(path: Path, export: Path | None) -> None:
    """Write one HTML page, and its plots as SVG and PNG, to <study>/report/.

    PATH is a study's folder, or a folder of studies. Each of those is exported to a folder of its own in DIR.
    """
    from simstudy.report.manuscript.export import export_study
    from simstudy.report.study_page import PAGE, write_report
    from simstudy.report.summary import summarise
    from simstudy.store.folder import find_stores

    reports = {}
    for store in find_stores(path):
        summary = summarise(store, paired=True)
        if export:
            folder = export / store.path.relative_to(path)
            say("\n".join([*export_study(summary, folder), f"Wrote {folder}"]))
        reports[store] = write_report(summary)
    for store, outputs in reports.items():
        say(store.damage_report())
        say(outputs.note_on_copies())
        outputs.refuse_if_any_was_kept()
        click.echo(outputs.path / PAGE)
