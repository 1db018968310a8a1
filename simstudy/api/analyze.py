"""Analyse one data set."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from simstudy.analysis import entries
from simstudy.analysis.choices import Certainty, KeyTest, Plan, Reported, SampleChoices
from simstudy.analysis.entries import Entry
from simstudy.analysis.keyed import sample_for
from simstudy.analysis.panel import Panel
from simstudy.analysis.run import analyse_matrix, analyse_sample
from simstudy.analysis.sample import make_sample
from simstudy.api.results import AnalysisResult
from simstudy.config.key_file import refuse_as_answers
from simstudy.errors import InputError, option
from simstudy.files.matrix import load_matrix
from simstudy.files.reading import Reading
from simstudy.models.exploratory import RotationName
from simstudy.numerics.work import Progress, Work, silent
from simstudy.r.session import leaving_no_r
from simstudy.smoothers import SMOOTHERS

_MOST_THREADS = 8  # each holds a data set of its own, and more would only wait for the interpreter


@leaving_no_r()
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
    scales: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    model: str | None = None,
    cutoffs: bool = False,
    holdout: bool = False,
    keep_persons: bool = False,
    group: str | None = None,
    compare: str | None = None,
    weights: str | None = None,
    cluster: str | None = None,
    outcome: str | None = None,
    estimator: Entry | None = None,
    zero_cells: str | None = None,
    smoother: Entry = "bentler_yuan",
    rule: Entry | None = None,
    rules: Entry | Sequence[Entry] = (),
    reference: str | None = None,
    draws: int | None = None,
    percentile: float | str | None = None,
    factors: int | str | None = None,
    components: int | str | None = None,
    rotation: RotationName = "oblimin",
    cutoff: float = 0.4,
    bootstrap: int | None = None,
    power: bool = False,
    seed: int = 1,
    progress: Progress = silent,
) -> AnalysisResult:
    """How many dimensions one data set has, how sure that is, and which items make them up.

    A method (`estimator`, `smoother`, `rule`, each of `rules`) is a name, `"name,option=value"`, a mapping
    as in a config, or the method's object.

    Parameters
    ----------
    data
        Persons x items, as a data frame or an array with NaN for a missing response, or a file's path.
    matrix, persons
        `data` holds correlations or covariances, from this many persons.
    header, sheet, sep
        For a file: whether it has a row of names (None detects it); its worksheet; its separator, which
        is a character, "tab" or "space".
    long
        The person, item and response columns of a table with one row per response.
    key
        Each item's right option, to score multiple-choice answers.
    columns, exclude, ids
        The columns that are items, that are not, and that identify the persons.
    missing, order, keep_codes
        The codes for no response; text labels from low to high; take codes that look stray as real.
    scales
        The key to test, which also chooses the items: a YAML file, a mapping of the same shape, such as
        `{"scales": {"Mood": ["mood*", "-mood3"]}}`, or "names" for the stems of the items' names.
    model
        The key's form: "correlated" (the default), "one", "second_order" or "bifactor".
    cutoffs
        Simulate cutoffs for that model's fit indices.
    holdout
        Find a key in one half of the persons, and test it on the other.
    group
        A column whose groups' means are removed first.
    compare
        A column whose groups are compared: their structure, the steps of invariance, their items and means.
    weights, cluster
        The columns with each person's sampling weight, and with the school or other unit that was sampled.
    outcome
        A column to regress on the component scores.
    estimator, zero_cells, smoother
        The correlations behind the components and the eigenvalue rules (None goes by the kind of items);
        what an empty cell counts as ("capped", "half" or "none"); the repair of an indefinite matrix.
    rule
        The verdict's rule. None is `major`.
    rules
        The rules beside it, or "all". None given means parallel analysis, MAP and EGA.
    reference, draws, percentile
        For every rule that has such an option and does not set it itself.
    factors, components
        Two names for the number of factors and components to report. None takes the verdict, and "broad"
        and "narrow" take that level.
    rotation
        Of the factors: "oblimin", "varimax" or "promax".
    cutoff
        The varimax loading that puts an item into a component's composite.
    keep_persons
        Keep the persons in the models who did not answer by content.
    bootstrap
        The number of resamples, for the verdict's stability and the loadings' intervals.
    power
        Simulate from the fitted model, to see what this sample could have shown.
    seed
        Of every random draw.
    progress
        Called with a task's name, the parts done and their total.

    Returns
    -------
    AnalysisResult
        `dimensions`, `probabilities`, `levels`, `factor_loadings`, `reliability`, `hierarchy`, `confirmatory`
        and the other figures of docs/analyze.md, with data frames labelled by item. `.report()` and
        `.export()` write the files of `--report` and `--export`.

    Raises
    ------
    InputError
        If the data or a keyword has to be changed.
    RunError
        If the verdict's rule gives no answer.
    """
    refuse_as_answers(key)
    if not isinstance(seed, Integral):
        raise InputError(f"{option('seed')} should be a whole number, but is {seed!r}.")
    if None not in (factors, components) and factors != components:
        raise InputError(f"{option('factors')} and {option('components')} mean the same. Give one of them.")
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
    choices = SampleChoices(estimator, zero_cells, group, outcome, weights, cluster, compare)
    plan = Plan(
        smoother=entries.build(SMOOTHERS, smoother, indefinite="keep"),
        panel=Panel(rule, entries.listed(rules), reference, draws, percentile, keep_persons),
        reported=Reported(components if factors is None else factors, rotation, cutoff),
        test=KeyTest.of(scales, model, cutoffs, holdout),
        certainty=Certainty(bootstrap, power),
        seed=int(seed),
    )
    work = Work(_threads(), progress)
    if matrix != (persons is not None):
        raise InputError(
            f"{option('matrix')} and {option('persons')} go together: a matrix needs its number of persons."
        )
    if persons is not None:
        analysis = analyse_matrix(load_matrix(data, reading), persons, choices, plan, work)
    elif plan.test.written:
        analysis = analyse_sample(sample_for(plan.test.written, data, reading, choices), choices, plan, work)
    else:
        analysis = analyse_sample(make_sample(data, reading, choices), choices, plan, work)
    return AnalysisResult.of(analysis, data)


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)
