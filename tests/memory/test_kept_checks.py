"""A kept check of a citation is what a new one would be, and is not made twice."""

import time

import pytest

from gitmem.memory import code_state
from gitmem.memory.citations import Citations
from gitmem.memory.kept_checks import KeptChecks
from gitmem.records.memory import Memory

TAX = (
    "def tax(amount):\n    percentage = lookup_rate(amount)\n    return amount * percentage / 100\n"
)
OTHER = "def greet(name):\n    print(name)\n"


@pytest.fixture(autouse=True)
def exact_clock(monkeypatch):
    """Trust the times of files that have just been written, or nothing would be kept."""
    monkeypatch.setattr(code_state, "_COARSE_CLOCK", 0)


@pytest.fixture
def cited(repo):
    repo.commit(files={"cart.py": f"{OTHER}\n\n{TAX}"})
    return repo.api.memories.remember("Tax is looked up", cite=["cart.py::tax"]).id


def state(repo, name):
    store = repo.api._store
    memory, events = store.index.find(Memory, name), store.index.events(name)
    (kept,) = KeptChecks(store).of([name])[name]
    assert [kept] == KeptChecks(store).of()[name] == Citations(store).check(memory, events)
    return kept.freshness, kept.place.partition(":")[0]


def test_it_follows_the_code_through_the_checkout(repo, cited):
    assert state(repo, cited) == ("fresh", "cart.py")
    repo.write("cart.py", f"{OTHER}\n\n{TAX.replace('100', '10')}")
    assert state(repo, cited) == ("changed", "cart.py")
    repo.commit(files={"cart.py": OTHER})
    assert state(repo, cited) == ("missing", "")
    repo.write("rates.py", TAX)
    assert state(repo, cited) == ("moved", "rates.py")
    (repo.path / "rates.py").unlink()
    assert state(repo, cited) == ("missing", "")
    repo.commit(files={"taxes.py": TAX})
    assert state(repo, cited) == ("moved", "taxes.py")


def test_it_follows_the_branches(repo):
    repo.commit(files={"cart.py": OTHER})
    repo.git("switch", "-c", "taxes")
    repo.commit(files={"cart.py": f"{OTHER}\n\n{TAX}"})
    name, tip = (
        repo.api.memories.remember("Tax", cite=["cart.py::tax"]).id,
        repo.git("rev-parse", "@"),
    )
    repo.git("switch", "-")
    assert state(repo, name) == ("ahead", "")
    repo.git("branch", "-D", "taxes")
    assert state(repo, name) == ("missing", "")
    repo.git("branch", "again", tip.strip())
    assert state(repo, name) == ("ahead", "")


def test_it_follows_the_memory_and_a_file_that_git_ignores(repo, cited):
    repo.write(".gitignore", "local.py\n")
    repo.write("local.py", TAX)
    name = repo.api.memories.remember("Ours differs", cite=["local.py"]).id
    assert state(repo, name) == ("fresh", "local.py")
    repo.write("local.py", OTHER)
    assert state(repo, name) == ("changed", "local.py")
    repo.api.memories.confirm(name)
    assert state(repo, name) == ("fresh", "local.py")


def test_other_work_makes_no_check_again(repo, cited, monkeypatch):
    repo.commit(files={"cart.py": OTHER})
    assert state(repo, cited) == ("missing", "")
    later = {"GIT_COMMITTER_DATE": f"{int(time.time()) + 2} +0000"}  # git keeps whole seconds
    repo.commit(files={"notes.py": "amount = 1\n"}, env=later)
    repo.write("more.py", "percentage = 2\n")
    repo.api.memories.remember("Builds take a minute")
    monkeypatch.delattr(Citations, "check")
    assert [each.freshness for each in KeptChecks(repo.api._store).of()[cited]] == ["missing"]


def test_a_few_checks_of_untouched_files_need_no_status(repo, cited, monkeypatch):
    state(repo, cited)
    repo.write("more.py", TAX)
    monkeypatch.delattr(code_state, "status_rows")
    assert [each.freshness for each in KeptChecks(repo.api._store).of([cited])[cited]] == ["fresh"]


def test_lost_code_is_found_in_the_file_that_is_asked_about(repo, cited, monkeypatch):
    def citing(path):
        return KeptChecks(repo.api._store).with_code_in({path})

    repo.commit(files={"cart.py": OTHER, "rates.py": "RATE = 1\n"})
    assert state(repo, cited) == ("missing", "")
    with monkeypatch.context() as patched:
        patched.delattr(code_state, "status_rows")
        assert citing("rates.py") == []
    repo.write("rates.py", TAX)
    assert (citing("rates.py"), citing("cart.py")) == ([cited], [])
    repo.write("rates.py", "RATE = 1\n")
    assert (citing("cart.py"), citing("rates.py")) == ([cited], [])


@pytest.mark.parametrize("damage", [b"", b"[1, 2, 3]", b'{"a": 1}', b"\xff"])
def test_a_damaged_file_is_passed_over(repo, cited, damage):
    state(repo, cited)
    (file,) = repo.state.glob("index/citations-*")
    file.write_bytes(damage)
    assert state(repo, cited) == ("fresh", "cart.py")


def test_checks_from_before_a_purge_are_not_saved_after_it(repo, cited):
    checks = KeptChecks(repo.api._store)
    checks._check_in_own_files(checks._marks(None))
    repo.run("purge", cited, "--yes")
    checks._save()
    assert not [*repo.state.glob("index/citations-*")]
