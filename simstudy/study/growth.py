"""How a config may differ from the study that its folder holds."""

import json

from simstudy.config.schema import Config
from simstudy.errors import InputError, listing, option
from simstudy.store.folder import Store
from simstudy.store.manifest import Conflict, Manifest, conflicts, method_key


def next_manifest(store: Store, manifest: Manifest) -> Manifest:
    """The manifest that a run would leave, unless the run would alter stored results."""
    store.refuse_foreign_folder()
    if not store.exists:
        return manifest
    stored = store.manifest()
    if found := conflicts(stored.definitions, manifest.definitions):
        raise InputError(
            f"{store.path} holds results that this run would alter, so nothing was changed. Stored against "
            f"now: {listing((conflict.text for conflict in found), most=6)}. "
            f"{_way_out(found, stored, manifest.config)}"
        )
    return stored.followed_by(manifest)


def _way_out(found: list[Conflict], stored: Manifest, config: Config) -> str:
    afresh = f"start afresh in another folder with {option('out')}"
    methods = {method_key(kind, method.name): (kind, method) for kind, _, method in config.methods()}
    keys = dict.fromkeys(conflict.key for conflict in found)
    other_code = any("version" in conflict.part or conflict.key == "generator" for conflict in found)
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
        f"To keep them and compute the changed method anew, give it a new `label`, in table filters too: "
        f"{'; '.join(entries)}. Or {afresh}."
    )


def no_longer_asked_for(old: Config, new: Config) -> str:
    lost = [
        f"{factor} {level}"
        for factor in old.design.factors
        for level in old.design.levels(factor)
        if factor in new.design.factors and level is not None and new.design.find_level(factor, level) is None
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
