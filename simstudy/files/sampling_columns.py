"""The columns that say how persons were sampled: their weights and their clusters."""

import numpy as np

from simstudy.errors import InputError, counted, listing, option
from simstudy.files.cells import QUOTED
from simstudy.files.coding import check_decimal_marks
from simstudy.files.reading import Reading
from simstudy.files.table import Column, Table, by_first_appearance

# Times the weight that 95% of the different weights stay within. Surveys trim theirs well below the first.
# The second is what a lost decimal mark or a code for missing gives.
_HEAVY, _EXTREME = 10, 50
_ORDINARY_SHARE = 0.95
FEWEST_CLUSTERS = 10  # the errors rest on the clusters' sums, and fewer say next to nothing of their spread
_ENOUGH_CLUSTERS = 30  # below it, 95% intervals are known to cover too seldom
_LINES_NAMED = 5


def read_weights(table: Table, reading: Reading, name: str, rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The weights of these rows, which may be 0, and warnings."""
    column = table.column(name)
    check_decimal_marks(column, table)
    weights = column.values()[rows]
    _refuse_unusable(table, reading, column, rows, weights)
    warnings = _heavy_weights(table, reading, column, rows, weights)
    if len(zeros := rows[weights == 0]):
        warnings.append(
            f"Left out {counted(len(zeros), 'row')} whose {column.name} is 0 ({_lines(table, zeros)})."
        )
    return weights, warnings


def read_clusters(table: Table, name: str, rows: np.ndarray) -> tuple[np.ndarray | None, list[str]]:
    """Each of these rows' cluster from 0, or None if no two share one; and warnings."""
    column = table.column(name)
    codes = column.partition(missing=set())[rows]
    if len(unknown := rows[codes < 0]):
        raise InputError(
            f"{table.place(unknown[0])}: {column.name} is empty{_others(table, unknown)}. Give each row its "
            "cluster, or a label of its own if the person was sampled alone."
        )
    clusters = by_first_appearance(codes)[0]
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
    if count < _ENOUGH_CLUSTERS:
        return clusters, [
            f"There are only {count} clusters of {column.name}. With fewer than {_ENOUGH_CLUSTERS}, standard "
            "errors are themselves uncertain, and intervals are too short."
        ]
    return clusters, []


def _refuse_unusable(
    table: Table, reading: Reading, column: Column, rows: np.ndarray, weights: np.ndarray
) -> None:
    mending = "Give each row a weight above 0, or 0 to leave it out."
    codes = [code for code in reading.missing_meanings if isinstance(code, float) and code > 0]
    faults = {
        f"which is no number. {mending}": np.isnan(weights),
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
    ordinary = np.quantile(np.unique(weights[weights > 0]), _ORDINARY_SHARE, method="lower")
    heavy = weights > _HEAVY * ordinary
    if not heavy.any():
        return []
    found = rows[heavy][np.argsort(-weights[heavy], kind="stable")]
    with_them, without = _worth(weights), _worth(weights[~heavy])
    reason = (
        f"{table.place(found[0])}: {column.name} is {column.text(found[0])}{_others(table, found)}, far "
        f"above the other weights (up to {weights[~heavy].max():.4g}). With it the sample is worth "
        f"{with_them:,.0f} persons, and without it {without:,.0f}."
    )
    if weights.max() > _EXTREME * ordinary and with_them < without / 2 and not reading.keep_codes:
        raise InputError(f"{reason} Correct it or, if it is real, give {option('keep_codes', True)}.")
    return [reason]


def _worth(weights: np.ndarray) -> float:
    """Kish's effective size."""
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / (shares @ shares))


def _others(table: Table, rows: np.ndarray) -> str:
    """What follows the mention of the first of these rows."""
    return f" (likewise {_lines(table, rows[1:])})" if len(rows) > 1 else ""


def _lines(table: Table, rows: np.ndarray) -> str:
    unit = table.unit if len(rows) == 1 else f"{table.unit}s"
    return f"{unit} {listing(table.lines[rows], _LINES_NAMED)}"
