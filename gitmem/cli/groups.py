"""Groups that differ from click's."""

from collections.abc import Iterable, Mapping
from typing import Any

import click


class Implying(click.Group):
    """One whose usual command need not be named."""

    def implied(self, args: list[str]) -> str:
        """That command, unless these words start with another."""
        raise NotImplementedError

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        name = self.implied(args)
        return super().parse_args(ctx, [name, *args] if name else args)


class Sectioned(click.Group):
    """One whose help lists its commands by purpose."""

    def __init__(self, *args: Any, sections: Mapping[str, Iterable[str]], **options: Any) -> None:
        super().__init__(*args, **options)
        self.sections = sections

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        column = max(map(len, self.list_commands(ctx)))
        for heading, names in self.sections.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:{column}}", summary(c)) for c in commands])


def summary(command: click.Command) -> str:
    """Its first sentence, whole."""
    return command.get_short_help_str(200)
