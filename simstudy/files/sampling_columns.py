"""The columns that say how persons were sampled: their weights and their clusters."""

import re

import numpy as np

from simstudy.errors import InputError, counted, listing, option
from simstudy.files.cells import QUOTED, tidy
from simstudy.files.coding import check_decimal_marks
from simstudy.files.reading import Reading
from simstudy.files.table import Column, Table, by_first_appearance
from simstudy.remarks import advised, remark
from simstudy.survey import effective_count

# Times the weight that 95% of the different weights stay within. Surveys trim theirs well below the first.
# The second is what a lost decimal mark or a code for missing gives.
_HEAVY, _EXTREME = 10, 50
_ORDINARY_SHARE = 0.95
_VERY_UNEQUAL = 3  # Kish's design effect: the configural test rejects 10% of true models at 2, and 28% at 4
FEWEST_CLUSTERS = 10  # the errors rest on the clusters' sums, and fewer say next to nothing of their spread
_ENOUGH_CLUSTERS = 30  # below it, 95% intervals are known to cover too seldom
_FEWEST_EFFECTIVE_CLUSTERS = 5  # below it, one cluster is about half the sample, and intervals cover 80%
_ABOUT_EQUAL = 0.8  # clusters that count as this share of their number
_WHOLE_NUMBER = re.compile(r"(\d{1,100})(\.0*)?", re.ASCII)
_LINES_NAMED = 5


def read_weights(table: Table, reading: Reading, name: str, rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The weights of these rows, which may be 0, and warnings."""
    column = table.column(name)
    check_decimal_marks(column, table)
    weights = column.values()[rows]
    _refuse_unusable(table, reading, column, rows, weights)
    warnings = _heavy_weights(table, reading, column, rows, weights) + _unequal_weights(column, weights)
    if len(zeros := rows[weights == 0]):
        whom = f"{counted(len(zeros), 'row')} whose {column.name} is 0"
        warnings.append(
            remark(f"Left out {whom} ({_lines(table, zeros)}).", published=f"We left out {whom}.")
        )
    return weights, warnings


def read_clusters(
    table: Table, reading: Reading, name: str, rows: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray | None, list[str]]:
    """Each of these rows' cluster from 0, or None if no two share one; and warnings."""
    column = table.column(name)
    _refuse_unknown_clusters(table, reading, column, rows)
    numbers: dict[object, int] = {}
    of_cell = np.array(
        [numbers.setdefault(_cluster_name(cell), len(numbers)) for cell in column.cells.tolist()]
    )
    clusters = by_first_appearance(of_cell[column.codes[rows]])[0]
    count = int(clusters.max()) + 1
    if count == len(rows):
        return None, [f"No two persons have the same {column.name}, so there are no clusters to allow for."]
    if count < FEWEST_CLUSTERS:
        raise InputError(
            f"{table.source}: {column.name} has {counted(count, 'cluster')}, and sampling errors need at "
            f"least {FEWEST_CLUSTERS}. So few are groups: {option('group')} removes their means, and "
            f"{option('compare')} compares them.",
            {"cluster": None},
        )
    return clusters, _few_clusters(table, column, rows, clusters, weights)


def _cluster_name(cell: object) -> object:
    """What names a cluster. Read as numbers, the classes 3.1 and 3.10 would be one, as would two long ids."""
    if isinstance(cell, float):
        return cell
    text = tidy(cell).casefold()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return int(whole[1]) if whole else text


def _refuse_unknown_clusters(table: Table, reading: Reading, column: Column, rows: np.ndarray) -> None:
    mending = "Give each row its cluster, or a label of its own if the person was sampled alone."
    if len(empty := rows[~column.filled[column.codes[rows]]]):
        raise InputError(f"{table.place(empty[0])}: {column.name} is empty{_others(table, empty)}. {mending}")
    # Among the schools 1 to 40, the items' code 9 is a school. 99 and -9 are not.
    values = column.values()[rows]
    coded = column.partition(reading.missing_meanings)[rows] < 0
    others = values[~coded & ~np.isnan(values)]
    in_series = (values >= others.min(initial=np.inf) - 1) & (values <= others.max(initial=-np.inf) + 1)
    if len(found := rows[coded & ~(in_series & (values >= 0))]):
        raise InputError(
            f"{table.place(found[0])}: {column.name} is '{column.text(found[0])[:QUOTED]}'"
            f"{_others(table, found)}, which is among the codes of {option('missing')}. {mending} If it is a "
            "real cluster, declare the code for the items alone, as COLUMNS=CODE."
        )


def _few_clusters(
    table: Table, column: Column, rows: np.ndarray, clusters: np.ndarray, weights: np.ndarray | None
) -> list[str]:
    """A warning if the clusters are few or count as few, or a refusal if some would take over the sample."""
    sizes = np.bincount(clusters, weights)
    count, worth = len(sizes), round(effective_count(sizes))
    if worth >= _ENOUGH_CLUSTERS:
        return []
    if count < _ENOUGH_CLUSTERS and worth > _ABOUT_EQUAL * count:
        reason = published = f"There are only {count} clusters of {column.name}."
    else:
        row = rows[clusters == sizes.argmax()][0]
        published = (
            f"The {count:,} clusters of {column.name} differ in size, and count as {worth} equal ones."
        )
        reason = (
            f"{published} The largest, '{column.text(row)[:QUOTED]}' ({table.unit} {table.lines[row]}), is "
            f"{sizes.max() / sizes.sum():.0%} of the sample."
        )
    if worth < _FEWEST_EFFECTIVE_CLUSTERS:
        raise InputError(
            f"{table.source}: {reason} That is too few for sampling errors. If its persons were sampled in "
            "smaller units, or alone, give each unit a label of its own."
        )
    effect = (
        f"With fewer than {_ENOUGH_CLUSTERS}, intervals are too short, tests reject too often, and a minor "
        "dimension may be chance."
    )
    return [remark(f"{reason} {effect}", published=f"{published} {effect}")]


def _refuse_unusable(
    table: Table, reading: Reading, column: Column, rows: np.ndarray, weights: np.ndarray
) -> None:
    mending = "Give each row a weight above 0, or 0 to leave it out."
    codes = [code for code in reading.missing_meanings if isinstance(code, float) and code > 0]
    faults = {
        f"which is no number, or has thousands separators. {mending}": np.isnan(weights),
        f"which is negative. {mending}": weights < 0,
        f"which is among the codes of {option('missing')}. {mending} If it is a real weight, declare the "
        "code for the items alone, as COLUMNS=CODE.": np.isin(weights, codes),
    }
    for reason, faulty in faults.items():
        if len(found := rows[faulty]):
            place, others = table.place(found[0]), _others(table, found)
            if not column.filled[column.codes[found[0]]]:
                raise InputError(f"{place}: {column.name} has no value{others}. {mending}")
            raise InputError(
                f"{place}: {column.name} is '{column.text(found[0])[:QUOTED]}'{others}, {reason}"
            )
    if not weights.any():
        raise InputError(f"{table.source}: {column.name} is 0 in every row.", {"weights": None})


def _heavy_weights(
    table: Table, reading: Reading, column: Column, rows: np.ndarray, weights: np.ndarray
) -> list[str]:
    """A warning of weights far above the rest, or a refusal if they would take over the sample."""
    ordinary = _largest_ordinary(weights)
    heavy = weights > _HEAVY * ordinary
    if not heavy.any():
        return []
    found = rows[heavy][np.argsort(-weights[heavy], kind="stable")]
    with_them, without = effective_count(weights), effective_count(weights[~heavy])
    reason = (
        f"{table.place(found[0])}: {column.name} is {column.text(found[0])}{_others(table, found)}, far "
        f"above the other weights (up to {weights[~heavy].max():.4g}). With it the sample is worth "
        f"{with_them:,.0f} persons, and without it {without:,.0f}."
    )
    if weights.max() > _EXTREME * ordinary and with_them < without / 2 and not reading.keep_codes:
        raise InputError(f"{reason} Correct it or, if it is real, give {option('keep_codes', True)}.")
    published = (
        f"{counted(len(found), 'person')} had a weight far above the others. With such weights the sample is "
        f"worth {with_them:,.0f} persons, and without them {without:,.0f}."
    )
    return [remark(reason, published=published)]


def _unequal_weights(column: Column, weights: np.ndarray) -> list[str]:
    """A warning if the weights as a whole differ so much that the tests cannot be trusted."""
    design_effect = np.count_nonzero(weights) / effective_count(weights)
    if design_effect < _VERY_UNEQUAL:
        return []
    fact = (
        f"The weights in {column.name} are very unequal, with a design effect of {design_effect:.1f}. Tests "
        "of fit and of invariance can then reject true models too often."
    )
    return [advised(fact, "Go by the sizes of the misfit.")]


def _largest_ordinary(weights: np.ndarray) -> float:
    """What 95% of the different weights stay within, or the last before a wide gap in their upper half."""
    different = np.unique(weights[weights > 0])
    upper = different[len(different) // 2 :]
    before_gaps = upper[:-1][upper[1:] > _HEAVY * upper[:-1]]
    return float(before_gaps.min(initial=np.quantile(different, _ORDINARY_SHARE, method="lower")))


def _others(table: Table, rows: np.ndarray) -> str:
    """What follows the mention of the first of these rows: the lines of the others, if any."""
    return f" (likewise {_lines(table, rows[1:])})" if len(rows) > 1 else ""


def _lines(table: Table, rows: np.ndarray) -> str:
    unit = table.unit if len(rows) == 1 else f"{table.unit}s"
    return f"{unit} {listing(table.lines[rows], _LINES_NAMED)}"
