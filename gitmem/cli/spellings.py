"""Other ways to write a command, which run it: `gitmem tasks`, `task ls`, `memory add`.

Only what can mean one thing is here. A word such as `rm` or `undo` gets a suggestion instead.
"""

import re
from collections.abc import Sequence

import click

from gitmem.cli.groups import DefaultCommandGroup

# The nouns whose records have a history, by their plurals.
_NOUNS = {
    "tasks": "task",
    "memories": "memory",
    "goals": "goal",
    "skills": "skill",
    "checkpoints": "checkpoint",
    "handoffs": "handoff",
    "collabs": "collab",
    "sessions": "session",
    "episodes": "episode",
    "observations": "observation",
    "summaries": "summary",
}
_LISTS = _NOUNS | {"traces": "trace", "reviews": "review", "proposals": "review"}
# Under any noun, a verb that it lacks stands for the first of these that it has.
_VERBS = {
    "ls": "list",
    "view": "show",
    "get": "show",
    "info": "show",
    "new": "create add",
    "add": "create",
    "create": "add",
    "edit": "update",
    "close": "done",
    "complete": "done",
    "finish": "done",
}
# A command, and the other phrases for it. The words that follow a phrase are kept.
# `launch.py` picks a process by the first word as it was typed. So no phrase of a noun that the
# daemon serves may lead to a command that needs the caller's terminal or runs its programs.
_PHRASES = {
    "task claim": ["task start"],
    "task release": ["task unclaim"],
    "task update --status open": ["task reopen"],
    "task update --status cancelled": ["task cancel"],
    "task show": [f"task {part} list" for part in ("step", "requirement", "decision")],
    "remember": ["memory add", "memory create", "memory new"],
    "memory correct": ["memory edit", "memory update"],
    "checkpoint": ["checkpoint create", "checkpoint new", "checkpoint add", "checkpoint save"],
    "rewind --dry-run": ["rewind list", "rewind ls", "rewind show"],
    "profile show": ["profile list", "profile ls"],
    "help --all": ["help all"],
    "jobs": ["job"],
    "conflicts": ["conflict"],
    "log": [f"{noun} {verb}" for noun in _NOUNS.values() for verb in ("log", "history")],
    **{f"search kind:{noun}": [f"{noun} search"] for noun in ("task", "memory", "goal", "skill")},
}
_COMMAND_OF = {phrase: command for command, phrases in _PHRASES.items() for phrase in phrases}
_ALREADY_LISTS = ("conflicts", "inbox", "feedback")
# `config` goes by how many arguments it has, so `config get KEY VALUE` must not lose its verb.
CONFIG_ARGUMENTS = {"list": 0, "get": 1, "unset": 1, "set": 2}
_OUR_ID = r"[a-z]{1,2}-[0-9a-hjkmnp-tv-z]+"  # which has no i, l, o or u, unlike `re-open`
_TRACKERS_ID = r"[a-z]{1,4}-\w*\d[\w.]*|\d+"


def as_usual(root: click.Context, words: Sequence[str]) -> list[str]:
    """Return a command and all that follows it, with the command in its usual words."""
    usual = _with_usual_phrase(_with_usual_noun([*words]))
    group = root.command
    for at, word in enumerate(usual):
        if not isinstance(group, click.Group):
            break
        names = group.list_commands(root)
        if word not in names and at:
            usual[at : at + 1] = _verb_for(word, group, names)
        if not (inner := group.get_command(root, usual[at])):
            break
        group = inner
    return usual


def looks_like_id(word: str) -> bool:
    """Return whether a word is like the start of a record's id, or like a tracker's id."""
    return bool(re.fullmatch(rf"{_OUR_ID}|{_TRACKERS_ID}", word))


def _with_usual_noun(words: list[str]) -> list[str]:
    """Turn a plural into its noun, and into its list if no verb follows."""
    first, *rest = words
    if first not in _LISTS:
        return words
    has_verb = rest and not rest[0].startswith("-")
    return [_LISTS[first], *rest] if has_verb else [_LISTS[first], "list", *rest]


def _with_usual_phrase(words: list[str]) -> list[str]:
    for length in (3, 2, 1):
        if command := _COMMAND_OF.get(" ".join(words[:length])):
            words = [*command.split(), *words[length:]]
            break
    match words:
        case [noun, "list" | "ls", *rest] if noun in _ALREADY_LISTS:
            return [noun, *rest]
        case ["config", verb, *rest] if CONFIG_ARGUMENTS.get(verb) == _count_arguments(rest):
            return ["config", "--unset", *rest] if verb == "unset" else ["config", *rest]
    return words


def _count_arguments(words: list[str]) -> int:
    return sum(not word.startswith("-") for word in words)


def _verb_for(word: str, group: click.Group, names: list[str]) -> list[str]:
    """Return the words that a group is to read for one that is none of its commands."""
    for verb in _VERBS.get(word, "").split():
        if verb in names:
            return [verb]
    if "show" in names and looks_like_id(word) and not isinstance(group, DefaultCommandGroup):
        return ["show", word]
    return [word]
