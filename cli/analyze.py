from pathlib import Path
from typing import Any

import click

from simstudy_cli.console import PATH, progress, refuse_to_overwrite, say
from simstudy_cli.reading import LIST, file_options, response_options


@click.command("analyze")
@click.argument("file", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print every result as JSON.")
@click.option("--report", type=PATH, metavar="FILE.html", help="Write one self-contained page.")
@click.option("--scores", type=PATH, metavar="FILE.csv", help="Write each person's scores.")
@click.option("--force", is_flag=True, help="Let --scores replace a file that exists.")
@click.option("--matrix", is_flag=True, help="FILE is a correlation matrix.")
@click.option("--persons", type=int, metavar="N", help="The sample size behind the matrix.")
@file_options
@response_options
@click.option(
    "--estimator", type=click.Choice(["tetrachoric", "polychoric", "pearson"]), help="[default: by the data]"
)
@click.option("--zero-cells", type=click.Choice(["capped", "half", "none"]), help="[default: capped]")
@click.option("--smoother", metavar="NAME", help="[default: bentler_yuan]")
@click.option(
    "--rule", metavar="NAME", help="The verdict's rule.  [default: likelihood if binary, else parallel]"
)
@click.option("--rules", **LIST, help="The rules beside it.  [default: all]")
@click.option(
    "--reference",
    type=click.Choice(["permutation", "bootstrap", "normal", "coin_flip"]),
    help="For parallel analysis.  [default: permutation; normal for a matrix]",
)
@click.option("--draws", type=int, metavar="N", help="Reference draws.  [default: 1000]")
@click.option("--percentile", metavar="P|mean", help="The reference's criterion.  [default: 95]")
@click.option("--seed", type=int, metavar="S", help="[default: 1]")
@click.option("--components", type=int, metavar="K", help="How many to report.  [default: the verdict]")
@click.option(
    "--cutoff", type=float, metavar="X", help="The loading that puts an item in a composite.  [default: 0.4]"
)
@click.option("--group", metavar="COLUMN", help="Remove this column's group means first.")
@click.option("--outcome", metavar="COLUMN", help="Regress this column on the components.")
def command(
    file: Path, as_json: bool, report: Path | None, scores: Path | None, force: bool, **options: Any
) -> None:
    """Find the dimensions and principal components of a response file or a correlation matrix."""
    from simstudy.api.analyze import analyze
    from simstudy.files.writing import csv_text, write_atomically

    if scores and options["matrix"]:
        raise click.UsageError("--scores needs the responses. With --matrix, leave it out.")
    if report and (report.suffix.lower() not in (".html", ".htm") or report == scores):
        raise click.UsageError("--report needs a file name of its own that ends in .html.")
    refuse_to_overwrite(report, file, force=True)
    refuse_to_overwrite(scores, file, force)
    with progress() as update:
        analysis = analyze(file, progress=update, **{k: v for k, v in options.items() if v is not None})
    if as_json:
        from simstudy.report.analysis_json import analysis_json

        say("\n".join([*analysis.notes, *(f"Warning: {warning}" for warning in analysis.warnings)]))
        click.echo(analysis_json(analysis))
    else:
        from simstudy.report.analysis_text import summary_text

        click.echo(summary_text(analysis))
    if scores and analysis.scores is not None:
        write_atomically(
            scores, csv_text([analysis.scores.columns, *analysis.scores.itertuples(index=False)])
        )
        say(f"Wrote {scores}")
    if report:
        from simstudy.report.analysis_page import analysis_page

        write_atomically(report, analysis_page(analysis, file.name))
        say(f"Wrote {report}")
