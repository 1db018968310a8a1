"""Retention rules: how many dimensions to keep."""

from simstudy.methods import Family
from simstudy.retention.base import Recipe as Recipe
from simstudy.retention.base import Rule
from simstudy.retention.comparison_data import ComparisonData
from simstudy.retention.detectable import Detectable
from simstudy.retention.ega import Ega
from simstudy.retention.empirical_kaiser import EmpiricalKaiser
from simstudy.retention.hull import Hull
from simstudy.retention.kaiser import Kaiser
from simstudy.retention.likelihood import Likelihood
from simstudy.retention.major import Major
from simstudy.retention.parallel import Parallel
from simstudy.retention.parallel_axes import ParallelAxes
from simstudy.retention.revised_parallel import RevisedParallel
from simstudy.retention.user import UserRule
from simstudy.retention.velicer_map import VelicerMap

RULES: Family[Rule] = Family(
    "rule",
    [
        Parallel,
        Major,
        Detectable,
        Likelihood,
        ParallelAxes,
        RevisedParallel,
        ComparisonData,
        Hull,
        EmpiricalKaiser,
        VelicerMap,
        Ega,
        Kaiser,
    ],
    user=UserRule,
)
