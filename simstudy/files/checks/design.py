"""Columns beside the items which show that the rows are no simple sample of persons."""

import re

import numpy as np

from simstudy.errors import option
from simstudy.files.coding import MOST_CATEGORIES
from simstudy.files.ids import called_an_id
from simstudy.files.long import identify_the_rows
from simstudy.files.reading import Reading
from simstudy.files.sampling_columns import FEWEST_CLUSTERS
from simstudy.files.table import Column, Table
from simstudy.remarks import advised

_CALLED_A_WEIGHT = re.compile(
    r"(?i)weight|wg?h?t(\w?\b|\w?[_\d]|fin)|gewicht|poids|peso|(\b|_)pond|weging|vikt|expans|^(gew|i?pt?w|hrf)$"
)
_CALLED_A_CLUSTER = re.compile(
    r"(?i)school|class|site|group|team|cluster|family|house|teacher|clinic|country"
)
_CALLED_A_SAMPLING_UNIT = re.compile(
    r"(?i)(id|cnt)?[\W_]?"
    r"(school|sch|schule|class|classroom|klasse|cluster|psu|site|clinic|hospital|team|teacher|family|household|hh)"
    r"[\W_]?(id|code|name|n[or]|num(ber|mer)?)?"
)
_FEWEST_IN_A_CLUSTER = 1.5  # on average, as in households
_CALLED_A_PERSON = re.compile(
    r"(?i)(.*_)?[psu]id|vpn?|e-?mail.*|token|user(name)?|sujet"
    r"|(participant|respondent|subj|teilnehmer|patient|proband|matrikel).*(code|key|n[or]|num(ber|mer)?)"
    r"|teilnehmer(in)?|patient|proband"
)
_FEWEST_OCCASIONS = 1.5  # rows for each person, on average: two waves, of which half drop out
_NORMED = 0.02  # weights are usually scaled to a mean of 1, and few cases are lost afterwards
_BODY_WEIGHTS = (10, 300)  # means in kilograms or pounds
_BODY_SPREAD = 0.3  # the SD of people's weights is less than this share of their mean


def _is_weight(column: Column) -> bool:
    """Whether it holds positive numbers that are called weights, or fractions that average 1."""
    values = column.values()[~np.isnan(column.values())]
    fractional = (values % 1).any()
    if column.labels or not (fractional or len(column.cells) > MOST_CATEGORIES) or values.min() < 0:
        return False
    if _CALLED_A_WEIGHT.search(column.name):
        of_bodies = _BODY_WEIGHTS[0] < values.mean() < _BODY_WEIGHTS[1]
        return not (of_bodies and values.std() < _BODY_SPREAD * values.mean())
    return bool(fractional and abs(values.mean() - 1) < _NORMED)


def _is_cluster(column: Column) -> bool:
    """Whether it is called a unit that surveys sample, and has enough of them, with several persons each."""
    counts = column.counts[column.filled]
    called = _CALLED_A_SAMPLING_UNIT.fullmatch(column.name)
    return bool(called and len(counts) >= FEWEST_CLUSTERS and counts.mean() >= _FEWEST_IN_A_CLUSTER)


def is_named_weight(column: Column) -> bool:
    """Whether its name says so too, and is not one of a series, as weight1, weight2, ... would be."""
    called = _CALLED_A_WEIGHT.search(column.name) and not re.search(r"\d", column.name)
    return bool(called) and _is_weight(column) and abs(np.nanmean(column.values()) - 1) < _NORMED


def design_warnings(items: set[Column], ids: list[Column], table: Table, reading: Reading) -> list[str]:
    """Warnings of a sampling weight, of clusters, and of persons with several rows."""
    others = [
        column for column in table.columns if column not in items and column.name not in reading.reserved
    ]
    excluded = set(table.matching(reading.exclude))
    warnings = []
    if not reading.weighted and (weight := next(filter(_is_weight, others), None)):
        warnings.append(
            advised(
                f"{weight.name} looks like a sampling weight. The analysis is unweighted: every row counts "
                "once.",
                f"To weight it, give {option('weights', weight.name)}.",
            )
        )
    if reading.clustered:
        return warnings
    if cluster := next((column for column in others if column not in excluded and _is_cluster(column)), None):
        warnings.append(
            advised(
                f"{cluster.name} looks like {cluster.filled.sum():,} clusters, but the persons are taken as "
                "independent.",
                f"If they were sampled in these units, give {option('cluster', cluster.name)}.",
            )
        )
    for column in others:
        counts = column.counts[column.filled]
        if (counts > 1).any() and column not in excluded and _identifies_persons(column, ids, others):
            warnings.append(
                advised(
                    f"{column.name} repeats: {counts.sum():,} rows have {len(counts):,} different ids. Every "
                    "row counts as a person, which overstates the sample.",
                    "If they are waves or attempts, keep one row for each person, or give "
                    f"{option('cluster', column.name)}. If it is no id, name it in {option('exclude')}.",
                )
            )
            break
    return warnings


def _identifies_persons(column: Column, ids: list[Column], others: list[Column]) -> bool:
    """Whether it is called an id or, with a column of occasions, tells all rows apart."""
    counts = column.counts[column.filled]
    if len(counts) <= MOST_CATEGORIES or _CALLED_A_CLUSTER.search(column.name):
        return False
    if _CALLED_A_PERSON.fullmatch(column.name) or (column in ids and called_an_id(column)):
        return True
    if counts.mean() < _FEWEST_OCCASIONS:
        return False  # a duration nearly tells the rows apart by itself
    occasions = [other for other in others if 1 < len(other.cells) <= MOST_CATEGORIES]
    return any(identify_the_rows(column, occasion) for occasion in occasions)
