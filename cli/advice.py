"""Turn the library's keywords into flags, and a refusal's fix into a command."""

import csv
import io
import os
import shlex
import subprocess
from collections.abc import Mapping

import click

_FLAGS = {"ids": "--id"}  # the others are named as their keywords


def as_flag(keyword: str, value: object) -> str:
    """The keyword and any value as a user types them, such as `--missing -9,99`."""
    return _flag(keyword) if value is None else _quoted(_words(keyword, value))


def corrected_command(command: click.Command, typed: list[str], fix: Mapping[str, object]) -> str:
    """What the user typed, with the options in `fix` replaced."""
    replaced = {
        flag: parameter
        for parameter in command.params
        if isinstance(parameter, click.Option) and parameter.name in fix
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }
    kept, words = [], iter(typed)
    for word in words:
        flag, has_value, _ = word.partition("=")
        if flag not in replaced:
            kept.append(word)
        elif not has_value and not replaced[flag].is_flag:
            next(words)  # its value goes too
    added = [word for keyword, value in fix.items() if value is not None for word in _words(keyword, value)]
    end = kept.index("--") if "--" in kept else len(kept)
    return _quoted(["simstudy", str(command.name), *kept[:end], *added, *kept[end:]])


def _flag(keyword: str) -> str:
    return _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


def _words(keyword: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [_flag(keyword if value else f"no_{keyword}")]
    if isinstance(value, list | tuple):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(value)
        value = line.getvalue()
    return [_flag(keyword), str(value)]


def _quoted(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
