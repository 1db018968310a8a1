"""Analyse one data set."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from simstudy.analysis.choices import Choices
from simstudy.analysis.result import Analysis
from simstudy.analysis.run import analyse_matrix, analyse_sample
from simstudy.analysis.sample import make_sample
from simstudy.errors import InputError
from simstudy.files import matrix as matrices
from simstudy.files.items import Reading
from simstudy.files.table import from_data, read_table
from simstudy.numerics.work import Progress, Work, silent


def analyze(
    data: Any,
    *,
    matrix: bool = False,
    persons: int | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    ids: Sequence[str] = (),
    missing: Sequence[object] = (),
    order: Sequence[str] = (),
    keep_codes: bool = False,
    rules: Sequence[str] = (),
    progress: Progress = silent,
    **choices: Any,
) -> Analysis:
    """The dimensionality and principal components of one data set.

    Parameters
    ----------
    data
        Persons x items, or the path of a file; with `matrix` and `persons`, their correlations.
    **choices
        The other options of `simstudy analyze`, such as `components`, `draws` or `group`.
    """
    chosen, work = Choices(rules=_names(rules), **choices), Work(cpu_count(), progress)
    reading = Reading(
        _names(columns), _names(exclude), _names(ids), _names(missing), _names(order), keep_codes
    )
    path = Path(data) if isinstance(data, str | PathLike) else None
    if matrix != (persons is not None):
        raise InputError("--matrix and --persons N go together: a matrix needs its number of persons.")
    if persons is None:
        table = read_table(path, header, sheet) if path else from_data(data)
        return analyse_sample(make_sample(table, reading, chosen), chosen, work)
    if reading != Reading():
        raise InputError(
            "Options that choose columns or codes need the responses. With --matrix, leave them out."
        )
    given = matrices.read_matrix(path, True, sheet) if path else matrices.from_array(data, bounded=True)
    return analyse_matrix(given, persons, chosen, work)


def _names(values: Any) -> tuple[str, ...]:
    """One value stands for a list of one."""
    return (str(values),) if np.isscalar(values) else tuple(map(str, values))
