"""The stored rows: one per data set and recipe."""

import pyarrow as pa
import pyarrow.parquet as pq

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


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="snappy", write_statistics=False, store_schema=False)
    return sink.getvalue().to_pybytes()


def decode(content: bytes, columns: list[str] | None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
