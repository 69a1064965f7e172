"""The request for notes in the real clients, judged by what their model is sent."""

import pytest

from tests.clients.drivers import WANTED, turns
from tests.events import ledger
from tests.support import script

ASKED = "comes once in a session"
CAUSE = "The check said `wrong total` because total() subtracted its arguments."
NOTES = [{"type": "bugfix", "text": CAUSE, "cite": ["cart.py::total"]}]
# No more than the work needs, so that any prompt for permission fails the call. Gemini CLI's user
# has to allow the tool, which `init` does for Claude Code.
ALLOWED = {
    "claude-code": "Bash,Read,Edit",
    "gemini-cli": ["run_shell_command", "replace", "mcp_gitmem_file_notes"],
}


# Copilot CLI would prompt for the tool, so it is never asked.
@pytest.fixture(params=[name for name in WANTED if name != "copilot-cli"])
def client(shop, request):
    _, start = shop
    started = start(request.param)
    started.allowed = ALLOWED.get(request.param)
    return started


def mend(client):
    return client.edit("cart.py", "    return a - b", "    return a + b")


def asks(client):
    return [body.count(ASKED) for body in turns(client)]


def test_after_a_commit_the_notes_are_filed_and_reach_the_next_session(client):
    looks = [client.shell(f"echo {number}") for number in range(15)]
    work = [*looks, *mend(client), client.shell("git commit --bad-option")]
    commit = client.shell("git commit -qam 'Add, and do not subtract'")
    client.ask("Mend the total.", *work, commit, client.mcp("file_notes", notes=NOTES), "Done.")
    assert asks(client) == [0] * (len(work) + 1) + [1, 1]
    (note,) = client.repo.json("memory", "list", "--tag", "model-written")
    assert (note["created_by"], note["private"]) == (f"agent:{client.name}", True)
    assert [note["source"]["episode"]] == client.repo.ids("episode", "list")
    assert note["id"] in turns(client)[-1] and ASKED.encode() not in ledger(client.repo)

    client.ask("Why did the check say wrong total?", "It subtracted.")
    assert CAUSE in turns(client)[-1] and "model-written" in turns(client)[-1]
    assert asks(client)[-1] == 0


def test_after_a_debugging_the_request_adds_no_round_if_it_is_ignored(client):
    script(client.repo.path / "check.sh", "grep -q 'a + b' cart.py || { echo wrong; exit 1; }")
    check = client.shell("./check.sh")
    work = [check, check, check, *mend(client), check]
    client.ask("Make the check pass.", *work, "It passes.")
    assert asks(client) == [0] * len(work) + [1]


def test_a_correction_brings_the_request_with_the_prompt(client):
    client.ask("Mend the total.", *mend(client), "Done.")
    assert not any(asks(client))
    before = len(turns(client))
    client.ask("No, that's wrong. It is a refund.", "Sorry.", resume=True)
    assert asks(client)[before:] == [1] and "just corrected you" in turns(client)[-1]
