"""What follows its user reaches nobody else, and holds no secret and nothing that was purged."""

import json
import resource
from pathlib import Path

import pytest

from gitmem.checkpoints.own_work.transcripts import write
from gitmem.records.trace import Trace
from tests.checkpoints.own_work.scenes import REQUEST, cut_off, kept_by, refs_on, send, waiting
from tests.events import Run
from tests.support import OWN_REMOTE, TOKEN, Clone

pytestmark = pytest.mark.slow


def transcripts():
    return sorted(Path.home().glob(".claude/projects/*/*.jsonl"))


def test_the_teams_remote_gets_none_of_it(world, own, machines):
    laptop, desktop = machines
    cut_off(laptop)
    assert "coupons.py" in laptop.run("sync", "--dry-run").stdout and refs_on(own) == []
    assert laptop.json("sync")["work_sent"]
    desktop.run("resume", "--restore")
    desktop.run("sync")
    desktop.git("reset", "-q", "origin/main")
    desktop.git("push", "-q", "--mirror")
    assert "Wibblecorp" in kept_by(own)
    for word in ("Wibblecorp", "coupon", "CODES"):
        assert word not in kept_by(world.origin)


@pytest.mark.parametrize("is_known", [True, False], ids=["a remote here", "another address"])
def test_the_teams_remote_is_never_taken_for_mine(world, is_known):
    laptop = world.clone("laptop")
    (world.root / "alias").symlink_to(world.origin.path)
    address = world.origin.path if is_known else (world.root / "alias").as_uri()
    laptop.run("--global", "config", OWN_REMOTE, address)
    cut_off(laptop)
    assert "private repository" in laptop.refused("handoff")
    assert world.origin.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_nothing_follows_in_local_mode_or_while_capture_is_paused(own, machines):
    laptop, desktop = machines
    laptop.run("init", "--local")
    desktop.run("capture", "pause")
    for clone in machines:
        cut_off(clone)
        send(clone)
    assert "local" in laptop.refused("handoff") and refs_on(own) == []


def test_a_remote_that_was_named_only_for_memories_gets_no_work_until_asked(own, machines):
    laptop, _ = machines
    laptop.run("--global", "config", "sync.follow", "--unset")  # as 0.1.0 left it
    cut_off(laptop)
    send(laptop)
    assert refs_on(own) == [] and laptop.json("config", "sync.follow")["value"] == "false"
    assert "by themselves" in laptop.run("--global", "config", "sync.follow", "on").stderr
    send(laptop)
    assert len(refs_on(own)) == 1


def test_secrets_and_excluded_files_stay_behind_and_the_rest_goes(own, machines):
    laptop, desktop = machines
    laptop.run("config", "capture.exclude", "vault/")
    laptop.write(".env", "DB_PASSWORD=hunter2-Zq81-xx90\n")
    laptop.write("copy.txt", "hunter2-Zq81-xx90\n")
    Run(laptop).prompt(REQUEST).write("key.py", TOKEN).write("vault/plan", "Quuxly").write("a.py")
    laptop.write(f"{TOKEN}.txt", "")
    send(laptop)
    (work,) = waiting(desktop)
    assert work["files"] == ["a.py"] and "key.py (a likely secret)" in work["left_out"]
    for word in (TOKEN, "hunter2", "Quuxly", "vault"):
        assert word not in kept_by(own)
    assert TOKEN.encode() not in Clone(laptop.state / "private.git").every_object()


def test_commits_with_a_secret_stay_and_the_receiver_is_told(own, machines):
    laptop, desktop = machines
    laptop.commit("Add a key", {"key.py": TOKEN})
    send(laptop)
    assert TOKEN not in kept_by(own)
    assert "the unpushed commits (a likely secret)" in desktop.refused("resume", "--restore")
    laptop.run("handoff", "--allow-secrets")
    send(laptop)
    desktop.run("resume", "--restore")
    assert desktop.read("key.py") == TOKEN


def test_what_a_handoff_excludes_does_not_follow_later(own, machines):
    laptop, desktop = machines
    Run(laptop).prompt(REQUEST).write("diary.txt", "Quuxly\n")
    laptop.run("handoff", "--exclude", "diary.txt", "-m", "Half done")
    laptop.write("more.py", "more\n")
    send(laptop)
    assert waiting(desktop)[0]["files"] == ["more.py"] and "Quuxly" not in kept_by(own)


def test_the_conversation_is_redacted_and_has_the_paths_of_the_other_machine(own, machines):
    laptop, desktop = machines
    run = Run(laptop).prompt(f"Use {TOKEN}. <private>Quuxly is leaving.</private> ACME-42").stop()
    laptop.run("capture", "pause")
    run.prompt("The door code is tangerine.").stop("Tangerine it is.")
    laptop.run("capture", "resume")
    run.prompt(REQUEST).shell(f"ls {laptop.path} {laptop.path}-2", 2, "No such file").write("a.py")
    laptop.run("config", "capture.redact", "ACME-[0-9]+")
    send(laptop)
    command = desktop.json("resume", "--restore")["own_work"]["taken_up"]["command"]
    (file,) = transcripts()
    assert command == f"claude --resume {file.stem}" and file.stat().st_mode & 0o077 == 0
    text = file.read_text()
    assert f"ls {desktop.path} {laptop.path}-2" in text and REQUEST in text
    assert {json.loads(line)["cwd"] for line in text.splitlines()} == {str(desktop.path)}
    for word in (TOKEN, "Quuxly", "angerine", "ACME-42"):
        assert word not in text + kept_by(own)


def test_a_transcript_that_found_no_room_is_written_whole_the_next_time(world):
    turns = [Trace(kind="prompt", at="2026-03-01T09:30:00.000Z", text="Go on. " * 1000)]
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write("claude-code", turns, world.root)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    write("claude-code", turns, world.root)
    (file,) = transcripts()
    assert turns[0].text in file.read_text()


def test_a_transcript_that_is_there_is_never_replaced(machines):
    laptop, desktop = machines
    cut_off(laptop)
    name = laptop.json("handoff")["id"]
    desktop.run("resume", "--restore")
    (file,) = transcripts()
    file.write_text("it has gone on\n")
    (desktop.path / "coupons.py").unlink()
    desktop.run("resume", "--restore")
    desktop.run("resume", name, "--restore")
    assert transcripts() == [file] and file.read_text() == "it has gone on\n"
    assert desktop.read("coupons.py") == laptop.read("coupons.py")


@pytest.mark.parametrize("where", [0, 1], ids=["on the sender", "on the receiver"])
def test_a_purged_string_leaves_both_machines_and_my_remote(own, pair, where):
    laptop, desktop = pair
    cut_off(laptop).write("notes.txt", "Ask Wibblecorp\n")
    laptop.run("sync")
    desktop.run("sync")
    assert b"Wibblecorp" in desktop.every_state_file()
    purging, other = pair[where], pair[1 - where]
    assert "mine.git" in purging.run("purge", "--text", "Wibblecorp", "--yes").stdout
    purging.run("sync")
    assert "Wibblecorp" not in kept_by(own)
    other.run("sync")
    assert "Wibblecorp" not in kept_by(own)
    for clone in pair:
        assert b"Wibblecorp" not in clone.every_state_file()
    desktop.run("resume", "--restore")
    assert desktop.read("coupons.py") == laptop.read("coupons.py")


@pytest.mark.parametrize("is_continued", [False, True])
def test_a_purged_session_loses_its_recap_and_conversation_everywhere(own, pair, is_continued):
    laptop, desktop = pair
    cut_off(laptop).stop()
    (session,) = laptop.ids("session", "list")
    if is_continued:
        Run(laptop, "run-2").prompt("carry on").write("coupons.py").stop()
    laptop.run("sync")
    desktop.run("sync")
    desktop.run("resume", "--restore")
    desktop.run("sync")
    laptop.run("purge", session, "--yes")
    laptop.run("sync")
    assert "Wibblecorp" not in kept_by(own)
    desktop.run("sync")
    assert "Wibblecorp" not in kept_by(own)
    for clone in pair:
        assert b"Wibblecorp" not in clone.every_state_file()
