"""Analyse one data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from joblib import cpu_count

from simstudy.analysis.choices import Choices
from simstudy.analysis.result import Analysis
from simstudy.analysis.run import analyse_matrix, analyse_sample
from simstudy.analysis.sample import make_sample
from simstudy.errors import InputError
from simstudy.files.matrix import load_matrix
from simstudy.files.reading import Reading
from simstudy.numerics.work import Progress, Work, silent


def analyze(
    data: Any,
    *,
    matrix: bool = False,
    persons: int | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    sep: str | None = None,
    long: Sequence[str] = (),
    key: Sequence[object] = (),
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
    reading = Reading.of(
        header=header,
        sheet=sheet,
        sep=sep,
        long=long,
        key=key,
        columns=columns,
        exclude=exclude,
        ids=ids,
        missing=missing,
        order=order,
        keep_codes=keep_codes,
    )
    if matrix != (persons is not None):
        raise InputError("--matrix and --persons N go together: a matrix needs its number of persons.")
    if persons is None:
        return analyse_sample(make_sample(data, reading, chosen), chosen, work)
    given = load_matrix(data, reading)
    return analyse_matrix(given, persons, chosen, work)


def _names(values: Any) -> tuple[str, ...]:
    """One value stands for a list of one."""
    return (str(values),) if np.isscalar(values) else tuple(map(str, values))
