"""The configs that ship with the package."""

from importlib.resources import files

import yaml

from simstudy.errors import InputError, suggestion


def starter_files(name: str) -> dict[str, str]:
    """A config, then the files that it names, by file name."""
    folder = files("simstudy_configs")
    names = sorted(
        entry.name.removesuffix(".yaml") for entry in folder.iterdir() if entry.name.endswith(".yaml")
    )
    name = name.removesuffix(".yaml")
    if name not in names:
        raise InputError(f"There is no config '{name}' to start from. {suggestion(name, names)}")
    found = {f"{name}.yaml": (folder / f"{name}.yaml").read_text(encoding="utf-8")}
    content = yaml.load(found[f"{name}.yaml"], yaml.BaseLoader)
    if file := content.get("tables", {}).get("published", {}).get("file"):
        found[file] = (folder / file).read_text(encoding="utf-8")
    return found
