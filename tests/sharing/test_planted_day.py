"""A day of work, full of words that are not for the team, goes through every way out."""

import pytest

from tests.events import Run, stored
from tests.sharing.scenes import RULE, words_on
from tests.support import OWN_REMOTE, TOKEN, actor, script

PLANTED = (
    *("Wibblecorp", "promptsecret", "answersecret", "outputsecret", "pastedsecret"),
    *("Frobnitz", "Quuxly", "Zorblax", "scratchsecret", "stashsecret", "droppedsecret"),
    *("deploykey", "203.0.113.7", "rootlogin", "/home/devsecret", "dbsecret", "grepsecret"),
    *("netrcsecret", "envsecret", "excludedsecret", "goalsecret", TOKEN),
)
FLAKY_AGENT = """echo goalsecret
[ -f "$0.ran" ] || { touch "$0.ran"; echo "Error: no /home/devsecret/.config" >&2; exit 1; }
echo done > done.txt"""


def work_in_private(clone):
    clone.git("switch", "-qc", "acquire-Zorblax")
    clone.commit("Draft the Frobnitz termination", {"layoffs-Quuxly.py": "x = 1\n"})
    run = Run(clone, "morning").prompt(f"Look at promptsecret with {TOKEN} now. {RULE}")
    run.shell("ssh -i ~/.ssh/deploykey rootlogin@203.0.113.7 'ls /srv'", output="outputsecret")
    run.shell("cat /home/devsecret/notes/plan.md").shell("grep -rn grepsecret .")
    run.tool("WebFetch", {"url": "https://example.com/pastedsecret"}, "pastedsecret")
    run.shell("pytest layoffs-Quuxly.py", 1, "E   KeyError: 'Frobnitz'\n1 failed")
    run.write("layoffs-Quuxly.py", "x = 2\n").shell("pytest layoffs-Quuxly.py", 0, "1 passed")
    run.write("scratchsecret.txt").stop("It was answersecret.")
    clone.run("remember", "Totals are in cents", env=actor("claude-code", "morning"))
    run.end()
    clone.run("checkpoint", "-m", "Before lunch")
    clone.commit("Frobnitz, again")
    clone.git("commit", "-q", "--amend", "-m", "Frobnitz, amended")
    clone.git("switch", "-q", "main")


def work_for_the_team(clone):
    clone.commit("A droppedsecret idea", {"droppedsecret.py": "y\n"})
    clone.git("reset", "-q", "--hard", "HEAD~")
    clone.write("stashsecret.txt", "z")
    clone.git("stash", "-qu")
    run = Run(clone, "afternoon").prompt("Fix the cart total, as promptsecret asked.")
    check = "PGHOST=dbsecret.internal pytest"
    run.shell(check, 1, "E   OSError: /home/devsecret/.cache is missing\n1 failed")
    run.write("app.py", "fixed\n").shell(check, 0, "1 passed")
    run.shell("scp app.py rootlogin@203.0.113.7:/srv").stop("Done: answersecret.").end()
    clone.push("Round totals half up")


def hand_off(clone):
    task = clone.task("Add discounts")
    check = script(clone.path.parent / "check", "echo 'Error: no /home/devsecret/x'; exit 1")
    clone.run("task", "step", "add", task, "Check it", "--verify", check)
    clone.run("task", "verify", task, code=1)
    clone.write("discounts.py", "RATE = 5\n")
    clone.write("notes.md", "excludedsecret\n")
    clone.write(".netrc", "machine h login me password netrcsecret\n")
    clone.write("prod.env", "DB_PASS=envsecret\n")
    assert ".netrc" in clone.refused("handoff", task, "--to", "b")
    excluded = (word for name in (".netrc", "prod.env", "notes.md") for word in ("--exclude", name))
    clone.run("handoff", task, "--to", "b", *excluded)
    (clone.path / "notes.md").unlink()


def run_a_goal(world, clone):
    agent = script(world.root / "agent", FLAKY_AGENT)
    plan = world.root / "plan.md"
    plan.write_text("# Finish\n\n1. Write the file\n   file: done.txt\n")
    goal = clone.json("goal", "create", "Finish", "--plan", plan)["id"]
    clone.run("goal", "run", goal, "--agent", agent, "--sync")


@pytest.mark.parametrize("review", ["off", pytest.param("agents", marks=pytest.mark.slow)])
def test_no_private_word_is_in_any_object_on_the_remote(world, review):
    a, b = world.clones("a", "b")
    a.run("config", "review", review)
    traces, mine = (world.empty(name, "--bare") for name in ("traces.git", "mine.git"))
    a.run("config", "traces.remote", traces.path)
    a.run("--global", "config", OWN_REMOTE, mine.path)
    work_in_private(a)
    a.run("sync", "--allow-first-branch")
    work_for_the_team(a)
    a.run("remember", "Discounts never stack", "--propose")
    a.run("review", "open")
    hand_off(a)
    run_a_goal(world, a)
    a.run("config", "sync.auto", "on")
    assert a.spawn("sync", "--background").wait() == 0
    a.run("config", "sync.auto", "off")
    a.git("push", "-q", "origin", "gitmem/main")
    a.run("sync")
    a.git("branch", "-qD", "acquire-Zorblax")
    a.git("stash", "drop", "-q")
    a.git("push", "-q", "--all", "origin")
    mirror = world.empty("mirror.git", "--bare")
    a.git("push", "-q", "--mirror", mirror.path)

    assert words_on(world.origin, *PLANTED) == words_on(mirror, *PLANTED) == []
    for own in (traces, mine):  # these were named for what is private, but get no secret
        assert words_on(own, "Wibblecorp", TOKEN, "netrcsecret", "envsecret") == ["Wibblecorp"]
    meant = ("Round totals half up", "Totals are in cents", "Discounts never stack", "RATE = 5")
    assert words_on(world.origin, *meant, "PGHOST=[host] pytest") == [
        *meant,
        "PGHOST=[host] pytest",
    ]
    for word in ("Wibblecorp", "Frobnitz", "Quuxly", "Zorblax", "droppedsecret"):
        assert word in stored(a)
    b.run("sync")
    for clone in (a, b):
        assert [each for each in clone.json("doctor") if each["level"] != "ok"] == []
