"""File systems that ignore case, as macOS's does. To run these, give pytest a --basetemp on one."""

import pytest

from tests.support import actor, settle


@pytest.fixture(autouse=True)
def ignoring_case(tmp_path):
    (tmp_path / "probe").touch()
    if not (tmp_path / "PROBE").exists():
        pytest.skip("this file system tells upper case from lower")


def test_a_citation_has_the_spelling_that_teammates_have(repo):
    repo.commit("Add the cart", {"src/Cärt.py": "def total():\n    return 1\n"})
    memory = repo.json("remember", "The total is one", "--cite", "SRC/cÄrt.py::total")
    assert memory["cite"] == ["src/Cärt.py::total"]


def test_actors_that_differ_by_case_keep_their_proposals_apart(repo):
    texts = {"Bot": "Apples are red.", "bot": "Trains run late."}
    for name, text in texts.items():
        repo.run("remember", "--propose", text, env=actor(name))
    for name, text in texts.items():
        assert [each["text"] for each in repo.json("memory", "list", env=actor(name))] == [text]


def test_a_restore_keeps_a_file_that_was_renamed_only_in_case(pair):
    a, b = pair
    a.git("mv", "README", "Readme")
    a.run("handoff", a.task(), "--to", "b")
    settle(a, b)
    b.run("resume", "--restore")
    assert b.path / "Readme" in b.path.iterdir() and b.read("Readme") == "hello\n"
