"""Smoothers: an indefinite matrix to a correlation matrix."""

from simstudy.methods import Family
from simstudy.smoothers.base import Smoother
from simstudy.smoothers.bentler_yuan import BentlerYuan
from simstudy.smoothers.higham import Higham
from simstudy.smoothers.higham_weighted import HighamWeighted
from simstudy.smoothers.knol_berger import KnolBerger
from simstudy.smoothers.none import NoSmoothing
from simstudy.smoothers.ridge import Ridge
from simstudy.smoothers.user import UserSmoother

SMOOTHERS: Family[Smoother] = Family(
    "smoother",
    [
        BentlerYuan,
        Higham,
        HighamWeighted,
        KnolBerger,
        Ridge,
        NoSmoothing,
    ],
    user=UserSmoother,
)
