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
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        unlisted = {option.opts[0]: option.get_help_record(ctx) for option in options}
        sections = {}
        for title, flags in self.sections.items():
            sections[title] = [unlisted.pop(flag) for flag in flags.split()]
        sections["Other options"] = list(unlisted.values())
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl([record for record in records if record])
