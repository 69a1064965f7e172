"""The commands that build, test and lint a project, going by its own files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.sessions import shell
from gitmem.sessions.check_commands import Check, category_of, recognise
from gitmem.sessions.task_files import ProjectTask, tasks_in, text_of

CATEGORIES = ("build", "test", "lint", "type check", "format")

_INSTRUCTION_FILES = {
    "claude-code": ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
    "gemini-cli": ("GEMINI.md",),
    "copilot-cli": ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"),
    **dict.fromkeys(("codex", "opencode", "cursor"), ("AGENTS.md",)),
}
# The names that a project gives to its main task of each category, the likeliest first.
_MAIN_NAMES = (
    *("build", "compile", "test", "tests", "spec", "lint", "typecheck", "type-check"),
    *("check-types", "check:types", "types", "format", "fmt", "test:unit", "test-unit"),
)
# Nobody runs these to check their work, though they may do that on the way.
_NOT_CHECKS = r"(?:pre|post)?(?:dev|start|serve|watch|deploy|release|publish|install|clean|run)\b"
_NOT_THE_PROJECT = r"docs?|examples?|samples?|vendor|third.party|node_modules|tools|scripts|tests?"
_MOST_FOLDERS = 3


class ProjectCommand(NamedTuple):
    """The command for one category of check, as it is typed in `folder`."""

    category: str
    command: str
    folder: str = ""

    @property
    def text(self) -> str:
        return f"cd {self.folder} && {self.command}" if self.folder else self.command


def main_commands(root: Path) -> list[ProjectCommand]:
    """Return the main command of each category. If the top has no test, folders are read too."""
    found = [*_main_commands_in(root, "")]
    if all(each.category != "test" for each in found):
        nested = filter(None, ([*_main_commands_in(root, name)] for name in _folders_of(root)))
        found += (each for commands in [*nested][:_MOST_FOLDERS] for each in commands)
    return sorted(found, key=lambda each: CATEGORIES.index(each.category))


def check_tasks(root: Path) -> dict[str, str]:
    """Return the category of each task at the top that runs a check, by its command."""
    tasks = tasks_in(root)
    by_name = {task.name: task for task in reversed(tasks)}
    found = ((task, _category(task, by_name)) for task in tasks)
    return {task.command: category for task, category in found if category}


def instructions_for(root: Path, agent: str) -> str:
    """Return the instructions that an agent loads by itself. For any other name, everyone's."""
    everyones = {name for names in _INSTRUCTION_FILES.values() for name in names}
    text = "\n".join(text_of(root / name) for name in _INSTRUCTION_FILES.get(agent, everyones))
    imported = re.findall(r"(?<!\S)@((?:\./)?[\w/-]+\.md)\b", text)[:10]
    return "\n".join([text, *(text_of(root / name.lstrip("/")) for name in imported)])


def is_named_in(text: str, command: str) -> bool:
    """Return whether the text has this command, with or without its `run`."""
    words = map(re.escape, (word for word in command.split() if word != "run"))
    # `bun test` is bun's own runner, and not the script.
    between = " +(?:run +)?" if not command.startswith("bun run ") else " +run +"
    return bool(re.search(rf"(?<![\w-]){between.join(words)}(?![\w-]|:\w)", text))


def _main_commands_in(root: Path, folder: str) -> Iterator[ProjectCommand]:
    tasks = tasks_in(root / folder)
    by_name = {task.name: task for task in reversed(tasks)}
    main = [task for task in tasks if task.name in _MAIN_NAMES]
    main.sort(key=lambda task: (not task.is_declared, "unit" in task.name))
    # A task of another name, such as `check` or `qa`, will do where there is no better.
    others = [task for task in tasks if task.name.isalnum() and task.name not in _MAIN_NAMES]
    chosen: dict[str, str] = {}
    for task in main:
        chosen.setdefault(category_of(task.name), task.command)
    for task in others:
        if (category := _category(task, by_name)) in ("test", "lint", "type check"):
            chosen.setdefault(category, task.command)
    return (ProjectCommand(category, command, folder) for category, command in chosen.items())


def _category(task: ProjectTask, by_name: dict[str, ProjectTask]) -> str:
    """Return the weightiest category of check that a task runs, itself or through other tasks."""
    if re.match(_NOT_CHECKS, task.name):
        return ""
    if task.name in _MAIN_NAMES:
        return category_of(task.name)
    checks = []
    waiting, seen = [task], {task.name}
    while waiting and len(seen) < 20:
        for step in shell.steps(waiting.pop().steps):
            other = by_name.get(step.words[-1]) if len(step.words) <= 3 else None
            if check := recognise(step.words):
                checks.append(check)
            elif other and len(step.words) == 1 and other.name in _MAIN_NAMES:
                checks.append(Check(category_of(other.name), ""))
            elif other and other.name not in seen:
                seen.add(other.name)
                waiting.append(other)
    return max(checks, key=lambda check: check.weight).category if checks else ""


def _folders_of(root: Path) -> list[str]:
    with suppress(OSError):
        names = (each.name for each in root.iterdir() if each.is_dir() and not each.is_symlink())
        plain = (name for name in names if re.fullmatch(r"[A-Za-z][\w-]{0,24}", name))
        return sorted(name for name in plain if not re.fullmatch(_NOT_THE_PROJECT, name))[:40]
    return []
