import random
from dataclasses import replace

import pytest
import yaml
from ruamel.yaml import YAML

from gitmem import InvalidError
from gitmem.records import codec, ids
from gitmem.records.task import Comment, Task
from gitmem.records.yaml_read import read_mapping
from gitmem.records.yaml_write import write_mapping

ID = "t-3f9k2x7q4m"
PATH = Task.path_of(ID)
BODY = "\n    code\n\n---\nend\n"
CLEAN = f"---\nid: {ID}\ntitle: Café rota\npriority: 1\nlabels:\n  - a\n  - b\n---\n{BODY}"
BY_HAND = f"""\
---
# Why this exists.
title:   'Old title'    # keep it short
id: {ID}
content: a key that python-frontmatter trips on
priority: 1   # urgent

labels: [db,  api]  # sorted by taste
after:
- t-aaaaaaaaaa   # the schema
# the next one is optional
- t-bbbbbbbbbb
custom:
      nested:   {{x: 0123456, y: no}}
      big: 12e4567
# the end
---
    indented first line

---
trailing spaces:  \n"""
AWKWARD = [
    *("no", "y", "Off", "null", "~", "true", "12:30", "0123456", "12e4567", "0x1F", "0o7", "1_000"),
    *(
        "1.5",
        "-3",
        ".inf",
        "2026-01-02",
        "2026-01-02T03:04:05Z",
        "a: b",
        "a #b",
        "- a",
        "[x]",
        "=",
        "<<",
    ),
    *("*star", "&amp", "!tag", "%pct", "@at", "`tick", "'q'", '"q"', "---", "...", "back\\slash"),
    *(
        "é",
        "漢字",
        "🙂",
        "\x1b[31m",
        "\x85",
        "\u2028",
        "\ufeff",
        "\x7f",
        "\t",
        " ",
        "\n",
        "\r",
        ":",
        "#",
    ),
]


def decode(text):
    data = text if isinstance(text, bytes) else text.encode()
    return replace(codec.decode_record(Task, PATH, data), etag="")


def amended(text, **changes):
    data = text if isinstance(text, bytes) else text.encode()
    old = decode(data)
    result = codec.amend(data, old, replace(old, **changes))
    assert decode(result) == replace(old, **changes)
    return result


SAVED = {
    "bom": b"\xef\xbb\xbf" + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "bom-crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "blank-first-line": b"\n" + CLEAN.encode(),
    "spaces-after-fence": CLEAN.replace("---\n", "---  \n", 2).encode(),
    "no-last-newline": CLEAN.rstrip().encode(),
    "no-id": CLEAN.replace(f"id: {ID}\n", "").encode(),
    "comma-list": CLEAN.replace("\n  - a\n  - b", " a, b").encode(),
    "p1": CLEAN.replace("priority: 1", "priority: P1\nstatus: Open\nassignee: null").encode(),
    "flow": ("---\n{title: Café rota, priority: 1, labels: [a, b]}\n---" + BODY).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_read_and_edit_like_clean_ones(name):
    task = decode(SAVED[name])
    assert task == decode(CLEAN)
    assert (task.title, task.objective) == ("Café rota", "    code\n\n---\nend")
    amended(SAVED[name], priority=3, assignee="someone", objective="new\ntext")


@pytest.mark.parametrize("value", ["no", "12:30", "0123456", "12e4567", "2026-01-02", "1.10"])
def test_unquoted_strings_stay_strings(value):
    task = decode(f"---\ntitle: {value}\nlabels: [{value}]\ncontent: {value}\n---\n")
    assert (task.title, task.labels, task.extra) == (value, (value,), {"content": value})
    assert decode(codec.encode(task)) == task


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"priority": 3}, "priority: 1   #", "priority: 3   #"),
        ({"assignee": "no"}, "by taste\n", 'by taste\nassignee: "no"\n'),
        ({"after": ("t-aaaaaaaaaa", "t-bbbbbbbbbb", "t-cccc")}, "bbbb\n", "bbbb\n- t-cccc\n"),
        ({"labels": ()}, "labels: [db,  api]  # sorted by taste\n", ""),
        ({"title": "New title"}, "'Old title'", "'New title'"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_changing_one_field_leaves_every_other_byte(changes, old, new, newline):
    before, after = (
        "\ufeff" + t.replace("\n", newline) for t in (BY_HAND, BY_HAND.replace(old, new))
    )
    assert amended(before, **changes).decode() == after


def test_a_changed_list_keeps_its_style_and_comment():
    (line,) = set(amended(BY_HAND, labels=("db", "x")).decode().splitlines()) - set(
        BY_HAND.splitlines()
    )
    assert line.startswith("labels: [db, x]") and line.endswith("# sorted by taste")


def test_a_new_file_reads_well():
    task = Task(id=ID, title="Fix: login", labels=("a",), objective="Prose.", created_by="user")
    assert codec.encode(task).decode() == (
        f'---\nid: {ID}\nkind: task\ntitle: "Fix: login"\nstatus: open\npriority: 2\n'
        "labels:\n  - a\ncreated_by: user\nversion: 1\n---\n\nProse.\n"
    )


def test_every_parser_reads_back_what_was_written():
    chance = random.Random(1)

    def text():
        return "".join(chance.choices([*AWKWARD, "word", "\n"], k=chance.randint(1, 4)))

    cases = [{"k": value} for value in AWKWARD]
    cases += [{text(): text(), "list": [text(), {"in": text(), "x": [text()]}]} for _ in range(300)]
    for data in cases:
        written = write_mapping(data)
        assert read_mapping(written) == yaml.safe_load(written) == data
        assert YAML(typ="safe", pure=True).load(written) == data


@pytest.mark.parametrize("key", ["k" * 1024, "é" * 1024, "k" * 1025, "#" * 1023])
def test_a_record_with_a_very_long_key_can_be_read_and_changed(key):
    task = Task(id="t-aaaaa", title="Old", extra={key: [{key: "one\ntwo", "b": {"c": "d"}}]})
    new = replace(task, title="New")
    data = codec.amend(codec.encode(task), task, new)
    assert codec.decode_record(Task, task.path, data).dump() == new.dump()


def test_random_edits_round_trip():
    chance, data = random.Random(2), BY_HAND.encode()
    for step in range(150):
        text = "x" + "".join(chance.choices(AWKWARD, k=3)) + "x"
        field = chance.choice(["title", "objective", "next_action", "labels", "comments"])
        task = decode(data)
        value = {
            "labels": (text,),
            "comments": (*task.comments[-2:], Comment(id=f"i{step}", text=text)),
        }
        wanted = Task.load(replace(task, **{field: value.get(field, text)}).dump())
        data = amended(data, **{field: getattr(wanted, field)})
    assert b"# Why this exists." in data and b"nested:   {x: 0123456, y: no}" in data


@pytest.mark.parametrize(
    ("header", "complaint"),
    [
        ("title: a: b", "line 2: invalid YAML"),
        ("title: a\ntitle: b", "line 3: the key 'title' appears twice"),
        ("title: a\npriority: 9", "priority: '9' is not a whole number from 0 to 4"),
        ("title: a\nstatus: soon", "status: 'soon' is not one of open"),
        ("title: [a]", "title: expected text, found a list"),
        ("status: open", "title: must not be empty"),
        ("title: a\nid: t-ffffffffff", "must be tasks/ff/t-ffffffffff.md"),
        ("title: &a x\nother: *a", "aliases are not expanded"),
        ("title: a\nx: " + "[" * 40 + "]" * 40, "nested more than 32 deep"),
        ("title: a\ncreated: 01/02/2026", "not an ISO 8601 time"),
        ("title: " + "x" * 2**20, "over the limit of 1 MiB"),
        ("- a", "expected `key: value` lines"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_fault(header, complaint):
    with pytest.raises(InvalidError) as caught:
        decode(f"---\n{header}\n---\n")
    assert str(caught.value).startswith(PATH) and complaint in str(caught.value)


def test_ids_spread_over_256_folders_and_derived_ones_are_fixed():
    made = [ids.derived_id("t", number) for number in range(5000)]
    assert len(set(made)) == 5000 and len(set(map(ids.shard, made))) == 256
    assert ids.derived_id("t", "beads", "", "bd-03z45") == "t-935z3h8r3xh"  # part of the format


def test_a_pasted_no_break_space_is_named():
    data = "---\nstatus: open\ntitle:\xa0Pasted\npriority: 1\n---\n".encode()
    with pytest.raises(InvalidError, match="line 3 has a no-break space"):
        codec.decode_file("tasks/3f/t-3f9k2x7q4mz.md", data)


def test_a_tab_gets_advice():
    with pytest.raises(InvalidError, match=r"line 4: .*indent with spaces"):
        codec.decode_file("tasks/3f/t-3f9k2x7q4mz.md", b"---\ntitle: A\nlabels:\n\t- b\n---\n")
