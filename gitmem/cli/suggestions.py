"""What a mistyped command, option or choice was probably meant to be."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

import click

from gitmem.cli.command_line import CommandLine
from gitmem.cli.groups import DefaultCommandGroup
from gitmem.cli.output.printing import warn
from gitmem.cli.spellings import CONFIG_ARGUMENTS, looks_like_id

# Other tools' words for gitmem's commands, among them git's, beads' and Backlog.md's.
_OTHER_TOOLS_COMMANDS = {
    "task list": "list, ls, issue, issues, todo, board, blocked, backlog",
    "task ready": "ready, next, task next",
    "task create": "create, new, add, draft",
    "task update": "update, reopen, task assign, task label, task move",
    "task update ID --after OTHER": "dep, task dep, task depend, task block",
    "task update ID --status cancelled": "task archive, task delete, task rm, task remove",
    "task update ID --label LABEL": "label, tag",
    "task done": "close, done, complete, finish",
    "task claim": "claim, start, task take",
    "task release": "task stop, task pause",
    "task comment": "comment, comments, task note",
    "task requirement": "task ac, task criteria",
    "task decision": "decision",
    "remember": "note, memorize, memory save",
    "memory retract": "forget, rm, delete, memory forget, memory delete, memory rm, memory remove",
    "checkpoint": "commit, stash, save, snapshot",
    "checkpoint restore": "restore",
    "context": "prime",
    "show": "view, get, cat, info",
    "search": "find, grep, query",
    "log": "history, reflog",
    "why": "blame",
    "rewind": "undo, reset, rollback, recover",
    "sync": "push, pull, fetch, merge",
    "init": "setup, install, clone, onboard, hooks",
    "config": "settings",
    "config sync.remote": "remote",
    "doctor": "fsck, check, repair",
    "status": "overview",
    "serve": "browser, web, ui",
    "demo": "quickstart, tutorial",
    "completion": "completions",
    "--version": "version",
}
# Within any group, and for options, the first of these that exists.
_SYNONYMS = {
    "close": "resolve cancel",
    "resolve": "done",
    "edit": "set",
    "rm": "remove forget retire cancel",
    "delete": "remove forget retire cancel",
    "start": "run",
    "stop": "pause",
    "restart": "start",
    "approve": "accept confirm",
    "merge": "accept",
    "reject": "decline",
    "--description": "--objective",
    "--desc": "--objective",
    "--body": "--objective",
    "-d": "--objective",
    "-p": "--priority",
    "--message": "--reason --note",
    "--notes": "--comment --note",
    "--tag": "--label",
    "--label": "--tag",
    "--deps": "--after",
    "--dep": "--after",
    "--depends-on": "--after",
    "--max-count": "--limit",
    "-n": "--limit --dry-run",
}
_CHOICE_SYNONYMS = {
    "closed": "done",
    "complete": "done",
    "completed": "done",
    "todo": "open",
    "to_do": "open",
    "in_progress": "active",
    "blocked": "paused",
    "deferred": "paused",
    "basic_memory": "markdown",
    "obsidian": "markdown",
    "adr": "markdown",
    "md": "markdown",
}
_OPTION = re.compile(r"(--[A-Za-z][\w-]*)(=.*)?|(-[A-Za-z])", re.DOTALL)


def refuse_mistakes(typed: CommandLine) -> None:
    """Raise the usage error that click would, but with a suggestion."""
    if typed.unknown_command is not None:
        raise no_such_command(typed)
    if typed.path == ["config"] and typed.arguments:
        _check_config(typed)
    _check_options(typed)


def no_such_command(typed: CommandLine) -> click.UsageError:
    """Return the usage error for an unknown command, with a suggestion if there is one."""
    word = typed.unknown_command or ""
    message = f"No such command {word!r}."
    if meant := _command_for(typed, word.lower()):
        message += f" Did you mean {meant!r}?"
    if meant == "gitmem rewind":
        message += " That brings back files and commits; `gitmem revert` undoes a record's change."
    return click.UsageError(message, typed.ctx)


def _check_options(typed: CommandLine) -> None:
    """Raise for an unknown option, or only warn of one that may be part of free text."""
    if typed.takes_free_text and typed.ctx.allow_extra_args:
        return
    is_surplus = not typed.argument_at(len(typed.arguments) - 1)
    for word in typed.unknown_options:
        found = _OPTION.fullmatch(word)
        flag = (found[1] or found[3]) if found else word
        if not typed.takes_free_text or (found and is_surplus):
            raise click.UsageError(
                f"No such option {flag!r}.{_option_hint(typed, flag)}", typed.ctx
            )
        if found and found[1] and (close := get_close_matches(flag, typed.options(), 1, 0.8)):
            warn(f"{flag} is taken as text. Did you mean {close[0]!r}?", "warning")


def _check_config(typed: CommandLine) -> None:
    """Raise for `config set` and the like with too few or too many arguments."""
    verb = typed.arguments[0]
    if verb in CONFIG_ARGUMENTS:
        usage = " ".join(["gitmem config", verb, *("KEY", "VALUE")[: CONFIG_ARGUMENTS[verb]]])
        raise click.UsageError(f"Write that as `{usage}`.", typed.ctx)


def for_bad_value(typed: CommandLine, error: click.BadParameter) -> str:
    """Return a suggestion to follow click's message about a bad value, or ""."""
    outer = typed.ctx.parent.command if typed.ctx.parent else None
    if isinstance(outer, DefaultCommandGroup) and isinstance(error, click.MissingParameter):
        word = "".join(typed.arguments[:1])  # it may be no task, but a mistyped command
        meant = _synonym(word, [*outer.commands])
        return choice_hint(meant or word, outer.commands)
    if not error.param or not isinstance(kind := error.param.type, click.Choice):
        return ""
    known = [str(choice) for choice in kind.choices]
    given = (word for parameter, word in typed.all_values() if parameter is error.param)
    wrong = (word for word in given if word not in known)
    return choice_hint(next(wrong, ""), known)


def choice_hint(word: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" for the known choice that `word` resembles, or ""."""
    choices = list(known)
    meant = _CHOICE_SYNONYMS.get(re.sub("[ -]", "_", word.lower()))
    if meant not in choices:
        meant = _closest(word.lower(), choices)
    return f" Did you mean {meant!r}?" if meant else ""


def _command_for(typed: CommandLine, word: str) -> str:
    """Return the command that `word` probably stands for, or ""."""
    assert isinstance(typed.command, click.Group)
    names = typed.command.list_commands(typed.ctx)
    said = " ".join([*typed.path, word])
    for meant, others in _OTHER_TOOLS_COMMANDS.items():
        if said in others.split(", "):
            return f"gitmem {meant}"
    if meant := _synonym(word, names):
        return meant
    if looks_like_id(word):
        return f"gitmem show {word}"
    if typed.path == ["checkpoint"] and " " in word:
        return "gitmem checkpoint -m TEXT"
    if typed.path:
        root = typed.ctx.find_root()
        assert isinstance(root.command, click.Group)
        if word == "help":
            return f"gitmem help {' '.join(typed.path)}"
        outer = root.command.list_commands(root)
        meant = word if word in outer else _synonym(word, outer)
        if meant:
            return f"gitmem {meant}"
    return _closest(word, names) or next(_subcommands_named(typed, word), "")


def _subcommands_named(typed: CommandLine, word: str) -> Iterator[str]:
    """Yield the commands one level down that have this name."""
    group = typed.command
    assert isinstance(group, click.Group)
    for name in group.list_commands(typed.ctx):
        if word in getattr(group.get_command(typed.ctx, name), "commands", ()):
            yield " ".join(["gitmem", *typed.path, name, word])


def _option_hint(typed: CommandLine, flag: str) -> str:
    """Return a sentence on where an unknown option goes or what was meant, or ""."""
    flags = [name for name, option in typed.options().items() if not option.hidden]
    if flag in ("-C", "--global") and typed.path:
        usage = "-C FOLDER" if flag == "-C" else flag
        return f" It goes first: `gitmem {usage} {typed.path[0]} ...`."
    if flag == "--json" and isinstance(typed.command, click.Group):
        return " It goes after the command."
    longs = [name for name in flags if name.startswith("--")]
    meant = _synonym(flag, flags) or _closest(flag.lstrip("-").lower(), [f[2:] for f in longs])
    return f" Did you mean '--{meant.lstrip('-')}'?" if meant else ""


def _synonym(word: str, names: list[str]) -> str:
    return next((name for name in _SYNONYMS.get(word, "").split() if name in names), "")


def _closest(word: str, names: list[str]) -> str:
    """Return the name most like `word`, preferring one that it starts or is an anagram of."""
    started = [name for name in names if word and name.startswith(word)]
    started = started or [name for name in names if sorted(name) == sorted(word)]
    found = get_close_matches(word, started or names, 1, 0 if started else 0.7)
    return found[0] if found else ""
