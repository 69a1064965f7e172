"""Importing the sessions on Entire's branch."""

import json

import pytest

from gitmem.local.ledger import Ledger
from gitmem.records.trace import Change, Trace
from gitmem.sessions import ledger_upkeep
from gitmem.sessions.other_machines import find_roots
from gitmem.transfer.entire import BRANCH
from tests.events import view
from tests.support import TOKEN, Clone

ADA = "Ada <ada@example.org>"
LINE = "TAX_RATE = 0.19  # of the net price"
RULE = "Always run the linter before you commit."


def turn(number, prompt, file=None, *, cwd="/Users/ada/shop", run="run-1", **more):
    """The lines of one of Claude Code's turns, which is at that hour."""
    given = {"file_path": file, "content": f"{LINE}\n"}
    call = {"type": "tool_use", "id": f"{run}-call-{number}", "name": "Write", "input": given}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": "Written."}
    work = [("assistant", [call]), ("user", [result])] if file else []
    contents = [("user", prompt), *work, ("assistant", f"Done, because of reason {number}.")]
    return [
        json.dumps(
            {"type": role, "sessionId": run, "cwd": cwd, "uuid": f"{run}-{number}-{n}"}
            | {"timestamp": f"2026-03-01T{number:02}:00:0{n}Z", "message": {"content": content}}
            | more
        )
        for n, (role, content) in enumerate(contents)
    ]


FIRST = turn(9, f"Add the value added tax. {RULE} Use {TOKEN}", "/Users/ada/shop/src/tax.py")
SECOND = turn(11, "Something else now: write a banner for the homepage", "/Users/ada/shop/web/b.js")


class Entire:
    """Writes checkpoints as Entire does, and the code's commits that name them."""

    def __init__(self, clone):
        self.clone, self.made = clone, 0
        self.side = Clone(clone.path.parent / f"{clone.path.name}-entire")
        clone.git("init", "-q", "-b", BRANCH, self.side.path)

    def checkpoint(self, hour, files, *, code=(), author=ADA, run="run-1", **about):
        """Return the code's commit. `files` are those of the session's folder."""
        self.made += 1
        name, at = f"{self.made:012x}", f"2026-03-01T{hour:02}:30:00Z"
        about = {"session_id": run, "created_at": at, "agent": "Claude Code"} | about
        if isinstance(files, list):
            files = {"0/full.jsonl": "\n".join(files)}
        files = {"0/metadata.json": json.dumps(about | {"files_touched": [*code]})} | files
        env = {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at}
        if author:
            person, address = author.removesuffix(">").split(" <")
            env |= {"GIT_AUTHOR_NAME": person, "GIT_AUTHOR_EMAIL": address}
        stored = {f"{name[:2]}/{name[2:]}/{path}": text for path, text in files.items()}
        self.side.commit(f"Checkpoint: {name}\n\nEntire-Session: {run}", stored, env=env)
        self.clone.git("fetch", "-q", self.side.path, f"{BRANCH}:{BRANCH}")
        changed = dict.fromkeys(code, f"# Version {self.made}\n")
        return self.clone.commit(f"Work {self.made}\n\nEntire-Checkpoint: {name}", changed, env=env)


@pytest.fixture
def entire(world):
    """The commits are from before gitmem's hooks."""
    made = world.repo("shop", init=False)
    made.api.init(hooks=False)
    return Entire(made)


def prompts_behind(clone, subject):
    return [each["excerpt"][:14] for each in clone.json("why", subject)["prompts"]]


def edits(clone):
    return [path for (path,) in view(clone, "file_changes", "path")]


def test_a_session_comes_once_and_each_commit_leads_to_its_own_prompt(entire):
    repo = entire.clone
    first = entire.checkpoint(9, FIRST, code=["src/tax.py"])
    assert repo.json("import", "entire", "--dry-run")["imported"] == 3
    assert repo.json("import", "entire", repo.path)["commits"] == [first]
    assert prompts_behind(repo, first) == ["Add the value "]

    second = entire.checkpoint(11, FIRST + SECOND, code=["web/b.js"], run="2026-03-01-run-1")
    entire.checkpoint(12, FIRST[:2])  # a later copy can be shorter
    report = repo.json("import", "entire")
    assert (report["imported"], report["unchanged"], report["teammates"]) == (3, 3, {"Ada": 1})
    assert edits(repo) == ["src/tax.py", "web/b.js"]
    assert prompts_behind(repo, first) == ["Add the value "]
    assert prompts_behind(repo, second) == ["Something else"]
    assert 'claude-code for Ada, same commit: "Add the' in repo.run("why", "src/tax.py:1").stdout
    assert "2026-03-01, Ada, " in repo.run("recall", "value added tax").stdout
    assert TOKEN.encode() not in repo.every_state_file()

    before = Ledger(repo.state).latest(9), repo.tip()
    assert "1 session had nothing new" in repo.run("import", "entire").stdout
    assert (Ledger(repo.state).latest(9), repo.tip()) == before


@pytest.mark.slow
def test_a_later_squash_and_an_edit_by_a_script_are_linked_too(entire):
    repo = entire.clone
    commit = entire.checkpoint(9, turn(9, "Run the generator"), code=["src/made.py"])
    repo.run("import", "entire")
    squash = repo.commit(f"Squashed\n\n* Work\n\n  Entire-Checkpoint: {1:012x}\n\n* More")
    assert repo.json("import", "entire")["imported"] == 0
    for subject in (commit, squash, "src/made.py"):
        assert prompts_behind(repo, subject) == ["Run the genera"]
    assert repo.json("recall", "run the generator")[0]["commit"] in (commit, squash)


@pytest.mark.slow
def test_an_idle_session_has_no_part_in_anothers_commit(entire):
    idle = {"session_id": "idle", "created_at": "2026-03-01T09:30:00Z"}
    files = {"0/full.jsonl": "\n".join(FIRST), "1/metadata.json": json.dumps(idle)}
    files["1/full.jsonl"] = "\n".join(turn(2, "What is this project?", run="idle"))
    commit = entire.checkpoint(9, files, code=["src/tax.py"])
    assert len(entire.clone.json("import", "entire")["sessions"]) == 2
    assert prompts_behind(entire.clone, commit) == ["Add the value "]


def test_a_teammates_session_never_passes_for_the_users(entire):
    repo = entire.clone
    commit = entire.checkpoint(9, FIRST[:3], code=["src/tax.py"])
    repo.run("config", "share", "excerpts")
    tips = repo.tip(), repo.api._store.private_tip()
    repo.run("import", "entire")
    (session,) = repo.json("session", "list")
    repo.run("learn", "--all")
    repo.run("learn", session["id"])
    repo.run("jobs", "run")
    assert (repo.tip(), repo.api._store.private_tip()) == tips
    assert session["title"].startswith("Ada: ")
    assert "the user was Ada" in repo.run("why", commit).stdout
    assert "value added" not in repo.run("resume").stdout
    assert Ledger(repo.state).own() == {}  # which is all that shared traces are taken from

    ledger_upkeep.expire(repo.api._store, -1)
    assert repo.json("trace", "list") == [] and "value added" not in repo.run("resume").stdout
    assert prompts_behind(repo, commit) == ["Add the value "]
    assert repo.json("recall", "value added tax")[0]["speaker"] == "Ada"


@pytest.mark.slow
def test_the_users_own_session_is_learned_from_and_stays_private(entire):
    repo = entire.clone
    entire.checkpoint(9, FIRST[:3], code=["src/tax.py"])
    repo.run("import", "entire")
    own = repo.git("config", "user.email")
    repo.write(".mailmap", f"<{own}> <ada@example.org>\n")
    assert repo.json("import", "entire")["own"] == 1
    repo.run("learn", "--all")
    (memory,) = repo.json("memory", "list")
    assert "linter" in memory["text"] and memory["private"]
    assert "value added" in repo.run("resume").stdout
    assert "value added" not in repo.git("log", "-p", "gitmem/main")


@pytest.mark.slow
def test_what_was_purged_does_not_come_back(entire):
    repo = entire.clone
    entire.checkpoint(9, FIRST)
    (session,) = repo.json("import", "entire")["sessions"]
    repo.run("purge", session, "--yes")
    entire.checkpoint(11, FIRST + SECOND)
    assert repo.json("import", "entire")["purged"] == 6
    assert Ledger(repo.state).files() == {}


def test_chunks_and_subagents_are_read(entire):
    helper = turn(10, "Look", "/Users/ada/shop/src/sub.py", isSidechain=True, agentId="a1")
    files = {"0/full.jsonl": "\n".join(FIRST[:2]), "0/full.jsonl.001": "\n".join(FIRST[2:])}
    files["tasks/toolu_2/agent-a2.jsonl"] = "\n".join(turn(10, "No", "/x", run="another"))
    files["tasks/toolu_1/agent-a1.jsonl"] = "\n".join(helper)
    entire.checkpoint(10, files)
    entire.checkpoint(11, FIRST[:3])  # longer than the first chunk
    assert entire.clone.json("import", "entire")["skipped"] == 0
    assert edits(entire.clone) == ["src/tax.py", "src/sub.py"]
    assert view(entire.clone, None, "subagent") == [("",)] * 3 + [("a1",)] * 2


@pytest.mark.slow
def test_each_agents_format_is_read_whatever_entire_calls_it(entire):
    def gemini(text):
        return {"id": text, "type": "user", "content": text}

    cursor = {"role": "user", "message": {"content": "To Cursor"}}
    export = {"info": {"id": "ses_1"}, "messages": [{"info": {"role": "user", "id": "m"}}]}
    export["messages"][0]["parts"] = [{"type": "text", "text": "To OpenCode"}]
    codex = [("session_meta", {"id": "c"}), ("event_msg", {"type": "user_message", "message": "X"})]
    chunks = {"0/full.jsonl": json.dumps({"messages": [gemini("One")]})}
    chunks["0/full.jsonl.001"] = json.dumps({"messages": [gemini("Two")]})
    entire.checkpoint(1, chunks, run="g", agent="Gemini CLI")
    entire.checkpoint(2, [json.dumps(cursor)], run="../../k", agent="Cursor IDE")
    entire.checkpoint(3, [json.dumps(export, indent=2)], run="ses_1", agent="OpenCode")
    rollout = [json.dumps({"type": kind, "payload": payload}) for kind, payload in codex]
    entire.checkpoint(4, rollout, run="c", agent="Agent")
    entire.checkpoint(5, turn(5, "To Claude", run="m"), run="m", agent="Gemini CLI")
    entire.checkpoint(6, ["{}"], run="p", agent="Pi")
    entire.checkpoint(7, ["not JSON"], run="n")
    entire.checkpoint(8, {}, run="e")
    entire.checkpoint(9, {"0/metadata.json": "{", "0/full.jsonl": "{}"})
    report = entire.clone.json("import", "entire")
    assert view(entire.clone, "prompts", "agent", "text") == [
        ("gemini-cli", "One"),
        ("gemini-cli", "Two"),
        ("cursor", "To Cursor"),
        ("opencode", "To OpenCode"),
        ("codex", "X"),
        ("claude-code", "To Claude"),
    ]
    assert report["left_out"] == {
        "00/0000000006/0": "gitmem cannot read the transcripts of Pi",
        "00/0000000007/0": "its transcript has no prompt, answer or call that gitmem can read",
        "00/0000000008/0": "Entire stored no transcript",
        "00/0000000009/0": "its metadata.json names no session",
    }


def test_paths_from_windows_are_the_projects(entire):
    repo, cwd = entire.clone, "C:\\Users\\Ada\\shop\\src"
    lines = turn(9, "Add the tax", "c:\\users\\ada\\shop\\src\\tax.py", cwd=cwd)
    lines += turn(10, "And the key", f"{cwd}\\.env", cwd=cwd)
    lines += turn(11, "Take notes", "D:/notes/a.md", cwd=cwd)
    entire.checkpoint(9, lines, code=["src/tax.py"])
    repo.run("import", "entire")
    assert edits(repo) == ["src/tax.py", "src/.env", "/d/notes/a.md"]
    shown = [LINE in str(given) for (given,) in view(repo, "tool_calls", "input")]
    assert shown == [True, False, True]
    named = repo.write("../t.jsonl", "\n".join(turn(12, "Go", "lib\\a.py", cwd="E:\\x", run="r")))
    repo.run("import", "claude-code", named)
    assert edits(repo)[-1] == "lib/a.py"


@pytest.mark.slow
def test_a_worktree_inside_another_is_the_project_though_entire_lists_its_files(entire):
    inner = ".worktrees/b/src/shop/tax.py"
    entire.clone.commit("Tax", {"src/shop/tax.py": "", ".gitignore": ".worktrees\n"})
    entire.checkpoint(9, turn(9, "Add the tax", f"/Users/ada/shop/{inner}"), code=[inner])
    entire.clone.run("import", "entire")
    assert edits(entire.clone) == ["src/shop/tax.py"]


@pytest.mark.parametrize(
    ("start", "edited", "roots"),
    [
        ("/h/shop/src", ["tax.py"], ["/h/shop"]),
        ("/h/shop", [".wt/2/src/tax.py"], ["/h/shop", "/h/shop/.wt/2"]),
        ("/h/shop", ["/h/shop-2/web/ui/b.js"], ["/h/shop", "/h/shop-2"]),
        ("/h/shop", ["docs/new/README.md"], ["/h/shop"]),
        ("/h/shop", ["/h/.claude/settings.json", "/h/other/web/c.js"], ["/h/shop"]),
    ],
)
def test_worktrees_are_told_by_the_projects_files(start, edited, roots):
    project = {"README.md", "src/tax.py", "web/ui/b.js", "web/c.js", ".claude/settings.json"}
    traces = [Trace(cwd=start, paths=(path,), changes=(Change(path, "write"),)) for path in edited]
    assert find_roots(traces, project, {"src/tax.py", "README.md"}) == roots


@pytest.mark.slow
def test_a_fresh_clone_finds_the_branch_and_says_what_it_lacks(entire, world):
    entire.checkpoint(9, FIRST, code=["src/tax.py"])
    entire.checkpoint(11, [*FIRST, *SECOND, json.dumps({"type": "x", "pad": "x" * 9000})])
    entire.clone.git("config", "uploadpack.allowFilter", "true")
    world.here.git("clone", "-q", "--filter=blob:limit=8k", entire.clone.path.as_uri(), "fresh")
    fresh = Clone(world.root / "fresh")
    assert "1 past session  entire (private)" in fresh.run("init").stdout
    shown = fresh.run("import", "all").stdout
    assert "3 new traces" in shown and "1 incomplete: a later copy is not in this clone" in shown
    assert "entire" not in fresh.run("init").stdout
    fresh.git(*shown.rpartition("`git ")[2].partition("`")[0].split())
    assert fresh.json("import", "entire")["imported"] == 3


@pytest.mark.slow
def test_checkpoints_in_refs_of_their_own_are_read_too(entire):
    repo, name = entire.clone, "01K9Z3V7Q8R2T4W6X8Y0A1B2C3"
    first = entire.checkpoint(9, FIRST, code=["src/tax.py"])
    entire.checkpoint(11, FIRST + SECOND, code=["web/b.js"])
    repo.git("commit", "-q", "--amend", "-m", f"Banner\n\nEntire-Checkpoint: {name}")
    for checkpoint, folder in ((f"{1:012x}", "0000000001"), (name, "0000000002")):
        message = f"Checkpoint: {checkpoint}\n\nEntire-Session: run-1"
        commit = repo.git("commit-tree", "-m", message, f"{BRANCH}:00/{folder}")
        repo.git("update-ref", f"refs/entire/checkpoints/{checkpoint[-2:]}/{checkpoint}", commit)
    repo.git("branch", "-D", BRANCH)
    assert repo.json("import", "all")["steps"][0]["report"]["own"] == 1
    assert prompts_behind(repo, first) == ["Add the value "]
    assert prompts_behind(repo, "HEAD") == ["Something else"]


@pytest.mark.slow
def test_the_branch_may_be_in_another_repository_or_missing(entire, repo):
    assert f"has no branch {BRANCH}" in repo.refused("import", "entire", repo.path)
    assert "is not a folder" in repo.refused("import", "entire", "nowhere")
    entire.checkpoint(9, FIRST)
    assert repo.json("import", "entire", entire.side.path)["imported"] == 3
