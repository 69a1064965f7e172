import json
import random
import re
import subprocess
import sys

import pytest
from wcwidth import wcswidth

from gitmem.cli.output import printing as output
from gitmem.cli.output import progress
from gitmem.display import layout
from gitmem.display.styled import TITLE, as_id, styled
from tests.cli.conftest import HOSTILE, at_terminal, plain
from tests.events import Run


def test_stored_text_cannot_drive_the_terminal(repo):
    task = repo.task(f"word {HOSTILE}", "--objective", f"word {HOSTILE}")
    repo.run("handoff", task, "--to", HOSTILE, "-m", HOSTILE)
    for command in (
        ["task", "list"],
        ["show", task],
        ["search", "word"],
        ["resume"],
        ["log"],
        ["status"],
    ):
        for extra in ([], ["--json"]):
            output = repo.run(*command, *extra).stdout
            assert "owned" in output and not {"\x1b", "\x07", "\u202e"} & set(output)
    assert repo.json("show", task)["title"] == f"word {HOSTILE}"


def test_stored_text_cannot_forge_a_row_or_shift_a_column(repo):
    forged = "x\nt-00000000000\topen\u2028P0"
    repo.write(forged, "")
    Run(repo).prompt().shell(forged, 1, "Error: no").write(forged).stop()
    for command in (["checkpoint"], ["trace", "list"], ["resume"], ["episode", "list"]):
        shown = repo.run(*command).stdout
        assert "\t" not in shown and not any(
            r.strip().startswith("t-0") for r in shown.splitlines()
        )
    assert "\x1b" not in repo.run("status", HOSTILE, code=2).stderr


@pytest.fixture
def screen(capsys, monkeypatch):
    """Makes the captured streams a terminal, and returns the way to read them."""

    def start(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        for stream in (sys.stdout, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        return capsys.readouterr

    return start


def test_tables_align_and_fit_by_display_width(screen):
    rng = random.Random(1)
    pieces = [
        "a",
        "word ",
        "日本",
        "e\u0301",
        "👩\u200d👩\u200d👧",
        "❤\ufe0f",
        "🇩🇪",
        "\t",
        "\n",
        HOSTILE,
    ]
    for columns in range(10, 200, 7):
        read = screen(columns)
        texts = ["".join(rng.choices(pieces, k=rng.randrange(1, 5))) for _ in range(6)]
        rows = [[as_id("t-1"), text, "|", styled(text * 9, TITLE) + " (note)"] for text in texts]
        output.say(*layout.table(rows))
        shown = read().out
        assert set(re.findall("\x1b[^m]*m", shown)) == {"\x1b[36m", "\x1b[0m"}
        lines = plain(shown).splitlines()
        assert len(lines) == 6 and all(0 < wcswidth(line) <= columns for line in lines)
        assert len({wcswidth(line.partition("|")[0]) for line in lines if "|" in line}) <= 1
        assert "\u200d…" not in shown and "👩…" not in shown and "🇩…" not in shown


def test_a_title_is_cut_before_its_notes_and_details_never_are(screen):
    read = screen(40)
    rows = [["t-1", styled("long " * 20, TITLE) + " (codex)"]]
    output.say(*layout.table(rows), *layout.labelled(rows))
    assert read().out.splitlines() == [
        "t-1  long long long long long l… (codex)",
        f"t-1  {'long ' * 20} (codex)",
    ]


def test_progress_fits_and_makes_way_for_notices(screen):
    read, report = screen(40), progress.Progress()
    with progress.working("Syncing"):
        report("Quick", 1, 1)
        report(f"Long\n{HOSTILE}", 100, 400)
        output.warn("A notice")
    drawn = read().err.split("\r\x1b[K")[1:]
    assert drawn[0] == drawn[3] == "Syncing…\r" and drawn[2::2] == ["A notice\n", ""]
    assert drawn[1].startswith("Long\\n\\x1b") and len(drawn[1]) <= 40


@pytest.mark.slow
@pytest.mark.parametrize("daemon", ["0", "1"])
def test_colour_and_width_follow_the_terminal(repo, monkeypatch, daemon):
    title = "failed 日本語 " * 12 + HOSTILE
    task = repo.task(title, "--priority", "0")
    monkeypatch.setenv("GITMEM_DAEMON", daemon)
    try:
        if daemon == "1":
            repo.run("daemon", "start", env={"NO_COLOR": "1", "COLUMNS": "20"})
        shown = at_terminal(repo, "task", "list", columns=60)
        assert re.findall("\x1b\\[(\\d+)m(.*?)\x1b\\[0m", shown) == [("36", task), ("31", "P0")]
        assert 58 <= wcswidth(plain(shown).rstrip()) <= 60
        for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            assert at_terminal(repo, "task", "list", columns=60, env=env) == plain(shown)
        assert at_terminal(repo, "show", "t-no", code=1).startswith("\x1b[31merror:\x1b[0m No")
        assert json.loads(at_terminal(repo, "task", "list", "--json"))[0]["title"] == title
        piped = repo.spawn("task", "list", env={"COLUMNS": "60"}).communicate()[0]
        assert piped == f"{task}  open  P0  {layout.escape_controls(title)}\n"
        assert daemon == "0" or repo.json("daemon", "status")["served"] == 6
    finally:
        repo.run("daemon", "stop")


def test_a_bug_shows_no_traceback(repo, monkeypatch):
    monkeypatch.setattr("gitmem.api.Gitmem.status", lambda self: 1 / 0)
    complaint = repo.refused("status", env={"GITMEM_DEBUG": None})
    assert "ZeroDivisionError" in complaint and "GITMEM_DEBUG=1" in complaint


def many(count):
    return "\n".join(
        json.dumps({"kind": "task", "text": f"é {n} " + "x" * 500}) for n in range(count)
    )


@pytest.mark.slow
def test_long_lists_say_that_they_were_cut_and_pipes_end_quietly(repo):
    repo.run("import", "jsonl", "-", stdin=many(300))
    listed = repo.run("task", "list")
    assert len(listed.stdout.splitlines()) == 50 and "--limit 0" in listed.stderr
    assert len(repo.ids("task", "list")) == 300
    process = repo.spawn("export")
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()
    output, errors = repo.spawn(
        "task", "list", "--limit", "1", env={"PYTHONIOENCODING": "ascii"}
    ).communicate()
    assert output.startswith("t-") and errors == ""


@pytest.mark.slow
def test_an_import_shows_a_progress_bar_on_a_terminal(repo):
    file = repo.write("many.jsonl", many(300))
    shown = at_terminal(repo, "import", "jsonl", file, stdout=subprocess.DEVNULL)
    assert "Importing  [####" in shown and "300/300" in shown


@pytest.mark.slow
def test_long_work_is_named_on_a_terminal_only(pair):
    repo = pair[0]
    for command, label in {
        "sync": "Syncing",
        "doctor": "Checking",
        "reindex": "Rebuilding the indexes",
        "learn --all": "Learning",
        "purge leaked-string": "Searching the history",
    }.items():
        shown = at_terminal(repo, *command.split(), stdout=subprocess.DEVNULL)
        assert f"{label}…\r" in shown and shown.endswith("\r\x1b[K")
        assert repo.run(*command.split()).stderr == ""
    assert at_terminal(repo, "reindex", env={"TERM": "dumb"}) == "Indexed 0 records.\n"
