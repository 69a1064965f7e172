"""Help, suggestions, stdin and empty states."""

import subprocess

import click
import pytest

from gitmem.cli import suggestions
from gitmem.cli.command_line import CommandLine
from gitmem.cli.main import COMMANDS, cli
from gitmem.cli.stdin import PROSE
from tests import reference
from tests.cli.conftest import at_terminal
from tests.support import GITMEM


def test_help_is_the_same_however_it_is_asked_for(world):
    run = world.here.run
    page = run("task", "create", "--help").stdout
    assert page.startswith("Usage: gitmem task create") and "-h, --help" in page
    assert run("help", "task", "create").stdout == run("task", "create", "x", "-h").stdout == page
    assert world.here.json("help", "task", "create")["help"] == page.rstrip()
    assert run("task", code=2).stderr == run("help", "task").stdout
    assert "handoff create" in run("handoff", "t-1", "-h").stdout


def test_free_text_may_start_with_a_dash(repo):
    for text in ("-hello there", "- has an h and an m", "--force is harmful"):
        assert repo.json("remember", text)["text"] == text
    assert repo.json("task", "fail", repo.task(), "-x made it worse", "-m", "-h")["failures"]
    assert "-h" in repo.run("task", "create", "--", "-h").stdout
    repo.run("remember", "du -h prints sizes")
    assert "sizes" in repo.run("recall", "du", "-h").stdout


def test_what_is_mistyped_gets_a_suggestion(world):
    meant = {
        "remembr x": "'remember'",
        "ready": "'gitmem task ready'",
        "push": "'gitmem sync'",
        "retract m-1": "'gitmem memory retract'",
        "t-3f9": "'gitmem show t-3f9'",
        "task rm t-1": "'gitmem task update ID --status cancelled'",
        "collab close cb-1": "'resolve'",
        "task stpe add": "'step'",
        "task step ad": "'add'",
        "help task clam": "'claim'",
        "handoff acept": "'accept'",
        "task list --lable x": "'--label'",
        "task list -n 3": "'--limit'",
        "task create x --description y": "'--objective'",
        "task create x -p 1": "'--priority'",
        "remember x --tpye=fact": "'--type'",
        "remember x --type convension": "'convention'",
        "task list --status in_progress": "'active'",
        "import basic-memory notes": "'markdown'",
        "completion zhs": "'zsh'",
        "init --agent claude": "'claude-code'",
        "export --agents-md --chek": "'--check'",
        "outcome suceeded": "'succeeded'",
    }
    for typed, suggestion in meant.items():
        assert f"Did you mean {suggestion}?" in world.here.refused(*typed.split(), code=2), typed
    assert "It goes first" in world.here.refused("status", "-C", ".", code=2)
    assert "after the command" in world.here.refused("--json", "status", code=2)
    assert "Did you mean" not in world.here.refused("xyzzy", code=2)


def test_other_tools_words_lead_to_real_commands():
    for meant, others in suggestions._OTHER_TOOLS_COMMANDS.items():
        typed = CommandLine(click.Context(cli), meant.split())
        assert typed.unknown_command is None and not typed.unknown_options, meant
        assert all(
            CommandLine(click.Context(cli), w.split()).unknown_command for w in others.split(", ")
        ), meant


def test_a_mistyped_setting_or_an_option_that_could_be_text_is_remarked_on(repo):
    assert "Did you mean 'metadata'?" in repo.refused("config", "share", "meta")
    assert "taken as text. Did you mean '--limit'?" in repo.run("search", "a", "--limt", "3").stderr


def test_all_prose_can_come_from_stdin(repo):
    for words, command in reference.commands(n for group in COMMANDS.values() for n in group):
        for parameter in command.params:
            names = ("title", "objective", "note", "reason", "next_action", "comment", "question")
            assert parameter.type is PROSE or parameter.name not in names, (words, parameter.name)
    task = repo.json("task", "create", "-", stdin="Café\r\n".encode("utf-16"))
    assert task["title"] == "Café"
    repo.run("task", "done", task["id"], "-m", "-", stdin="-\n")
    assert repo.json("show", task["id"])["events"][-1]["reason"] == "-"
    assert repo.json("checkpoint", "-m", "-", stdin="One\n\nTwo\n")["note"] == "One\n\nTwo"
    assert repo.ids("search", "-", stdin="cafe") == [task["id"]]


def test_misused_stdin_changes_nothing(repo):
    task = repo.task("Kept", "--objective", "Kept")
    tip = repo.tip()
    assert "empty" in repo.refused("remember", "-", stdin="\ufeff \n")
    assert "Only one" in repo.refused("task", "create", "-", "--next", "-", stdin="x", code=2)
    assert "over 16 MiB" in repo.refused("remember", "-", stdin=b"x" * (2**24 + 1))
    assert repo.tip() == tip
    cleared = repo.json("task", "update", task, "--objective", "-", stdin="")
    assert (cleared["objective"], repo.json("checkpoint", "-m", "-", stdin="")["note"]) == ("", "-")


@pytest.mark.slow
def test_stdin_that_gives_nothing_is_not_waited_for_in_silence(repo):
    assert "t-" in at_terminal(repo, "task", "create", "-")  # a plain dash, since nothing is piped
    closed = ["sh", "-c", 'exec "$@" <&-', "sh", *GITMEM, "remember", "-"]
    assert b"is closed" in subprocess.run(closed, cwd=repo.path, capture_output=True).stderr
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    slow = subprocess.Popen([*GITMEM, "remember", "-"], cwd=repo.path, **pipes)
    assert b"Waiting for stdin" in slow.stderr.readline()
    assert b"At last" in slow.communicate(b"At last")[0]


def test_every_empty_state_says_what_to_do_next(repo):
    found = reference.commands(name for group in COMMANDS.values() for name in group)
    lists = [" ".join(words) for words, _ in found if words[-1] == "list"]
    others = (
        "task ready, memory check, memory tidy, curated show, recall x, context x, context --log, "
        "feedback, search x, inbox, conflicts, profile history, jobs run, jobs retry, stats, "
        "status, daemon status, trace list --failed, episode list --outcome failed"
    )
    for command in sorted([*lists, *others.split(", ")], key=lambda name: name == "context x"):
        assert "`gitmem " in repo.run(*command.split()).stderr, command
        assert repo.run(*command.split(), "--json").stderr == "", command


@pytest.mark.slow
def test_hints_about_the_personal_store_reach_it(world):
    world.empty("personal.git", "--bare", "--object-format=sha1")
    one, two = ({"XDG_DATA_HOME": str(world.root / name)} for name in ("one", "two"))
    repo = world.repo("repo")
    for env, value in ((one, "concise"), (two, "detailed")):
        repo.run("config", "--global", "sync.remote", world.root / "personal.git", env=env)
        trait = repo.json("profile", "set", "verbosity", value, env=env)["id"]
        synced = repo.run("sync", "--global", "--allow-first-branch", env=env).stdout
    assert "`gitmem --global conflicts`" in synced
    assert "`gitmem --global conflicts`" in repo.run("profile", "show", env=two).stderr
    assert "`gitmem --global conflicts resolve" in repo.run("show", trait, env=two).stdout
    assert "`gitmem --global conflicts resolve" in repo.run("conflicts", "--global", env=two).stderr
    repo.run("--global", "conflicts", "resolve", trait, "--take", "other", env=two)
    assert repo.json("conflicts", "--global", env=two) == []
