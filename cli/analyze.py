from pathlib import Path
from typing import Any

import click

from simstudy_cli.console import PATH, progress, say, say_compiling
from simstudy_cli.help_sections import SectionedCommand
from simstudy_cli.reading import file_options, response_options

_METHOD = "NAME[,OPTION=VALUE...]"
_SECTIONS = {
    "Write the results": "--report --export --scores --json --study --force",
    "Choose the items and read their codes": "--columns --exclude --id --missing --order --key --keep-codes",
    "Read another layout": "--sheet --sep --header --long --matrix --persons",
    "Test your scales": "--scales --model --cutoffs --holdout",
    "Groups, surveys and persons": "--compare --weights --cluster --group --keep-persons",
    "See how sure the answer is": "--bootstrap --power",
    "Choose what is reported": "--factors --rotation --cutoff --outcome",
    "Other methods": "--rule --rules --reference --draws --percentile --estimator --zero-cells --smoother",
}


def _count_or_level(text: str) -> int | str:
    """A whole number, or else the text, which the analysis checks."""
    try:
        return int(text)
    except ValueError:
        return text


@click.command(
    "analyze",
    cls=SectionedCommand,
    sections=_SECTIONS,
    short_help="Find the dimensions of your own responses or matrix.",
)
@click.argument("file", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print every result as JSON.")
@click.option("--report", type=PATH, metavar="FILE.html", help="Write all the results as one web page.")
@click.option(
    "--export",
    type=PATH,
    metavar="DIR",
    help="Write a manuscript's tables, figures and methods text, also as results.docx.",
)
@click.option("--scores", type=PATH, metavar="FILE.csv", help="Write each person's scores.")
@click.option(
    "--study",
    type=PATH,
    metavar="FILE.yaml",
    help="Write the simulation behind --power or --cutoffs, as a config for `run`.",
)
@click.option("--force", is_flag=True, help="Let --report, --scores and --study replace a file that exists.")
@click.option(
    "--scales",
    metavar="KEY.yaml|names",
    help="Test your scales by confirmatory factor analysis. The key lists each scale's items, "
    "as in `Mood: [q1, -q2, q3:q6]` with a minus for a reversed one, and only those are analysed. "
    "`names` groups the items by the stems of their names.",
)
@click.option(
    "--model",
    type=click.Choice(["correlated", "one", "second_order", "bifactor"]),
    help="The confirmatory model to report. The others are its rivals.  [default: correlated]",
)
@click.option("--cutoffs", is_flag=True, help="Simulate cutoffs of CFI, RMSEA and SRMR for that model.")
@click.option(
    "--holdout",
    is_flag=True,
    help="Instead of --scales: find scales in one half of the persons, and test them on the other.",
)
@click.option(
    "--keep-persons",
    is_flag=True,
    help="Keep careless responders in the models. By default they are set aside.",
)
@click.option("--bootstrap", type=int, metavar="N", help="Resample the persons N times, for example 200.")
@click.option(
    "--power", is_flag=True, help="Simulate whether this sample could have shown one more dimension."
)
@click.option("--matrix", is_flag=True, help="FILE is a correlation or covariance matrix.")
@click.option("--persons", type=int, metavar="N", help="The sample size behind the matrix.")
@file_options
@response_options
@click.option(
    "--group",
    metavar="COLUMN",
    help="Remove this column's group means first. To compare groups, use --compare.",
)
@click.option("--compare", metavar="COLUMN", help="Do the items work alike in this column's groups?")
@click.option("--weights", metavar="COLUMN", help="Each person's sampling weight.")
@click.option("--cluster", metavar="COLUMN", help="The school or other unit in which persons were sampled.")
@click.option("--outcome", metavar="COLUMN", help="Regress this column on the principal components.")
@click.option(
    "--rule",
    metavar=_METHOD,
    help="The rule that counts the dimensions: major, detectable, parallel, parallel_axes, revised_parallel, "
    "comparison_data, likelihood, hull, empirical_kaiser, kaiser, map or ega.  [default: major]",
)
@click.option(
    "--rules",
    multiple=True,
    metavar="A,B|all",
    help="Other rules to show beside it.  [default: parallel,map,ega]",
)
@click.option(
    "--reference",
    type=click.Choice(["permutation", "bootstrap", "normal", "coin_flip"]),
    help="The random data of parallel analysis.  [default: permutation; normal for a matrix]",
)
@click.option(
    "--draws", type=int, metavar="N", help="How many such data sets.  [default: 1000; fewer for long tests]"
)
@click.option(
    "--percentile", metavar="P|mean", help="The percentile of their eigenvalues to exceed.  [default: 95]"
)
@click.option(
    "--estimator",
    metavar=_METHOD,
    help="The correlations: tetrachoric, polychoric or pearson.  [default: by the data]",
)
@click.option(
    "--zero-cells",
    type=click.Choice(["capped", "half", "none"]),
    help="How an empty cell in the table of two items is filled.  [default: capped]",
)
@click.option(
    "--smoother",
    metavar=_METHOD,
    help="The repair of an indefinite matrix: see `smooth --help`.  [default: bentler_yuan]",
)
@click.option(
    "--factors",
    "--components",
    "factors",
    type=_count_or_level,
    metavar="K|broad|narrow",
    help="How many factors and components to report: a number, or a broader or narrower level.  "
    "[default: the number of dimensions found]",
)
@click.option(
    "--rotation",
    type=click.Choice(["oblimin", "varimax", "promax"]),
    help="The rotation of the factors.  [default: oblimin]",
)
@click.option(
    "--cutoff",
    type=float,
    metavar="X",
    help="The loading from which an item counts in a component's sum score.  [default: 0.4]",
)
@click.option("--seed", type=int, metavar="S", help="The seed of every random draw.  [default: 1]")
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
    """Find the dimensions of a response file or a correlation matrix, and the items that make them up.

    FILE has a row for each person and a column for each item. It may be CSV or other text, a workbook, or a
    file of SPSS, Stata or R. No option is needed to start: where a file can be read in several ways, the
    message gives the command for each.

    \b
      simstudy analyze survey.csv --report page.html --export paper
    """
    from simstudy.api.analyze import analyze
    from simstudy.numerics.cache import on_first_compile
    from simstudy.report.analysis.saving import Outputs

    if scores and options["matrix"]:
        raise click.UsageError("--scores needs the responses. With --matrix, leave it out.")
    if study and options["power"] and options["cutoffs"]:
        raise click.UsageError("--study writes one study. Run it with --power, and again with --cutoffs.")
    outputs = Outputs(file, force, report=report, export=export, scores=scores, study=study)
    given = {keyword: value for keyword, value in options.items() if value is not None}
    with on_first_compile(say_compiling), progress() as update:
        analysis = analyze(file, progress=update, **given)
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
