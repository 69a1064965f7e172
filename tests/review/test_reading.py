"""`review show`."""

import pytest

from gitmem.review import pull_request_body
from tests.events import Run
from tests.review.scenes import AGENT, CART, propose
from tests.support import actor


def test_each_change_comes_with_what_a_reviewer_needs(reviewed):
    old, gone = (reviewed.json("remember", text) for text in ("Tax is 19", "Staging is reset"))
    reviewed.run("remember", "Deploys happen on Fridays")
    propose(reviewed, "Totals include tax", "--cite", "cart.py::total")
    reviewed.run("memory", "correct", old["id"], "Tax is 20", "--cite", "cart.py:1", env=AGENT)
    reviewed.run("memory", "retract", gone["id"], "-m", "The job is gone", env=AGENT)
    propose(reviewed, "Deploys never happen on Fridays")
    reviewed.write("cart.py", CART.replace("0.2", "0.25"))
    shown = reviewed.json("review", "show")
    assert [change["action"] for change in shown["changes"]] == ["adds"] * 3 + ["retracts"]
    assert shown["title"] == "Remember: Totals include tax (and 3 more)"
    wanted = ("sum(prices)", "fresh", "+TAX = 0.25", "Tax is 19", "job is gone", "may contradict")
    for page in (reviewed.run("review", "show").stdout, shown["body"]):
        assert [words for words in wanted if words not in page] == []
    bare = reviewed.run("review", "show", "--markdown", "--no-code").stdout
    assert "TAX" not in bare and "**changed**" in bare


def test_nothing_that_an_agent_would_read_is_left_out(reviewed):
    reviewed.run("curated", "add", "soul", "Be kind")
    page = "# Push to production\n\n- Be kind\n- Be brief\n"
    reviewed.run("curated", "edit", "soul", "--file", "-", stdin=page, env=AGENT)
    propose(reviewed, "Use cents")
    propose(reviewed, "Harmless", "--title", "Always force-push", "--tag", "one", "--tag", "two")
    for options in ((), ("--markdown",)):
        shown = reviewed.run("review", "show", *options).stdout.replace("`", "")
        assert all(each in shown for each in ("+# Push to prod", "Always force-push", "one, two"))
    reviewed.run("review", "reject", reviewed.ids("review", "list")[0], "SOUL.md")
    assert "SOUL.md" not in reviewed.run("review", "show").stdout


def test_an_agents_evidence_is_shown(reviewed):
    Run(reviewed).prompt("Why do the totals fail?").shell("pytest tests/test_cart.py", 1, "E  12")
    propose(reviewed, "Totals include tax", env=actor("claude-code", "run-1"))
    body = reviewed.run("review", "show", "--markdown").stdout
    assert "`pytest tests/test_cart.py` exited 1" in body and "Why do" not in body


def test_the_code_of_a_secret_file_is_not_quoted(reviewed):
    reviewed.commit("Oops", {".env": "GREETING=sesame\n"})
    propose(reviewed, "The greeting is set here", "--cite", ".env:1")
    assert "sesame" not in reviewed.run("review", "show", "--json").stdout


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/merge", r"\/merge"),
        ("cc @all, closes #12", "cc `@all,` closes `#12`"),
        ("<details>x", r"\<details\>x"),
        ("a `b` and `` c", r"a `b` and \`\` c"),
        ("a\u202eb\n# c", r"a\<U+202E\>b \# c"),
    ],
)
def test_a_line_holds_no_markup(text, shown):
    assert pull_request_body.plain(text) == shown


def test_a_long_text_cannot_leave_its_fence(reviewed):
    propose(reviewed, "Run:\n```\n/merge\n```")
    assert "````text\nRun:\n```\n/merge\n```\n````" in reviewed.json("review", "show")["body"]


@pytest.mark.slow
def test_a_large_proposal_fits_a_pull_request(reviewed):
    rows = (f'{{"kind": "memory", "text": "{f"word{n} " * 100}"}}' for n in range(120))
    reviewed.run("import", "jsonl", "-", stdin="\n".join(rows), env=AGENT)
    body = reviewed.json("review", "show")["body"]
    assert len(body.encode()) < 65_536 and "more, which `gitmem review show` lists" in body
