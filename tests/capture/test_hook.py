import json
import subprocess
import sys
import time

import pytest

from tests.events import Run, deliver, ledger, ledger_files, view, write_lines
from tests.support import GITMEM, Clone


def test_a_turn_gives_the_four_views(repo):
    run = Run(repo).fix()
    run.send("PostToolUse", agent_id="a1", tool_name="Grep", tool_input={}, tool_use_id="g1")
    assert view(repo, "prompts", "text", "agent") == [("Fix the cart total.", "claude-code")]
    assert view(repo, "commands", "command", "exit_code", "output") == [
        ("pytest", 1, "E   KeyError: 'total'\n1 failed"),
        ("pytest", 0, "1 passed"),
    ]
    assert view(repo, "file_changes", "path", "action") == [("app.py", "modify")]
    assert view(repo, "tool_calls", "tool", "event_id", "subagent")[-1] == ("Grep", "g1", "a1")
    (failed,) = repo.json("trace", "list", "--failed")
    assert repo.json("show", failed["id"][:8]) == failed
    assert "KeyError" in repo.run("show", failed["id"]).stdout
    assert [row["tool"] for row in repo.json("trace", "list", "--limit", 1)] == ["Grep"]


def test_a_second_delivery_changes_nothing_and_a_second_run_counts(repo):
    run = Run(repo).send("SessionStart", source="startup").prompt().shell("make").shell("make")
    run.stop().prompt().stop().end()
    stored = ledger(repo)
    for event in run.sent:
        deliver(repo, "claude-code", event)
    assert ledger(repo) == stored
    assert len(view(repo, "commands")) == len(view(repo, "prompts")) == 2


def gemini_command(second, content, display="x"):
    return {
        "session_id": "g",
        "hook_event_name": "AfterTool",
        "timestamp": f"2026-03-01T09:30:{second:02}.000Z",
        "tool_name": "run_shell_command",
        "tool_input": {"command": "make"},
        "tool_response": {"llmContent": content, "returnDisplay": display},
    }


def test_gemini_has_no_ids_and_its_exit_code_is_in_the_text(repo):
    wrapped = "<untrusted_context>\nOutput: {}\nProcess Group PGID: 7\n</untrusted_context>".format
    events = [
        gemini_command(1, wrapped("x\nExit Code: 2")),
        gemini_command(2, wrapped("x\nExit Code: 2")),
        gemini_command(3, wrapped("x\nExit Code: 9"), "x\nExit Code: 9"),  # it printed that
        gemini_command(4, wrapped("(empty)\nExit Code: 1"), "Command exited with code: 1"),
        gemini_command(5, "Command was cancelled by user before it could complete."),
        gemini_command(6, "Command moved to background (PID: 7)."),
    ]
    for event in events + events:
        deliver(repo, "gemini-cli", event)
    assert view(repo, "commands", "exit_code", "status") == [
        *[(2, "error")] * 2,
        *[(0, "ok"), (1, "error"), (None, "interrupted"), (None, "unknown")],
    ]


def test_with_no_id_and_no_time_the_transcripts_size_tells_them_apart(repo, world):
    transcript = world.root / "transcript.jsonl"
    event = {"session_id": "old", "hook_event_name": "UserPromptSubmit", "prompt": "yes"}
    for lines in ([1], [1], [1, 2]):
        write_lines(transcript, lines)
        deliver(repo, "claude-code", event | {"transcript_path": str(transcript)})
    assert len(view(repo, "prompts")) == 2


def test_codex_exit_codes_come_from_its_transcript_even_late(repo, world):
    def item(call_id, code):
        return {"payload": {"item": {"type": "CommandExecution", "id": call_id, "exit_code": code}}}

    transcript = write_lines(world.root / "rollout.jsonl", [item("c1", 3)])
    base = {"session_id": "x", "turn_id": "t", "transcript_path": str(transcript)}
    for call_id in ("c1", "c2"):
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": call_id}
        for name in ("PreToolUse", "PostToolUse"):
            deliver(repo, "codex", base | call | {"hook_event_name": name, "tool_response": "x"})
    assert view(repo, "commands", "exit_code") == [(3,), (None,)]
    write_lines(transcript, [item("c1", 3), item("c2", 0)])
    deliver(repo, "codex", base | {"hook_event_name": "Stop"})
    assert view(repo, "commands", "exit_code") == [(3,), (0,)]
    assert repo.json("episode", "list")[0]["outcome"] == "succeeded"


def cursor_events(repo):
    base = {"conversation_id": "c", "generation_id": "g", "cursor_version": "3.20"}
    base |= {"workspace_roots": [str(repo.path)], "user_email": "someone@example.com"}
    file = {"file_path": str(repo.path / "app.py")}
    shell = {"tool_name": "Shell", "tool_input": {"command": "npm test"}}
    events = [
        ("beforeSubmitPrompt", {"prompt": "Fix it"}),
        ("afterShellExecution", {"command": "npm test", "output": "no"}),
        ("postToolUse", shell | {"tool_use_id": "1\nx", "tool_output": '{"exitCode": 1}'}),
        ("afterFileEdit", file | {"edits": [{"old_string": "a", "new_string": "b"}]}),
        ("postToolUse", {"tool_name": "Write", "tool_input": file, "tool_use_id": "2"}),
        ("afterFileEdit", {"file_path": "lib/app.py", "edits": []}),
        ("postToolUse", shell | {"tool_use_id": "3", "tool_output": '{"exitCode": 0}'}),
        ("afterAgentResponse", {"text": "Fixed."}),
        ("stop", {"status": "completed", "loop_count": 0}),
    ]
    return [base | {"hook_event_name": name} | fields for name, fields in events]


def test_cursor_counts_once_though_it_also_runs_claude_codes_hooks(repo):
    replies = [
        deliver(repo, agent, event, env={"CURSOR_VERSION": "3.20"})
        for event in cursor_events(repo)
        for agent in ("cursor", "claude-code")
    ]
    assert json.loads(replies[0]) == {"continue": True} and not any(replies[2:])
    assert view(repo, "commands", "exit_code", "agent") == [(1, "cursor"), (0, "cursor")]
    assert view(repo, "file_changes", "path") == [("app.py",), ("lib/app.py",)]
    assert [episode["outcome"] for episode in repo.json("episode", "list")] == ["succeeded"]
    assert b"someone@" not in ledger(repo)


@pytest.mark.parametrize(
    ("args", "stdin", "logged"),
    [
        (["claude-code"], b"{not json", "not JSON"),
        (["claude-code"], b"", "not JSON"),
        (["claude-code"], b"[1]", "not a JSON object"),
        (["claude-code"], b"[" * 100_000, "not JSON"),
        (["claude-code"], b'{"hook_event_name": "Stop"}', "names no session"),
        (["claude-code", "--bogus"], b"\xff\xfe\x00", "not JSON"),
        (["claude-code"], b'{"a": "%b"}' % (b"x" * 17 * 2**20), "16 MiB"),
        (["vim"], b"{}", "not an agent"),
        ([], b"{}", "not an agent"),
    ],
    ids=range(9),
)
def test_bad_input_exits_0_in_silence_and_doctor_tells(repo, args, stdin, logged):
    result = subprocess.run(
        [*GITMEM, "hook", *args], cwd=repo.path, input=stdin, capture_output=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    (finding,) = (f for f in repo.json("doctor") if f["level"] != "ok")
    assert logged in finding["message"] and not ledger_files(repo)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "cursor", "opencode"])
def test_a_field_of_any_type_is_tolerated(repo, agent):
    names = ("PostToolUse", "AfterTool", "postToolUse", "Stop", "UserPromptSubmit")
    fields = ("cwd", "tool_name", "tool_input", "tool_response", "tool_output", "prompt", "output")
    for number, odd in enumerate((None, 1.5, float("nan"), True, [[]], {"text": 1}, "\0\ud800")):
        for name in names:
            event = dict.fromkeys(fields, odd) | {"hook_event_name": name, "session_id": "s"}
            event |= {"callback": "tool.execute.after", "tool_use_id": f"{name}{number}"}
            deliver(repo, agent, event | {"input": {"sessionID": "s", "args": odd}})
    assert not (repo.state / "hooks.log").exists()
    json.loads(repo.run("trace", "list", "--json").stdout, parse_constant=pytest.fail)
    assert {finding["level"] for finding in repo.json("doctor")} == {"ok"}


@pytest.mark.slow
def test_a_pipe_that_never_closes_does_not_hold_the_agent(repo):
    event = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "hello"}
    with subprocess.Popen([*GITMEM, "hook", "codex"], cwd=repo.path, stdin=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps(event).encode())
        hook.stdin.flush()
        assert hook.wait(60) == 0
    assert view(repo, "prompts", "text") == [("hello",)]


def test_nothing_is_written_outside_a_store(world):
    sha256 = world.empty("sha256", "--object-format=sha256")
    for place in (world.here, world.repo("plain", init=False), sha256):
        Run(place, process=True).prompt()
        assert not (place.path / ".git/gitmem").exists()


@pytest.mark.slow
def test_a_broken_store_does_not_stop_capture(repo):
    repo.by_hand({"gitmem.yaml": "format: ["})
    Run(repo, process=True).fix()
    repo.run("doctor", "--fix", code=0)
    repo.run("jobs", "retry")
    repo.run("jobs", "run")
    assert "outcome: succeeded" in repo.git("log", "-p", "gitmem/main")


def test_worktrees_subfolders_and_links_share_one_ledger(repo, world):
    repo.git("worktree", "add", "-q", "-b", "side", world.root / "side")
    (world.root / "side/src").mkdir()
    (world.root / "link").symlink_to(world.root / "side")
    Run(Clone(world.root / "link/src")).prompt().write("new.py").stop()
    assert view(repo, "file_changes", "path", "cwd", "branch", "worktree") == [
        ("src/new.py", "src", "side", "side")
    ]
    (checkpoint,) = repo.json("checkpoint", "list")
    assert (checkpoint["branch"], checkpoint["files"]) == ("side", ["src/new.py"])


def test_a_session_stays_with_its_project_when_the_agent_leaves_it(repo, world):
    other = world.repo("other")
    Run(other, env={"CLAUDE_PROJECT_DIR": str(repo.path)}).prompt().write("x.py")
    assert view(repo, "file_changes", "path") == [(str(other.path / "x.py"),)]
    assert view(other, None) == []


def test_a_hook_imports_nothing_slow_and_opens_nothing_of_other_sessions(repo):
    """This is why its cost is flat, however many runs are recorded."""
    Run(repo, "earlier").fix()
    repo.run("jobs", "run")
    (earlier,) = ledger_files(repo)
    spy = (
        "import sys; seen = []\n"
        "sys.addaudithook(lambda name, args: seen.append(f'{name} {args}'))\n"
        "from gitmem.cli.launch import hook\n"
        "hook('claude-code', sys.stdin.buffer.read(), '.'); print(*seen, sep='\\n')"
    )
    event = json.dumps(Run(repo, "now").prompt().shell("make", 0, "token=x").sent[-1])
    seen = subprocess.check_output(
        [sys.executable, "-c", spy], cwd=repo.path, input=event, text=True
    )
    for slow in (
        "click",
        "pygit2",
        "sqlite3",
        "yaml",
        "dataclasses",
        "pathlib",
        "subprocess",
        "re2",
    ):
        assert f"import ('{slow}'" not in seen
    touched = [row for row in seen.splitlines() if str(repo.state) in row]
    assert touched and not [row for row in touched if earlier.stem in row or "scandir" in row]


def test_a_program_that_gitmem_starts_is_not_captured(repo, world):
    """Here it is a git filter, which stands for a model call that fires an agent's hooks."""
    event = {"session_id": "worker", "hook_event_name": "Stop", "last_assistant_message": "Hi"}
    payload = write_lines(world.root / "event.json", [event])
    hook = f"{' '.join(GITMEM)} hook claude-code < {payload}"
    repo.git("config", "filter.agent.clean", f"{hook}; touch {world.root}/fired; cat")
    repo.write(".git/info/attributes", "*.py filter=agent\n")
    Run(repo).fix()
    assert [job["status"] for job in repo.json("jobs", "run")] == ["done", "done"]
    assert (world.root / "fired").exists() and repo.json("jobs", "run") == []
    assert [session["external_id"] for session in repo.json("session", "list")] == ["run-1"]


def test_pausing_stops_capture_until_it_is_resumed(repo):
    run = Run(repo)
    assert repo.json("capture", "pause")["paused"]
    run.prompt("unseen")
    assert "paused" in repo.run("status").stdout
    repo.run("capture", "resume")
    run.prompt("seen")
    assert view(repo, "prompts", "text") == [("seen",)]
    assert (repo.state / "ledger").stat().st_mode & 0o077 == 0


@pytest.mark.slow
@pytest.mark.parametrize("source", ["pipe", "file"])
def test_an_event_far_over_the_limit_is_never_in_memory(repo, world, source):
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"

    def peak(size):
        with (world.root / "event").open("wb") as file:
            file.truncate(size)
        feed = 'cat ../event | "$@"' if source == "pipe" else '"$@" <../event'
        shell = ["bash", "-o", "pipefail", "-c", feed, "bash", *GITMEM, "hook", "codex"]
        return int(subprocess.check_output([sys.executable, "-c", measure, *shell], cwd=repo.path))

    assert 3 * peak(1) > peak(300 * 2**20)
    assert "16 MiB" in repo.run("doctor").stdout


@pytest.mark.slow
def test_an_agent_that_stalls_while_it_writes_an_event_loses_nothing(repo):
    event = json.dumps({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "hi"})
    with subprocess.Popen([*GITMEM, "hook", "codex"], cwd=repo.path, stdin=subprocess.PIPE) as hook:
        hook.stdin.write(event[:20].encode())
        hook.stdin.flush()
        time.sleep(4)
        hook.communicate(event[20:].encode())
    assert view(repo, "prompts", "text") == [("hi",)]
