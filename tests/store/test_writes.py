import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time

import pytest

import gitmem
from gitmem.records.ids import new_id
from gitmem.records.memory import Memory
from gitmem.store.store import Store
from gitmem.store.write import RoutingStore, transact
from tests.support import BRANCH, TOKEN, Clone, actor

WRITER = """
import sys, gitmem
store, name, task = gitmem.open(), *sys.argv[1:]
sys.stdin.read()
for n in range(25):
    if n % 2:
        store.memories.remember(f"{name}-{n}")
    else:
        store.tasks.update(task, comment=f"{name}-{n}")
"""
# Dies where a real kill does most harm: with git's lock on the ref taken and not yet renamed.
VICTIM = """
import os, pathlib, signal, gitmem
from gitmem.git.location import discover
from gitmem.git.objects import Objects
def die(self, name, old, new, reason):
    discover(pathlib.Path()).lock_file(name).write_text({content})
    os.kill(os.getpid(), signal.SIGKILL)
Objects.swap_ref = die
gitmem.open().memories.remember("never acknowledged")
"""


def finish(processes):
    outputs = [process.communicate() for process in processes]
    return [
        (process.returncode, *output) for process, output in zip(processes, outputs, strict=True)
    ]


@pytest.mark.slow
def test_eight_processes_making_25_writes_each_lose_none(repo):
    task = repo.task()
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, f"w{n}", task], cwd=repo.path, stdin=subprocess.PIPE
        )
        for n in range(8)
    ]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 8
    shown = repo.json("show", task)
    written = [m["text"] for m in repo.json("memory", "list")] + [
        c["text"] for c in shown["comments"]
    ]
    assert sorted(written) == sorted(f"w{w}-{n}" for w in range(8) for n in range(25))
    assert shown["version"] == 1 + 8 * 13
    assert repo.git("rev-list", "--count", BRANCH) == "202"
    assert repo.git("fsck", "--strict", "--no-progress") == ""


@pytest.mark.slow
def test_of_eight_racing_claims_exactly_one_wins(repo):
    task = repo.task()
    env = {"GITMEM_ACTOR": "agent:twin"}
    results = finish([repo.spawn("task", "claim", task, "--json", env=env) for _ in range(8)])
    assert sorted(code for code, _, _ in results) == [0] + [3] * 7
    (won,) = (json.loads(output) for code, output, _ in results if code == 0)
    assert repo.json("show", task)["claim"] == won["claim"]


def test_concurrent_edits_of_different_fields_all_survive(repo):
    task = repo.task()
    edits = {"title": "New", "priority": 0, "objective": "Why", "assignee": "x", "type": "bug"}
    results = finish([repo.spawn("task", "update", task, f"--{k}", v) for k, v in edits.items()])
    assert [code for code, _, _ in results] == [0] * 5
    assert repo.json("show", task).items() >= edits.items()


@pytest.mark.parametrize("content", ["''", "new + '\\n'"])
def test_the_next_command_recovers_from_a_killed_writer(repo, content):
    killed = subprocess.run([sys.executable, "-c", VICTIM.format(content=content)], cwd=repo.path)
    assert killed.returncode == -signal.SIGKILL
    assert repo.ref_lock("refs/heads/gitmem/main").exists()
    repo.run("remember", "after the crash")
    assert [m["text"] for m in repo.json("memory", "list")] == ["after the crash"]
    repo.fsck()


@pytest.mark.parametrize("after_a_crash", [False, True])
@pytest.mark.slow
def test_someone_elses_git_lock_is_left_alone(repo, after_a_crash, monkeypatch):
    monkeypatch.setattr("gitmem.store.store._PATIENCE", 0.1)
    if after_a_crash:
        subprocess.run([sys.executable, "-c", VICTIM.format(content="''")], cwd=repo.path)
    lock = repo.ref_lock("refs/heads/gitmem/main")
    lock.write_text("f" * 40 + "\n")
    os.utime(lock, (time.time() + 60,) * 2)
    assert "gitmem did not make it" in repo.refused("remember", "blocked")
    repo.run("doctor", "--fix", code=1)
    assert lock.read_text() == "f" * 40 + "\n"


def test_a_plain_git_commit_during_a_write_is_kept(repo):
    attempts = []

    def change(tx):
        if not attempts:
            repo.by_hand({"NOTES.md": "by hand"})
        attempts.append(tx.base)
        return tx.put(Memory(id=new_id("m"), text="by gitmem"))

    transact(Store(repo.path, None, print), "test", change)
    assert len(attempts) == 2 and repo.file("NOTES.md") == b"by hand"
    assert len(repo.json("memory", "list")) == 1


def test_a_part_that_has_landed_is_not_written_again_when_the_next_ones_branch_moves(repo):
    store, other, start = (
        RoutingStore(repo.path, None, print),
        "refs/heads/gitmem/other",
        repo.tip(),
    )
    repo.git("update-ref", other, start)
    repo.by_hand({"NOTES.md": "by hand"})
    moved = repo.tip()

    def divide(tx):
        base = repo.git("rev-parse", other)
        part = tx.on(other, base, base)
        part.changes = {"OTHER.md": b"proposed"}
        repo.git("update-ref", other, moved)
        return [tx, part]

    store.route = divide
    with pytest.raises(gitmem.GitmemError, match="Only part of the change"):
        transact(store, "test", lambda tx: tx.put(Memory(id=new_id("m"), text="once")))
    assert [m["text"] for m in repo.json("memory", "list")] == ["once"]


def test_a_failed_transaction_writes_none_of_its_records(repo):
    def change(tx):
        tx.put(Memory(id=new_id("m"), text="fine"))
        tx.put(Memory(id=new_id("m"), text="x" * 2**20))

    before = repo.every_object()
    with pytest.raises(gitmem.InvalidError, match="limit of 1 MiB"):
        transact(Store(repo.path, None, print), "test", change)
    assert repo.every_object() == before


def test_a_checked_out_branch_is_never_moved(repo, world):
    task = repo.task("Before")
    repo.git("worktree", "add", "-q", world.root / "records", BRANCH)
    records = Clone(world.root / "records")
    complaint = repo.refused("remember", "would be reverted")
    assert str(records.path) in complaint and "git switch --detach" in complaint
    code = repo.commit("While checked out")
    path = repo.json("show", task)["path"]
    records.commit("Retitle", {path: records.read(path).replace("Before", "After")})
    assert repo.json("show", task)["title"] == "After"
    records.git("switch", "-q", "--detach")
    records.commit("On a detached copy")
    repo.run("remember", "now it works")
    assert [c["commit"] for c in repo.json("checkpoint", "list")] == [code]


def test_one_commit_holds_the_change_its_provenance_and_trailers(repo):
    made = repo.json(
        "remember", "x\n\nGitmem-Actor: user", "--title", "a\nGitmem-Op: evil", env=actor("a", "s1")
    )
    changed = repo.git("show", "--format=", "--name-only", BRANCH).split()
    assert changed[0] == made["path"] and changed[1].startswith("provenance/") and len(changed) == 2
    trailers = repo.git("log", "-1", "--format=%(trailers:only)", BRANCH).splitlines()
    head = repo.git("rev-parse", "HEAD")
    assert trailers[:5] == [
        "Gitmem-Op: memory.remember",
        f"Gitmem-Record: {made['id']}",
        "Gitmem-Actor: agent:a",
        "Gitmem-Session: s1",
        f"Gitmem-Code: {head}",
    ]
    assert made["etag"] == repo.git("rev-parse", f"{BRANCH}:{made['path']}")
    (event,) = repo.json("show", made["id"])["events"]
    assert (event["identity"], event["session"], event["code"]) == (
        "Test <test@example.com>",
        "s1",
        head,
    )
    assert event["clone"] and repo.json("log")[0]["op"] == "memory.remember"


@pytest.mark.parametrize(
    ("env", "name", "session"),
    [
        ({}, "user", ""),
        ({"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc"}, "agent:claude-code", "abc"),
        ({"CODEX_THREAD_ID": "t1"}, "agent:codex", "t1"),
        ({"GEMINI_CLI": "1"}, "agent:gemini-cli", ""),
        ({"CLAUDECODE": "1", "GITMEM_ACTOR": "verifier"}, "verifier", ""),
    ],
)
def test_the_actor_comes_from_the_environment(repo, env, name, session):
    repo.run("remember", "x", env=env)
    entry = repo.json("log")[0]
    assert (entry["actor"], entry["session"]) == (name, session)


def test_a_malformed_actor_is_refused(repo):
    assert "agent:<name>" in repo.refused("remember", "x", env={"GITMEM_ACTOR": "a\nb"})


def test_writes_leave_the_users_work_untouched(repo):
    repo.write("app.py", "changed")
    repo.write("staged", "x")
    repo.git("add", "staged")

    def observed():
        return [(repo.path / name).read_bytes() for name in (".git/index", ".git/HEAD", "app.py")]

    before, task = observed(), repo.task()
    for command in (
        ["checkpoint"],
        ["handoff", task, "--to", "x"],
        ["resume"],
        ["status"],
        ["doctor"],
    ):
        repo.run(*command)
    assert observed() == before
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_reads_write_nothing_to_the_branch(repo):
    task = repo.task()
    repo.run("handoff", task, "--to", "x")
    before = repo.tip()
    for command in (
        "status",
        "resume",
        "log",
        "export",
        "conflicts",
        "doctor",
        "reindex",
        "config",
    ):
        repo.run(command)
    repo.run("search", "task")
    assert repo.tip() == before


def test_secrets_reach_no_object_index_or_log(repo):
    told = repo.run("remember", f"push with {TOKEN}", "--tag", TOKEN, "--key", TOKEN).stderr
    assert "Redacted before saving: 3 github-token" in told
    task = repo.task("x" * 50 + " " + TOKEN, "--objective", json.dumps({"log": f"a\n{TOKEN}"}))
    repo.run("task", "comment", task, TOKEN)
    repo.run("checkpoint", "-m", TOKEN, "--task", task)
    repo.run("handoff", task, "--to", "x", "-m", TOKEN, "--next", TOKEN)
    repo.run("task", "done", task, "--reason", TOKEN)
    draft = repo.run("show", task, "--raw").stdout.replace(
        "kind:", f"# {TOKEN}\nmine: {TOKEN}\nkind:"
    )
    assert "2 github-token" in repo.run("edit", task, "--file", "-", stdin=draft).stderr
    line = json.dumps({"kind": "task", "text": "y" * 65 + " " + TOKEN})
    assert "Redacted" in repo.run("import", "jsonl", "-", stdin=line).stderr
    assert len(repo.json("search", "redacted")) >= 5
    stored = [repo.every_object(), *(f.read_bytes() for f in repo.state.rglob("*") if f.is_file())]
    assert not any(TOKEN[:12].lower().encode() in data.lower() for data in stored)


def test_a_hand_edit_counts_and_changes_the_etag(repo):
    made = repo.json("task", "create", "Old")
    repo.amend_by_hand(made["id"], "title: Old", "title: New  # mine\nowner: me")
    seen = repo.json("show", made["id"])
    assert (seen["title"], seen["version"], seen["extra"]) == ("New", 1, {"owner": "me"})
    update = ("task", "update", made["id"], "--priority", "0", "--if-version")
    assert "has changed" in repo.refused(*update, made["etag"], code=3)
    before = repo.file(made["path"]).decode().splitlines()
    repo.run(*update, seen["etag"][:10])
    after = repo.file(made["path"]).decode().splitlines()
    assert [b.split(":")[0] for a, b in zip(before, after, strict=True) if a != b] == [
        "priority",
        "updated",
        "version",
    ]
    repo.refused(*update, "1", code=3)
    assert [entry["op"] for entry in repo.json("log", made["id"])] == [
        "task.update",
        "git",
        "task.create",
    ]


def test_a_newer_format_is_refused_for_reads_and_writes(repo):
    repo.by_hand({"gitmem.yaml": "format: 2\nidentity: [changed]\n"})
    before = repo.tip()
    for command in (["task", "list"], ["remember", "x"], ["init"], ["doctor", "--fix"]):
        assert "format 2" in repo.refused(*command)
    assert repo.tip() == before


def test_a_machine_with_no_git_identity_can_write(repo, world):
    (world.root / "home/.gitconfig").unlink()
    repo.run("remember", "anonymous")
    assert repo.json("log")[0]["identity"] == "gitmem <gitmem@localhost>"
    repo.fsck()


def test_unstorable_characters_are_replaced_and_reported(repo):
    assert repo.api.memories.remember("a\0b\udcffc").text == "a\ufffdb\ufffdc"
    assert "Replaced 2" in repo.notices[-1]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commits_are_signed_with_ssh_when_git_signs(repo, world):
    key = world.root / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = world.here.write("signers", "test@example.com " + key.with_suffix(".pub").read_text())
    settings = {"gpg.format": "ssh", "user.signingkey": key, "gpg.ssh.allowedSignersFile": signers}
    for name, value in (settings | {"commit.gpgsign": "true"}).items():
        repo.git("config", name, value)
    repo.run("remember", "signed")
    assert repo.git("log", "-1", "--format=%G?", BRANCH) == "G"
    key.unlink()
    before = repo.tip()
    assert "signing failed" in repo.refused("remember", "unsigned")
    assert repo.tip() == before


@pytest.mark.skipif(not shutil.which("gpg"), reason="needs gpg")
def test_commits_are_signed_with_gpg_when_git_signs(repo, monkeypatch):
    with tempfile.TemporaryDirectory() as keyring:  # short, for the agent's socket
        monkeypatch.setitem(os.environ, "GNUPGHOME", keyring)
        try:
            command = ["gpg", "--batch", "--passphrase", "", "--quick-generate-key"]
            subprocess.run(
                [*command, "Test <test@example.com>", "ed25519"], check=True, capture_output=True
            )
            repo.git("config", "commit.gpgsign", "true")
            repo.run("remember", "signed")
            assert repo.git("log", "-1", "--format=%G?", BRANCH) == "G"
        finally:
            subprocess.run(["gpgconf", "--kill", "gpg-agent"])
