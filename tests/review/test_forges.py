"""`review open` for GitHub and GitLab, with stand-ins for their programs."""

import json
import shutil
import sys

import pytest

from tests.review.scenes import propose
from tests.support import script

# It keeps one request, and answers with the fields that each program has for it.
STAND_IN = """
import json, pathlib, sys
folder, verb = pathlib.Path(__file__).parent, sys.argv[2]
state, url = folder / "state", "https://example.com/team/shop/pull/12"
with open(folder / "calls", "a") as calls:
    print(json.dumps([*sys.argv[1:], sys.stdin.read()]), file=calls)
if verb == "create":
    state.write_text("open")
    print("Creating it\\n" + url)
elif verb == "list":
    print(json.dumps([{"number": 12, "iid": 12, "url": url, "web_url": url}] * state.exists()))
elif verb == "view":
    said = state.read_text()
    print(json.dumps({"state": said.upper() if sys.argv[1] == "pr" else said}))
"""


@pytest.fixture
def programs(world, monkeypatch):
    """A PATH with git alone, so that no real gh or glab is run."""
    folder = world.root / "bin"
    folder.mkdir()
    for name in ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def name_remote(clone, world, url):
    """The remote is still the local one."""
    clone.git("remote", "set-url", "origin", url)
    clone.git("config", f"url.{world.origin.path}.insteadOf", url)


@pytest.mark.parametrize(("forge", "program"), [("github", "gh"), ("gitlab", "glab")])
@pytest.mark.slow
def test_a_request_is_opened_updated_and_seen_to_close(team, world, programs, forge, program):
    a, _ = team
    name_remote(a, world, f"git@{forge}.example.com:team/shop.git")
    script(programs / program, STAND_IN, f"#!{sys.executable}")
    name = propose(a, "Pass --web, never $(id)")["proposal"]
    outcomes = [a.json("review", "open", name) for _ in range(2)]
    assert [each["outcome"] for each in outcomes] == ["created", "updated"]
    calls = [json.loads(row) for row in (programs / "calls").read_text().splitlines()]
    (create,) = (call for call in calls if call[1] == "create")
    assert "--title=Remember: Pass --web, never $(id)" in create
    assert f"https://{forge}.example.com/team/shop" in create
    assert all(end in " ".join(create) for end in ("=gitmem/main", f"/review/{name}", "### Adds"))
    assert propose(a, "Log in UTC")["proposal"] != name
    (programs / "state").write_text("closed")
    assert a.json("sync")["proposals_rejected"] == [name]


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        (
            "https://me:sesame@github.example.com/team/shop.git",
            "https://github.example.com/team/shop/compare/gitmem/main...gitmem/review/rv-",
        ),
        (
            "ssh://git@gitlab.example.com:2222/a/b/shop.git",
            "https://gitlab.example.com/a/b/shop/-/merge_requests/new?merge_request%5Bsource_branch",
        ),
    ],
)
def test_without_the_program_it_prints_the_compare_url(team, world, programs, remote, page):
    a, _ = team
    name_remote(a, world, remote)
    name = propose(a, "Use cents")["proposal"]
    output = a.run("review", "open").output
    assert page in output and "sesame" not in output
    assert name in world.origin.git("branch")


def test_a_failing_program_is_quoted_and_the_branch_stays_pushed(team, world, programs):
    a, _ = team
    name_remote(a, world, "git@github.example.com:team/shop.git")
    script(programs / "gh", "echo 'not logged in' >&2; exit 4")
    propose(a, "Use cents")
    refusal = a.refused("review", "open")
    assert all(words in refusal for words in ("not logged in", "gh auth status", "/compare/"))


def test_a_remote_that_is_a_folder_just_gets_the_branch(team):
    a, _ = team
    assert "no proposal" in a.refused("review", "open")
    propose(a, "Use cents")
    assert [(each["outcome"], each["url"]) for each in a.json("review", "open")] == [("pushed", "")]
