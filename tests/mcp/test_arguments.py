"""Arguments as models really send them."""

import re

import anyio
import pytest

from gitmem.mcp.server import build


@pytest.fixture
def call(repo, connect):
    repo.commit("Add", {"a,b.py": "x = 1\n", "[id].py": "y = 2\n"})
    return connect(repo, "codex")


def test_a_lone_string_is_a_list_of_one(repo, call):
    old = call("remember", text="Loans last 14 days", tags="loans, fees", cite="a,b.py")
    assert old["tags"] == ["loans", "fees"]
    assert old["cite"] == ["a,b.py"]
    new = call("remember", text="It is three weeks", supersedes=old["id"], cite="[id].py", tags="")
    assert repo.api.get(old["id"]).status == "superseded" and "tags" not in new
    first = call("task_create", title="First", labels='["db", "2026"]')
    second = call("task_create", title="Second", after=first["id"], labels="2026", parent=None)
    assert (first["labels"], second["labels"]) == (["db", "2026"], ["2026"])
    assert second["after"] == [first["id"]]
    assert call("recall", files="[id].py")["results"][0]["id"] == new["id"]


def test_a_lone_note_and_its_lone_citation_are_lists_too(call):
    note = {"type": "fact", "text": "The module sets x to one at import", "cite": "a,b.py"}
    (filed,) = call("file_notes", notes=note)["filed"]
    assert filed["id"].startswith("m-")


def test_a_refusal_says_what_is_expected_and_what_came(call):
    for arguments, said in (
        ({"limit": 99}, "limit: expected an integer from 1 to 50, but got 99."),
        ({"files": True}, "files: expected an array of strings, but got true."),
        ({"files": ["a", None]}, "files[1]: expected a string, but got null."),
        ({"traces": "maybe"}, 'traces: expected true or false, but got "maybe".'),
        ({"query": ["a"]}, "query: expected a string, but got an array."),
    ):
        assert call("recall", **arguments, fails=True).startswith(f"{said} Nothing was done.")
    assert "subject: expected a string, but it is missing." in call("why", subject=None, fails=True)
    assert 'one of "ready", "unfinished", "all"' in call("task_list", which="x", fails=True)


def test_no_refusal_of_any_argument_has_a_word_of_python():
    server = build(".")
    python = re.compile(r"\b(tuple|dict\w*|str|int|bool|None|True|instance|GivenNote|Input)\b|'")

    async def refuse_all():
        for tool in await server.list_tools():
            for name in tool.input_schema["properties"]:
                for wrong in ([[True]], [{"cite": [{}], "x": 1}]):
                    with pytest.raises(Exception, match=rf"\b{name}\S*: expected") as refusal:
                        await server.call_tool(tool.name, {name: wrong})
                    assert not python.search(str(refusal.value))

    anyio.run(refuse_all)
