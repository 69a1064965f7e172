import random

from gitmem.records.yaml_full import read_fully
from gitmem.records.yaml_read import read_mapping, read_quickly

STARTS = ("", "", "", "  - ", "  - ", "    ", "  ", "- ")
KEYS = ("a: ", "b: ", "c_d: ", "null: ", "e:", "f:", "g:  ", "", "")
PIECES = (*"aaaa1  :#'\"\\-[{,&*!|>%@~\té", "null", ": ", " #", "---", "...", '"x y"')


def test_it_agrees_with_libyaml_or_gives_way():
    dice, taken = random.Random(1), 0
    for _ in range(30_000):
        rows = (
            dice.choice(STARTS if n else [""])
            + dice.choice(KEYS)
            + dice.choice(("x", "", "x y"))
            + "".join(dice.choices(PIECES, k=dice.choice((0, 0, 1, 3))))
            for n in range(dice.randint(1, 4))
        )
        text = dice.choice(("", "---\n")) + "\n".join(rows) + "\n"
        if (quick := read_quickly(text)) is not None:
            taken += 1
            lines, wanted = {}, {}
            assert [*quick.items()] == [*read_fully(text, wanted).items()], text
            assert (read_mapping(text, lines), lines) == (quick, wanted)
    assert taken > 1500


def test_it_agrees_on_lists_within_items():
    rows = ("a:", "b: x", "  - c: x", "  - c:", "  - x", "    d:", "    e:", "    e: x")
    rows += ("      - x", "      - x", '      - "y z"', "      - f: x", "      - ", "      - null")
    dice, taken = random.Random(1), 0
    for _ in range(20_000):
        text = "\n".join(["z:", "  - y: x", *dice.choices(rows, k=dice.randint(1, 4)), ""])
        if (quick := read_quickly(text)) is not None:
            taken += "      - " in text
            assert quick == read_fully(text), text
    assert taken > 200


def test_it_reads_what_gitmem_writes(repo):
    memory = repo.api.memories.remember("Twenty lines", cite=["app.py:1-2"], tags=["a b"])
    (event,) = repo.api.events(memory.id)
    for text in (repo.file(event.path).decode(), repo.file(memory.path).decode().split("---\n")[1]):
        assert read_quickly(text) == read_fully(text)
