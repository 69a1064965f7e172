import json
import os
import pty
import subprocess
from contextlib import suppress

from tests.support import GITMEM

HOSTILE = "\x1b]0;owned\x07\x1b[2J\u202e"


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


def test_a_mistyped_command_gets_a_suggestion(repo):
    assert "Did you mean 'remember'?" in repo.refused("remembr", "x", code=2)


def test_a_bug_shows_no_traceback(repo, monkeypatch):
    monkeypatch.setattr("gitmem.api.Gitmem.status", lambda self: 1 / 0)
    complaint = repo.refused("status", env={"GITMEM_DEBUG": None})
    assert "ZeroDivisionError" in complaint and "GITMEM_DEBUG=1" in complaint


def many(count):
    return "\n".join(
        json.dumps({"kind": "task", "text": f"é {n} " + "x" * 500}) for n in range(count)
    )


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


def test_an_import_shows_a_progress_bar_on_a_terminal(repo):
    screen, terminal = pty.openpty()
    command = [*GITMEM, "import", "jsonl", repo.write("many.jsonl", many(300))]
    process = subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.wait() == 0 and b"Importing  [####" in shown and b"300/300" in shown
