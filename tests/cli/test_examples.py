import json
import re
import shlex
import subprocess

import click
import pytest

from gitmem.cli.examples import EXAMPLES
from gitmem.cli.groups import SectionedGroup
from gitmem.cli.main import COMMANDS, cli
from tests import reference
from tests.events import Run
from tests.goals.scripted import PLAN, Scripted, says
from tests.learn.test_skills import migrate
from tests.sharing.scenes import state_rule
from tests.support import actor, settle

ALL = [(words, example) for words, examples in EXAMPLES.items() for example in examples]
FILES = {
    "prices.py": "def total(cents):\n    return sum(cents)\n",
    "plan.md": PLAN,
    "notes.md": "- Refunds go on the next invoice\n",
    "test.log": "E   KeyError: 'total'\n",
    "leak.txt": "correct-horse-battery",
    "event.json": '{"session_id": "s", "hook_event_name": "SessionEnd"}',
    ".beads/issues.jsonl": '{"id": "bd-1", "title": "Old", "status": "open"}\n',
    "backup.jsonl": '{"kind": "memory", "text": "Refunds take a week"}\n',
    "backlog/tasks/task-1 - Old.md": "---\nid: task-1\ntitle: Old\nstatus: To Do\n---\n",
    "docs/adr/0001-cents.md": "# Use cents\n\n## Status\n\nAccepted\n",
    **dict.fromkeys(("base.md", "ours.md", "theirs.md"), "- One\n"),
}
# These never end, start an agent or a daemon, or need an own remote or an older rewind point.
NOT_RUN = re.compile(
    r"gitmem (mcp|serve|goal run|daemon start|demo|watch$|handoff$|rewind .10 "
    r"|import (entire|issues))"  # which need Entire's branch and a forge, and have their own tests
)


def commands():
    return reference.commands(name for group in COMMANDS.values() for name in group)


def calls_in(example):
    """The arguments of each gitmem in a line of shell."""
    lexer = shlex.shlex(example, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    calls = [[]]
    for word in lexer:
        calls.append([]) if set(word) <= set("|<>&") else calls[-1].append(word)
    return [words[1:] for words in calls if words[:1] == ["gitmem"]]


def test_every_command_has_an_example_in_its_help_and_the_reference(world):
    page = reference.page()
    for words, _ in commands():
        examples = EXAMPLES[" ".join(words)]
        shown = world.here.run(*words, "-h").stdout
        assert examples and all(f"\n  {each}\n" in shown and each in page for each in examples)


def test_every_example_parses_and_is_of_its_command(world, monkeypatch):
    reached = []
    monkeypatch.setattr(click.Command, "invoke", lambda _, ctx: reached.append(ctx.command_path))
    for name, content in FILES.items():
        world.here.write(name, content)
    for words, example in ALL:
        reached.clear()
        for args in calls_in(example):
            assert not world.here.run(*args, stdin="text").stderr, example
        is_group = any(other.startswith(f"{words} ") for other in EXAMPLES)
        assert f"gitmem {words}".strip() in reached or (reached and is_group), example


def test_every_group_shows_examples_and_all_of_its_commands(world):
    groups = {tuple(words[:n]) for words, _ in commands() for n in range(len(words))}
    for words in groups:
        group, shown = cli, world.here.run("help", "--all", *words).stdout
        for word in words:
            group = group.get_command(click.Context(cli), word)
        names = group.list_commands(click.Context(cli))
        assert "\nExamples:\n  gitmem " in shown and all(f"\n  {n} " in shown for n in names)
        if isinstance(group, SectionedGroup):
            assert sorted(n for each in group.sections.values() for n in each) == sorted(names)


def prepare(repo, other, world):
    """The records that the examples speak of, by their made-up ids."""
    agent = actor("codex", "run")
    for name, content in FILES.items():
        repo.write(name, content)
    repo.commit("Add prices")
    disputed = repo.task("Disputed")
    settle(repo, other)
    for clone, title in ((repo, "Ours"), (other, "Theirs")):
        clone.run("task", "update", disputed, "--title", title)
    settle(repo, other)
    task, mine, sent, lent = map(repo.task, ("Add discounts", "Round", "Review", "Fix"))
    for part in ("step", "requirement"):
        repo.run("task", part, "add", task, "By rule", "--verify", "true")
        repo.run("task", part, "add", task, "By hand")
        repo.run("task", part, "add", task, "An agent's", "--file", "app.py", env=agent)
    repo.run("task", "decision", "add", task, "Use floats", env=agent)
    repo.run("task", "join", task, "gemini-cli")
    repo.run("curated", "add", "memory", "Never deploy on Fridays")
    repo.run("skill", "create", "release", "-d", "Cut a release", "--step", "Tag it")
    repo.run("profile", "set", "tools.python", "uv")
    Run(repo).fix().end()
    for number in (0, 2, 3):
        migrate(repo, number)
    rule = state_rule(repo, name="rules")["id"]
    todos = [{"content": "Round half up", "status": "pending"}]
    Run(repo, "cut-off").prompt("Round the prices.").tool("TodoWrite", {"todos": todos})
    repo.run("jobs", "run")

    def made(*args, **options):
        return repo.json(*args, **options)["id"]

    ids = {
        "t-3f9k": task,
        "t-8d2m": mine,
        "t-5n1p": lent,
        "m-7c2a": made("remember", "Prices are integer cents", "--cite", "prices.py:1-2"),
        "m-2w8r": rule,
        "m-91xe": made("remember", "Invoices go out monthly"),
        "h-e4w7": made("handoff", sent, "--to", "user", env=agent),
        "cb-a83v": made("collab", "create", "Round how?", "--task", task),
        "g-7k2d": made("goal", "create", "Count", "--plan", "-", stdin=PLAN),
        "g-04nt": made("goal", "create", "Count again", "--plan", "-", stdin=PLAN),
        "g-b6r1": made("goal", "create", "Unplanned"),
        "ep-6j0c": repo.ids("episode", "list")[0],
        "s-9h2k": repo.ids("session", "list")[0],
        "su-1d7m": repo.ids("summary", "list")[0],
        "o-4r8t": repo.ids("observation", "list")[0],
        "r-8c1f": repo.ids("trace", "list")[0],
        "j-5e0a": repo.ids("jobs", "list")[0],
        "x-2g7b": repo.ids("conflicts")[0],
    }
    repo.run("collab", "position", ids["cb-a83v"], "Half up", env=agent)
    repo.run("handoff", "accept", made("handoff", lent, "--to", "user", env=agent))
    repo.run("goal", "pause", ids["g-04nt"])
    planner = Scripted(world)
    planner.plays(says(PLAN))
    repo.run("goal", "run", ids["g-b6r1"], "--agent", planner.command, code=1)
    repo.run("remember", "Staging has no mail server", "--propose")
    repo.run("task", "claim", mine)
    return ids | {"rv-c5y8": repo.ids("review", "list")[0], "c-52hq": made("checkpoint")}


@pytest.mark.slow
def test_the_examples_run(pair, world, on_path, monkeypatch):
    repo, other = pair
    ids = prepare(repo, other, world)
    (world.root / "home/.config/fish/completions").mkdir(parents=True)
    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.chdir(repo.path)
    repo.git("gc", "-q")  # fewer files to copy
    changing = [folder.name for folder in (repo.path, world.origin.path, world.root / "home")]
    (world.root / "kept").mkdir()
    subprocess.run(["cp", "-a", *changing, "kept"], cwd=world.root, check=True)
    restore = f"rm -rf {' '.join(changing)} && cp -a kept/* ."
    failures = {}
    for _, example in ALL:
        if NOT_RUN.match(example):
            continue
        line = re.sub(r"\b[a-z]{1,2}-(?=\w*\d)\w{4}\b", lambda found: ids[found[0]], example)
        if re.search("[|<>]", line):
            command = ["bash", "-o", "pipefail", "-c", line]
            ran = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            failures |= {example: ran.stderr} if ran.returncode else {}
        else:
            try:
                repo.run(*calls_in(line)[0])
            except AssertionError as error:
                failures[example] = str(error)
        subprocess.run(restore, shell=True, cwd=world.root, check=True)
        monkeypatch.chdir(repo.path)
    assert failures == {}, json.dumps(failures, indent=1)
