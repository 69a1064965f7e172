"""What the fuzzer has found, as people would meet it."""

import json

import pytest

from gitmem.checkpoints.own_work import conversation
from gitmem.checkpoints.own_work.work import DETAILS, read_work
from gitmem.git.entry import FILE, ObjectError, unpacked
from gitmem.git.repo import Repo
from gitmem.records.trace import Trace
from gitmem.redaction.redactor import Redactor
from gitmem.review.forges.forge import Answer
from gitmem.sessions.destructive_commands import risk_in
from gitmem.sessions.todos import todos_after
from gitmem.transfer.importers.notes import Note
from gitmem.transfer.importers.rule_scopes import scope_of
from tests.events import Run, deliver, view, write_lines
from tests.fuzz.parser_seeds import OWN_WORK

DEEP = "[" * 900 + "]" * 900


def test_a_deeply_nested_result_is_still_captured(repo):
    event = {"conversation_id": "s", "hook_event_name": "postToolUse", "tool_name": "Fetch"}
    for number, output in enumerate((DEEP, "[" * 1100, f'{{"a": {DEEP}}}')):
        deliver(repo, "cursor", event | {"tool_use_id": f"c{number}", "tool_output": output})
    assert view(repo, "tool_calls", "tool") == [("Fetch",)] * 3


def test_a_curated_item_with_a_second_paragraph_keeps_its_neighbours(repo):
    page = "- Prices are cents.\n- Deploys need a tag.\n\n  It must be signed.\n"
    repo.by_hand({"MEMORY.md": page, "SOUL.md": page.partition("\n")[2]})
    repo.run("curated", "add", "memory", "Times are UTC.")
    repo.run("curated", "add", "soul", "Be brief.")
    assert repo.file("MEMORY.md").decode() == f"{page}- Times are UTC.\n"


def test_an_export_with_a_separator_in_a_first_line_imports_unchanged(repo):
    repo.run("remember", "One\u2028two")
    report = repo.api.import_records("jsonl", repo.run("export").stdout.encode())
    assert (report.unchanged, report.skipped) == (1, [])


def test_a_beads_row_whose_id_is_true_is_skipped(repo):
    rows = b'{"id": true, "title": "Odd"}\n{"id": 1, "title": "Fine"}'
    report = repo.api.import_records("beads", rows)
    assert (report.imported, [row.reason for row in report.skipped]) == (1, ["has no id"])


def test_a_gemini_session_id_too_long_for_a_folder_is_imported(repo, world):
    rows = [{"sessionId": "s" * 300}, {"id": "1", "type": "user", "content": "Fix it"}]
    file = write_lines(world.root / "chat.jsonl", rows)
    assert repo.api.import_transcripts("gemini-cli", file).imported == 1


@pytest.mark.parametrize("odd", ["\ud800", "\0"], ids=["half a pair", "NUL"])
def test_a_session_whose_folder_can_be_no_path_is_imported(repo, world, odd):
    start = {"sessionId": "s", "directories": [f"{repo.path}/a{odd}"]}
    rows = [start, {"id": "1", "type": "user", "content": "Fix it"}]
    file = write_lines(world.root / "chat.jsonl", rows)
    assert repo.api.import_transcripts("gemini-cli", file).imported == 1


def test_a_title_that_repeats_the_text_survives_an_export(repo, world):
    made = repo.json("remember", "Use SQLite", "--title", "Use SQLite")
    other = world.repo("other")
    other.api.import_records("jsonl", repo.run("export").stdout.encode())
    assert other.api.get(made["id"]).etag == made["etag"]
    repo.by_hand({made["path"]: repo.file(made["path"]).decode().replace("\n", "\n# Mine\n", 1)})
    report = repo.api.import_records("jsonl", repo.run("export").stdout.encode())
    assert (report.unchanged, report.skipped) == (1, [])


def test_a_redaction_mark_is_not_taken_for_a_secrets_name():
    once = Redactor().text("password=hunter22 = 2026q4report")
    assert Redactor().text(once) == once == "password=[REDACTED:secret] = 2026q4report"


def test_facts_that_differ_only_in_spacing_or_a_secret_import_once(repo):
    wrapped = "- Sign each tag\n- Sign each\n  tag\n"
    keyed = "# Test\n\n- password=hunter22\n\n# Live\n\n- password=hunter33\n"
    file = repo.write("CLAUDE.md", f"{wrapped}\n{keyed}")
    assert repo.api.import_records("markdown", file).imported == 3
    tip = repo.tip()
    assert repo.api.import_records("markdown", file).unchanged == 3 and repo.tip() == tip


def test_long_runs_in_a_to_do_or_a_scope_are_read_in_one_pass(repo):
    """Each of these would take minutes if its pattern started again at every character."""
    gap, unclosed = " " * 900_000, " [blocked by " * 70_000
    created = Trace(kind="tool", tool="TaskCreate", input=f'{{"subject": "Add{gap}tax"}}')
    listed = Trace(kind="tool", tool="TaskList", output=f"#2 [pending] Ship{unclosed}")
    assert [todo.text[:7] for todo in todos_after([created, listed])] == ["Add tax", "Ship [b"]
    header = {"globs": [f"src/**{gap}x  # why"]}
    note = Note(repo.path / "a.mdc", "a.mdc", "a", header, "")
    assert scope_of(note).patterns == (f"src/**{gap}x",)


@pytest.mark.parametrize("piece", ["echo $(", "find -exec ", "! "])
def test_a_deeply_nested_command_gets_a_rewind_point_at_once(piece):
    """To look inside each would take hours, while the agent waits."""
    assert risk_in(piece * (3900 // len(piece)) + "ls") == "a long command"


def snapshot_with(private, files):
    tree = private.objects.write_tree(None, {path: text.encode() for path, text in files.items()})
    return private.objects.write_commit(tree, [], "A snapshot", ("a", "b"))


def test_a_damaged_rewind_point_hides_no_other(repo):
    Run(repo).prompt()
    private, sound = Repo(repo.path).private, repo.ids("rewind")
    damage = {"session": ["s"], "commit": "@", "id": 1, "branch": "\ud800", "stashes": {"a": 1}}
    for name, value in damage.items():
        about = json.dumps(json.loads(OWN_WORK["point.json"]) | {name: value})
        commit = snapshot_with(private, OWN_WORK | {"point.json": about})
        private.set_ref(f"refs/snapshots/rw-{name}", commit)
    assert repo.ids("rewind") == sound != []


def test_damaged_work_and_a_damaged_line_of_its_conversation_are_passed_over(repo):
    private = Repo(repo.path).private
    for details in (OWN_WORK[DETAILS].replace('"passes": 1', '"passes": 1e999'), "[" * 100_000):
        assert read_work(private, "", snapshot_with(private, {DETAILS: details})) is None
    sound = {"kind": "prompt", "at": "2026-03-01T09:30:00.000Z", "text": "Go on"}
    text = "\n".join([json.dumps(sound | {"changes": [None]}), "[" * 100_000, json.dumps(sound)])
    assert [each.text for each in conversation.read(text, repo.path)] == ["Go on"]


def test_a_mode_with_too_many_digits_reads_as_it_does_in_git():
    assert unpacked(b"1" * 40 + b"100644 a.md\0\xab") == (FILE, "ab")


def test_a_path_that_ends_in_a_slash_is_not_written_as_another(repo):
    with pytest.raises(ObjectError, match="forbids"):
        Repo(repo.path).objects.write_tree(None, {"notes/": b"text"})


def test_a_link_to_the_next_page_may_have_bytes_that_are_no_text():
    link = '<https://forge.example/?page=2&odd=\udcff>; rel="next"'
    assert Answer(200, b"", {"link": link}).following == "page=2&odd=%3F"
