"""Writes a store with one of everything into a folder: `python -m tests.compat.make FOLDER`.

Run it once for each new format. A fixture that has been committed is never made again.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from gitmem.git.dirs import personal_dir
from tests.events import Run
from tests.faults.trial import isolate
from tests.support import Clone, World, actor, settle

CART = "import math\n\n\ndef total(a, b):\n    return a - b\n"
PURGED = "the-vault-is-behind-the-painting"
# Of the state folder. The rest is disposable, or names this machine.
_STATE = ("clone-id", "preferences.json", "state.db", "ledger/??/*.jsonl", "review/*", "purge/*")
_BY_THE_CLOCK = ("current_confidence",)


def make(folder, world):
    repo, other = world.clones("shop", "laptop")
    repo.commit("Add the cart", {"cart.py": CART})
    repo.git("push", "-q", "origin", "main")
    task = _work(repo)
    _memories(repo)
    _sessions(repo)
    settle(repo, other)
    repo.run("task", "update", task, "--title", "Add percentage discounts")
    other.run("task", "update", task, "--title", "Add coupons")
    settle(repo, other)
    repo.write("draft.py", "RATE = 10\n")
    repo.run("checkpoint", "-m", "Half way", "--task", task)
    repo.run("handoff", task, "--to", "codex", "-m", "The rate is a guess")
    repo.run("remember", "Refunds go to the first card", "--propose", env=actor("codex"))
    repo.run("profile", "set", "verbosity", "concise")
    repo.run("curated", "add", "user", "Prefers small commits")
    repo.run("jobs", "run")
    _save(repo, folder)


def _work(repo):
    task = repo.task("Add discounts", "--objective", "Never lose a cent.", "--label", "billing")
    repo.task("Announce it", "--after", task, "--priority", "3")
    repo.run("task", "step", "add", task, "Have a cart", "--file", "cart.py")
    repo.run("task", "verify", task)
    repo.run("task", "decision", "add", task, "Round half up", "-m", "As invoices do")
    repo.run("task", "update", task, "--comment", "Two lines:\nno: 12:30, café, 割引")
    repo.amend_by_hand(task, "status:", "# Kept by hand\nteam: 0123\nstatus:")
    question = repo.json("collab", "create", "Round up or down?", "--task", task)["id"]
    repo.run("collab", "position", question, "Up", "--confidence", "0.7", env=actor("codex"))
    repo.run("collab", "vote", question, "1")
    repo.run("goal", "create", "Ship it", "--plan", "-", stdin="1. Tag it\n   verify: true\n")
    repo.run("skill", "create", "deploy", "-d", "Ship to staging", "--step", "Run make deploy")
    row = {"kind": "task", "text": "From another tracker", "external_id": "OLD-7"}
    repo.run("import", "jsonl", "-", stdin=json.dumps(row))
    return task


def _memories(repo):
    def remember(*args):
        return repo.json("remember", *args)["id"]

    cents = remember("Cart totals are integer cents", "--cite", "cart.py::total", "--tag", "money")
    repo.run("memory", "confirm", cents)
    repo.run("memory", "correct", remember("It runs on MySQL", "--key", "db"), "It runs on SQLite")
    repo.run("memory", "retract", remember("Deploys happen on Fridays"), "-m", "No longer")
    repo.run("curated", "add", "soul", "Say what you did not test")
    repo.run("curated", "add", "memory", "The cart is in cart.py")
    repo.run("purge", remember("A note that had to go"), "--yes")
    remember(f"The hint is {PURGED}")
    repo.run("purge", "--text", PURGED, "--yes")


def _sessions(repo):
    run = Run(repo).send("SessionStart", source="startup").prompt("Fix the cart total in cents.")
    run.shell("pytest -q", 1, "E   KeyError: 'subtotal'\n1 failed")
    repo.write("cart.py", CART.replace("a - b", "a + b"))
    run.tool("Edit", {"file_path": "cart.py", "old_string": "a - b", "new_string": "a + b"})
    run.shell("pytest -q", 0, "1 passed").stop().end()
    repo.run("jobs", "run")
    repo.commit("Fix the total")
    repo.run("feedback", repo.ids("memory", "list", "--tag", "money")[0], "helpful")


def _save(repo, folder):
    reads = [["show", record["id"]] for record in exported(repo)]
    reads += [["conflicts"], ["review", "list"], ["trace", "list"], ["jobs", "list"]]
    reads += [["profile", "show"], ["curated", "list"], ["log", "--limit", "3"]]
    answers = [{"args": args, "json": _timeless(repo.json(*args))} for args in reads]
    answers.append({"args": ["export"], "json": exported(repo)})
    folder.mkdir(parents=True)
    rows = ",\n".join(json.dumps(answer, ensure_ascii=False) for answer in answers)
    (folder / "answers.json").write_text(f"[\n{rows}\n]\n", "utf-8")
    repo.git("bundle", "create", "-q", folder / "repo.bundle", "--branches")
    for name, path in (("private", repo.state / "private.git"), ("personal", personal_dir())):
        Clone(path).git("bundle", "create", "-q", folder / f"{name}.bundle", "--all")
    shutil.copyfile(Path(personal_dir(), "gitmem/clone-id"), folder / "personal-clone-id")
    with closing(sqlite3.connect(repo.state / "state.db")) as db:
        db.execute("VACUUM")
    for file in (file for pattern in _STATE for file in repo.state.glob(pattern)):
        copy = folder / "state" / file.relative_to(repo.state)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def exported(repo):
    return [json.loads(row) for row in repo.run("export").stdout.splitlines()]


def _timeless(value):
    if isinstance(value, dict):
        return {key: _timeless(each) for key, each in value.items() if key not in _BY_THE_CLOCK}
    return [*map(_timeless, value)] if isinstance(value, list) else value


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        isolate(home)  # the clones are in HOME, so that their paths are stored as ~/shop
        os.chdir(home)
        make(target, World(home))
