"""Stored rows as a data frame."""

import warnings
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.config.design import FACTORS
from simstudy.store import rows
from simstudy.store.folder import Store, find_stores


def load_rows(path: Path) -> pd.DataFrame:
    """Every stored row, in an order that does not depend on how the study was run."""
    stores = find_stores(path)
    frames = [_frame(store) for store in stores]
    if stores[0].path == path:
        return frames[0]
    named = [frame.assign(study=store.path.name) for store, frame in zip(stores, frames, strict=True)]
    return pd.concat(named, ignore_index=True)


def _frame(store: Store) -> pd.DataFrame:
    store.manifest()  # refuses an unknown format
    blocks = [block for key in store.condition_keys() for block in store.blocks(key)]
    if damage := store.damage_report():
        warnings.warn(f"{damage} Run the study again to recompute them.", stacklevel=4)
    table = pa.concat_tables([rows.SCHEMA.empty_table(), *blocks])
    table = table.take(pc.sort_indices(table, [(name, "ascending") for name in (*FACTORS, *rows.IDENTITY)]))
    frame = table.to_pandas().astype({"dimensions": "Int32"})
    return frame.drop_duplicates(["condition", *rows.IDENTITY, "dimensions"], ignore_index=True)
