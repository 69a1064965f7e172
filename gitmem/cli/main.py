"""The `gitmem` command: lazy subcommands and the one error handler."""

import errno
import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click

from gitmem import __version__
from gitmem.cli.output import warn
from gitmem.errors import GitmemError

# Under each heading of the help: the command's name, and the module that defines it.
COMMANDS = {
    "Set up": {"init": "setup", "demo": "demo", "config": "setup", "uninstall": "setup"},
    "Work": {
        "task": "task",
        "remember": "memory",
        "memory": "memory",
        "curated": "curated",
        "checkpoint": "checkpoint",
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
    "Look": {"status": "status", "search": "search", "show": "show", "log": "show", "edit": "edit"},
    "History": {"why": "history", "diff": "history", "revert": "history", "purge": "purge"},
    "Review": {"review": "review", "checkout": "review", "merge-driver": "review"},
    "Share": {"sync": "sync", "conflicts": "sync", "import": "transfer", "export": "transfer"},
    "Upkeep": {"doctor": "doctor", "reindex": "doctor", "jobs": "jobs", "daemon": "jobs"},
}
_MODULES = {name: module for section in COMMANDS.values() for name, module in section.items()}


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"gitmem.cli.{_MODULES[cmd_name]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _MODULES and (close := get_close_matches(args[0], _MODULES, 1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:12}", c.get_short_help_str(64)) for c in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except GitmemError as error:
            warn(f"error: {error}")
            ctx.exit(error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when the reader has gone
                raise
            warn(f"error: {error}\nCheck the path, its permissions and the free disk space.")
        except Exception as error:
            if os.environ.get("GITMEM_DEBUG"):
                raise
            warn(
                f"error: gitmem hit a bug: {type(error).__name__}: {error}\n"
                "Run it again with GITMEM_DEBUG=1 for a traceback to report."
            )
        raise click.exceptions.Exit(1)


@click.group(cls=_Root, name="gitmem")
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
    """Tasks, memories and checkpoints for coding agents, kept on a git branch."""
    ctx.obj, ctx.meta["gitmem.global"] = folder, personal


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cli(prog_name="gitmem")
