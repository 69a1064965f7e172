"""The help pages, and the help command."""

import re
from collections.abc import Sequence

import click

from gitmem.cli.command_line import CommandLine
from gitmem.cli.common import json_option
from gitmem.cli.examples import EXAMPLES
from gitmem.cli.groups import LISTS_ALL, summary
from gitmem.cli.output.printing import say, show
from gitmem.cli.stdin import PROSE
from gitmem.cli.suggestions import no_such_command
from gitmem.display.styled import as_heading
from gitmem.text import times

_MOST_BORROWED = 4
_RANGE = re.compile(r"\s+\[(\d+<=)?x[<>]=\d+\]")  # click's remark, which the help already makes


@click.command("help")
@click.argument("words", nargs=-1, metavar="[COMMAND]...")
@click.option("--all", "lists_all", is_flag=True, help="List every command.")
@json_option
@click.pass_context
def help_command(
    ctx: click.Context, words: tuple[str, ...], lists_all: bool, as_json: bool
) -> None:
    """Show a command's help, with examples."""
    ctx.meta[LISTS_ALL] = lists_all
    typed = CommandLine(ctx.find_root(), words)
    if typed.unknown_command is not None:
        raise no_such_command(typed)
    lines = page(typed)
    examples = examples_of(typed.path)
    value = {"command": " ".join(typed.path), "help": "\n".join(lines), "examples": examples}
    show(value, as_json, lines)


def print_page(typed: CommandLine, *, as_error: bool) -> None:
    """Print the help that `-h` asks for, or `as_error` for a group given no command."""
    typed.ctx.meta[LISTS_ALL] = "--all" in typed.unknown_options
    say(*page(typed), to_stderr=as_error)


def page(typed: CommandLine) -> list[str]:
    """Return click's help for the innermost command, with notes and examples added."""
    for inner in getattr(typed.command, "commands", {}).values():
        inner.short_help = summary(inner)  # which click would cut short
    lines = _RANGE.sub("", typed.ctx.get_help()).split("\n")
    for note in filter(None, (stdin_note(typed.command), time_note(typed.command))):
        lines += ["", *click.wrap_text(note, typed.ctx.make_formatter().width).split("\n")]
    if examples := examples_of(typed.path):
        lines += ["", "Examples:", *(f"  {example}" for example in examples)]
    if isinstance(typed.command, click.Group):
        lines += ["", f"`{' '.join(['gitmem help', *typed.path])} COMMAND` has more on each."]
    if not typed.path and not typed.ctx.meta.get(LISTS_ALL):
        lines.append("`gitmem help --all` lists the others, such as demo, search, goal and review.")
    return [as_heading(line) if line[:1].isupper() and line[-1] == ":" else line for line in lines]


def examples_of(path: Sequence[str]) -> list[str]:
    """Return a command's examples. A group with none borrows from its first commands."""
    name = " ".join(path)
    inner = [found[0] for words, found in EXAMPLES.items() if words.startswith(f"{name} ")]
    return [*EXAMPLES.get(name, inner[:_MOST_BORROWED])]


def stdin_note(command: click.Command) -> str:
    """Return a sentence on which of a command's values can come from stdin, or ""."""
    names = [
        parameter.opts[0] if isinstance(parameter, click.Option) else parameter.opts[0].upper()
        for parameter in command.params
        if parameter.type is PROSE
    ]
    if not names:
        return ""
    listed = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"
    return f"For {listed}, a value of - reads stdin."


def time_note(command: click.Command) -> str:
    """Return a sentence on how to write the times or durations that a command takes, or ""."""
    takes = {word for each in command.params for word in re.findall(r"\w+", each.metavar or "")}
    if "TIME" in takes:
        return f"A TIME is like {times.TIMES}, or a duration like {times.DURATIONS}."
    return f"A DURATION is like {times.DURATIONS}." if "DURATION" in takes else ""
