from pathlib import Path
from typing import Any

import click

from simstudy_cli.console import PATH, say, say_compiling
from simstudy_cli.reading import file_options


@click.command("smooth")
@click.argument("matrix_file", type=PATH)
@click.option(
    "--method",
    default="bentler_yuan",
    metavar="NAME",
    help="bentler_yuan (the default), higham, higham_weighted, knol_berger or ridge.",
)
@click.option(
    "--k",
    type=float,
    help="For bentler_yuan: the communality that a shrunken item is left with.  [default: 0.96]",
)
@click.option(
    "--solver",
    type=click.Choice(["fast", "cvxpy"]),
    help="For bentler_yuan: cvxpy is the slow reference.  [default: fast]",
)
@click.option("--delta", type=float, help="The eigenvalue floor of knol_berger and ridge.  [default: 0]")
@click.option(
    "--weights", metavar="W,W,...", help="For higham_weighted: one per item; heavier items move less."
)
@file_options
@click.option(
    "--out", type=PATH, metavar="FILE.csv", help="Where to write the matrix.  [default: standard output]"
)
@click.option("--force", is_flag=True, help="Let --out replace a file that exists.")
def command(
    matrix_file: Path,
    method: str,
    sheet: str | None,
    sep: str | None,
    out: Path | None,
    force: bool,
    **options: Any,
) -> None:
    """Repair an indefinite correlation matrix, and print it as CSV."""
    from simstudy.analysis.correlations import Smoothing
    from simstudy.api.matrices import smooth
    from simstudy.files.matrix import read_matrix
    from simstudy.numerics.cache import on_first_compile
    from simstudy.report.analysis.matrix_sentences import smoothing_line
    from simstudy.saving.outputs import output_file
    from simstudy.saving.writing import csv_text, write_atomically

    target = output_file(out, matrix_file, force) if out else None
    given = read_matrix(matrix_file, bounded=False, sheet=sheet, sep=sep)
    options["weights"] = options["weights"] and options["weights"].split(",")
    chosen = {name: value for name, value in options.items() if value is not None}
    with on_first_compile(say_compiling):
        result = smooth(given.values, method, **chosen)
    text = csv_text([given.names, *result.matrix.tolist()])
    if target:
        write_atomically(target, text)
    say("\n".join(given.notes))
    if result.changed:
        change = Smoothing.between(given.values, result.matrix, given.names, method, result.fallback)
        say(smoothing_line(change, most=5))
    else:
        say("The matrix is positive semidefinite already, and is unchanged.")
    if not target:
        click.echo(text, nl=False)
