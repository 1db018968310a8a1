"""Stored rows as a data frame."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.store import rows
from simstudy.store.folder import ADDITIONS, Store, find_stores


def over_studies(path: Path, frame_of: Callable[[Store], pd.DataFrame]) -> pd.DataFrame:
    """The frame of one study, or those of a folder of studies with the column `study`."""
    stores = find_stores(path)
    frames = [frame_of(store) for store in stores]
    for store in stores:
        if damage := store.damage_report():
            warnings.warn(f"{damage} Run the study again to recompute them.", stacklevel=3)
    if stores[0].path == path:
        return frames[0]
    named = [frame.assign(study=store.path.name) for store, frame in zip(stores, frames, strict=True)]
    return pd.concat(named, ignore_index=True)


def all_rows(store: Store) -> pd.DataFrame:
    """Every stored row, in an order that does not depend on how the study was run."""
    design = store.manifest().config.design
    # It has no rows, but gives the factors their order and their types, even in an empty study.
    header = rows.to_table(dict.fromkeys(("condition", *design.factors)), {"replication": []}, design.factors)
    table = rows.stack(
        [header, *(part for key in store.condition_keys() for part in condition_rows(store, key))]
    )
    order = (*rows.factors_of(table), "condition", *rows.IDENTITY)
    table = table.take(pc.sort_indices(table, [(name, "ascending") for name in order]))
    with_gaps = [f.name for f in table.schema if f.type == pa.int32() and table[f.name].null_count]
    # As plain integers, pandas would turn these into floats.
    frame = table.to_pandas().astype(dict.fromkeys(["dimensions", *with_gaps], "Int32"))
    return frame.drop_duplicates(["condition", *rows.IDENTITY, "dimensions"], ignore_index=True)


def condition_rows(store: Store, key: str) -> Iterator[pa.Table]:
    """A condition's rows, with the measures that were added later."""
    if additions := list(store.blocks(key, part=ADDITIONS)):
        yield rows.completed(rows.stack(store.blocks(key)), rows.stack(additions))
    else:
        yield from store.blocks(key)
