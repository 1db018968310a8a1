"""Combine the shards of one study."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from simstudy.config.columns import TRUTH
from simstudy.config.schema import explain_any
from simstudy.errors import InputError, listing, option
from simstudy.store import rows
from simstudy.store.folder import ADDITIONS, Store
from simstudy.store.frames import condition_rows
from simstudy.store.manifest import Manifest, conflicts

_ROWS_A_BLOCK = 20_000
# The wording of a failure may name a machine's own details, and a real number may differ in its last bits.
_MUST_AGREE = [TRUTH, "dimensions", "indefinite", "dropped_items"]


def merge(sources: list[Store], target: Store) -> None:
    """Add the sources' rows to the target, which may hold the study already. All are checked first."""
    target.refuse_foreign_folder()
    _check(sources, target)
    with target.writing() as writer:
        writer.save_manifest(_joint_manifest(sources, target))
        for key in _keys(sources):
            new, additions = _to_add(sources, target, key)
            for start in range(0, len(new), _ROWS_A_BLOCK):
                writer.save_block(new.slice(start, _ROWS_A_BLOCK))
            for start in range(0, len(additions), _ROWS_A_BLOCK):
                writer.save_block(additions.slice(start, _ROWS_A_BLOCK), ADDITIONS)


def _check(sources: list[Store], target: Store) -> None:
    """Raise the `InputError` that merging would, without writing."""
    _joint_manifest(sources, target)
    for key in _keys(sources):
        _to_add(sources, target, key)


def _keys(stores: list[Store]) -> list[str]:
    return sorted({key for store in stores for key in store.condition_keys()})


def _joint_manifest(sources: list[Store], target: Store) -> Manifest:
    first, *others = [target, *sources] if target.exists else sources
    joint = first.manifest()
    for store in others:
        manifest = store.manifest()
        differences = _differences(joint, manifest)
        if not differences:
            try:
                joint = replace(joint.followed_by(manifest), config=joint.config.grown_into(manifest.config))
            except (ValidationError, PydanticCustomError) as error:
                differences = [explain_any(error)[1].rstrip(".")]
        if differences:
            raise InputError(
                f"{first.path} and {store.path} are different studies: {listing(differences)}. "
                "Merge only shards of one study."
            )
    return joint


def _differences(old: Manifest, new: Manifest) -> list[str]:
    if old.config.name != new.config.name:
        return [f"name ({old.config.name} against {new.config.name})"]
    found = [conflict.text for conflict in conflicts(old.definitions, new.definitions)]
    if not found and old.config.population != new.config.population:
        return ["their `population` sections differ"]
    return found


def _to_add(sources: list[Store], target: Store, key: str) -> tuple[pa.Table, pa.Table]:
    """Of one condition: the rows that the target lacks, and the measures that its own rows lack."""
    stores = [target, *sources]
    parts = [(number, part) for number, store in enumerate(stores) for part in condition_rows(store, key)]
    table = rows.stack(part for _, part in parts)
    origin = np.repeat([number for number, _ in parts], [len(part) for _, part in parts])
    distinct = table.select([*rows.IDENTITY, *_MUST_AGREE]).to_pandas().drop_duplicates()
    clashes = distinct[distinct.duplicated(rows.IDENTITY, keep=False)]
    if len(clashes):
        pair = clashes.sort_values(rows.IDENTITY, kind="stable").index[:2].to_numpy()
        one, other = origin[pair]
        raise _disagreement(table.take(pair), stores[one], stores[other])
    first_copies = distinct.sort_values("replication", kind="stable").index.to_numpy()
    in_target = origin[first_copies] == 0
    new, own = table.take(first_copies[~in_target]), table.take(first_copies[in_target])
    filled, measures = rows.completed(own, table), rows.measures_of(table)
    gained = np.zeros(len(own), dtype=bool)
    for name in measures:
        gained |= pc.and_(own[name].is_null(), filled[name].is_valid()).to_numpy()
    return rows.completed(new, table), filled.filter(gained).select(["condition", *rows.IDENTITY, *measures])


def _disagreement(pair: pa.Table, one: Store, other: Store) -> InputError:
    """The error about two copies of a row, one from each of these stores."""
    row = pair.to_pylist()[0]
    levels = " ".join(f"{name}={row[name]}" for name in rows.factors_of(pair) if row[name] is not None)
    way_out = "Run one of them again in a new folder."
    if pair["dimensions"].null_count == 1:
        way_out = (
            f"It failed in only one: run that with {option('retry_failed', True)}, or leave it out and "
            "merge into a new folder."
        )
    return InputError(
        f"{one.path} and {other.path} disagree on replication {row['replication']} of {levels} under "
        f"{row['estimator']}/{row['smoother']}/{row['rule']}. Nothing was merged. {way_out}"
    )
