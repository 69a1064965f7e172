"""The runner must fail on a page that is wrong."""

import pytest

from tests.docs import outputs, scenes
from tests.docs.pages import gitmem_calls

ONE, TWO = "t-56dnsf0pn6d", "t-e497f5adr68"


@pytest.mark.parametrize(
    ("shown", "output", "holds"),
    [
        ("a  b\n\nc", "a b\nc\n", True),
        ("a", "a\nb", False),
        ("a\nb", "a", False),
        ("...\nb ...\n...", "a\nb c", True),
        ("...\nb\n...\na", "a\nb", False),
        ("at 6a914186a1, 2026-03-01 10:03Z", "at abcdefabcd, 2031-12-26 23:59Z", True),
        (f"{ONE} open", f"{TWO} done", False),
        (ONE, "m-e497f5adr68", False),
        (f"{ONE}\n{ONE}", f"{TWO}\n{TWO}", True),
        (f"{ONE}\n{ONE}", f"{TWO}\n{ONE}", False),
        (f"{ONE}\n{TWO}", f"{TWO}\n{TWO}", False),
    ],
)
def test_output_is_compared(shown, output, holds):
    assert (outputs.match(shown.splitlines(), output, {}) is not None) == holds


@pytest.mark.parametrize(
    ("line", "calls"),
    [
        ("A=b gitmem show 'a b'   # it's short", [["show", "a b"]]),
        ("pytest 2>&1 | gitmem recall - && bin/gitmem sync 2>log", [["recall", "-"], ["sync"]]),
        ('eval "$(gitmem status)"; source <(gitmem log)', [["status"], ["log"]]),
        ("git log gitmem", []),
    ],
)
def test_calls_are_found_in_a_line(line, calls):
    assert gitmem_calls(line) == calls


@pytest.mark.parametrize(
    "block", ["$ false", "$ echo a\nb", "$ echo error: no\nerror: no", "$ cd ..\n$ ls cart.py"]
)
def test_a_wrong_example_fails_unless_it_is_marked(reader, block):
    page = f"```console\n{block}\n```\n"
    reader.follow(f"<!-- not run: it is wrong -->\n{page}", scenes)
    with pytest.raises(AssertionError):
        reader.follow(page, scenes)
