import os
import pty
import subprocess
import time

import pytest

from gitmem.checkpoints.expiry import expire_snapshots
from gitmem.checkpoints.rewind import points as saved
from gitmem.cli import rewind_points
from gitmem.git.restore.swap import Swap
from gitmem.text import times
from tests.capture.test_coming_calls import TOOLS, announced
from tests.events import Run, deliver
from tests.support import APP, GITMEM, TOKEN, Clone, script

slow = pytest.mark.slow
WRECK = "git reset --hard HEAD~1 && git clean -fd"


def state(repo):
    """All that a rewind is to bring back."""
    files = {
        str(file.relative_to(repo.path)): (file.lstat().st_mode, file.read_bytes())
        for file in repo.path.rglob("*")
        if ".git" not in file.parts and file.is_file()
    }
    status = repo.git("status", "--porcelain=v2", "--branch", "--untracked-files=all")
    branches = repo.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads/[!g]*")
    return files, status, branches


def causes(repo):
    return [point["before"] for point in repo.json("rewind")]


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def a_days_work(repo, run):
    repo.write("app.py", APP + "by hand\r\n")
    repo.write("notes/ideas.md", "Mine.\n").chmod(0o600)
    run.prompt("Add the cart.").write("cart.py", "total = 0\n")
    run.execute("git add cart.py && git commit -m 'Add the cart'").write("tax.py", "rate = 2\n")


@pytest.mark.slow
def test_a_reset_and_a_clean_are_rewound_and_the_rewind_is_undone(repo):
    run = Run(repo)
    a_days_work(repo, run)
    before = state(repo)
    run.execute(WRECK).stop().prompt("What have you done?")
    collect_garbage(repo)
    wrecked = state(repo)

    listed = repo.json("rewind")
    assert [(point["before"], point["prompt"], [*point["files"]]) for point in listed] == [
        ("the prompt", "What have you done?", []),
        ("git reset", "Add the cart.", ["app.py", "cart.py", "notes/ideas.md", "tax.py"]),
        ("the prompt", "Add the cart.", ["app.py", "notes/ideas.md"]),
    ]
    preview = repo.run("rewind", "--last", "--dry-run").stdout
    assert "Add the cart\n" in preview and "bring back  notes/ideas.md" in preview
    assert state(repo) == wrecked

    done = repo.json("rewind", "--last")
    assert (done["point"]["id"], state(repo)) == (listed[1]["id"], before)
    repo.run("rewind", done["undo"])
    assert state(repo) == wrecked
    repo.fsck()


def test_an_unchanged_worktree_reuses_its_point_and_a_harmless_command_takes_none(repo):
    repo.write("notes.md", "one\n")
    run = Run(repo).prompt("First").prompt("Second")
    assert [point["prompt"] for point in repo.json("rewind")] == ["Second"]
    assert [name for name, _ in repo.api.names.rewind_points()] == repo.ids("rewind")
    assert "No point differs" in repo.refused("rewind", "--last")
    repo.write("notes.md", "two\n")  # the same size, and the same row of `git status`
    run.before("ls")
    assert causes(repo) == ["the prompt"]
    run.before("rm notes.md")
    assert causes(repo) == ["rm", "the prompt"]


def test_a_turns_work_comes_back_after_a_command_that_the_user_typed(repo):
    Run(repo).prompt("Add the cart.").write("app.py", "by the agent\n").stop()
    repo.git("checkout", "--", ".")
    point = repo.json("rewind", "--last")["point"]
    assert (point["before"], point["prompt"]) == ("the turn ended", "Add the cart.")
    assert repo.read("app.py") == "by the agent\n"


def test_a_write_over_an_edit_made_by_hand_is_rewound(repo):
    run = Run(repo).prompt()
    repo.write("app.py", "by hand\n")

    def announce(tool, path):
        run.send("PreToolUse", tool_name=tool, tool_input={"file_path": str(repo.path / path)})

    announce("Write", "new.py")
    announce("Edit", "app.py")
    assert causes(repo) == ["the prompt"]
    announce("Write", "app.py")
    run.write("app.py", "by the agent\n")
    assert repo.json("rewind", "--last")["point"]["before"] == "an overwrite"
    assert repo.read("app.py") == "by hand\n"


def test_what_a_point_left_out_is_named_and_left_alone(repo):
    repo.run("config", "capture.exclude", "private/")
    kept = {".env": "A=b\n", "key.txt": TOKEN, "private/plan": "Ours.", "big": "0" * (2**20 * 11)}
    kept["build/out"] = "Ignored then."
    for name, content in (kept | {".gitignore": "build/\n"}).items():
        repo.write(name, content)
    Run(repo).prompt().execute("rm .gitignore").write("later.py")
    done = repo.json("rewind", "--last")
    assert done["point"]["files"] == {".gitignore": "bring back", "later.py": "remove"}
    assert done["point"]["left_out"] == {
        ".env": "a likely secret",
        "big": "over 10 MiB",
        "key.txt": "a likely secret",
    }
    assert {name: repo.read(name) for name in kept} == kept


def test_a_number_is_not_the_start_of_an_id(repo, monkeypatch):
    monkeypatch.setattr("gitmem.checkpoints.rewind.taking.new_id", lambda _: "rw-1045me4tmqb")
    Run(repo).prompt().write("app.py", "kept\n")
    assert "by its number" in repo.refused("rewind", "1")
    assert repo.json("rewind", "rw-1", "--dry-run")["point"]["files"] == {"app.py": "revert"}


def test_bad_requests_say_what_to_do(repo):
    assert "No rewind points yet" in repo.run("rewind").stderr
    assert "has no rewind points" in repo.refused("rewind", "--last")
    for name in ("", "soon", "rw-", "../x"):
        assert "is not a time" in repo.refused("rewind", name)
    assert "no point as old" in repo.refused("rewind", "10 minutes ago")
    assert "either" in repo.refused("rewind", "5m", "--last", code=2)
    assert "'gitmem rewind'" in repo.refused("undo", code=2)


@slow
@pytest.mark.parametrize("agent", TOOLS)
def test_every_agents_shell_takes_a_point_and_gets_no_reply(repo, agent):
    repo.write("notes.md", "Mine.\n")
    assert deliver(repo, agent, announced(repo, agent, command="git clean -fd")) == ""
    assert causes(repo) == ["git clean"]


@slow
def test_with_the_daemon_the_point_is_there_when_the_hook_returns(repo):
    env = {"GITMEM_DAEMON": "1"}
    assert repo.spawn("daemon", "start", env=env).wait() == 0
    try:
        run = Run(repo, process=True, env=env)
        a_days_work(repo, run)
        before = state(repo)
        run.execute(WRECK)
    finally:
        repo.run("daemon", "stop")
    repo.api.rewind.to()
    assert state(repo) == before and not (repo.state / "hooks.log").read_text()


@slow
def test_a_time_names_the_last_point_by_then(repo, monkeypatch):
    run, now = Run(repo), times.now()
    for minutes in (30, 15, 5):
        repo.write("notes.md", f"{minutes} minutes old\n")
        with monkeypatch.context() as patch:
            patch.setattr(saved.times, "now", lambda m=minutes: times.later(now, -60 * m))
            run.prompt()
    repo.run("rewind", "10", "minutes", "ago")
    assert repo.read("notes.md") == "15 minutes old\n"


@slow
def test_later_commits_are_undone_and_kept_for_the_undo(repo):
    before = state(repo)
    Run(repo).prompt()
    repo.commit("Later", {"later.py": "x\n"})
    repo.git("switch", "-q", "-c", "side")
    after = state(repo)
    repo.git("branch", "-D", "main")
    collect_garbage(repo)
    done = repo.api.rewind.to()
    assert state(repo)[:2] == before[:2] and repo.git("log", "-1", "--format=%s", "side") == "Later"
    repo.api.rewind.to(done.undo)
    assert state(repo)[:2] == after[:2] and not repo.git("branch", "--list", "main")


@slow
def test_a_deleted_branch_and_a_dropped_stash_come_back(repo):
    repo.git("switch", "-q", "-c", "side")
    side = repo.commit("Aside", {"side.py": "x\n"})
    repo.git("switch", "-q", "main")
    repo.write("app.py", "stashed\n")
    repo.git("stash", "push", "-m", "An idea")
    Run(repo).execute("git branch -D side && git stash clear")
    collect_garbage(repo)
    repo.run("rewind", "--last")
    assert repo.git("rev-parse", "side") == side
    assert repo.git("stash", "list") == "stash@{0}: On main: An idea"
    assert repo.git("show", "stash:app.py") == "stashed"


@slow
def test_a_version_that_was_only_staged_comes_back(repo):
    repo.write("app.py", "staged\n")
    repo.git("add", "app.py")
    repo.write("app.py", APP)
    before = state(repo)
    Run(repo).execute("git reset")
    collect_garbage(repo)
    assert repo.api.rewind.to().point.files == {"app.py": "stage"}
    assert (state(repo), repo.git("show", ":app.py")) == (before, "staged")


@slow
def test_a_point_from_before_the_first_commit(world):
    repo = world.empty("new")
    repo.api.init()
    repo.write("notes.md", "Mine.\n")
    before = state(repo)
    Run(repo).prompt().execute("git clean -fd")
    repo.commit("First", {"app.py": APP})
    after = state(repo)
    done = repo.api.rewind.to()
    assert state(repo) == before
    collect_garbage(repo)
    repo.api.rewind.to(done.undo)
    assert state(repo) == after


@slow
@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_point_is_taken_during_a_conflict_and_a_rewind_waits_for_its_end(repo, operation):
    repo.git("switch", "-q", "-c", "side")
    repo.commit("Theirs", {"app.py": "theirs\n"})
    repo.git("switch", "-q", "main")
    ours = repo.commit("Ours", {"app.py": "ours\n"})
    assert repo.attempt(operation, "side").returncode
    repo.write("app.py", "resolved by hand\n")
    run = Run(repo).prompt()
    assert f"`git {operation} --abort`" in repo.refused("rewind", repo.ids("rewind")[0])
    run.execute(f"git {operation} --abort")
    assert f"A {operation} was under way" in repo.run("rewind", "--last").stdout
    assert (repo.read("app.py"), repo.git("rev-parse", "main")) == ("resolved by hand\n", ours)


@slow
def test_a_held_index_stops_a_rewind_but_no_point(repo):
    lock = repo.write(".git/index.lock", "")
    repo.write("notes.md", "Mine.\n")
    Run(repo).execute("rm notes.md")
    assert "index.lock exists" in repo.refused("rewind", "--last")
    lock.unlink()
    repo.run("rewind", "--last")
    assert repo.read("notes.md") == "Mine.\n"


@slow
def test_a_rewind_that_fails_at_its_last_step_changes_nothing(repo, monkeypatch):
    run = Run(repo)
    a_days_work(repo, run)
    run.execute(WRECK)
    wrecked = state(repo)

    def fail(*_):
        raise OSError("No space left")

    monkeypatch.setattr(Swap, "_add_stashes", fail)
    assert "Nothing was changed" in repo.refused("rewind", "--last")
    assert state(repo) == wrecked


@slow
def test_each_worktree_has_its_own_points_even_when_wrecked_from_another(repo):
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    side = Clone(repo.path.parent / "side")
    side.write("notes.md", "Mine.\n")
    Run(repo).execute("git -C ../side clean -fd")
    assert "No point differs" in repo.refused("rewind", "--last")
    (point,) = side.ids("rewind")
    assert point in repo.ids("rewind", "--all") and point not in repo.ids("rewind")
    side.run("rewind", "--last")
    assert side.read("notes.md") == "Mine.\n"
    assert "checked out in another worktree" in repo.run("rewind", point).stdout
    assert (repo.read("notes.md"), repo.git("branch", "--show-current")) == ("Mine.\n", "")


@slow
@pytest.mark.parametrize("switch", [("capture", "pause"), ("config", "checkpoint.auto", "off")])
def test_no_point_is_taken_while_capture_or_automatic_snapshots_are_off(repo, switch):
    repo.run(*switch)
    run = Run(repo).prompt().before("rm -rf .")
    assert causes(repo) == []
    repo.run("capture", "resume")
    repo.run("config", "checkpoint.auto", "on")
    run.prompt()
    assert causes(repo) == ["the prompt"]


@slow
def test_a_point_that_ran_out_of_time_says_so_and_is_taken_again(repo, monkeypatch):
    repo.write("notes.md", "Mine.\n")
    with monkeypatch.context() as patch:
        patch.setattr(rewind_points, "_SCAN_TIME", -1)
        Run(repo).prompt()
    Run(repo).prompt()
    assert [[*point["left_out"]] for point in repo.json("rewind")] == [[], ["notes.md"]]


@slow
def test_a_hook_gives_up_on_a_git_that_hangs(repo, world):
    script(world.root / "bin/git", "exec sleep 12")
    env = {"PATH": f"{world.root}/bin:{os.environ['PATH']}"}
    Run(repo, process=True, env=env).before("rm app.py")
    assert "rewind point: It took too long" in (repo.state / "hooks.log").read_text()


@slow
def test_the_daemon_s_packet_does_not_wait_for_the_point(repo, world):
    env = {"GITMEM_DAEMON": "1"}
    repo.run("remember", "The cart total is kept in cents.")
    assert repo.spawn("daemon", "start", env=env).wait() == 0
    script(world.root / "bin/git", "exec sleep 12")
    env["PATH"] = f"{world.root}/bin:{os.environ['PATH']}"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo.path)}
    try:
        reply = Run(repo, process=True, env=env).deliver(event | {"prompt": "Fix the cart total."})
    finally:
        repo.run("daemon", "stop")
    assert "kept in cents" in reply and "rewind point: It" in (repo.state / "hooks.log").read_text()


@slow
def test_no_push_carries_a_point_or_a_lost_commit(world):
    repo = world.clone("mine")
    run = Run(repo)
    a_days_work(repo, run)
    lost = repo.git("rev-parse", "HEAD")
    run.execute(WRECK)
    repo.api.sync()
    for option in ("--all", "--mirror"):
        repo.git("push", "--no-verify", option, "origin")
    everything = world.origin.every_object()
    assert b"by hand" not in everything and f"{lost} commit".encode() not in everything


@slow
def test_a_purge_reaches_points_and_lost_commits(repo):
    secret, run = "hunter2-hunter2", Run(repo)
    lost = repo.commit("Oops", {"config.py": f"word = {secret}\n"})
    repo.write("notes.md", f"Try {secret} first.\n")
    run.prompt(f"Forget {secret}.").execute(WRECK)
    repo.run("purge", "--text", secret, "--yes")
    assert secret.encode() not in repo.every_state_file()
    collect_garbage(repo)
    assert repo.attempt("cat-file", "-e", lost).returncode
    assert "is gone" in repo.run("rewind", "--last").stdout
    assert repo.read("notes.md") == "Try REDACTED-BY-PURGE first.\n"


@slow
def test_purging_a_session_takes_its_points(repo):
    repo.write("notes.md", "Only mine.\n")
    Run(repo).prompt().execute("rm notes.md").stop()
    repo.run("purge", repo.json("rewind")[0]["session"], "--yes")
    assert causes(repo) == [] and b"Only mine" not in repo.every_state_file()


@slow
def test_old_points_expire_with_the_commits_that_only_they_keep(repo, monkeypatch):
    lost = repo.commit("Lost")
    run = Run(repo).execute(WRECK).prompt()
    run.prompt()
    repo.run("config", "snapshots.retention", "1s")
    monkeypatch.setattr(saved, "_ALWAYS_KEPT", 1)
    time.sleep(1.1)
    expire_snapshots(repo.api._store)
    collect_garbage(repo)
    assert causes(repo) == ["the prompt"] and repo.attempt("cat-file", "-e", lost).returncode


@slow
@pytest.mark.parametrize(("typed", "is_back"), [("1\ny\n", True), ("1\n\n", False), ("\n", False)])
def test_a_terminal_user_picks_a_point_and_confirms(repo, typed, is_back):
    repo.write("notes.md", "Mine.\n")
    Run(repo).prompt("Tidy \x1b[2Jup").execute("rm notes.md")
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    subprocess.run([*GITMEM, "rewind"], cwd=repo.path, check=True, timeout=60, **streams)
    shown = os.read(ours, 2**16)
    os.close(ours)
    os.close(theirs)
    assert b"before rm" in shown and b"\x1b[2J" not in shown
    assert (repo.path / "notes.md").exists() == is_back
