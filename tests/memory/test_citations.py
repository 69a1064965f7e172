import json

import pytest

from tests.events import on_branch
from tests.support import Clone, actor

CART = """\
import os

TAX_RATE = 0.2


class Cart:
    def total(self, items):
        subtotal = sum(item.price for item in items)
        if subtotal > 100:
            subtotal -= discount_for(subtotal)
        return round(subtotal * (1 + TAX_RATE))


def describe(cart):
    return f"{len(cart)} items"
"""
TOTAL = "".join(CART.splitlines(keepends=True)[6:11])
CITES = ["cart.py:7-11", "cart.py::Cart.total"]


def cite(repo, *places):
    return repo.json("remember", f"About {places}", *(f"--cite={place}" for place in places))["id"]


def state(repo, memory):
    (citation,) = repo.json("show", memory)["citations"]
    return citation["freshness"], citation["place"]


@pytest.fixture
def shop(repo):
    repo.commit("Add the cart", {"cart.py": CART})
    return repo


@pytest.mark.parametrize("place", CITES)
def test_freshness_follows_the_working_tree(shop, place):
    memory, tip = cite(shop, place), shop.tip()
    rest = CART.replace(TOTAL, "    pass\n")
    for files, expected in (
        ({"cart.py": CART.replace('items"', 'things"')}, ("fresh", "cart.py:7-11")),
        ({"cart.py": CART.replace("\n", "\r\n").encode("utf-16")}, ("fresh", "cart.py:7-11")),
        ({"cart.py": "import sys\n" + CART.replace("    ", "\t")}, ("moved", "cart.py:8-12")),
        ({"cart.py": "\n" + CART.replace("> 100", ">= 100")}, ("changed", "cart.py:8-12")),
        ({"cart.py": rest, "lib/sums.py": f"class Cart:\n{TOTAL}"}, ("moved", "lib/sums.py:2-6")),
        (
            {"lib/sums.py": "class Cart:\n" + TOTAL.replace("100", "9")},
            ("changed", "lib/sums.py:2-6"),
        ),
        ({"cart.py": CART.replace(TOTAL, ""), "lib/sums.py": ""}, ("missing", "")),
    ):
        for name, content in files.items():
            shop.write(name, content)
        assert state(shop, memory) == expected
    assert shop.tip() == tip


def test_a_symbol_takes_in_lines_added_at_its_end_and_a_range_does_not(shop):
    lines, symbol = (cite(shop, place) for place in CITES)
    shop.write("cart.py", CART.replace(TOTAL, TOTAL + "        unreachable()\n"))
    assert (state(shop, lines)[0], state(shop, symbol)) == ("fresh", ("changed", "cart.py:7-12"))


def test_whole_files_text_and_binary(shop):
    shop.commit("Add a logo", {"logo.png": b"\x89PNG\0\1"})
    text, binary = cite(shop, "cart.py"), cite(shop, "logo.png")
    shop.write("cart.py", CART.replace("0.2", "  0.2"))
    shop.git("mv", "logo.png", "mark.png")
    assert (state(shop, text), state(shop, binary)) == (("fresh", "cart.py"), ("moved", "mark.png"))
    shop.write("cart.py", CART + "x = 1\n")
    shop.write("mark.png", b"\x89PNG\0\2")
    assert (state(shop, text)[0], state(shop, binary)[0]) == ("changed", "missing")


def test_a_copy_that_another_file_always_had_is_no_move(shop):
    shop.commit("Vendor it", {"vendor.py": CART})
    memory = cite(shop, "cart.py:7-11")
    (shop.path / "cart.py").unlink()
    for content in (CART, "# touched\n" + CART):
        shop.write("vendor.py", content)
        assert state(shop, memory) == ("missing", "")


def test_a_new_copy_of_the_file_does_not_hide_an_edit(shop):
    memory = cite(shop, "cart.py:3")
    shop.write("old_cart.py", CART)
    shop.write("cart.py", CART.replace("0.2", "0.3"))
    assert state(shop, memory) == ("changed", "cart.py:3-3")


def test_the_diff_has_the_files_line_numbers_and_the_branch_has_no_code(shop):
    memory = cite(shop, "cart.py::total")
    shop.write("cart.py", "\n" + CART.replace("> 100", "> 200"))
    diff = shop.json("show", memory)["citations"][0]["diff"]
    assert (
        "@@ -7,5 +8,5 @@" in diff
        and "-        if subtotal > 100:\n+        if subtotal > 200:" in diff
    )
    assert "subtotal" not in on_branch(shop)


def test_code_that_was_cited_uncommitted_gets_its_diff_from_a_later_commit(shop):
    shop.write("cart.py", draft := CART.replace("100", "150"))
    memory = cite(shop, "cart.py:9-10")
    shop.commit("Raise it", {"cart.py": "import sys\n" + draft})
    shop.write("cart.py", CART.replace("100", "175"))
    assert "-        if subtotal > 150:" in shop.run("memory", "check", memory).stdout


@pytest.mark.slow
def test_it_needs_no_commit_that_was_squashed_away_or_never_fetched(pair, world):
    a, _ = pair
    a.git("switch", "-qc", "topic")
    cited = a.commit("Draft", {"cart.py": CART})
    same, other = cite(a, "cart.py::Cart.total"), cite(a, "cart.py:3")
    a.git("switch", "-q", "main")
    a.commit("Squashed", {"src/basket.py": "# Baskets\n" + CART.replace("0.2", "0.3")})
    a.git("push", "-q", "origin", "main")
    a.run("sync")
    ci = world.clone("ci", "--depth=1")
    assert ci.attempt("cat-file", "-e", cited).returncode
    assert state(ci, same) == ("moved", "src/basket.py:8-12")
    assert ci.json("show", other)["citations"] == [
        {"cite": "cart.py:3-3", "freshness": "changed", "place": "src/basket.py:4-4", "diff": ""}
    ]


def test_one_memory_is_fresh_on_one_branch_and_changed_on_another(shop, world):
    memory = cite(shop, "cart.py:3")
    shop.git("worktree", "add", "-q", "-b", "vat", world.root / "vat")
    other = Clone(world.root / "vat")
    other.commit("Raise the tax", {"cart.py": CART.replace("0.2", "0.25")})
    assert [state(clone, memory)[0] for clone in (shop, other)] == ["fresh", "changed"]


def test_check_fails_only_when_asked_and_only_on_stale_code(shop):
    memory, plain = (
        cite(shop, "cart.py:3", "cart.py::describe"),
        shop.json("remember", "Be kind")["id"],
    )
    shop.write("cart.py", "\n" + CART)
    listed = shop.json("memory", "check", "--strict")
    assert [(m["id"], m["freshness"]) for m in listed] == [(memory, "moved"), (plain, "uncited")]
    shop.write("cart.py", CART.replace("0.2", "0.3"))
    assert shop.json("memory", "check")[0]["freshness"] == "changed"
    result = shop.run("memory", "check", "--strict", "--json", code=1)
    assert json.loads(result.stdout)[0]["id"] == memory and "confirm" in result.stderr
    assert "changed" in shop.run("memory", "list").stdout
    assert shop.json("search", "describe")[0]["freshness"] == "changed"


def test_check_diff_lists_only_what_that_range_upsets(shop):
    rate, total, _ = (cite(shop, place) for place in ("cart.py:3", CITES[1], "cart.py::describe"))
    shop.commit("Tax", {"cart.py": (taxed := CART.replace("0.2", "0.3"))})
    shop.git("switch", "-qc", "topic")
    shop.commit("Threshold", {"cart.py": "\n" + taxed.replace("100", "50")})
    shop.git("switch", "-q", "main")
    assert shop.ids("memory", "check", "--diff", "main...topic") == [total]
    assert shop.ids("memory", "check", "--diff", "main~1..main") == [rate]
    assert shop.ids("memory", "check", "--diff", "HEAD") == []
    shop.write("cart.py", CART.replace("0.2", "0.4"))
    shop.refused("memory", "check", "--diff", "HEAD", "--strict")
    assert "not a commit" in shop.refused("memory", "check", "--diff", "nope..HEAD")


def test_confirming_reanchors_and_an_agents_restating_does_not(shop):
    memory = cite(shop, "cart.py:7-11")
    shop.write("cart.py", "\n\n" + CART.replace("100", "50"))
    again = ("remember", "About ('cart.py:7-11',)", "--cite", "cart.py:9-13")
    assert shop.json(*again, env=actor("a"))["freshness"] == "changed"
    assert shop.json("memory", "confirm", memory)["cite"] == ["cart.py:9-13"]
    assert state(shop, memory) == ("fresh", "cart.py:9-13")
    shop.run("revert", memory)
    assert state(shop, memory)[0] == "changed"
    (shop.path / "cart.py").unlink()
    assert "still missing" in shop.run("memory", "confirm", memory).stderr
    assert shop.json("memory", "confirm", memory, "--no-cite")["freshness"] == "uncited"


def test_citations_from_an_import_an_edit_or_the_last_release_are_checked(shop):
    line = {"kind": "memory", "text": "Imported", "cite": ["cart.py:3-3"]}
    shop.run("import", "jsonl", "-", stdin=json.dumps(line))
    edited = shop.json("remember", "Edited")
    text = shop.file(edited["path"]).replace(b"type:", b"cite: [cart.py:3-3]\ntype:")
    shop.run("edit", edited["id"], "--file", "-", stdin=text)
    (event,) = shop.api.events(cite(shop, "cart.py:3"))
    shop.by_hand({event.path: shop.file(event.path).partition(b"anchors:")[0]})
    assert [m["freshness"] for m in shop.json("memory", "check")] == ["fresh"] * 3
    shop.write("cart.py", CART.replace("0.2", "0.3"))
    assert [m["freshness"] for m in shop.json("memory", "check")] == ["changed"] * 3


def test_a_record_cannot_make_a_check_read_outside_the_code(shop, world):
    world.here.write("outside.py", CART.replace("0.2", "SECRET_VALUE"))
    (shop.path / "link.py").symlink_to(world.root / "outside.py")
    shop.commit(
        "Ignore", {".gitignore": "local.py\n", "local.py": CART.replace("0.2", "SECRET_VALUE")}
    )
    for path in ("../outside.py", "link.py", "local.py", ".git/config"):
        memory = shop.json("remember", path, "--cite", "cart.py:3")
        (event,) = shop.api.events(memory["id"])
        files = (memory["path"], event.path)
        shop.by_hand(
            {
                name: shop.file(name).replace(b"cart.py:3-3", f"{path}:3-3".encode())
                for name in files
            }
        )
    assert "SECRET_VALUE" not in shop.run("memory", "check", "--json").stdout


def test_a_sparse_checkout_has_not_lost_its_other_files(shop):
    shop.commit("Add a library", {"lib/sums.py": CART})
    memory = cite(shop, "lib/sums.py:3")
    shop.git("sparse-checkout", "set", "docs")
    assert not (shop.path / "lib").exists() and state(shop, memory)[0] == "fresh"


def test_an_unknown_or_ambiguous_symbol_is_refused(shop):
    shop.write("two.py", "class A:\n  def run(): ...\nclass B:\n  def run(): ...\n")
    assert "no definitions of nope" in shop.refused("remember", "x", "--cite", "cart.py::nope")
    assert "two.py:4-4" in shop.refused("remember", "x", "--cite", "two.py::run")


def test_a_verdict_is_kept_until_the_file_changes_again(repo, monkeypatch):
    repo.commit(files={"tax.py": "def rate():\n    return 19\n"})
    memory = repo.json("remember", "The rate is 19", "--cite", "tax.py::rate")["id"]

    def freshness():
        return repo.api.memories.standing(memory).freshness

    repo.write("tax.py", "def rate():\n    return 20\n")
    repo.run("jobs", "run")
    with monkeypatch.context() as patched:
        patched.setattr("gitmem.memory.code.lexer.tokens", None)
        assert freshness() == "changed"
    repo.write("tax.py", "# Rates\ndef rate():\n    return (19)\n")
    assert freshness() == "moved"
    (repo.state / "index/verdicts.db").write_bytes(b"damaged" * 100)
    assert freshness() == "moved"
