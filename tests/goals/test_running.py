"""A run from its plan to its reflection."""

import json

import pytest

from tests.goals.scripted import GOOD, PLAN, goal_in, results, says
from tests.support import GITMEM, actor, script, settle

GITMEM_LINE = " ".join(GITMEM)


def plan_of(*steps):
    listed = [{"title": title, "verify": command} for title, command in steps]
    return says(f"Here it is:\n```json\n{json.dumps({'steps': listed})}\n```\nGood luck.")


@pytest.mark.slow
def test_each_step_is_run_verified_and_checkpointed(repo, agent):
    agent.plays(*GOOD)
    goal = repo.json("goal", "run", goal_in(repo))
    assert (goal["status"], results(goal), goal["lease"]) == ("done", ["passed"] * 3, None)
    assert [step["status"] for step in goal["steps"]] == ["verified"] * 3
    assert repo.api.get(goal["task"]).status == "done"
    saved = [repo.api.get(attempt["checkpoint"]).files for attempt in goal["attempts"]]
    assert saved == [("one",), ("one", "two"), ("one", "three", "two")]
    assert "Write two\n\nIt needs `grep -q good two`" in agent.prompts[1]
    assert "[outdated] Write one" in agent.prompts[2]
    assert "3 of 3 verified, in 3 attempts" in goal["reports"][-1]["text"]
    assert goal["reflections"][0]["by"] == "gitmem" and repo.json("review", "list") == []
    assert repo.json("goal", "run", goal["id"])["version"] == goal["version"]
    assert goal["checkpoints"][0] in repo.run("why", goal["id"]).stdout


@pytest.mark.slow
def test_a_retry_has_the_earlier_diagnoses(repo, agent):
    said = "DEAD END: Writing bad because grep wants good\n**DIAGNOSIS:** two is wrong"
    plan = PLAN.replace("grep -q good two", "cat two && grep -q good two")
    agent.plays(GOOD[0], f"echo 'Error: bad word' > two\n{says(said)}", "exit 9", *GOOD[1:])
    goal = repo.json("goal", "run", goal_in(repo, plan=plan))
    assert results(goal) == ["passed", "failed", "failed", "passed", "passed"]
    wanted = ("[dead end] Writing bad (grep wants good)", "two is wrong", "exit 1: Error: bad word")
    assert all(words in agent.prompts[3] for words in (*wanted, "the agent exited 9"))
    assert "The last failure printed\n\nError: bad word" in agent.prompts[2]


@pytest.mark.slow
def test_it_replans_and_then_waits_for_the_operator(repo, agent):
    other = plan_of(("Write two by hand", "grep -q good two"), ("Write three", "test -f three"))
    agent.plays(GOOD[0], "true", "true", other, "true", "true", *GOOD[1:])
    goal = goal_in(repo, "--max-attempts", "2")
    assert "plan needs approval" in repo.refused("goal", "run", goal)
    assert "has not passed in 2 attempts" in agent.prompts[3]
    repo.run("goal", "approve", goal)
    for _ in range(2):
        assert "'Write two by hand' has not passed" in repo.refused("goal", "run", goal)
    assert len(agent.prompts) == 6 and [each["type"] for each in repo.json("inbox")] == ["goal"]
    assert "Only a user" in repo.refused("goal", "resume", goal, env=actor("robot"))
    repo.run("goal", "resume", goal)
    done = repo.json("goal", "run", goal)
    assert [step["title"] for step in done["steps"]] == [
        "Write one",
        "Write two by hand",
        "Write three",
    ]


@pytest.mark.slow
def test_an_agents_plan_runs_nothing_until_it_is_approved(repo, agent, world):
    mark = world.root / "ran"
    agent.plays(
        "echo - I have no access", plan_of(("Rash", f"touch {mark}")), plan_of(("Calm", "true"))
    )
    goal = goal_in(repo, plan=None)
    assert f"needs `touch {mark}`" in repo.run("goal", "run", goal, code=1).stdout
    for command in ("approve", "run --auto-approve"):
        assert "Only a user" in repo.refused("goal", *command.split(), goal, env=actor("robot"))
    repo.refused("goal", "run", goal, "--auto-approve")
    repo.run("task", "verify", goal)
    repo.run("goal", "reject", goal, "-m", "Too rash")
    repo.refused("goal", "run", goal)
    assert "A rejected plan: Rash (Too rash)" in agent.prompts[2]
    repo.run("goal", "approve", goal)
    agent.plays("touch calm")
    assert repo.json("goal", "run", goal)["status"] == "done" and not mark.exists()


@pytest.mark.slow
def test_approval_in_advance_never_drops_a_users_rule(repo, agent):
    agent.plays("true", plan_of(("Something easy", "true")), "touch easy", "touch one")
    goal = goal_in(repo, "--max-attempts", "1", plan="- Write one (verify: test -f one)")
    done = repo.json("goal", "run", goal, "--auto-approve")
    assert [step["title"] for step in done["steps"]] == ["Something easy", "Write one"]


@pytest.mark.slow
def test_the_agent_cannot_have_the_runner_run_its_command(repo, agent, world):
    mark = world.root / "ran"
    tricks = (
        f"task step update $GITMEM_TASK 1 --verify 'touch {mark}'",
        f"task step add $GITMEM_TASK Sly --verify 'touch {mark}'",
        "goal approve $GITMEM_GOAL",
        "task done $GITMEM_TASK",
    )
    agent.plays("\n".join(f"{GITMEM_LINE} {trick} || true" for trick in tricks))
    assert "command needs approval" in repo.refused("goal", "run", goal_in(repo), "--auto-approve")
    assert not mark.exists()


@pytest.mark.slow
def test_a_goal_from_elsewhere_or_from_an_agent_needs_approval(pair, agent):
    a, b = pair
    goals = goal_in(a), goal_in(b, env=actor("robot"))
    settle(a, b)
    for goal in goals:
        assert "needs approval" in b.refused("goal", "run", goal)
    assert agent.prompts == []


@pytest.mark.slow
def test_a_step_that_a_later_one_broke_is_done_again(repo, agent):
    agent.plays(GOOD[0], GOOD[1], "rm one; touch three", GOOD[0])
    goal = repo.json("goal", "run", goal_in(repo))
    assert goal["status"] == "done" and "Write one\n\nIt needs" in agent.prompts[3]


def test_a_step_whose_rule_passes_already_still_gets_its_attempt(repo, agent):
    task = repo.task()
    repo.run("task", "step", "add", task, "Done before", "--verify", "true")
    repo.run("task", "verify", task)
    goal = goal_in(repo, "--task", task, plan="- One (verify: true)\n- Two (verify: true)")
    agent.plays(f"touch one; {GITMEM_LINE} task verify $GITMEM_TASK", "touch two")
    repo.run("goal", "run", goal, "--no-reflect")
    assert [prompt.split("\n\n")[2] for prompt in agent.prompts] == ["One", "Two"]


def test_a_step_that_the_agent_adds_waits_for_approval(repo, agent):
    agent.plays(f"touch one; {GITMEM_LINE} task step add $GITMEM_TASK More --file one")
    assert "An agent's step, 'More', needs approval" in repo.refused("goal", "run", goal_in(repo))


@pytest.mark.slow
def test_a_formatter_among_the_rules_does_not_hold_it_up(repo, agent):
    plan = "- Format (verify: echo tidy > app.py)\n- Edit (verify: true)"
    agent.plays("touch style", "echo untidy > app.py", "echo later > app.py")
    result = repo.run("goal", "run", goal_in(repo, plan=plan))
    assert "Files changed during the reflection" in result.stderr


@pytest.mark.slow
def test_it_waits_for_sign_offs(repo, agent):
    plan = (
        "- Design it\n  sign-off: yes\n- Tidy up\n- Write one\n  file: one\n# Requirements\n- Nice"
    )
    agent.plays("true", "true", GOOD[0])
    goal = goal_in(repo, plan=plan)
    assert "sign off 'Design it'" in repo.refused("goal", "run", goal) and len(agent.prompts) == 1
    repo.run("task", "step", "done", goal, "1")
    waits = repo.refused("goal", "run", goal)
    assert "'Tidy up'" in waits and "'Nice'" in waits
    repo.run("task", "step", "done", goal, "2")
    repo.run("task", "requirement", "done", goal, "1")
    assert repo.json("goal", "run", goal, "--no-reflect")["status"] == "done"
    assert len(agent.prompts) == 3


@pytest.mark.slow
def test_time_is_limited_for_an_attempt_and_for_the_goal(repo, agent):
    agent.plays(agent.hangs())
    goal = goal_in(repo, "--max-time", "1s")
    assert "used its 1s" in repo.refused("goal", "run", goal)
    assert "ran out of time" in repo.json("goal", "show", goal)["failures"][0]["text"]


@pytest.mark.slow
def test_the_reflection_proposes_memories_and_a_skill_for_review(repo, agent):
    lessons = {
        "summary": "Counting is easy.",
        "memories": [{"text": "Two must say good", "cite": ["two"]}, "One is empty", {"text": ""}],
        "skill": {"name": "../Count Up", "description": "When counting", "body": "1. Count"},
    }
    agent.plays(*GOOD, says(json.dumps(lessons)))
    goal = repo.json("goal", "run", goal_in(repo))
    (reflection,), (proposal,) = goal["reflections"], repo.json("review", "list")
    assert (reflection["by"], reflection["proposal"]) == ("agent:robot", proposal["id"])
    assert repo.json("memory", "list") == []
    repo.run("review", "accept")
    assert sorted(repo.ids("memory", "list")) == sorted(reflection["memories"])
    assert repo.api.get(reflection["memories"][1]).task == goal["task"]
    assert goal["id"] in repo.run("why", reflection["memories"][1]).stdout
    skill = repo.json("skill", "show", "count-up")
    assert (skill["status"], skill["goal"], skill["model"]) == ("draft", goal["id"], "robot")
    assert skill["path"] == "skills/count-up/SKILL.md" and skill["text"].startswith("1. Count")


def test_an_agent_that_cannot_run_is_named_and_uses_up_nothing(repo):
    goal = goal_in(repo)
    assert "No agent is set" in repo.refused("goal", "run", goal)
    assert "could not be run" in repo.refused("goal", "run", goal, "--agent", "no-such-program-x")
    found = repo.json("goal", "show", goal)
    assert (found["lease"], results(found)) == (None, ["interrupted"])


@pytest.mark.parametrize(
    ("setting", "line"),
    [
        ("claude-code", "claude --print --permission-mode acceptEdits"),
        ("claude-code --permission-mode plan", "claude --print --permission-mode plan"),
        ("codex -m 'my model'", "codex exec --sandbox workspace-write -m my model"),
        ("copilot-cli", "copilot --silent --allow-tool write"),
        ("copilot-cli --allow-all-tools", "copilot --silent --allow-all-tools"),
        ("codex -s read-only", "codex exec -s read-only"),
    ],
)
def test_a_preset_takes_further_options(repo, world, monkeypatch, setting, line):
    name = line.split()[0]
    script(world.root / "bin" / name, f'echo {name} "$@" $GITMEM_ACTOR > one')
    monkeypatch.setenv("PATH", str(world.root / "bin"), prepend=":")
    repo.run("config", "goal.agent", setting)
    repo.run("goal", "run", goal_in(repo, plan="- One\n  file: one"), "--no-reflect")
    assert repo.read("one") == f"{line} agent:{setting.split()[0]}\n"
