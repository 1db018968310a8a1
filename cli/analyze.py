from pathlib import Path
from typing import Any

import click

from simstudy_cli.console import PATH, progress, say, say_compiling
from simstudy_cli.reading import file_options, response_options

_METHOD = "NAME[,OPTION=VALUE...]"


def _count_or_level(text: str) -> int | str:
    """A whole number, or else the text, which the analysis checks."""
    try:
        return int(text)
    except ValueError:
        return text


@click.command("analyze")
@click.argument("file", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print every result as JSON.")
@click.option("--report", type=PATH, metavar="FILE.html", help="Write one self-contained page.")
@click.option("--export", type=PATH, metavar="DIR", help="Write tables, figures and text for a manuscript.")
@click.option("--scores", type=PATH, metavar="FILE.csv", help="Write each person's scores.")
@click.option("--study", type=PATH, metavar="FILE.yaml", help="Write the study behind --power or --cutoffs.")
@click.option("--force", is_flag=True, help="Let --report, --scores and --study replace a file that exists.")
@click.option("--scales", metavar="KEY.yaml|names", help="Test this key of scales. It chooses the items too.")
@click.option(
    "--model",
    type=click.Choice(["correlated", "one", "second_order", "bifactor"]),
    help="The key's form.  [default: correlated]",
)
@click.option("--cutoffs", is_flag=True, help="Simulate cutoffs for that model's fit indices.")
@click.option(
    "--holdout", is_flag=True, help="Find a key in one half of the persons, and test it on the other."
)
@click.option("--keep-persons", is_flag=True, help="Keep the persons who did not answer by content.")
@click.option("--bootstrap", type=int, metavar="N", help="Resample the persons N times, for example 200.")
@click.option("--power", is_flag=True, help="Simulate what this sample could have shown.")
@click.option("--matrix", is_flag=True, help="FILE is a correlation or covariance matrix.")
@click.option("--persons", type=int, metavar="N", help="The sample size behind the matrix.")
@file_options
@response_options
@click.option("--group", metavar="COLUMN", help="Remove this column's group means first.")
@click.option("--compare", metavar="COLUMN", help="Do the items work alike in this column's groups?")
@click.option("--weights", metavar="COLUMN", help="Each person's sampling weight.")
@click.option("--cluster", metavar="COLUMN", help="The school or other unit in which persons were sampled.")
@click.option("--outcome", metavar="COLUMN", help="Regress this column on the components.")
@click.option("--rule", metavar=_METHOD, help="The verdict's rule.  [default: major]")
@click.option(
    "--rules", multiple=True, metavar="A,B|all", help="The rules beside it.  [default: parallel,map,ega]"
)
@click.option(
    "--reference",
    type=click.Choice(["permutation", "bootstrap", "normal", "coin_flip"]),
    help="For parallel analysis.  [default: permutation; normal for a matrix]",
)
@click.option(
    "--draws", type=int, metavar="N", help="Reference draws.  [default: 1000; fewer for long tests]"
)
@click.option("--percentile", metavar="P|mean", help="The reference's criterion.  [default: 95]")
@click.option(
    "--estimator", metavar=_METHOD, help="tetrachoric, polychoric or pearson.  [default: by the data]"
)
@click.option("--zero-cells", type=click.Choice(["capped", "half", "none"]), help="[default: capped]")
@click.option("--smoother", metavar=_METHOD, help="[default: bentler_yuan]")
@click.option(
    "--factors",
    "--components",
    "factors",
    type=_count_or_level,
    metavar="K|broad|narrow",
    help="How many factors and components.  [default: the verdict]",
)
@click.option(
    "--rotation",
    type=click.Choice(["oblimin", "varimax", "promax"]),
    help="Of the factors.  [default: oblimin]",
)
@click.option(
    "--cutoff", type=float, metavar="X", help="The loading that puts an item in a composite.  [default: 0.4]"
)
@click.option("--seed", type=int, metavar="S", help="[default: 1]")
def command(
    file: Path,
    as_json: bool,
    report: Path | None,
    export: Path | None,
    scores: Path | None,
    study: Path | None,
    force: bool,
    **options: Any,
) -> None:
    """Find the dimensions of a response file or a correlation matrix, and the items that make them up."""
    from simstudy.api.analyze import analyze
    from simstudy.numerics.cache import on_first_compile
    from simstudy.report.analysis.saving import Outputs

    if scores and options["matrix"]:
        raise click.UsageError("--scores needs the responses. With --matrix, leave it out.")
    if study and options["power"] and options["cutoffs"]:
        raise click.UsageError("--study writes one study. Run it with --power, and again with --cutoffs.")
    outputs = Outputs(file, force, report=report, export=export, scores=scores, study=study)
    with on_first_compile(say_compiling), progress() as update:
        analysis = analyze(file, progress=update, **{k: v for k, v in options.items() if v is not None})
    # The files come first: a reader of the output, such as `head`, may end the command early.
    say("\n".join(outputs.write(analysis)))
    if as_json:
        from simstudy.report.analysis.as_json import analysis_json

        say("\n".join([*analysis.notes, *(f"Warning: {warning}" for warning in analysis.warnings)]))
        click.echo(analysis_json(analysis))
    else:
        from simstudy.report.analysis.terminal import summary_text

        click.echo(summary_text(analysis))
    for path in filter(None, (scores, report, export, study)):
        say(f"Wrote {path}")
    if scores:
        from simstudy.report.analysis.score_sentences import score_columns_line

        say(f"{scores}: {score_columns_line(analysis)}")
