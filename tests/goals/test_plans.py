import json

import pytest

from gitmem import InvalidError
from gitmem.goals.plans import read_plan

STEPS = [{"title": "Write it", "verify": "make a: b"}, {"title": "Ship it", "file": "dist/*"}]


@pytest.mark.parametrize(
    "text",
    [
        "1. Write it\n   verify: make a: b\n2. Ship it\n   file: dist/*\n",
        "\ufeff# Plan\r\n\r\nFirst this.\r\n\r\n- [ ] Write it\r\n\t- **Verify:** `make a: b`\r\n"
        "- [x] Ship it\r\n  - File: `dist/*`",
        "* Write it (verify: make a: b)\n* Ship it\nfile: dist/*",
        "1) Write it — verify: `make a: b`\n2) Ship it\n   file: dist/*",
        "steps:\n- title: Write it\n  verify: 'make a: b'\n- name: Ship it\n  file: dist/*\n",
        "---\n- title: Write it\n  verify: 'make a: b'\n- title: Ship it\n  file: dist/*\n",
        "# Plan\n- An aside\n## Step 1: Write it\n- a detail\nVerify: `make a: b` passes\n"
        "## 2. Ship it\nfile: dist/*\n## Risks\n- Rain",
        "## Background\n- Old\n## Steps\n- Write it\n  ```\n- no step\nfile: no\n  ```\n"
        "  verify: make a: b\n- Ship it\n  file: dist/*\n## Out of scope\n- Drop the database",
        "\x1b[32m1. Write it\x1b[0m\n   verify: make a: b\n2. Ship it\n   file: dist/*\n",
        f"```json\n{json.dumps(STEPS)}\n```\n",
        json.dumps(STEPS, indent="\t"),
        json.dumps({"goal": "ignored", "steps": STEPS}),
    ],
)
def test_a_plan_reads_the_same_in_every_form(text):
    found = [(step.title, step.verify, step.file) for step in read_plan(text, "user").steps]
    assert found == [("Write it", "make a: b", ""), ("Ship it", "", "dist/*")]


def test_notes_and_requirements_are_kept():
    plan = read_plan(
        "- Write it\n  Mind the cents.\n  - and the tax\n## Requirements\n- Fast", "user"
    )
    assert plan.steps[0].note == "Mind the cents.\n- and the tax"
    assert [each.title for each in plan.requirements] == ["Fast"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Just do it.", "needs from 1 to 100 steps"),
        ("steps:\n- title: A\n  verfy: true", "item 1: `verfy` is not one of"),
        ('[{"title": "A", "confirmed_by": "user"}]', "`confirmed_by` is not one of"),
        ("steps:\n- title: a: b", "line 2"),
        ("- A\n  verify: x\n  verify: y", "`verify` twice"),
        ("- A\n  verify:\n  ```\n  make\n  ```", "on the same line"),
        ("- A\n  timeout: soon", "not a duration"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(text, words):
    with pytest.raises(InvalidError, match=words):
        read_plan(text, "user")
