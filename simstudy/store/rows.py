"""The stored rows: one per data set and recipe.

A block's columns are `condition`, the design's factors, those of `RESULTS`, and then the measures.
A measure is null where it has not been computed, and NaN where it has no value.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from simstudy.config.columns import METHOD_KEYS, TRUTH

RESULTS = pa.schema(
    {
        "replication": pa.int32(),
        **dict.fromkeys(METHOD_KEYS, pa.string()),
        TRUTH: pa.int32(),
        "dimensions": pa.int32(),
        "correct": pa.bool_(),
        "indefinite": pa.bool_(),
        "dropped_items": pa.int32(),
        "fallback": pa.bool_(),
        "error": pa.string(),
        "probability": pa.float64(),
        "impossible_draws": pa.int32(),
    }
)
# Within a condition, these identify a row.
IDENTITY = ["replication", *METHOD_KEYS]
_TYPES = {str: pa.string(), int: pa.int32(), float: pa.float64()}
_SEPARATOR = "\0"


def to_table(
    labels: Mapping[str, Any], columns: Mapping[str, Sequence[Any]], factors: Mapping[str, type]
) -> pa.Table:
    """A block. `labels` are its leading columns, with one value each, and `factors` gives their types."""
    types = {"condition": pa.string(), **{factor: _TYPES[kind] for factor, kind in factors.items()}}
    types |= zip(RESULTS.names, RESULTS.types, strict=True)
    size = len(columns["replication"])
    arrays = {name: pa.repeat(pa.scalar(label, types[name]), size) for name, label in labels.items()}
    arrays |= {name: pa.array(values, types.get(name, pa.float64())) for name, values in columns.items()}
    return pa.table(arrays)


def factors_of(table: pa.Table) -> list[str]:
    names = table.column_names
    return names[1 : names.index("replication")]


def measures_of(table: pa.Table) -> list[str]:
    names = table.column_names
    return [name for name in names[names.index("replication") :] if name not in RESULTS.names]


def stack(blocks: Iterable[pa.Table]) -> pa.Table:
    """Blocks of any age as one table. A column that a block lacks is null there, and a factor whose levels
    grew from whole numbers to fractions, or from numbers to names, takes the wider type."""
    tables = [*blocks, RESULTS.insert(0, pa.field("condition", pa.string())).empty_table()]
    schemas = {table.schema: table for table in tables}  # a few, among many blocks
    factors = dict.fromkeys(name for table in schemas.values() for name in factors_of(table))
    measures = sorted({name for table in schemas.values() for name in measures_of(table)})
    text_columns = {field.name for schema in schemas for field in schema if field.type == pa.string()}
    widened = {
        schema: pa.schema(
            field.with_type(pa.string()) if field.name in text_columns else field for field in schema
        )
        for schema in schemas
    }
    tables = [t if t.schema == widened[t.schema] else t.cast(widened[t.schema]) for t in tables]
    stacked = pa.concat_tables(tables, promote_options="permissive")
    stacked = stacked.select(list(dict.fromkeys(["condition", *factors, *RESULTS.names, *measures])))
    return _with_column(stacked, "impossible_draws", stacked["impossible_draws"].fill_null(0))


def completed(table: pa.Table, other: pa.Table) -> pa.Table:
    """`table`, with the measures that it lacks taken from the same rows of `other`, of the same condition."""
    keys = row_keys(table)
    for name in measures_of(other):
        known = other.filter(other[name].is_valid())
        values = known[name].take(pc.index_in(keys, row_keys(known)))
        if name in table.schema.names:
            values = pc.coalesce(table[name], values)
        table = _with_column(table, name, values)
    return table


def recipe_key(names: Sequence[str]) -> str:
    return _SEPARATOR.join(names)


def recipe_keys(table: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*(table[name] for name in METHOD_KEYS), _SEPARATOR)


def row_keys(table: pa.Table) -> pa.Array:
    """For each row, one text that identifies it within its condition."""
    numbers = table["replication"].cast(pa.string())
    return pc.binary_join_element_wise(numbers, recipe_keys(table), _SEPARATOR).combine_chunks()


def _with_column(table: pa.Table, name: str, values: pa.ChunkedArray) -> pa.Table:
    if name in table.schema.names:
        return table.set_column(table.schema.get_field_index(name), name, values)
    return table.append_column(name, values)


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="snappy", write_statistics=False, store_schema=False)
    return sink.getvalue().to_pybytes()


def decode(content: bytes, columns: list[str] | None) -> pa.Table:
    """The block in these bytes. Of `columns`, it has those that it was stored with."""
    return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
