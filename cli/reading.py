"""The options that say how to read a user's file."""

import csv
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _split(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """As a line of CSV, so that a quoted entry may hold a comma."""
    lines = csv.reader((value.replace("\n", " ") for value in values), skipinitialspace=True)
    return [part.strip() for parts in lines for part in parts if part.strip()]


LIST: dict[str, Any] = {"multiple": True, "callback": _split, "metavar": "A,B"}


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


file_options = _together(
    click.option("--sheet", metavar="NAME", help="The worksheet of a workbook, or the table in an R file."),
    click.option(
        "--sep", metavar="C", help="A text file's separator: a character, tab or space.  [default: detect]"
    ),
)
response_options = _together(
    click.option(
        "--header/--no-header", default=None, help="Whether the table has a row of names.  [default: detect]"
    ),
    click.option(
        "--long",
        multiple=True,
        callback=_split,
        metavar="PERSON,ITEM,RESPONSE",
        help="The table has one row per response, in these columns.",
    ),
    click.option("--columns", **LIST, help="The items: names, ranges (q1:q9) or patterns (q*)."),
    click.option("--exclude", **LIST, help="Columns that are not items."),
    click.option(
        "--id",
        "ids",
        **LIST,
        help="The columns that identify the persons. Only these are shown for outliers.",
    ),
    click.option(
        "--missing",
        **LIST,
        help="Codes or labels that mean no response. For some columns only, write q1:q5=9.",
    ),
    click.option("--order", **LIST, help="The responses' text labels, from low to high."),
    click.option("--key", **LIST, help="Score multiple-choice answers: each item's right option, in order."),
    click.option("--keep-codes", is_flag=True, help="Take codes that look stray as real, ordered responses."),
)
