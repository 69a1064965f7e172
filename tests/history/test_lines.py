"""`why` on a file: each line with its commit, prompts and memories."""

import pytest

from gitmem.git import history
from tests.events import Run
from tests.past_work.scenes import Transcript
from tests.support import settle

pytestmark = pytest.mark.slow

CART = "def total(items):\n    return sum(items)\n\n\ndef tax(cents):\n    return cents // 5\n"
FLOOR = "    return max(sum(items), 0)  # never negative"
RATE = "    return round(cents * rate_of_region())"
NO_HOOKS = {"GIT_CONFIG_PARAMETERS": "'core.hooksPath=/dev/null'"}


def reasons(repo, subject):
    """Return each stretch's lines, commit, prompts and memories."""
    return [
        (
            (each["first"], each["last"]),
            each["commit"] and each["commit"]["subject"],
            [(p["agent"], p["text"], p["wrote_them"]) for p in each["prompts"]],
            [memory["id"] for memory in each["memories"]],
        )
        for each in repo.json("why", subject)["stretches"]
    ]


def test_two_turns_in_one_commit_each_get_their_own_lines(repo):
    repo.commit("Add the cart", {"cart.py": CART})
    run = Run(repo).prompt("Stop at zero.").edit("cart.py", "    return sum(items)", FLOOR).stop()
    run.prompt("Tax by region.").edit("cart.py", "    return cents // 5", RATE).stop()
    assert reasons(repo, "cart.py:2") == [
        ((2, 2), None, [("claude-code", "Stop at zero.", True)], [])
    ]
    repo.commit("Mend the sums")
    memory = repo.api.memories.remember("Tax is in cents", cite=["cart.py:5-5"]).id
    repo.write("cart.py", repo.read("cart.py") + "# by hand\x1b[2J\n")
    assert reasons(repo, "cart.py") == [
        ((1, 1), "Add the cart", [], []),
        ((2, 2), "Mend the sums", [("claude-code", "Stop at zero.", True)], []),
        ((3, 4), "Add the cart", [], []),
        ((5, 5), "Add the cart", [], [memory]),
        ((6, 6), "Mend the sums", [("claude-code", "Tax by region.", True)], []),
        ((7, 7), None, [], []),
    ]
    text = repo.run("why", "cart.py").stdout
    assert f'claude-code: "Stop at zero."\n  2 | {FLOOR}' in text
    assert "uncommitted\n  7 | # by hand\\x1b[2J" in text


def test_an_imported_session_is_behind_a_commit_that_no_hook_saw(repo):
    repo.commit("Add the cart", {"cart.py": CART}, env=NO_HOOKS)
    edit = {"file_path": str(repo.path / "cart.py"), "old_string": "x", "new_string": FLOOR}
    said = Transcript(repo).user("Stop at zero.").call("Edit", edit).agent("Done.")
    mended = CART.replace("    return sum(items)", FLOOR).replace("// 5", "// 4")
    commit = repo.commit("Mend it", {"cart.py": mended}, env=NO_HOOKS)
    repo.git("mv", "cart.py", "basket.py")
    repo.commit("Rename it", env=NO_HOOKS)
    repo.run("import", "claude-code", said.path)
    assert reasons(repo, "basket.py:2") == [
        ((2, 2), "Mend it", [("claude-code", "Stop at zero.", True)], [])
    ]
    assert reasons(repo, "basket.py:6")[0][2] == [("claude-code", "Stop at zero.", False)]
    why = repo.json("why", commit)
    assert [each["excerpt"] for each in why["prompts"]] == ["Stop at zero."]
    assert why["checkpoints"] == [] and why["commits"][0]["subject"] == "Mend it"


def test_a_teammate_gets_the_agent_but_not_the_private_prompt(pair):
    a, b = pair
    Run(a).prompt("Stop at zero.").write("cart.py", CART).shell("pytest", 0, "1 passed").stop()
    a.push("Add the cart")
    settle(a, b)
    b.git("pull", "-q", "origin", a.git("branch", "--show-current"))
    assert reasons(b, "cart.py") == [((1, 6), "Add the cart", [("claude-code", "", False)], [])]


def test_a_missing_list_of_ignored_revisions_does_not_make_lines_uncommitted(repo):
    repo.commit("Add the cart", {"cart.py": CART})
    repo.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    assert reasons(repo, "cart.py") == [((1, 6), "Add the cart", [], [])]


def test_odd_files(repo):
    repo.commit("Add them", {"empty": "", "dos é.txt": b"a\r\nb\rc\r\n", "logo.png": b"\x89\0"})
    repo.write("new.py", "x = 1")
    assert reasons(repo, "empty") == []
    assert repo.api.why("dos é.txt").stretches[0].text == ["a", "b\rc"]
    assert reasons(repo, "new.py") == [((1, 1), None, [], [])]
    assert "it is not text" in repo.run("why", "logo.png").stdout


def test_secrets_are_not_printed(repo):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAx7Zk\n-----END RSA PRIVATE KEY-----\n"
    repo.commit("Oops", {".env": "PASS=hunter22\n", "a.py": f"T = '{token}'\n", "b.txt": key})
    for path, secret in ((".env", "hunter22"), ("a.py", token), ("b.txt", "MIIEow")):
        text = repo.run("why", path).stdout
        assert "Oops" in text and secret not in text + repo.run("why", path, "--json").stdout


def test_a_blame_is_made_again_only_when_it_could_differ(repo, monkeypatch):
    def subjects():
        return [each.commit and each.commit.subject for each in repo.api.why("cart.py:2").stretches]

    repo.commit("Add the cart", {"cart.py": CART})
    assert subjects() == ["Add the cart"]
    with monkeypatch.context() as patched:
        patched.delattr(history, "blame")
        repo.task()
        assert subjects() == ["Add the cart"]
    repo.write("cart.py", CART.replace("sum(items)", "sum(all_items)"))
    assert subjects() == [None]
    renaming = repo.commit("Rename")
    assert subjects() == ["Rename"]
    repo.git("config", "blame.ignoreRevsFile", ".git/skipped")
    repo.write(".git/skipped", "")
    assert subjects() == ["Rename"]
    repo.write(".git/skipped", f"{renaming}\n")
    assert subjects() == ["Add the cart"]
