import json
import os
import signal
import subprocess

import pytest

from tests.daemon.conftest import children_of, is_gone, program, status
from tests.events import Run
from tests.support import GITMEM, TOKEN, actor, eventually, script

OFF = {"GITMEM_DAEMON": "0"}

pytestmark = pytest.mark.slow


def test_commands_give_the_same_with_it_and_without(repo, either_children):
    task = repo.task("Café \x1b[31m")
    Run(repo, env=OFF).fix()
    repo.run("jobs", "run")
    repo.run("daemon", "start")
    commands = [
        *(("show", task), ("show", task, "--raw"), ("show", "t-nope"), ("task", "frobnicate")),
        *(("search", "cafe", "--json"), ("status",), ("episode", "list"), ("trace", "list")),
        ("task", "update", task, "--title", "x", "--if-version", "9"),
    ]
    for command in commands:
        served, local = (program(repo, *command, env=env, code=None) for env in ({}, OFF))
        assert vars(served) == vars(local)
    assert status(repo)["served"] == len(commands)


def test_a_command_that_reads_its_input_gets_it(repo):
    repo.run("daemon", "start")
    command = [*GITMEM, "task", "create", "T", "--objective=-", "--json"]
    made = subprocess.check_output(command, cwd=repo.path, input=b"From the pipe")
    assert json.loads(made)["objective"] == "From the pipe"


def test_each_command_has_its_callers_actor_folder_and_settings(repo, world):
    program(repo, "daemon", "start", env=actor("starter", "s1"))
    (repo.path / "src").mkdir()
    repo.write("src/a.py", "x\n")
    made = json.loads(program(world.here, "-C", "repo", "remember", "One", "--json").stdout)
    assert made["created_by"] == "user"
    result = program(repo, "remember", f"Two {TOKEN}", env=actor("codex", "s2"))
    assert "Redacted" in result.stderr and repo.json("log")[0]["actor"] == "agent:codex"
    assert status(repo)["served"] == 2
    other = world.here.write("other.gitconfig", "[user]\nname = Other\nemail = o@example.com\n")
    program(repo, "remember", "Three", env={"GIT_CONFIG_GLOBAL": str(other)})
    assert repo.json("log")[0]["identity"] == "Other <o@example.com>"


def test_a_callers_path_is_not_used_by_the_daemon_and_signing_stays_with_the_caller(repo, world):
    repo.run("daemon", "start")
    planted = script(world.root / "bin/git", f"touch {world.root}/ran; exit 1")
    program(repo, "remember", "One", env={"PATH": f"{planted.parent}:{os.environ['PATH']}"})
    assert not (world.root / "ran").exists()
    signer = script(world.root / "sign", f'echo "$MARK" > {world.root}/signer; exit 1')
    repo.git("config", "gpg.program", signer)
    repo.git("config", "commit.gpgsign", "true")
    program(repo, "remember", "Two", env={"MARK": "the caller"}, code=1)
    assert (world.root / "signer").read_text() == "the caller\n"


SABOTAGE = """
import os, sys
if "run_daemon" in " ".join(sys.orig_argv):
    import gitmem.cli.main, gitmem.cli.commands.memory, gitmem.cli.commands.task
    import gitmem.daemon.server, gitmem.store.transaction
    real = {victim}
    def dying(*args, **options):
        if {after}:
            real(*args, **options)
        os.killpg(0, 9)
    {victim} = dying
"""


def start_dying(repo, world, victim, after):
    site = world.here.write("site/sitecustomize.py", SABOTAGE.format(victim=victim, after=after))
    return json.loads(
        program(repo, "daemon", "start", "--json", env={"PYTHONPATH": str(site.parent)}).stdout
    )


@pytest.mark.parametrize(
    ("victim", "after"),
    [
        ("gitmem.store.transaction.Transaction.seal", False),
        ("gitmem.store.transaction.Transaction.publish", False),
        ("gitmem.store.transaction.Transaction.publish", True),
        ("gitmem.cli.main._Root.invoke", True),  # it has printed, but sent no status
    ],
)
def test_killed_mid_request_a_write_lands_once_and_is_reported(repo, world, victim, after):
    task = repo.task()
    for command in (("remember", f"Use {TOKEN}"), ("task", "claim", task)):
        repo.run("daemon", "stop")
        pid = start_dying(repo, world, victim, after)["pid"]
        result = program(repo, *command, "--json")
        assert status(repo)["pid"] != pid
        record = json.loads(result.stdout)
        assert record["etag"] == repo.json("show", record["id"])["etag"]
        assert result.stderr.count("Redacted") == (command[0] == "remember")
    assert len(repo.json("log")) == 4 and repo.api.tasks.active().id == task


@pytest.mark.parametrize("after", [False, True])
def test_killed_mid_hook_the_event_is_stored_once(repo, world, after):
    start_dying(repo, world, "gitmem.daemon.server.run_hook", after)
    Run(repo, process=True).prompt()
    assert len(repo.json("trace", "list")) == 1


def test_watch_streams_and_picks_up_where_it_was(repo):
    def read(watcher, count):
        return [json.loads(watcher.stdout.readline()) for _ in range(count)]

    pid = repo.json("daemon", "start")["pid"]
    run = Run(repo, process=True)
    with repo.spawn("watch", "--json") as watcher:
        try:
            (start,) = read(watcher, 1)
            run.prompt("One")
            assert read(watcher, 1)[0]["trace"]["text"] == "One"
            os.kill(pid, signal.SIGKILL)
            task = repo.task()
            (last,) = read(watcher, 1)
        finally:
            watcher.kill()
    assert last["records"] == [{"id": task, "kind": "task", "change": "created"}]
    run.prompt("Two")
    repo.run("task", "done", task)

    def since(event):
        lines = repo.run("watch", "--once", "--json", "--since", event["cursor"]).stdout
        return [json.loads(line) for line in lines.splitlines()[1:]]

    missed = since(last)
    assert [event["type"] for event in missed] == ["trace", "commit"]
    assert since(missed[0]) == missed[1:] and since(missed[1]) == [] and len(since(start)) == 4
    repo.run("reindex")
    assert [event["type"] for event in since(missed[1])] == ["reset"]
    assert "or a cursor" in repo.refused("watch", "--since", "nonsense")


def test_it_never_writes_to_the_personal_store_for_a_client(repo):
    memory = repo.json("remember", "I like ripgrep", "--global")["id"]
    repo.run("daemon", "start")
    assert memory in program(repo, "memory", "list").stdout
    program(repo, "memory", "confirm", memory)
    assert [event.op for event in repo.api.events(memory)] == ["memory.remember", "memory.confirm"]
    elsewhere = {"XDG_DATA_HOME": str(repo.path / "other")}
    assert program(repo, "memory", "list", env=elsewhere).stdout == ""


def test_the_daemon_shows_a_proposal_to_its_author_only(repo):
    scout = actor("scout", "run-1")
    repo.run("config", "review", "agents")
    program(repo, "daemon", "start")
    assert "Proposed in" in program(repo, "remember", "Use cents", env=scout).stderr
    listed = [program(repo, "memory", "list", env=env).stdout for env in (scout, None)]
    assert ["Use cents" in each for each in listed] == [True, False]


def test_a_rule_runs_in_the_callers_process_and_never_in_the_daemon(repo):
    program(repo, "daemon", "start")
    task = repo.task()
    program(repo, "task", "step", "add", task, "One", "--verify", 'test "$CALLER" = me')
    program(repo, "task", "verify", task, env={"CALLER": "me"})
    program(repo, "task", "done", task)


@pytest.mark.parametrize("is_submodule", [False, True])
def test_the_daemon_runs_nothing_that_a_repository_within_names(repo, world, is_submodule):
    task = repo.task()
    repo.run("task", "step", "add", task, "One", "--file", "app.py")
    repo.run("task", "verify", task)
    repo.git(
        *(("submodule", "add") if is_submodule else ("clone",)), "-q", world.origin.path, "lib"
    )
    (repo.path / ".gitmodules").unlink(missing_ok=True)
    program(repo, "daemon", "start")
    seen = world.here.write("seen", "")
    monitor = script(world.root / "monitor", f'echo "by ${{CALLER:-the daemon}}" >> {seen}')
    repo.git("-C", "lib", "config", "core.fsmonitor", monitor)
    for command in ("show", "resume"):
        assert "[outdated]" in program(repo, command, task, env={"CALLER": "me"}).stdout
    assert {*seen.read_text().splitlines()} == ({"by me"} if is_submodule else set())


def test_a_worker_is_used_again_and_keeps_nothing_of_its_last_caller(repo, either_children):
    def workers():
        return set(children_of(status(repo)["pid"]))

    repo.run("daemon", "start")
    program(repo, "remember", "One", env=actor("codex", "s1") | {"GIT_AUTHOR_NAME": "Other"})
    eventually(lambda: len(workers()) == 1)
    (worker,) = workers()
    program(repo, "remember", "Two")
    entry = repo.json("log")[0]
    assert (entry["actor"], entry["session"]) == ("user", "") and "Other" not in entry["identity"]
    assert worker in workers()
    os.kill(worker, signal.SIGKILL)
    assert "Two" in program(repo, "memory", "list").stdout
    program(repo, "daemon", "stop")
    assert is_gone(worker)
