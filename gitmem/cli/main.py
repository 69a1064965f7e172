"""The `gitmem` command: lazy subcommands and the one error handler."""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import IO, Any

import click

from gitmem.cli.command_line import HELP_FLAGS, CommandLine
from gitmem.cli.groups import LISTS_ALL, SectionedGroup
from gitmem.cli.output.printing import warn
from gitmem.errors import GitmemError, InvalidError
from gitmem.local import receipts
from gitmem.version import __version__

# The command table. Under each heading of the help: a command's name, and the module that defines
# it. A module is imported only when one of its commands is used, which keeps each start quick.
COMMANDS = {
    "Set up": {
        "init": "setup",
        "demo": "demo",
        "config": "setup",
        "completion": "completion",
        "uninstall": "setup",
        "help": "help",
    },
    "Work": {
        "task": "task",
        "remember": "memory",
        "memory": "memory",
        "curated": "curated",
        "checkpoint": "checkpoint",
        "rewind": "rewind",
        "handoff": "handoff",
        "resume": "resume",
    },
    "Recall": {"recall": "recall", "context": "recall", "feedback": "recall", "mcp": "mcp"},
    "Learn": {
        "learn": "learn",
        "observation": "learn",
        "summary": "learn",
        "skill": "skill",
        "profile": "profile",
        "stats": "stats",
    },
    "With agents": {"goal": "goal", "inbox": "collab", "collab": "collab"},
    "Agents' work": {
        "session": "sessions",
        "episode": "sessions",
        "trace": "sessions",
        "outcome": "sessions",
        "capture": "capture",
        "watch": "capture",
        "hook": "capture",
    },
    "Look": {
        "status": "status",
        "search": "search",
        "show": "show",
        "log": "show",
        "edit": "edit",
        "serve": "serve",
    },
    "History": {"why": "history", "diff": "history", "revert": "history", "purge": "purge"},
    "Review": {"review": "review", "checkout": "review", "merge-driver": "review"},
    "Share": {"sync": "sync", "conflicts": "sync", "import": "importing", "export": "export"},
    "Upkeep": {"doctor": "doctor", "reindex": "doctor", "jobs": "jobs", "daemon": "jobs"},
}
# What a week's work needs, which is all that `gitmem --help` lists. It has room for 16.
EVERYDAY = {
    "Set up": ("init", "import", "config", "doctor"),
    "Carry on": ("status", "resume", "rewind", "handoff", "sync"),
    "Keep": ("task", "remember", "memory"),
    "Find": ("recall", "why", "show", "serve"),
}
_MODULES = {name: module for section in COMMANDS.values() for name, module in section.items()}
_FILE_NAMES = ("path", "files", "subject", "agents_md", "exclude", "remote")  # may be any bytes


class _UsageError(click.UsageError):
    """A usage error that is printed with control characters escaped, since it quotes input."""

    def show(self, file: IO[Any] | None = None) -> None:
        if self.ctx:
            warn(f"{self.ctx.get_usage()}\nTry '{self.ctx.command_path} --help' for help.\n")
        warn(self.message, "Error")


@contextmanager
def _explaining_usage_errors(typed: CommandLine) -> Iterator[None]:
    """Raise click's usage errors again as `_UsageError`, with a suggestion for a bad value."""
    try:
        yield
    except click.UsageError as error:
        message = error.format_message()
        if isinstance(error, click.BadParameter):
            from gitmem.cli.suggestions import for_bad_value  # only a mistake pays for this

            message += for_bad_value(typed, error)
        raise _UsageError(message, error.ctx or typed.ctx) from None


def _check_encoding(typed: CommandLine) -> None:
    """Refuse a value with bytes that the locale cannot read, unless it names a file."""
    for param, word in typed.all_values():
        if param.name in _FILE_NAMES or isinstance(param.type, click.Path | click.File):
            continue
        if any("\udc80" <= character <= "\udcff" for character in word):
            raise InvalidError(
                f"The value of {param.get_error_hint(typed.ctx)} is not "
                f"{sys.getfilesystemencoding().upper()} text.",
                "Convert it with `iconv -f ENCODING -t UTF-8`, or set LANG to the terminal's own "
                "locale. Nothing was written.",
            )


def _module_of(command_name: str) -> ModuleType:
    return import_module(f"gitmem.cli.commands.{_MODULES[command_name]}")


class _Root(SectionedGroup):
    """The top group, which loads commands from the table and turns errors into messages."""

    def sections_shown(self, ctx: click.Context) -> Mapping[str, Iterable[str]]:
        return self.sections if ctx.meta.get(LISTS_ALL) else EVERYDAY

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = _module_of(cmd_name)
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = ctx.meta["gitmem.typed"] = CommandLine(ctx, args)
        group = typed.command if isinstance(typed.command, click.Group) else None
        lacks_command = group and group.no_args_is_help and not typed.awaiting_value
        with _explaining_usage_errors(typed):
            if typed.value_of("version") is not None:
                return super().parse_args(ctx, args)
            if typed.unknown_command is None and (
                typed.wants_help or (lacks_command and not typed.unknown_options)
            ):
                _module_of("help").print_page(typed, as_error=not typed.wants_help)
                ctx.exit(0 if typed.wants_help else 2)
            if (
                typed.unknown_command is not None
                or typed.unknown_options
                or typed.path == ["config"]
            ):
                from gitmem.cli.suggestions import refuse_mistakes  # only a mistake pays for this

                refuse_mistakes(typed)
            return super().parse_args(ctx, typed.for_click())

    def invoke(self, ctx: click.Context) -> Any:
        try:
            _check_encoding(ctx.meta["gitmem.typed"])
            with _explaining_usage_errors(ctx.meta["gitmem.typed"]):
                return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except GitmemError as error:
            warn(str(error), "error")
            ctx.exit(error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when the reader has gone
                raise
            warn(f"{error}\nCheck the path, its permissions and the free disk space.", "error")
        except Exception as error:
            if os.environ.get("GITMEM_DEBUG"):
                raise
            warn(
                f"gitmem hit a bug: {type(error).__name__}: {error}\n"
                "If `gitmem reindex` does not mend it, GITMEM_DEBUG=1 gives a traceback to report.",
                "error",
            )
        raise click.exceptions.Exit(1)


@click.group(
    cls=_Root,
    name="gitmem",
    sections=COMMANDS,
    invoke_without_command=True,
    context_settings={"help_option_names": HELP_FLAGS},
)
@click.option(
    "-C",
    "folder",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    help="Use the repository at this folder.",
)
@click.option("--global", "personal", is_flag=True, help="Use your personal store.")
@click.version_option(__version__, message="gitmem %(version)s")
@click.pass_context
def cli(ctx: click.Context, folder: str, personal: bool) -> None:
    """Tasks, memories and checkpoints for coding agents, kept on a git branch.

    With no command, it says where things stand here and what to do next.
    """
    ctx.obj = folder
    ctx.meta["gitmem.global"] = personal
    if not ctx.invoked_subcommand:
        from gitmem.cli.front_door import greet  # which no command needs

        greet(folder)


def main(held_receipts: list[receipts.Receipt] | None = None) -> None:
    """Run the command in `sys.argv`, and exit.

    `held_receipts` are for the writes that a daemon began before it gave the command back, so
    that none is made twice.
    """
    if held_receipts is not None:
        receipts.current.set(receipts.Receipts(held=held_receipts))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cli(prog_name="gitmem")
