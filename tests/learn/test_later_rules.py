from itertools import permutations

import pytest

from gitmem.learn.lessons.rule_conflicts import are_in_conflict
from tests.events import write_lines
from tests.learn.scenes import learn, session, texts
from tests.recall.scenes import Listener

YARN, BUN = "Always use yarn for scripts.", "Always use bun for scripts."


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        (YARN, BUN, True),
        ("Always use pip to install packages.", "Use uv, not pip.", True),
        ("Always use pip to install packages.", "Use uv for installing packages.", True),
        ("Always indent with tabs.", "Never use tabs.", True),
        ("Always indent with tabs.", "Always indent with spaces.", True),
        ("Never push to main.", "Push to main directly.", True),
        ("Always wrap lines at 80.", "Always wrap lines at 100.", True),
        ("Always use requests.", "Use httpx instead of requests.", True),
        ("Always use pnpm.", "Always use npm in legacy/.", False),
        ("Always use yarn for scripts.", "Always use npm for publishing.", False),
        ("Always use yarn to run scripts.", "Always use npm to publish.", False),
        ("Always use pnpm.", "Never use npm.", False),
        ("Always use pnpm.", "Use pnpm, not npm.", False),
        ("Always run the tests.", "Always run the linter.", False),
        ("Always write tests.", "Never write flaky tests.", False),
        ("Always commit with tests.", "Never commit without tests.", False),
        ("Always lint before pushing.", "Never lint after pushing.", False),
        ("Always use tabs in Makefiles.", "Never use tabs in YAML.", False),
        ("Always use 4 spaces.", "Never use tabs.", False),
    ],
)
def test_rules_conflict_only_about_the_same_thing(one, other, conflict):
    assert are_in_conflict(one, other) == are_in_conflict(other, one) == conflict


def say(world, repo, day, text):
    row = {"type": "user", "message": {"content": text}, "sessionId": f"day-{day}"}
    row["timestamp"] = f"2026-03-0{day + 1}T09:30:00Z"
    repo.api.import_transcripts("claude-code", write_lines(world.root / f"{day}.jsonl", [row]))
    assert all(job.status == "done" for job in repo.api.jobs.run())


@pytest.mark.parametrize("order", [*permutations(range(3))], ids=str)
@pytest.mark.slow
def test_the_last_word_stands_in_whatever_order_it_is_learned(world, repo, order):
    for day in order:
        say(world, repo, day, (YARN, BUN, YARN)[day])
    assert [(m.text, m.status) for m in repo.api.memories.list()] == [(YARN, "active")]
    assert repo.json("learn", "--all")["records"] == []


def test_a_user_may_go_back_and_forth_in_one_session(repo):
    run = session(repo, prompt=YARN)
    for text in (BUN, YARN, BUN, YARN):
        run.stop().prompt(text)
    assert learn(run) == [YARN]
    heard = Listener(repo, "run-2").start().heard
    assert heard.count(YARN) == 1 and BUN not in heard and "IN DOUBT" not in heard


def test_a_retracted_rule_does_not_come_back_from_an_older_session(world, repo):
    say(world, repo, 0, YARN)
    repo.run("memory", "retract", repo.ids("memory", "list")[0], "--reason", "No longer.")
    say(world, repo, 1, YARN)
    assert texts(repo) == []


@pytest.mark.parametrize("how", ["confirm", "share", "remember"])
def test_a_rule_that_a_user_has_vouched_for_is_only_put_in_doubt(repo, how):
    if how == "remember":
        repo.run("remember", YARN, "--type", "convention")
    else:
        learn(session(repo, prompt=YARN))
        repo.run("memory", how, repo.ids("memory", "list")[0])
    assert learn(session(repo, "run-2", BUN)) == [BUN, YARN]
    assert "IN DOUBT" in Listener(repo, "run-3").start().heard
