"""A memory's episode and evidence are found without reading its whole session."""

import pytest

from gitmem.sessions import timeline
from tests.events import Run

AGENT = {"GITMEM_ACTOR": "agent:claude-code"}


def remember(repo, **env):
    """Return the new memory's episode, and the commands among its evidence."""
    made = repo.json("remember", "Totals are kept in cents.", env=AGENT | env)
    (event,) = repo.json("memory", "show", made["id"])["events"]
    return event["episode"], [each["command"] for each in event["evidence"]]


def record_turn(repo):
    repo.run("episode", "list")


def bookmarks(repo):
    return [*repo.state.glob("ledger/notes/*.bookmark")]


@pytest.mark.parametrize(
    ("code", "prompt", "earlier", "env"),
    [
        (0, "Also round the total", ["pytest"], {"GITMEM_SESSION": "run-1"}),
        (0, "Write installation docs for the README", [], {}),
        (1, "Try again.", [], {"GITMEM_SESSION": "run-1"}),
    ],
)
def test_a_bookmark_gives_the_episode_that_is_recorded_later(
    repo, monkeypatch, code, prompt, earlier, env
):
    run = Run(repo).prompt("Fix the cart total.").shell("pytest", code).stop()
    record_turn(repo)
    run.prompt(prompt).shell("ls")
    with monkeypatch.context() as patched:
        patched.delattr(timeline, "load")
        episode, commands = remember(repo, **env)
    run.stop()
    episodes = [each["id"] for each in repo.json("episode", "list")]
    assert (episode, len(episodes)) == (episodes[0], 1 if earlier else 2)
    assert commands == ["", *earlier, "ls"]


def test_a_second_prompt_or_a_damaged_bookmark_takes_a_full_reading(repo):
    run = Run(repo).fix()
    record_turn(repo)
    run.prompt("Also round it").prompt("New task: cart badges")
    for number in range(7):
        run.shell(f"make step{number}")
    episode, commands = remember(repo)
    assert commands == ["", *(f"make step{number}" for number in range(2, 7))]
    for content in (bookmarks(repo)[0].read_text(), "[1, 2"):
        bookmarks(repo)[0].write_text(content)
        made = repo.json("remember", f"It has {len(content)} parts: {content[3:30]}", env=AGENT)
        assert repo.json("memory", "show", made["id"])["events"][-1]["episode"] == episode
    run.stop()
    assert repo.json("episode", "list")[0]["id"] == episode


def test_a_purge_takes_the_bookmark_with_it(repo):
    Run(repo).prompt("Log in with Walrus-Kelp-9931").shell("ls").stop()
    record_turn(repo)
    assert "walru" in bookmarks(repo)[0].read_text()
    repo.run("purge", "Walrus-Kelp-9931", "--yes")
    assert not any("walru" in file.read_text() for file in bookmarks(repo))
