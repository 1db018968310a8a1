"""Studies in one process, whose folders have modules of the same names."""

import importlib
import sys
from pathlib import Path

import pytest

import simstudy
from simstudy.errors import InputError
from support import write_config

POPULATION = """
import numpy as np
import simstudy
from namesake_size import ITEMS

def draw(rng):
    return simstudy.FactorModel(np.full((ITEMS, 1), 0.6))

def nesting(rng):
    simstudy.simulate("inner/study.yaml")
    import namesake_late
    return draw(rng)
"""


@pytest.fixture(autouse=True)
def fresh_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    for name in [name for name in sys.modules if name.startswith("namesake")]:
        del sys.modules[name]


def study(folder, items, module="namesake", function="draw"):
    """The config of a study whose data sets have as many items as its helper module says."""
    file = Path(folder, *module.split(".")).with_suffix(".py")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(POPULATION)
    Path(folder, "namesake_size.py").write_text(f"ITEMS = {items}")
    content = {"name": "own", "seed": 1, "replications": 1, "design": {"persons": 20}}
    return Path(
        write_config(content | {"population": f"{module}:{function}"}, f"{folder}/study.yaml")
    ).resolve()


def items_of(config):
    return simstudy.simulate(config).model.items


@pytest.mark.parametrize(
    "modules", [("namesake", "namesake"), ("namesake", "namesake_2"), ("namesakes.inner", "namesakes.inner")]
)
def test_each_study_runs_the_code_of_its_own_folder(modules):
    first, second = study("a", 4, modules[0]), study("b", 5, modules[1])
    assert [items_of(config) for config in (first, second, first)] == [4, 5, 4]


def test_a_notebook_may_move_to_the_next_studys_folder(monkeypatch):
    sys.path.insert(0, "")
    for config, items in [(study("a", 4), 4), (study("b", 5), 5)]:
        monkeypatch.chdir(config.parent)
        assert items_of("study.yaml") == items


def test_a_missing_module_is_not_taken_from_an_earlier_study():
    first, second = study("a", 4), study("b", 5)
    Path("b/namesake.py").unlink()
    items_of(first)
    with pytest.raises(InputError, match="No module named 'namesake'"):
        items_of(second)


def test_a_file_that_the_users_own_path_hides_is_refused_unless_it_is_a_copy():
    sys.path.insert(0, str(study("a", 4).parent))
    assert items_of(study("b", 4)) == 4
    with pytest.raises(InputError, match=r"needs .*c.namesake_size\.py, but Python takes .*a.namesake_size"):
        items_of(study("c", 5))


def test_a_function_that_simulates_another_study_keeps_its_own_folder():
    study("inner", 4, "namesake_2")
    outer = study("outer", 4, function="nesting")
    Path("outer/namesake_late.py").touch()
    assert items_of(outer) == 4


def test_a_package_that_was_in_use_before_a_study_keeps_its_modules():
    """As simstudy's own must, where a config lies in the checkout that it is installed from."""
    first, second = study("a", 4, "namesakes.inner"), study("b", 5)
    Path("a/namesakes/__init__.py").touch()
    sys.path.append(str(first.parent))
    package = importlib.import_module("namesakes")
    sys.path.pop()
    assert [items_of(first), items_of(second)] == [4, 5]
    assert sys.modules["namesakes.inner"] is package.inner
