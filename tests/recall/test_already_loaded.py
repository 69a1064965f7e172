"""Packets leave out what the agent loads by itself."""

import json

import pytest

from gitmem.capture.agents import AGENTS
from tests.events import deliver
from tests.support import actor

RULE = "# Shop\n\n## Billing\n\n- Invoices are numbered by the ledger service.\n"
PROMPT = "How are invoices numbered by the ledger in web/src/a.py or src/a.py?"


def told(repo):
    """The agents whose packet has the rule."""
    packets = {name: repo.json("context", PROMPT, env=actor(name)) for name in AGENTS}
    return {name for name, packet in packets.items() if packet["memories"]}


def imported(repo, files):
    repo.commit("Add", files)
    repo.run("import", "all")


@pytest.mark.parametrize(
    ("files", "loading"),
    [
        ({"CLAUDE.md": RULE}, "claude-code opencode cursor copilot-cli"),
        ({"AGENTS.md": RULE}, "claude-code codex opencode cursor copilot-cli"),
        ({"AGENTS.md": RULE, "CLAUDE.md": "Be brief.\n"}, "codex opencode cursor copilot-cli"),
        (
            {"AGENTS.md": RULE, "GEMINI.md": "@AGENTS.md\n", "CLAUDE.md": "@AGENTS.md\n"},
            " ".join(AGENTS),
        ),
        (
            {"AGENTS.md": RULE, "AGENTS.override.md": "Be brief.\n"},
            "claude-code opencode cursor copilot-cli",
        ),
        (
            {"AGENTS.md": f"<!-- {'x' * 33_000} -->\n\n{RULE}"},
            "claude-code opencode cursor copilot-cli",
        ),
        ({"GEMINI.md": RULE}, "gemini-cli copilot-cli"),
        ({"GEMINI.md": RULE, ".claude/CLAUDE.md": RULE}, "gemini-cli claude-code copilot-cli"),
        ({".claude/rules/a/b.md": RULE}, "claude-code"),
        ({".claude/rules/b.md": f"---\npaths: [src/**]\n---\n{RULE}"}, ""),
        ({".cursor/rules/b.mdc": f"---\nalwaysApply: true\n---\n{RULE}"}, "cursor"),
        ({".cursor/rules/b.mdc": f"---\nalwaysApply: false\n---\n{RULE}"}, ""),
        ({"web/AGENTS.md": RULE}, ""),
    ],
)
@pytest.mark.slow
def test_a_rule_is_told_only_to_the_agents_that_do_not_load_it(repo, files, loading):
    imported(repo, files)
    assert told(repo) == {*AGENTS} - {*loading.split()}


def test_the_agents_own_settings_name_other_files(repo):
    imported(repo, {".github/copilot-instructions.md": RULE, "TEAM.md": RULE})
    repo.write(".gemini/settings.json", json.dumps({"context": {"fileName": ["TEAM.md"]}}))
    repo.write(".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    repo.write("opencode.json", json.dumps({"instructions": ["/", "", ".github/*.md"]}))
    assert told(repo) == {"claude-code", "cursor"}
    for name in (".gemini/settings.json", ".codex/config.toml", "opencode.json"):
        repo.write(name, "project_doc_ [")
    assert told(repo) == {*AGENTS} - {"copilot-cli"}


def test_explain_says_why_and_recall_still_finds_it(repo):
    imported(repo, {"CLAUDE.md": RULE})
    claude = actor("claude-code")
    explained = repo.run("context", PROMPT, "--explain", env=claude).stdout
    assert "claude-code loads it from CLAUDE.md" in explained
    assert "Invoices" in repo.run("recall", PROMPT, env=claude).stdout
    assert repo.json("context", PROMPT)["memories"]


def test_a_rule_is_told_once_it_is_disputed_or_has_left_its_file(repo):
    imported(repo, {"CLAUDE.md": RULE})
    repo.write("CLAUDE.md", "# Shop\n")
    assert "STALE" in repo.json("context", PROMPT, env=actor("claude-code"))["text"]
    repo.write("CLAUDE.md", RULE)
    repo.run("memory", "dispute", *repo.ids("memory", "list"), "--reason", "Not any more")
    assert told(repo) == {*AGENTS}


def test_a_fact_that_was_imported_without_a_citation(repo):
    imported(repo, {"CLAUDE.md": "- Ledger numbered invoices.\n"})
    (memory,) = repo.api.memories.list()
    old = repo.file(memory.path).decode().split("\n")
    new_fields = ("cite:", "imported_from:", "- CLAUDE.md", "  - CLAUDE.md")
    repo.by_hand({memory.path: "\n".join(row for row in old if not row.startswith(new_fields))})
    assert repo.api.memories.list()[0].cite == ()
    assert told(repo) == {"codex", "gemini-cli"}
    repo.run("import", "all")
    assert repo.api.memories.list()[0].cite == ("CLAUDE.md:1-1",)


def test_copies_are_told_once_and_an_opposite_is_no_copy(repo):
    imported(repo, {"CLAUDE.md": RULE, "GEMINI.md": RULE})
    assert len(repo.json("context", PROMPT, env=actor("codex"))["memories"]) == 1
    repo.write("AGENTS.md", "No invoices are numbered by the ledger service.\n")
    assert "codex" in told(repo)


def test_a_nested_file_counts_for_an_agent_that_works_in_its_folder(repo):
    imported(repo, {"web/AGENTS.md": RULE})
    event = {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT}
    replies = [
        deliver(repo, "codex", event | {"session_id": folder, "cwd": str(repo.path / folder)})
        for folder in (".", "web")
    ]
    assert ["Invoices are" in reply for reply in replies] == [True, False]
