"""Run a study, and read its results."""

import sys
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.api.results import Location, StudyFolder
from simstudy.config.loading import Source, load_request
from simstudy.errors import InputError
from simstudy.model import FactorModel
from simstudy.populations.base import sampling_columns
from simstudy.r.session import leaving_no_r
from simstudy.report.summary import summarise
from simstudy.store.folder import Store
from simstudy.store.frames import all_rows, over_studies
from simstudy.study.plan import Shard
from simstudy.study.replicate import Block
from simstudy.study.runner import Execution, default_folder, run_study


@dataclass(frozen=True, eq=False)
class Simulation:
    """One simulated data set, the model that it was drawn from, and what is true of its persons and items."""

    responses: pd.DataFrame
    model: FactorModel | None
    persons: pd.DataFrame
    items: pd.DataFrame


@leaving_no_r()
def run(
    config: Source,
    out: Location | None = None,
    *,
    replications: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    shard: str = "1/1",
    scheduler: str | None = None,
    retry_failed: bool = False,
) -> StudyFolder:
    """Run a study, or the part of it that its folder lacks, as `simstudy run` does.

    Parameters
    ----------
    config
        A YAML file, or a dict with the same content.
    out
        The study's folder. By default `results/<name>`.
    replications, seed
        Instead of the config's.
    jobs
        The number of worker processes. By default one for each core.
    shard
        "K/N" computes only part K of N, counting from 1.
    scheduler
        The address of a dask.distributed cluster to compute on.
    retry_failed
        Compute the failed rows again, on the same data sets.

    Returns
    -------
    The study's folder: a `Path` that also has `.report()` and `.export()`.

    Raises
    ------
    RunError
        If no row has an answer, or a function of the user's never worked. The rows are stored all the same.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs should be at least 1, or None for all cores, but is {jobs}.")
    request = load_request(config, replications=replications, seed=seed)
    store = Store(Path(out) if out else default_folder(request.config))
    execution = Execution(
        jobs, Shard.parse(shard), scheduler, notify=lambda text: print(text, file=sys.stderr)
    )
    run_study(request, store, execution, retry_failed)
    return StudyFolder(store.path)


@leaving_no_r()
def simulate(config: Source, replication: int = 1, **levels: Any) -> Simulation:
    """One data set of a study: the very one that `run` analyses. Nothing is stored.

    Parameters
    ----------
    config
        A YAML file, or a dict with the same content.
    replication
        Counting from 1. It may lie beyond the config's number.
    **levels
        A level of each factor that has several, such as `persons=200`. A named level goes by its name.

    Returns
    -------
    `.responses`, a data frame of persons x items with NaN for a missing response, and `.model`, the
    `FactorModel` that they were drawn from, if any. `.persons` and `.items` have their parameters, and what
    each fault did to them. `.persons` also has any `group`, `cluster` and `weight`.
    """
    if isinstance(replication, bool) or not isinstance(replication, Integral) or replication < 1:
        raise InputError(f"replication should be a whole number from 1, but is {replication!r}.")
    study = load_request(config).config
    condition = study.design.find_condition(levels)
    data, _ = next(Block.of(study, condition, (), range(replication, replication + 1)).data_sets())
    responses = data.responses
    as_integers = responses.coded and responses.complete
    values = responses.by_item.astype(int) if as_integers else responses.as_floats()
    frame = pd.DataFrame(values.T, columns=list(responses.names), copy=True)
    persons = pd.DataFrame(data.person_parameters() | sampling_columns(responses), frame.index)
    return Simulation(frame, data.model, persons, pd.DataFrame(data.item_parameters()))


def load(path: Location) -> pd.DataFrame:
    """Every stored row of a study.

    Parameters
    ----------
    path
        A study's folder, or a folder of studies, which adds the column `study`.

    Returns
    -------
    One row per data set and combination of methods, in a fixed order.
    """
    return over_studies(Path(path), all_rows)


def summary(path: Location) -> pd.DataFrame:
    """A study's results, condition by condition.

    Parameters
    ----------
    path
        A study's folder, or a folder of studies, which adds the column `study`.

    Returns
    -------
    One row per condition and combination of methods: the factors, `true_dimensions`, the methods and
    `replications`; the percent `indefinite`, `correct`, `under`, `over` and `failed`, and the Monte Carlo
    standard error `mcse` of `correct`, with its 95% interval from `correct_lower` to `correct_upper`;
    for `bias`, `mae`, `rmse` and each of the config's measures, the mean X,
    its standard error `X_mcse` and the number of values `X_n`; `impossible_draws` and `incomplete`.
    """
    return over_studies(Path(path), lambda store: summarise(store).frame())
