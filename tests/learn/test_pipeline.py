import shutil
import subprocess
import sys

import pytest

from tests.events import on_branch, write_lines
from tests.learn.scenes import CART, ERROR, FIX, fix, learn, session, texts
from tests.support import TOKEN, actor, settle


@pytest.mark.slow
def test_a_fix_in_one_clone_is_handed_to_a_run_in_another(pair):
    a, b = pair
    fix(session(a)).stop().end()
    a.push()
    settle(a, b)
    (memory,) = b.json("memory", "list")
    assert (memory["text"], memory["type"], memory["cite"]) == (FIX, "bugfix", ["cart.py:5-5"])
    assert (memory["created_by"], memory["tags"]) == ("agent:claude-code", ["learned"])
    b.write("cart.py", CART)
    run = session(b, "run-2", "Have a look.").shell("python -m pytest", 1, ERROR)
    assert FIX in run.heard and "this checkout, which lacks the fix" in run.heard

    why = b.json("why", memory["id"])
    steps = [(each["command"] or each["paths"], each["exit_code"]) for each in why["evidence"]]
    assert steps == [("pytest -q", 1), (["cart.py"], None), ("pytest -q", 0)]
    assert [each["id"] for each in why["evidence"]] == a.ids(
        "trace", "list", "--view", "tool_calls"
    )
    (observation,) = b.json("observation", "list")
    assert observation["memory"] == memory["id"] and observation["id"] in why["notes"][-1]
    assert b.json("why", observation["id"])["evidence"] == why["evidence"]
    assert "a + b" not in on_branch(b) and "Fix the cart" not in on_branch(b)

    # Doing as it was told makes the second run no witness.
    assert learn(fix(run)) == [FIX]
    assert (len(b.api.events(memory["id"])), b.ids("observation", "list")) == (
        1,
        [observation["id"]],
    )


def test_running_it_again_adds_nothing(repo):
    run = fix(session(repo, prompt="Fix the total. Always use integer cents."))
    assert learn(run) == ["Always use integer cents.", FIX]
    tip = repo.tip()
    (repo.state / "state.db").unlink()
    shutil.rmtree(repo.state / "packets")
    assert [job["kind"] for job in repo.json("jobs", "run")] == ["digest", "learn"]
    assert repo.json("learn", "--all") == {"sessions": 1, "records": [], "unfinished": []}
    assert repo.tip() == tip


def test_two_machines_that_read_one_transcript_make_one_set_of_records(world, pair):
    said = {"type": "user", "message": {"content": "Always round half up."}}
    file = write_lines(world.root / "t.jsonl", [said | {"timestamp": "2026-03-01T09:30:00Z"}])
    for clone in pair:
        clone.run("import", "claude-code", file)
        clone.run("jobs", "run")
    lists = (("memory", "list"), ("observation", "list"), ("summary", "list"))
    before = [pair[0].ids(*words) for words in lists]
    settle(*pair)
    assert all(before) and [pair[1].ids(*words) for words in lists] == before
    assert pair[1].json("conflicts") == []


@pytest.mark.slow
def test_the_same_fix_found_twice_is_one_memory_with_two_witnesses(pair):
    a, b = pair
    b.run("config", "context.auto", "off")
    learn(fix(session(a)))
    learn(fix(session(b, "run-2")))
    a.push()
    settle(a, b)
    learn(fix(session(b, "run-3"), "pytest -x"))
    (memory,) = b.json("memory", "list", "--type", "bugfix")
    assert b.json("conflicts") == [] and memory["current_confidence"] > memory["confidence"]
    assert [each["memory"] for each in b.json("observation", "list", "--type", "fix")] == [
        memory["id"]
    ] * 3


def test_recapturing_a_packet_adds_nothing(repo):
    repo.run("remember", "Always deploy with the blue pipeline.", "--type", "convention")
    repo.run("curated", "add", "soul", "Never push on a Friday.")
    first = session(repo, "run-0", "How do I deploy with the blue pipeline?").heard
    packet, item = first + repo.run("context").stdout, first.splitlines()[3]
    assert "blue pipeline" in item and "Friday" in packet
    run = session(repo, prompt=f"Carry on.\n{packet}").shell("gitmem context", 0, packet)
    run.stop(packet).prompt(item).stop().prompt("Always deploy with the blue pipeline.")
    assert learn(run) == ["Always deploy with the blue pipeline."]
    assert len(repo.api.events(repo.ids("memory", "list")[0])) == 1
    assert repo.json("observation", "list") == []


@pytest.mark.slow
def test_routine_work_gives_one_summary_and_no_memory(repo):
    run = session(repo, prompt="Rename the secret project.").write().shell("pytest", 0, "3 passed")
    run.stop().repo.run("jobs", "run")
    assert learn(run.prompt("Yes, and the other file too.").write("b.py").shell("pytest")) == []
    (summary,), traces = repo.json("summary", "list"), repo.ids("trace", "list")
    assert (summary["first_trace"], summary["last_trace"]) == (traces[0], traces[-1])
    assert (summary["outcome"], summary["version"]) == ("succeeded", 2)
    assert "app.py and b.py" in summary["text"] and "secret project" not in on_branch(repo)
    assert [e["id"] for e in repo.json("why", summary["id"])["episodes"]] == summary["sources"]
    assert repo.ids("recall", "what changed b.py", "--kind", "summary") == [summary["id"]]
    repo.run("outcome", "failed")
    repo.run("jobs", "run")
    assert repo.json("show", summary["id"])["outcome"] == "failed"


def test_reads_learn_nothing_and_the_settings_hold(repo):
    fix(session(repo, prompt="Never use floats for money.")).stop().end()
    assert repo.json("memory", "list") == repo.json("summary", "list") == []
    repo.run("config", "learn.auto", "off")
    repo.run("config", "learn.rules", "off")
    assert repo.json("jobs", "run") == []
    assert FIX[:40] in repo.run("learn").stdout and texts(repo) == [FIX]


@pytest.mark.slow
def test_the_share_setting_bounds_what_is_learned(repo):
    repo.run("config", "share", "none")
    assert learn(fix(session(repo, prompt="Never use floats."))) == []
    repo.run("config", "share", "excerpts")
    assert repo.json("learn", "--all")["records"] == []
    assert learn(fix(session(repo, "run-2"))) == [
        f"{FIX} The edit replaced `return a - b` with `return a + b`."
    ]


def test_secrets_are_not_learned(repo):
    run = session(repo, prompt=f"Always deploy with the token {TOKEN}.")
    run.shell("make deploy", 2, f"error: bad token {TOKEN}").write().shell("make deploy")
    assert len(learn(run)) == 1 and TOKEN.encode() not in repo.every_state_file()


@pytest.mark.slow
@pytest.mark.parametrize("end", ["retract", "purge", "delete"])
def test_what_a_user_took_out_stays_out(repo, end):
    learn(fix(session(repo)))
    (memory,) = repo.json("memory", "list")
    assert repo.ids("recall", "KeyError subtotal", "--kind", "memory,observation") == [memory["id"]]
    assert len(repo.json("recall", "KeyError subtotal", "--kind", "observation")) == 1
    repo.push()
    if end == "delete":
        repo.by_hand({memory["path"]: None})
    else:
        repo.run(*(("memory", "retract") if end == "retract" else ("purge", "--yes")), memory["id"])
    repo.run("learn", "--all")
    assert learn(fix(session(repo, "run-2"))) == []
    assert repo.json("recall", "KeyError subtotal", "--kind", "memory,observation") == []
    assert (b"It passed after" in repo.every_object()) == (end != "purge")


def test_an_observation_is_withdrawn_and_restored_with_its_memory(repo):
    learn(fix(session(repo)))
    (memory,), (observation,) = repo.ids("memory", "list"), repo.ids("observation", "list")
    repo.run("memory", "retract", memory)
    assert observation not in repo.run("search", "subtotal").stdout
    repo.run("revert", memory)
    assert observation in repo.run("search", "subtotal").stdout and texts(repo) == [FIX]


def test_purging_a_session_takes_its_observations_and_summary(repo):
    learn(fix(session(repo)))
    repo.run("purge", "--yes", repo.ids("session", "list")[0])
    assert repo.json("observation", "list") == repo.json("summary", "list") == []


def test_rules_meet_other_memories_as_any_agents_write_does(repo):
    repo.run("config", "context.auto", "off")
    known = repo.json("remember", "Use integer cents", "--type", "convention")["id"]
    tool = repo.json("remember", "Always use npm", "--type", "convention")["id"]
    learn(session(repo, prompt="Always use integer cents. Always use pnpm."))
    assert [event.op for event in repo.api.events(known)] == ["memory.remember", "memory.reinforce"]
    (new,) = repo.json("memory", "list", "--tag", "learned")
    assert (new["status"], new["contradicts"]) == ("conflicted", [tool])

    repo.run("memory", "retract", known)
    repo.run("learn", "--all")
    assert "Always use integer cents." not in texts(repo)
    assert "Always use integer cents." in learn(session(repo, "run-2", "Always use integer cents."))


@pytest.mark.slow
def test_under_review_it_is_proposed_once_it_is_pushed_and_a_rejection_holds(repo):
    repo.run("config", "review", "agents")
    assert learn(fix(session(repo))) == [FIX] and repo.json("review", "list") == []
    repo.push()
    (proposal,) = repo.json("review", "list")
    assert texts(repo) == repo.json("review", "check", proposal["id"]) == []
    (memory,) = repo.ids("memory", "list", env=actor("claude-code"))
    assert "Changed cart.py" in repo.run("review", "show", proposal["id"]).stdout
    repo.run("review", "reject", proposal["id"], memory)
    repo.run("review", "accept", proposal["id"])
    assert repo.json("learn", "--all")["records"] == []
    assert learn(fix(session(repo, "run-3"))) == repo.json("observation", "list") == []
    assert "It passed after" not in repo.git("grep", "-h", "", "gitmem/main")


@pytest.mark.slow
def test_a_worker_that_is_killed_loses_and_doubles_nothing(repo):
    fix(session(repo, prompt="Never use floats.")).stop().end()
    program = (
        "import os, gitmem, gitmem.learn.summaries as summaries\n"
        "summaries.summarise = lambda *_: os.kill(os.getpid(), 9)\n"
        "gitmem.open().jobs.run()"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=repo.path).returncode == -9
    assert [(job["kind"], job["attempts"]) for job in repo.json("jobs", "run")] == [("learn", 2)]
    assert [len(repo.api.events(name)) for name in repo.ids("memory", "list")] == [1, 1]
    assert len(repo.json("summary", "list")) == 1


def test_learned_records_survive_an_export(world, repo):
    learn(fix(session(repo)))
    repo.run("skill", "create", "ship", "-d", "To ship", "--step", "Tag it")
    other, rows = world.repo("other"), repo.run("export").stdout
    other.run("import", "jsonl", other.write("all.jsonl", rows))
    for kind in ("observation", "summary", "skill"):
        assert other.json(kind, "list") == repo.json(kind, "list") != []
