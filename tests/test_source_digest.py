import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from simstudy.errors import InputError
from simstudy.methods import UserMethod

FILES = {
    "own.py": """
import functools
import own_helpers
from own_package import moved

SETTINGS = {}
SETTINGS.update(limit=11)
REGISTRY = []

def base(x, margin):
    return margin

class Callable:
    def __call__(self, x):
        return 12

@REGISTRY.append
def registered(x):
    return 13

def configure():
    SETTINGS["late"] = 14

configure()
partial = functools.partial(base, margin=15)
instance = Callable()
anonymous = lambda x: 16

def state(x):
    return SETTINGS["limit"] + SETTINGS["late"] + REGISTRY[0](x)

def delegating(x):
    return own_helpers.helper()

def unrelated():
    return 17  # a comment
""",
    "own_helpers.py": "def helper():\n    return 18\n",
    "own_package/__init__.py": "from .inner import moved\n",
    "own_package/inner.py": "def moved(x):\n    return 19\n",
    "own_lookup.py": "def hidden():\n    return 20\ndef rule(x):\n    return globals()['hid' + 'den']()\n",
}


@pytest.fixture(autouse=True)
def modules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("own_package").mkdir()
    edit("", "")
    yield
    for name in [name for name in sys.modules if name.partition("_")[0] == "own"]:
        del sys.modules[name]


def edit(old, new):
    for file, source in FILES.items():
        Path(file).write_text(source.replace(old, new))


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("own:state", 11),
        ("own:instance", 12),
        ("own:state", 13),
        ("own:state", 14),
        ("own:partial", 15),
        ("own:anonymous", 16),
        ("own:delegating", 18),
        ("own:moved", 19),
        ("own_package:moved", 19),
        ("own_lookup:rule", 20),
    ],
)
def test_an_edit_changes_the_definition_and_takes_effect_in_the_same_process(name, number):
    method = UserMethod(method=name)
    definition, answer = method.definition(), method.call(None)
    edit(str(number), str(number + 100))
    assert method.call(None) == answer
    assert method.definition()["source"] != definition["source"]
    assert method.call(None) == answer + 100


@pytest.mark.parametrize(
    "change",
    [("17", "117"), ("a comment", "another"), ("def unrelated", "def more(x): ...\n\ndef unrelated")],
)
def test_comments_and_functions_out_of_reach_change_nothing(change):
    definition = UserMethod(method="own:state").definition()
    edit(*change)
    assert UserMethod(method="own:state").definition() == definition


def test_an_edit_takes_effect_in_a_function_that_had_not_been_used(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    UserMethod(method="own:state").definition()
    written = Path("own.py").stat().st_mtime
    edit("16", "61")
    os.utime("own.py", (written, written))  # with the same size and time, the old bytecode looks current
    assert UserMethod(method="own:anonymous").function()(None) == 61


def test_an_edited_helper_takes_effect_in_every_module_that_imports_it():
    methods = [UserMethod(method=name) for name in ("own_package:moved", "own:moved")]
    methods[0].definition()
    for number in (119, 1119):
        edit("19", str(number))
        assert [method.function()(None) for method in reversed(methods)] == [number, number]


def test_the_version_is_the_one_that_format_1_stored():
    assert UserMethod(method="own:state").definition()["version"] == "c29b0cef42f7080a"


def test_an_edit_takes_effect_in_a_package_without_an_init_file():
    Path("own_folder").mkdir()
    Path("own_folder/rules.py").write_text("from . import helper\ndef rule(x):\n    return helper.COUNT\n")
    for count in (1, 22):
        Path("own_folder/helper.py").write_text(f"COUNT = {count}")
        assert UserMethod(method="own_folder.rules:rule").function()(None) == count


@pytest.mark.parametrize("first", ["own:delegating", "own_later:later"])
def test_a_module_can_import_what_its_helper_has_gained_since(first):
    Path("own_later.py").write_text("from own_helpers import later")
    with suppress(InputError):
        UserMethod(method=first).function()
    edit("def helper", "def later(x):\n    return 21\ndef helper")
    assert UserMethod(method="own_later:later").function()(None) == 21


def test_a_syntax_error_names_its_file():
    edit("return 18", "return (")
    with pytest.raises(InputError, match=r"own_helpers\.py, line 2"):
        UserMethod(method="own:state").function()
