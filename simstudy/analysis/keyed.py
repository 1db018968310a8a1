"""From what the user gave as `scales` to the items that it chooses, and to their key."""

from dataclasses import replace

import numpy as np

from simstudy.analysis.choices import SampleChoices
from simstudy.analysis.key import Key, key_by_names, resolved_key
from simstudy.analysis.sample import Sample, make_sample
from simstudy.config.key_file import WrittenKey
from simstudy.errors import InputError, listing, option
from simstudy.evidence import Evidence
from simstudy.files.matrix import NamedMatrix
from simstudy.files.reading import Reading
from simstudy.files.table import Table
from simstudy.models.confirmatory import MOST_ITEMS, MOST_SCALES


def sample_for(written: WrittenKey, data: object, reading: Reading, choices: SampleChoices) -> Sample:
    """The sample of the key's items. They stay in the file's order, which `reading.key` follows."""
    if reading.columns:
        reason = f"{option('scales')} chooses the items, so it takes no {option('columns')}."
        raise InputError(reason, {"columns": None})
    try:
        return make_sample(
            data, replace(reading, columns=tuple(written.patterns), in_table_order=True), choices
        )
    except InputError as error:
        # Advice to choose other columns cannot be followed beside a key.
        if not any("columns" in way for way in (error.fix, *error.alternatives.values())):
            raise
        raise InputError(f"{error.reason} To leave a column out, take it out of the key.") from None


def matrix_for(written: WrittenKey, matrix: NamedMatrix) -> NamedMatrix:
    """The part of the matrix that the key names."""
    named = {column.name for column in _headings(matrix).matching(written.patterns)}
    kept = np.flatnonzero([name in named for name in matrix.names])
    others = [name for name in matrix.names if name not in named]
    notes = (*matrix.notes, f"Left out {listing(others)}: in no scale.") if others else matrix.notes
    return NamedMatrix(matrix.values[np.ix_(kept, kept)], tuple(matrix.names[n] for n in kept), notes)


def key_of(written: WrittenKey | None, source: Sample | NamedMatrix, evidence: Evidence) -> Key:
    """The `written` key or, without one, that of the items' names. `InputError` past the model's limits."""
    items = list(evidence.names)
    if written is None:
        correlations = (
            source.values if isinstance(source, NamedMatrix) else evidence.moments.pair_sums.correlations()
        )
        key = key_by_names(items, correlations)
    else:
        table = source.table if isinstance(source, Sample) else _headings(source)
        key = resolved_key(written, items, lambda entry: [column.name for column in table.matching([entry])])
    if len(items) > MOST_ITEMS or len(key.scales) > MOST_SCALES:
        raise InputError(
            f"The key has {len(items):,} items in {len(key.scales):,} scales, and the limit is {MOST_ITEMS} "
            f"items in {MOST_SCALES}. Test it in parts."
        )
    return key


def _headings(matrix: NamedMatrix) -> Table:
    return Table.of_names("The matrix", matrix.names)
