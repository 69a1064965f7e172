"""A store that an earlier gitmem wrote. If this fails, mend the code and not the fixture."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from gitmem.git.dirs import personal_dir
from gitmem.records.kinds import KINDS
from gitmem.redaction.redactor import Redactor
from tests.compat.make import PURGED, exported
from tests.events import Run
from tests.support import Clone, settle

FIXTURE = Path(__file__).parent / "format-1"
ANSWERS = json.loads((FIXTURE / "answers.json").read_bytes())


@pytest.fixture
def old(world):
    repo = world.empty("home/shop")
    shutil.copytree(FIXTURE / "state", repo.state)
    others = {"private": repo.state / "private.git", "personal": personal_dir()}
    clones = {name: world.empty(os.fspath(path), "--bare") for name, path in others.items()}
    for name, clone in (clones | {"repo": repo}).items():
        clone.git("fetch", "-q", "--update-head-ok", FIXTURE / f"{name}.bundle", "refs/*:refs/*")
    clones["personal"].write("gitmem/clone-id", (FIXTURE / "personal-clone-id").read_bytes())
    repo.git("reset", "-q", "--hard")
    repo.write("draft.py", "RATE = 10\n")
    return repo


def within(recorded, found):
    """`found` without the keys that are newer than the fixture."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        return {key: within(recorded[key], found[key]) for key in recorded if key in found}
    if isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        return [*map(within, recorded, found)]
    return found


def test_it_opens_whole_and_gives_the_recorded_answers(old):
    tip = old.tip()
    for answer in ANSWERS:
        found = exported(old) if answer["args"] == ["export"] else old.json(*answer["args"])
        assert within(answer["json"], found) == answer["json"], answer["args"]
    assert (
        {record["kind"] for record in exported(old)}
        == {
            *("task", "memory", "checkpoint", "handoff", "session", "episode", "goal", "skill"),
            *("collaboration", "injection", "feedback", "observation", "summary"),
        }
        <= KINDS.keys()
    )
    assert old.api.profile.history("verbosity")[0].value == "concise"
    troubles = {(f.check, f.level) for f in old.api.doctor() if f.level != "ok"}
    assert troubles == {("conflicts", "warning"), ("hooks", "warning"), ("privacy", "warning")}
    assert "integer cents" in old.api.search("tag:money").hits[0].record.text
    assert old.tip() == tip


@pytest.mark.slow
def test_it_can_be_written_to_and_synced(old, world):
    (conflict,), (proposal,) = old.ids("conflicts"), old.ids("review", "list")
    (handoff,) = old.json("handoff", "list")
    remote = world.empty("origin.git", "--bare")
    old.git("remote", "add", "origin", remote.path)
    old.git("push", "-q", "origin", "main")
    old.run("init")
    old.run("sync")
    world.here.git("clone", "-q", remote.path, "new")
    new = Clone(world.root / "new")
    new.run("init")
    new.run("sync")
    new.run("resume", handoff["task"], "--restore")
    assert new.read("draft.py") == "RATE = 10\n"
    new.run("task", "update", handoff["task"], "--priority", "0")
    old.run("conflicts", "resolve", conflict, "--take", "other")
    old.run("review", "accept", proposal)
    assert PURGED not in old.json("remember", f"Again: {PURGED}", "--new")["text"]
    Run(old).prompt("Carry on.").shell("ls").stop()  # the session that the ledger has
    settle(old, new)
    task = new.json("show", handoff["task"])
    assert (task["priority"], task["conflicts"], task["extra"]) == (0, [], {"team": "0123"})
    assert b"# Kept by hand\n" in new.file(task["path"])
    assert new.api.search("refunds").total == 1
    for clone in (old, new):
        assert [finding for finding in clone.api.doctor() if finding.level == "error"] == []
        clone.fsck()


def test_it_names_no_machine_person_or_secret(old):
    repos = old, Clone(personal_dir()), Clone(old.state / "private.git")
    files = (file for file in FIXTURE.rglob("*") if file.is_file() and file.suffix != ".bundle")
    contents = [*map(Clone.every_object, repos), *map(Path.read_bytes, files)]
    text = b"\n".join(contents).decode(errors="replace")
    assert not re.findall(r"/(?:tmp|home|root|work|Users|var|dev)/", text)
    assert set(re.findall(r"<(\w+@[\w.]+)>", text)) == {"test@example.com"}
    assert Redactor().text(text) == text and PURGED not in text


@pytest.mark.slow
def test_doctor_names_what_would_now_be_private_until_it_is_purged(old):
    def named():
        found = [each for each in old.api.doctor() if each.check == "privacy"]
        return [name for each in found for name in re.findall(r"\b\w+-\w{11}\b", each.message)]

    first, *others = named()
    old.run("purge", first, "--yes")
    assert first not in named() and set(named()) <= set(others)
