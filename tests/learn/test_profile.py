import os
import pty
import subprocess

import pytest

from tests.events import on_branch
from tests.learn.scenes import learn, session
from tests.support import GITMEM, actor

HABITS = "Too verbose. No, use pnpm. Undo that. I didn't ask for a refactor."


def fields(repo, **options):
    found = repo.json("profile", "show", **options)["fields"]
    return {each["field"]: (each["value"], each["source"], each["confidence"]) for each in found}


def page(repo, **options):
    return [each["text"] for each in repo.json("curated", "list", "user", **options)]


def test_a_field_has_its_source_and_history_and_follows_its_user(world, repo):
    assert repo.json("profile", "show") == {"consent": False, "fields": []}
    repo.run("curated", "add", "user", "Works in the evening.")
    repo.run("profile", "onboard", "--answer", "verbosity=detailed", "--answer", "name=")
    world.here.run("profile", "set", "Tools.Python", "uv")
    repo.run("profile", "set", "verbosity", "concise")
    other = world.repo("other")
    assert fields(other) == {
        "tools.python": ("uv", "explicit", 1),
        "verbosity": ("concise", "explicit", 1),
    }
    assert page(other) == ["Works in the evening.", "Verbosity: concise", "Tools (python): uv"]
    assert "Verbosity: concise" in other.run("context").stdout and "concise" not in on_branch(repo)

    other.run("profile", "forget", "verbosity")
    assert page(repo) == ["Works in the evening.", "Tools (python): uv"]
    history = [(e["value"], e["source"]) for e in repo.json("profile", "history", "verbosity")]
    assert history == [("detailed", "onboarding"), ("concise", "explicit"), ("", "explicit")]


def test_bad_input_is_refused_and_changes_nothing(repo):
    assert "has no colour" in repo.refused("profile", "forget", "colour")
    assert "short name" in repo.refused("profile", "set", "../x", "y")
    assert "from 1 to 300" in repo.refused("profile", "set", "role", " ")
    repo.run("config", "limit.user", "40")
    assert "over its limit" in repo.refused("profile", "set", "role", "x" * 50)
    assert fields(repo) == {} and "nothing is asked" in repo.run("profile", "onboard").stderr


@pytest.mark.slow
def test_behaviour_counts_only_with_consent_and_never_beats_a_users_word(repo):
    repo.run("profile", "set", "verbosity", "detailed")
    learn(session(repo, "before", HABITS))
    assert [*fields(repo)] == ["verbosity"]
    assert "Only a user" in repo.refused("profile", "consent", "on", env=actor("codex"))
    repo.run("profile", "consent", "on")
    learn(session(repo, "first", HABITS).shell("cat notes", 0, "Stop adding comments."))
    assert fields(repo)["tools.javascript"] == ("pnpm", "inferred", 0.4)
    assert [*fields(repo)] == ["corrections.scope", "reverts", "tools.javascript", "verbosity"]
    assert page(repo) == ["Verbosity: detailed"]

    repo.run("profile", "forget", "reverts")
    learn(session(repo, "second", HABITS))
    repo.run("learn", repo.ids("session", "list")[0])
    assert fields(repo)["tools.javascript"] == ("pnpm", "inferred", 0.64)
    assert page(repo) == [
        "Verbosity: detailed",
        "Corrections (scope): wants only the change that was asked for (inferred)",
        "Tools (javascript): pnpm (inferred)",
    ]
    repo.run("profile", "consent", "off")
    assert (page(repo), [*fields(repo)]) == (["Verbosity: detailed"], ["verbosity"])


def test_an_agents_word_gives_way_to_its_users(repo):
    agent = {"env": actor("codex")}
    repo.run("profile", "set", "role", "designer", **agent)
    assert page(repo) == ["Role: designer (noted by an agent)"]
    repo.run("profile", "set", "role", "tester")
    assert "own value" in repo.run("profile", "set", "role", "manager", **agent).stderr
    assert "cannot change" in repo.refused("profile", "forget", "role", **agent)
    assert page(repo) == ["Role: tester"]


@pytest.mark.slow
@pytest.mark.parametrize("values", [("concise", "detailed"), ("detailed", "concise")])
def test_it_travels_between_machines_through_a_personal_remote(world, repo, values):
    remote = world.empty("personal.git", "--bare", "--object-format=sha1").path
    homes = [{"env": {"XDG_DATA_HOME": str(world.root / name)}} for name in ("one", "two")]
    for home, verbosity, consent in zip(homes, values, ("on", "off"), strict=True):
        repo.run("config", "--global", "sync.remote", remote, **home)
        repo.run("profile", "set", "verbosity", verbosity, **home)
        repo.run("profile", "set", consent, "yes", **home)
        repo.run("profile", "consent", consent, **home)
    for home in (*homes, homes[0]):
        repo.run("sync", "--global", **home)
    first, second = (repo.json("profile", "show", **home) for home in homes)
    assert first == second and not first["consent"] and len(first["fields"][2]["conflicts"]) == 1
    lines = ["Off: yes", "On: yes", f"Verbosity: {first['fields'][2]['value']}"]
    assert sorted(page(repo, **homes[0])) == sorted(page(repo, **homes[1])) == lines
    repo.run("profile", "set", "verbosity", "normal", **homes[0])
    assert repo.json("--global", "conflicts", **homes[0]) == []


def test_onboarding_asks_on_a_terminal_and_any_question_can_be_skipped(repo):
    screen, terminal = pty.openpty()
    os.write(screen, b"\ntester\nconcise\n\n\n\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    subprocess.run(
        [*GITMEM, "profile", "onboard"], cwd=repo.path, timeout=60, check=True, **streams
    )
    os.close(terminal)
    os.close(screen)
    assert fields(repo) == {
        "role": ("tester", "onboarding", 1),
        "verbosity": ("concise", "onboarding", 1),
    }
    assert not repo.json("profile", "consent")["consent"]
