"""The stored rows: one per data set and recipe."""

import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.study.replicate import Block, Outcome

SCHEMA = pa.schema(
    {
        "condition": pa.string(),
        "scales": pa.string(),
        "persons": pa.int32(),
        "items": pa.int32(),
        "correlation": pa.float64(),
        "lengths": pa.string(),
        "link": pa.string(),
        "guessing": pa.float64(),
        "categories": pa.int32(),
        "missing": pa.float64(),
        "replication": pa.int32(),
        "estimator": pa.string(),
        "smoother": pa.string(),
        "rule": pa.string(),
        "true_dimensions": pa.int32(),
        "dimensions": pa.int32(),
        "correct": pa.bool_(),
        "indefinite": pa.bool_(),
        "dropped_items": pa.int32(),
        "fallback": pa.bool_(),
        "error": pa.string(),
    }
)
# Within a condition, these identify a row.
IDENTITY = ["replication", "estimator", "smoother", "rule"]


def to_table(block: Block, outcomes: list[Outcome]) -> pa.Table:
    truth = block.population.dimensions
    constants = {"condition": block.condition.key, **block.condition._asdict(), "true_dimensions": truth}
    columns = {
        name: pa.repeat(pa.scalar(v, SCHEMA.field(name).type), len(outcomes)) for name, v in constants.items()
    }
    columns["replication"] = [number for number in block.replications for _ in block.recipes]
    for position, kind in enumerate(IDENTITY[1:]):
        columns[kind] = [recipe.names[position] for recipe in block.recipes] * len(block.replications)
    columns.update(zip(Outcome._fields, zip(*outcomes, strict=True), strict=True))
    columns["correct"] = [dimensions == truth for dimensions in columns["dimensions"]]
    return pa.table({name: columns[name] for name in SCHEMA.names}, schema=SCHEMA)


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="snappy", write_statistics=False, store_schema=False)
    return sink.getvalue().to_pybytes()


def decode(content: bytes, columns: list[str] | None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
