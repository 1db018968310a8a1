"""Populations: what a study's data sets are drawn from."""

from typing import Any

from simstudy.methods import Family, problem
from simstudy.populations.base import DataSet as DataSet
from simstudy.populations.base import Population
from simstudy.populations.factors import Factors
from simstudy.populations.matrix import Matrix
from simstudy.populations.real import RealData
from simstudy.populations.scales import Scales
from simstudy.populations.user import UserPopulation

POPULATIONS: Family[Population] = Family(
    "population",
    [
        Factors,
        Matrix,
        RealData,
        Scales,
    ],
    user=UserPopulation,
)


def parse_population(section: Any) -> Population:
    """Read a config's `population:` section, whose keys tell its kind."""
    if isinstance(section, dict) and "method" not in section:
        kind = next((key for key in ("data", "matrix") if key in section), "factors")
        section = {"method": kind, **section}
    if not isinstance(section, dict | Population) and ":" not in str(section):
        raise problem("needs `key: value` entries such as `factors: 2`, or a function as `module:function`.")
    if isinstance(section, dict) and section["method"] == "scales":
        raise problem("scales are set by `scale_types` and the design. Remove `population`.", "method")
    return POPULATIONS.parse(section)
