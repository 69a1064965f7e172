"""Small inputs for the targets in `parsers.py`."""

import json

from tests.support import NO_ID

_AT = "2026-03-01T09:30:00.000Z"
WORDS = (
    *(
        " && ",
        " | ",
        " 2>&1 ",
        "`",
        "${a:-",
        "<(",
        "\\\n",
        "bash -c '",
        "xargs ",
        " -exec ",
        "sudo ",
    ),
    *("## ", "Status: ", "~~", "**/", "{a,", "[!", " ago", "+00:00", "100644 ", "40000 ", "<tree>"),
)
_COMMANDS = (
    "cd src && FOO=1 uv run pytest -q -k 'a or b' 2>&1 | tail -5",
    "git -C ../other reset --hard HEAD~1; git clean -fd || echo $(rm -r `pwd`/x)",
    "find . -name '*.pyc' -exec rm {} \\; | xargs -n1 bash -c 'sed -i s/a/b/ \"$0\"'",
    "cat > notes.md <<'EOF'\nrm -rf /\nEOF\nsudo -u me npm run test:unit -- --fix >> log",
    "for f in a b; do (make -C $f) & done; docker compose exec -T web cargo test; git stash pop",
    "python - <<E\nopen('a','w').write('')\nE\nenv -i awk '{print > \"x\"}' <(ls); git gc",
)
_OUTPUTS = (
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'a'\n1 failed",
    "> app@1.0.0 test\n> jest --ci\n\x1b[31mFAIL\x1b[0m a.test.js\nTests: 1 failed, 3 total",
    "error[E0308]: mismatched types\n --> src/a.rs:3:5\ntest result: FAILED. 0 passed; 1 failed",
    "--- FAIL: TestA (0.00s)\nok  \tpkg\t0.1s\nmake: *** [all] Error 2\nsh: 1: x: not found",
)
_TODO = {"id": "1", "content": "Round [… 1,200 characters cut …] up", "status": "in_progress"}
_PLANS = (
    f"TodoWrite\n{json.dumps({'todos': [_TODO], 'merge': True})}",
    f"update_plan\n{json.dumps({'plan': [{'step': 'Test', 'status': 'completed'}]})}",
    f"TaskCreate\n{json.dumps({'subject': 'Ship'})}\nTask #1 created",
    f"TaskList\n{{}}\n#1 [pending] Ship [blocked by #2]\n{json.dumps({'tasks': [_TODO]})}",
    "\nImplement the following plan:\n\n# Plan: Tax\n## Context\nWhy\n## Steps\n1. **Add** it\n- b",
    "\n# Tax\n## Step 1: Add\n### 2a. Test\n<system-reminder>x</system-reminder> No, that's wrong",
)
DOCUMENTS = {
    "adr/0003-queue.md": "---\nstatus: superseded by ADR-4\ndate: 1 March 2026\n---\n# ADR 3\n"
    "\n* Status: ~~accepted~~ deprecated\n* Deciders: a\n\n| Status | Amends [2](0002-x.md) |\n"
    "|---|---|\n\n## Considered Options\n\n- A\n\n## Decision Outcome\n\nChosen option: A, as\n",
    "DECISIONS.md": "# Decisions\n\n## D-001: Use cents (2026-03-01)\n\n**Status:** Accepted\n\n"
    "**Decision:** Cents.\n\n## D-002: Use UTC\n\n**Status:** Supersedes D-001 in part\n",
    ".cursor/rules/a.mdc": "---\nglobs: src/**/*.{py,pyi}, !a/[b-c]?* # why\n"
    "alwaysApply: false\n---\n- Always round.\n\nNever do these:\n\n1. Guess\n",
    ".github/instructions/a.instructions.md": "---\napplyTo: ['**/a', \"/b/\"]\n---\nUse tabs.\n",
}
TASK_FILES = {
    "package.json": '{"scripts": {"test": "jest"}, "packageManager": "pnpm@9"}',
    "deno.jsonc": '{"tasks": {"test": {"command": "deno test"}},}',
    "Makefile": "test: build\n\tpytest\n",
    "justfile": "@test a='1' *b: lint\n  pytest\n",
    "Taskfile.yml": "tasks:\n  test:\n    cmds:\n      - go test\n",
    "mise.toml": "[tasks.test]\nrun = ['pytest']\ndepends = ['a']\n[tasks]\nlint = 'ruff'\n",
    "pyproject.toml": "[tool.poe.tasks]\ntest = 'pytest'\n[tool.pdm.scripts]\na = {cmd = 'b'}\n"
    "[tool.pytest.ini_options]\n[tool.hatch.envs.default.scripts]\nb = ['c']\n",
    "tox.ini": "[tox]\nenvlist = py\n[testenv:lint]\ncommands = ruff\n",
}
_VERSION = {"code": "ab", "activity": ""}
_PLACE = {"branch": "main", "commit": ""}
_STATE = {"base": [0o100644, NO_ID], "staged": None, "work": None, "intent_to_add": False}
_CALL = {"kind": "tool", "at": _AT, "tool": "Bash", "input": '{"command": "ls"}', "exit_code": 1}
OWN_WORK = {
    "about/work.json": json.dumps(
        {"id": "w-3f9k2x7q4mz", "version": _VERSION, "at": _AT, "machine": "laptop", **_PLACE}
        | {name: ["a"] for name in ("commits", "files", "left_out", "sessions", "purges")}
        | {"agent": "codex", "common": {"w": {"version": _VERSION, "passes": 1, "files": {}}}}
    ),
    "about/conversation.jsonl": "\n".join(
        map(json.dumps, [{"kind": "prompt", "at": _AT, "text": "<gitmem:worktree>/a"}, _CALL])
    ),
    "point.json": json.dumps(
        {"id": "rw-3f9k2x7q4mz", "taken": _AT, "before": "rm", "session": "s-3f9k2x7q4mz", **_PLACE}
        | {"worktree": "", "branches": {"old": NO_ID}, "stashes": {NO_ID: "WIP"}}
        | {"left_out": {"a": "large"}, "excluded": ["*.pem"]}
    ),
    "snapshot.json": json.dumps({"format": 1, **_PLACE, "files": {"app.py": _STATE}}),
}
_TREE = f"100644 a.md\0{'i' * (len(NO_ID) // 2)}40000 b\0<tree>"
STRETCHED = (  # the piece between the bars is repeated
    *("commands\necho |$(|", "commands\n|a && |", "commands\n|sudo |ls", "commands\ncat |<<a |\n"),
    *("commands\nnpm run |x |", "commands\nls '|\\|", "output\n|1 |", "output\nError: |a.|"),
    *("output\n|\n|", "output\n| |x", "plans\n\n|<a>|", "plans\n\n# 1.| |", "plans\n\n|no, |"),
    "plans\nTaskList\n{}\n#1 [a] b| [blocked by |",
    'plans\nTaskCreate\n{"subject": "a| |b"}',
    "documents\nDECISIONS.md\n# ADR 1\n\nStatus: |~~a |\n\n## Decision\n\nYes",
    "documents\n.cursor/rules/a.mdc\n---\nglobs: |*a|\n---\n- Always round.",
    "documents\n.cursor/rules/a.mdc\n---\nglobs: a|{a,b}|\n---\n- Always round.",
    "documents\n.cursor/rules/a.mdc\n---\nglobs: a| |b\n---\n- Always round.",
    "times\n1|h |",
)
_TEXTS = {
    "commands": _COMMANDS,
    "output": _OUTPUTS,
    "plans": _PLANS,
    "documents": [f"{name}\n{text}" for name, text in (DOCUMENTS | TASK_FILES).items()],
    "times": ("1h30m", "2.5 weeks ago", "in an hour", "yesterday", "2026-03-01T09:30+02:00", "90"),
    "snapshots": [f"{name}\n{text}" for name, text in OWN_WORK.items()],
    "trees": [f"{path}\x1d{_TREE}" for path in ("a.md", "b/c/d", "b")],
}
SEEDS = {name: [text.encode() for text in texts] for name, texts in _TEXTS.items()}
