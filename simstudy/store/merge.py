"""Combine the shards of one study."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from simstudy.config.design import FACTORS, Condition
from simstudy.config.schema import Config
from simstudy.errors import InputError
from simstudy.methods import explain
from simstudy.store import rows
from simstudy.store.folder import Store
from simstudy.store.manifest import Manifest

_ROWS_A_BLOCK = 20_000


def merge(sources: list[Store], target: Store) -> None:
    """Nothing is written until every source has been checked. The target may hold the study already."""
    target.refuse_foreign_folder()
    _check(sources, target)
    with target.writing() as writer:
        writer.save_manifest(_joint_manifest(sources, target))
        for key in _keys(sources):
            new = _new_rows(sources, target, key)
            for start in range(0, len(new), _ROWS_A_BLOCK):
                writer.save_block(new.slice(start, _ROWS_A_BLOCK))


def _check(sources: list[Store], target: Store) -> None:
    _joint_manifest(sources, target)
    for key in _keys(sources):
        _new_rows(sources, target, key)


def _keys(stores: list[Store]) -> list[str]:
    return sorted({key for store in stores for key in store.condition_keys()})


def _joint_manifest(sources: list[Store], target: Store) -> Manifest:
    first, *others = [target, *sources] if target.exists else sources
    joint = first.manifest()
    for store in others:
        manifest = store.manifest()
        refusal = (
            f"{first.path} and {store.path} are different studies: {{}}. Merge only shards of one study."
        )
        if manifest.config.name != joint.config.name:
            raise InputError(
                refusal.replace("{}", f"name ({joint.config.name} against {manifest.config.name})")
            )
        followed = joint.followed_by(manifest, refusal)
        try:
            joint = replace(followed, config=_covering(joint.config, manifest.config))
        except ValidationError as error:
            raise InputError(refusal.replace("{}", explain(error)[1].rstrip("."))) from None
    return joint


def _covering(old: Config, new: Config) -> Config:
    """Shards run before and after a study grew merge into the grown study."""
    design = {f: list(dict.fromkeys(old.design.levels(f) + new.design.levels(f))) for f in FACTORS}
    analysis = [*old.analysis, *(part for part in new.analysis if part not in old.analysis)]
    grown = {"replications": max(old.replications, new.replications), "design": design, "analysis": analysis}
    # A scale type that a shard defines but does not use must not replace the one that another used.
    used = {name: old.scale_types[name] for scales in old.design.scales for name in scales.split("-")}
    return Config.model_validate(
        {**dict(new), **grown, "scale_types": old.scale_types | new.scale_types | used}
    )


def _new_rows(sources: list[Store], target: Store, key: str) -> pa.Table:
    """One condition's rows that the target lacks, once each."""
    stores = [target, *sources]
    parts = [(number, block) for number, store in enumerate(stores) for block in store.blocks(key)]
    if not parts:
        return rows.SCHEMA.empty_table()
    table = pa.concat_tables(block for _, block in parts)
    frame = table.to_pandas()
    origin = pd.Series([number for number, _ in parts]).repeat([len(block) for _, block in parts]).to_numpy()
    # The wording of a failure may name a machine's own details; that it failed must agree.
    distinct = frame.drop_duplicates(frame.columns.drop("error"))
    clashes = distinct[distinct.duplicated(rows.IDENTITY, keep=False)].sort_values(
        rows.IDENTITY, kind="stable"
    )
    if len(clashes):
        row, (one, other) = clashes.iloc[0], origin[clashes.index[:2]]
        raise InputError(
            f"{stores[one].path} and {stores[other].path} disagree on replication {row.replication} of "
            f"{Condition(*row[list(FACTORS)])} under {row.estimator}/{row.smoother}/{row.rule}. "
            "Nothing was merged. Run one of them again in a new folder."
        )
    return table.take(
        distinct[origin[distinct.index] > 0].sort_values("replication", kind="stable").index.to_numpy()
    )
