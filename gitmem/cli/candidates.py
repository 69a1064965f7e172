"""What can come next on a command line."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import click

import gitmem
from gitmem.capture.agents import AGENTS
from gitmem.cli.command_line import CommandLine
from gitmem.cli.groups import DefaultCommandGroup, summary
from gitmem.records.collaboration import UNSETTLED
from gitmem.records.kinds import KINDS
from gitmem.records.memory import BELIEVED
from gitmem.records.session import OUTCOMES
from gitmem.records.task import UNFINISHED
from gitmem.store.personal import personal_path
from gitmem.views.names import Name, Names, setting_keys, setting_values

_MAX_NAMES = 100
_PATH_TYPES = {"file": "files", "dir": "folders"}  # click's words, and those of our scripts
# What each parameter takes: kinds of record, or the other sources in `Candidates._from_source`.
# A key is the parameter's name, or to override that, the command's first words and the name.
SOURCES = {
    **dict.fromkeys(("task_id", "task", "parent", "after", "remove_after"), "task"),
    **dict.fromkeys(("memory_id", "other_id", "ids", "only", "supports"), "memory"),
    **dict.fromkeys(("contradicts", "derived_from", "by", "remember supersedes"), "memory"),
    **dict.fromkeys(("checkpoint_id", "old", "checkpoint diff new"), "checkpoint"),
    **dict.fromkeys(("record_id", "records", "revert name", "purge target"), "record"),
    **dict.fromkeys(("packet", "injection"), "injection"),
    **dict.fromkeys(("label", "labels", "remove_labels"), "labels"),
    **dict.fromkeys(("tag", "tags"), "tags"),
    **dict.fromkeys(("to", "invite", "assignee", "inbox name", "agent"), "agents"),
    **dict.fromkeys(("task join name", "task leave name"), "agents"),
    **dict.fromkeys(("cite", "files", "file", "path", "agents_md"), "files"),
    **dict.fromkeys(("review name", "checkout name"), "proposals"),
    **dict.fromkeys(("skill name", "skill names"), "skills"),
    "skill create name": "",
    "show record_id": "record traces",
    **{f"{kind} show record_id": kind for kind in KINDS},
    "collab show record_id": "collaboration",
    "why subject": "record files",
    "goal_id": "goal",
    "session": "session",
    "episode": "episode",
    **dict.fromkeys(("traces", "trace_id"), "traces"),
    "handoff name": "handoff task",
    "collab name": "collaboration",
    "outcome words": "outcomes episode",
    "rewind words": "points",
    "conflict_id": "conflicts",
    "job_id": "jobs",
    "curated name": "curated",
    "config key": "settings",
    "config value": "values",
    "recall kinds": "recalled",
}
# Records with these statuses are offered first, and the others once the prefix fits none of them.
_LIVE_STATUSES = {
    "task": UNFINISHED,
    "memory": BELIEVED,
    "goal": ("open", "active", "waiting", "paused"),
    "collaboration": UNSETTLED,
}
_FIXED_WORDS = {
    "outcomes": OUTCOMES,
    "curated": ("soul", "memory", "user"),
    "recalled": ("memory", "task", "observation", "summary", "skill"),
}


class Candidates:
    """The completions of `word`, which follows the words `before`.

    `names` are the candidates with their titles. `head` is the part of the word that goes before
    each, such as `--type=`. `paths` is "files" or "folders" if the shell is to offer those too.
    """

    def __init__(self, root: click.Context, before: list[str], word: str, *, titled: bool) -> None:
        typed = CommandLine(root, before)
        self._is_for_help = typed.path == ["help"] and bool(typed.arguments or word[:1] != "-")
        if self._is_for_help:
            typed = CommandLine(root, typed.arguments)
        self._typed = typed
        self._prefix = word
        self._titled = titled
        self.head = ""
        self.paths = ""
        self.names = [name for name in self._for_word(word) if name[0].startswith(self._prefix)]

    def _for_word(self, word: str) -> Iterable[Name]:
        typed = self._typed
        if typed.unknown_command is not None:
            return []
        if typed.awaiting_value and typed.takes_as_value(word):
            return self._values(typed.awaiting_value)
        if word.startswith("-") and not typed.options_ended:
            flag, equals, value = word.partition("=")
            option = typed.options().get(flag)
            if equals and option and not option.hidden:
                self.head = flag + equals
                self._prefix = value
                return self._values(option)
            # A group's own method would also look for commands.
            items = click.Command.shell_complete(typed.command, typed.ctx, word)
            return [(item.value, item.help or "") for item in items]
        if isinstance(typed.command, click.Group):
            return self._commands(typed.command, word)
        argument = None if self._is_for_help else typed.argument_at(len(typed.arguments))
        return self._values(argument) if argument else []

    def _commands(self, group: click.Group, word: str) -> list[Name]:
        """Return a group's commands. Unlike click, import one only if its summary is shown."""
        ctx = self._typed.ctx
        found = []
        for name in group.list_commands(ctx):
            if name.startswith(word):
                command = group.get_command(ctx, name) if self._titled else None
                found.append((name, summary(command) if command else ""))
        if isinstance(group, DefaultCommandGroup) and not self._is_for_help:
            found += self._records("task")
        return found

    def _values(self, parameter: click.Parameter) -> list[Name]:
        """Return what a parameter may take. click knows choices, paths and callbacks."""
        if items := parameter.shell_complete(self._typed.ctx, self._prefix):
            self.paths = _PATH_TYPES.get(items[0].type, "")
            return [] if self.paths else [(item.value, item.help or "") for item in items]
        if isinstance(parameter.type, click.Choice):
            return []
        if parameter.name == "priority":
            return _untitled("01234")
        if (parameter.metavar or "").endswith("[,B]"):
            listed, comma, self._prefix = self._prefix.rpartition(",")
            self.head += listed + comma
        sources = source_of(self._typed.path, parameter).split()
        return [name for source in sources for name in self._from_source(source)]

    def _from_source(self, source: str) -> list[Name]:
        """Return the names from one of the sources in `SOURCES`."""
        prefix = self._prefix
        match source:
            case "files":
                self.paths = source
                return []
            case "agents":
                return _untitled(AGENTS)
            case "settings":
                return setting_keys()
            case "values":
                key = self._typed.arguments[0]
                return _untitled(setting_values(key)) if key else setting_keys()
            case _ if source in _FIXED_WORDS:
                return _untitled(_FIXED_WORDS[source])
        if not (names := self._names):
            return []
        match source:
            case "record":
                kinds = [kind for kind in KINDS if prefix or kind in _LIVE_STATUSES]
                return [name for kind in kinds for name in self._records(kind)]
            case "labels" | "tags" | "conflicts":
                return names.words(source, prefix, limit=_MAX_NAMES)
            case "traces":
                is_wanted = self._typed.path != ["show"] or prefix.startswith("r")
                return names.traces(prefix, limit=_MAX_NAMES) if is_wanted else []
            case "skills":
                return names.skills(prefix, limit=_MAX_NAMES)
            case "jobs":
                return names.failed_jobs(prefix, limit=_MAX_NAMES)
            case "points":
                return names.rewind_points()
            case "proposals":
                return names.proposals(prefix)
        return self._records(source)

    def _records(self, kind: str) -> list[Name]:
        if not (names := self._names):
            return []
        found = names.ids(
            kind, self._prefix, statuses=_LIVE_STATUSES.get(kind, ()), limit=_MAX_NAMES
        )
        looks_further = not found and kind in _LIVE_STATUSES and "-" in self._prefix
        return names.ids(kind, self._prefix, limit=_MAX_NAMES) if looks_further else found

    @cached_property
    def _names(self) -> Names | None:
        """Return the store's names, or None outside a repository. No store is ever created."""
        given = self._typed.values
        is_personal = any("--global" in option.opts for option, _ in given)
        folder = Path(self._typed.value_of("folder") or ".").expanduser()
        try:
            return gitmem.open(personal_path() if is_personal else folder, on_notice=_ignore).names
        except gitmem.GitmemError:
            return None


def source_of(path: list[str], parameter: click.Parameter) -> str:
    """Return the sources of a parameter of the command at `path`, or "" if it has none."""
    keys = (" ".join([*path[:depth], parameter.name or ""]) for depth in range(len(path), -1, -1))
    return next((SOURCES[key] for key in keys if key in SOURCES), "")


def _untitled(words: Iterable[str]) -> list[Name]:
    return [(word, "") for word in words]


def _ignore(notice: str) -> None:
    pass
