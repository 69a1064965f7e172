import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.events import Run, deliver, ledger_files, view


def levels(repo, *options, code=0):
    return {
        f["check"]: f["level"]
        for f in json.loads(repo.run("doctor", "--json", *options, code=code).stdout)
    }


@pytest.mark.slow
def test_parallel_hooks_lose_nothing_and_double_nothing(repo):
    base = {"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash"}
    events = [
        base | {"tool_use_id": str(n), "tool_input": {"command": f"job {n}"}} for n in range(16)
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda event: deliver(repo, "claude-code", event, process=True), events * 2))
    assert sorted(view(repo, "commands", "command")) == sorted((f"job {n}",) for n in range(16))
    assert ledger_files(repo)[0].read_bytes().count(b"\n") == 16 and levels(repo)["ledger"] == "ok"


def test_a_torn_last_line_is_passed_over_and_its_event_can_come_again(repo):
    run = Run(repo).prompt().shell("one").shell("two")
    (file,) = ledger_files(repo)
    whole = file.read_bytes()
    start = whole.rindex(b"\n", 0, -1) + 1
    for length in (start + 1, start + 30, len(whole) - 2, len(whole) - 1):
        file.write_bytes(whole[:length])
        assert len(view(repo, "commands")) == (2 if length == len(whole) - 1 else 1)
        assert levels(repo)["ledger"] == "ok"
        deliver(repo, "claude-code", run.sent[-1])
        assert view(repo, "commands", "command") == [("one",), ("two",)]
        assert file.read_bytes().startswith(whole[:start]) and levels(repo)["ledger"] == "ok"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: [rows[0], rows[1].replace(b"pytest", b"pyteZt"), *rows[2:]], "line 2 was"),
        (lambda rows: [rows[0], *rows[2:]], "line 2 does not follow"),
        (lambda rows: rows[1:], "line 1 does not follow"),
        (lambda rows: [rows[1], rows[0], *rows[2:]], "line 1 does not follow"),
        (lambda rows: [*rows, b"\0\0\0\n"], "line 6 was"),
        (lambda rows: rows[:-2], "gone from its end"),
    ],
)
@pytest.mark.slow
def test_doctor_finds_damage_and_mends_it_keeping_a_copy(repo, damage, message):
    run = Run(repo).fix()
    repo.run("jobs", "run")
    (file,) = ledger_files(repo)
    file.write_bytes(b"".join(damage(file.read_bytes().splitlines(keepends=True))))
    run.prompt("Also more").shell("after")
    assert message in repo.refused("doctor") and str(file) in repo.refused("doctor")
    damaged, readable = file.read_bytes(), view(repo, None, "id")
    assert b"pyteZt" not in repo.run("trace", "list").stdout_bytes
    assert levels(repo, "--fix")["ledger"] == "fixed" and levels(repo)["ledger"] == "ok"
    assert view(repo, None, "id") == readable and view(repo, "commands", "command")[-1] == (
        "after",
    )
    assert [copy.read_bytes() for copy in file.parent.glob("*.damaged")] == [damaged]


@pytest.mark.slow
def test_a_cut_ledger_stays_reported_and_later_turns_still_become_episodes(repo):
    run = Run(repo).fix().fix("Also the cart tax")
    repo.run("jobs", "run")
    (file,) = ledger_files(repo)
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:1]))
    run.prompt("Also this").write("late.py").stop()
    assert repo.json("checkpoint", "list")[0]["files"] == ["app.py", "late.py"]
    assert "gone from its end" in repo.refused("doctor")
    assert levels(repo, "--fix")["ledger"] == "fixed" and levels(repo)["ledger"] == "ok"


@pytest.mark.slow
def test_mending_leaves_a_sound_digest_alone(repo):
    run = Run(repo).fix()
    repo.run("jobs", "run")
    (file,), tip = ledger_files(repo), repo.tip()
    file.write_bytes(file.read_bytes().partition(b"\n")[2])
    repo.run("doctor", "--fix")
    assert repo.json("jobs", "run") == [] and repo.tip() == tip
    run.fix("Also the cart tax")
    assert len(repo.json("episode", "list")) == 1


def test_doctor_notices_a_deleted_ledger(repo):
    Run(repo).fix()
    repo.run("jobs", "run")
    ledger_files(repo)[0].unlink()
    assert "missing" in repo.refused("doctor")


@pytest.mark.slow
def test_the_trace_index_equals_a_rebuild_and_heals(repo):
    rng = random.Random(3)
    runs = [Run(repo, f"run-{n}") for n in range(3)]
    moves = (
        lambda run: run.prompt(rng.choice(["New task: paint", "Also this"])),
        lambda run: run.shell("pytest", rng.randrange(2)),
        lambda run: run.write(f"{rng.randrange(3)}.py"),
        lambda run: run.stop(),
        lambda run: repo.run("trace", "list"),
    )
    for _ in range(60):
        rng.choice(moves)(rng.choice(runs))

    def seen():
        return [repo.json(noun, "list") for noun in ("trace", "episode", "session")]

    before = seen()
    (repo.state / "index/traces.db").write_bytes(b"junk" * 999)
    assert seen() == before
    shutil.rmtree(repo.state / "index")
    assert seen() == before
