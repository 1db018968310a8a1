"""How a config may differ from the study that its folder holds."""

import json
from dataclasses import replace
from typing import NamedTuple

from simstudy.config.columns import METHOD_KEYS
from simstudy.config.schema import Config
from simstudy.errors import InputError, listing, option
from simstudy.methods import UserMethod
from simstudy.store.folder import Store
from simstudy.store.manifest import Conflict, Manifest, conflicts, data_key, method_key
from simstudy.study.failures import Unproven
from simstudy.study.plan import Shard, make_plan
from simstudy.study.provenance import MIXED_ITEMS
from simstudy.study.retry import failed_gaps, to_compute_afresh


class Growth(NamedTuple):
    """What a run would make of its folder.

    Attributes
    ----------
    notes
        How the manifest differs from the stored one.
    afresh
        The user's functions that never worked, and that a retry computes as if they were new.
    """

    manifest: Manifest
    notes: list[str]
    afresh: list[Unproven]


def grow(store: Store, manifest: Manifest, shard: Shard, retry_failed: bool) -> Growth:
    """The folder's study, once this manifest's is added. A run that would alter its results is refused."""
    store.refuse_foreign_folder()
    if not store.exists:
        return Growth(manifest, [], [])
    stored, config, notes = store.manifest(), manifest.config, []
    found = conflicts(stored.definitions, manifest.definitions)
    _refuse_changed_data(found, store)
    afresh = to_compute_afresh(store, config, shard, {conflict.key for conflict in found}, retry_failed)
    found = [conflict for conflict in found if not any(conflict.key in each.keys for each in afresh)]
    if found and not afresh and _only_finished_methods_moved_on(found, store, config, shard, retry_failed):
        older = {conflict.key: stored.definitions[conflict.key] for conflict in found}
        manifest = replace(manifest, definitions=manifest.definitions | older)
        names = listing(key.split(".", 2)[-1] for key in older)
        notes.append(
            f"The stored rows of {names} stay as an earlier version made them. "
            f"For today's, choose another {option('out')}."
        )
    elif found:
        raise InputError(
            f"{store.path} holds results that this run would alter, so nothing was changed. Stored against "
            f"now: {listing((conflict.text for conflict in found), most=6)}. "
            f"{_way_out(found, stored, config)}"
        )
    if lost := _no_longer_asked_for(stored.config, config):
        notes.append(f"This config leaves out {lost}. Their rows stay stored, but tables now omit them.")
    return Growth(stored.followed_by(manifest), notes, afresh)


def _refuse_changed_data(found: list[Conflict], store: Store) -> None:
    """Raise `InputError` if a population's real responses are not those behind the stored rows."""
    prefix = data_key("")
    files = [conflict.key.removeprefix(prefix) for conflict in found if conflict.key.startswith(prefix)]
    parts = {conflict.part for conflict in found if conflict.key.startswith("population")}
    if files or ("data",) in parts:
        named = listing(files) or "The response file"
        changed = f"{named} is not the file that the rows in {store.path} came from"
    elif ("as_read",) in parts:
        changed = (
            f"The key or the `reading` gives other scales or responses than the rows in {store.path} had"
        )
    else:
        return
    raise InputError(
        f"{changed}, so nothing was changed. Restore it, or start afresh in another folder with "
        f"{option('out')}. The stored rows still open."
    )


def _only_finished_methods_moved_on(
    found: list[Conflict], store: Store, config: Config, shard: Shard, retry_failed: bool
) -> bool:
    """Whether every conflict is a new version of one of simstudy's methods that this run does not call."""
    idle = {method_key(kind, m.name) for kind, _, m in config.methods() if not isinstance(m, UserMethod)}
    if not all(conflict.key in idle and conflict.part == ("version",) for conflict in found):
        return False
    retries = list(failed_gaps(store, config, shard)) if retry_failed else []
    for gap in make_plan(store, config, shard, retries).gaps:
        measures = gap.measures or config.measures
        runs_rules = not gap.measures or any(measure.needs_decision for measure in measures)
        idle -= {method_key("measure", measure.name) for measure in measures}
        for recipe in gap.recipes:
            for kind, name in zip(METHOD_KEYS, recipe.names, strict=True):
                if runs_rules or kind != "rule":
                    idle.discard(method_key(kind, name))
    return all(conflict.key in idle for conflict in found)


def _way_out(found: list[Conflict], stored: Manifest, config: Config) -> str:
    """The advice for a run that has these conflicts with its folder."""
    afresh = f"start afresh in another folder with {option('out')}"
    if all(conflict.part == (MIXED_ITEMS,) for conflict in found):
        return (
            "The population mixes kinds of items, and an earlier version gave them to methods that they do "
            f"not suit. Do not report those rows: {afresh}."
        )
    methods = {method_key(kind, method.name): (kind, method) for kind, _, method in config.methods()}
    keys = dict.fromkeys(conflict.key for conflict in found)
    other_code = any({"version", "source", "random_streams"} & set(conflict.part) for conflict in found)
    if not keys.keys() <= methods.keys():
        restore = "Go back to the code that made them" if other_code else "Restore those keys"
        return f"{restore}, or {afresh}. The stored rows still open."
    entries = []
    for kind, method in (methods[key] for key in keys):
        number = 2
        while method_key(kind, f"{method.name}_{number}") in stored.definitions:
            number += 1
        entry = {"method": method.method, **method.model_dump(mode="json", exclude_defaults=True)}
        entries.append(f"under `{kind}s` write {json.dumps(entry | {'label': f'{method.name}_{number}'})}")
    return (
        "To keep them and compute the changed method anew, give it a new `label`, in table filters too: "
        f"{'; '.join(entries)}. Or {afresh}."
    )


def _no_longer_asked_for(old: Config, new: Config) -> str:
    """What only the old config has, in words. Empty if the new one has it all."""
    lost = [
        f"{factor} {level}"
        for factor in old.design.factors
        if factor in new.design.factors
        for level in old.design.levels(factor)
        if level is not None and new.design.find_level(factor, level) is None
    ]
    keys = {condition.key for condition in new.design.conditions()}
    if not lost and (count := sum(condition.key not in keys for condition in old.design.conditions())):
        lost.append(f"{count:,} conditions")
    recipes, measures = {recipe.names for recipe in new.recipes}, {measure.name for measure in new.measures}
    lost += ["/".join(recipe.names) for recipe in old.recipes if recipe.names not in recipes]
    lost += [measure.name for measure in old.measures if measure.name not in measures]
    if old.replications > new.replications:
        lost.append(f"replications {new.replications + 1} to {old.replications}")
    return listing(lost)
