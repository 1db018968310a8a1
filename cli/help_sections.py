"""A command whose --help lists its options by task."""

from collections.abc import Mapping
from typing import Any

import click


class SectionedCommand(click.Command):
    """`sections` has the flags under each title, separated by spaces. Any others come last."""

    def __init__(self, *arguments: Any, sections: Mapping[str, str], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.sections = sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {parameter.opts[0]: parameter.get_help_record(ctx) for parameter in self.get_params(ctx)}
        listed = {
            title: [records.pop(flag) for flag in flags.split()] for title, flags in self.sections.items()
        }
        for title, own in (listed | {"Other options": list(records.values())}).items():
            with formatter.section(title):
                formatter.write_dl(list(filter(None, own)))
