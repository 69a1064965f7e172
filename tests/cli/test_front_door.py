"""Plain `gitmem`, the short help, and the verbs that people guess."""

import re

import click
import pytest

from gitmem.cli import spellings
from gitmem.cli.command_line import CommandLine
from gitmem.cli.launch import is_served
from gitmem.cli.main import cli
from tests.cli.conftest import HOSTILE
from tests.cli.test_completion import offered
from tests.events import Run
from tests.support import actor, settle

ROOT = click.Context(cli)
NAMES = cli.list_commands(ROOT)


def listed(page):
    return re.findall(r"(?m)^  ([a-z][a-z-]*)  ", page)


def next_steps(clone):
    return re.findall(r"(?m)^  gitmem (.*?)  ", clone.run().stdout)


def usual(line):
    return " ".join(CommandLine(ROOT, line.split()).for_click())


def test_the_help_is_short_and_every_command_is_still_there(world):
    run = world.here.run
    short = run("--help").stdout
    assert 12 <= len(listed(short)) <= 16 and "`gitmem help --all`" in short
    assert run("help").stdout == short
    for words in ("help --all", "help all", "--help --all"):
        assert listed(run(*words.split()).stdout) == NAMES
    assert offered("") == offered("help ") == NAMES
    assert offered("help --a") == ["--all"]


def test_where_gitmem_is_not_started_it_says_so_and_writes_nothing(world):
    def files():
        return {file: file.stat().st_mtime_ns for file in world.root.rglob("*")}

    fresh = world.empty("fresh")
    before = files()
    assert "not in a git repository" in world.here.run().stdout
    assert "no memories yet" in world.here.run("--global").stdout
    assert f"not started in {fresh.path}" in fresh.spawn().communicate()[0]
    assert next_steps(fresh) == ["init --agent auto", "demo", "--help"]
    assert files() == before


def test_the_next_step_follows_the_work(repo):
    repo.commit("Add rules", {"CLAUDE.md": "- Never deploy on Fridays\n"})
    repo.run("init", "--agent", "claude-code")
    task = repo.task(f"Add discounts {HOSTILE}")
    assert next_steps(repo)[0] == "task ready"
    Run(repo).prompt("Round the prices.")
    assert re.search(r"(Left off|Running) +Round the prices", repo.run().stdout)
    assert next_steps(repo)[0] == "resume"
    repo.run("handoff", task, "--to", "user", env=actor("codex", "run"))
    tip, said = repo.tip(), repo.run().stdout
    assert "Waits for you  handoff: Add discounts" in said and "\x1b" not in said
    assert "inbox" in next_steps(repo) and len(said.splitlines()) <= 14
    assert repo.tip() == tip and repo.api.tasks.active() is None


def test_an_empty_store_leads_to_an_agent_and_to_what_can_be_imported(repo):
    repo.write("CLAUDE.md", "- Never deploy on Fridays\n")
    assert "has nothing yet" in repo.run().stdout
    assert next_steps(repo)[:2] == ["init --agent auto", "import all"]
    repo.git("update-ref", "-d", "refs/heads/gitmem/main")
    assert "doctor --fix" in repo.refused()


def test_hooks_that_stay_after_an_uninstall_are_not_said_to_capture(repo):
    repo.run("init", "--agent", "codex", "--user")
    assert "It captures codex" in repo.run().stdout
    repo.run("uninstall")
    assert "Capture is off" in repo.run().stdout and next_steps(repo)[0] == "init"
    assert re.search(r"Capture +off", repo.run("capture").stdout)
    assert not any("PATH" in warning for warning in repo.json("status")["warnings"])


def test_every_noun_that_lists_also_shows():
    for name in NAMES:
        verbs = getattr(cli.get_command(ROOT, name), "commands", {})
        assert "show" in verbs or "list" not in verbs, name


@pytest.mark.slow
def test_a_nouns_show_is_show_for_its_kind_alone(repo):
    Run(repo).fix().end()
    repo.run("jobs", "run")
    task, memory = repo.task(), repo.json("remember", "Mine", "--global")["id"]
    repo.run("checkpoint")
    repo.run("collab", "create", "Round how?", "--task", task)
    handoff = repo.json("handoff", task, "--to", "codex")["id"]
    nouns = "task memory checkpoint handoff collab session episode trace observation summary"
    for noun in nouns.split():
        name = repo.ids(noun, "list")[0]
        assert repo.run(noun, "show", name).stdout == repo.run("show", name).stdout
        assert repo.json(noun, "show", name[:-1])["id"] == name
        assert name in offered(f"-C {repo.path} {noun} show "), noun
    assert repo.json("task", "show", task[2])["id"] == task
    assert repo.json("handoff", "show", task)["id"] == handoff
    assert "is a memory, not a task" in repo.refused("task", "show", repo.ids("memory", "list")[-1])
    assert repo.json("memory", memory)["text"] == "Mine"
    job = repo.json("jobs", "list")[0]
    assert repo.json("jobs", "show", job["id"]) == job
    assert "No job has" in repo.refused("jobs", "show", "j-none")


def test_a_conflict_is_shown_in_full(pair):
    task = pair[0].task()
    settle(*pair)
    for clone, end in zip(pair, ("ours", "theirs"), strict=True):
        clone.run("task", "update", task, "--next", "word " * 60 + end)
    settle(*pair)
    (conflict,) = pair[0].ids("conflicts", "list")
    shown = pair[0].run("conflicts", "show", conflict).stdout
    assert "word ours" in shown and "word theirs" in shown


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tasks --all", "task list --all"),
        ("-C tasks tasks ready", "-C tasks task ready"),
        ("tasks view t-1", "task show t-1"),
        ("task t-xyz --raw", "task show t-xyz --raw"),
        ("task step edit t-1 2", "task step update t-1 2"),
        ("task new ls", "task create -- ls"),
        ("memories add tasks --tag ls", "remember --tag ls -- tasks"),
        ("handoff ls", "handoff list"),
        ("handoff t-1 --to codex", "handoff t-1 --to codex"),
        ("conflict ls", "conflicts"),
        ("rewind list 10m", "rewind --dry-run 10m"),
        ("config unset share --global", "config --unset share --global"),
        ("recall task ls", "recall -- task ls"),
    ],
)
def test_only_the_commands_words_are_respelt(typed, meant):
    assert usual(typed) == meant


def test_other_spellings_lead_to_real_commands_and_hide_none(monkeypatch):
    for phrase, command in spellings._COMMAND_OF.items():
        typed = CommandLine(ROOT, phrase.split())
        assert typed.unknown_command is None and not typed.unknown_options, phrase
        assert is_served(command.split()) or not is_served(phrase.split()), phrase
    monkeypatch.setattr("gitmem.cli.command_line.as_usual", lambda _, words: words)
    for phrase in [*spellings._COMMAND_OF, *spellings._LISTS]:
        assert CommandLine(ROOT, phrase.split()).path != phrase.split(), phrase


def test_guessed_verbs_do_their_job(repo):
    task = repo.json("task", "add", "Add discounts")["id"]
    repo.run("memory", "add", "Discounts round half up")
    for verb, status in (("start", "active"), ("cancel", "cancelled"), ("reopen", "open")):
        assert repo.json("task", verb, task)["status"] == status
    assert repo.ids("task", "search", "discounts") == repo.ids("tasks") == [task]
    assert offered(f"-C {repo.path} task close ") == [task]
    repo.run("config", "set", "claim.ttl", "3h")
    assert "config get KEY`" in repo.refused("config", "get", "claim.ttl", "4h", code=2)
    assert repo.run("config", "get", "claim.ttl").stdout == "3h\n"
