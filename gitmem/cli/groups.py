"""Kinds of command group that click lacks."""

from collections.abc import Iterable, Mapping
from typing import Any

import click

LISTS_ALL = "gitmem.lists_all"  # a key of the context's `meta`, set by `help --all`


class DefaultCommandGroup(click.Group):
    """A group whose usual command need not be named."""

    def default_command(self, args: list[str]) -> str:
        """Return the usual command's name, or "" if `args` start by naming a command."""
        raise NotImplementedError

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        name = self.default_command(args)
        return super().parse_args(ctx, [name, *args] if name else args)


class SectionedGroup(click.Group):
    """A group whose help lists its commands under headings."""

    def __init__(self, *args: Any, sections: Mapping[str, Iterable[str]], **options: Any) -> None:
        super().__init__(*args, **options)
        self.sections = sections

    def sections_shown(self, ctx: click.Context) -> Mapping[str, Iterable[str]]:
        """Return the headings and the commands that the help is to list."""
        return self.sections

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = self.sections_shown(ctx)
        column = max(len(name) for names in sections.values() for name in names)
        for heading, names in sections.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:{column}}", summary(c)) for c in commands])


def summary(command: click.Command) -> str:
    """Return the first sentence of a command's help, which click would cut short."""
    return command.get_short_help_str(200)
