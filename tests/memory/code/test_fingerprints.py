"""Fingerprints against files in memory. `test_citations.py` has them against real repositories."""

import random

import pytest

from gitmem.memory.code import locate
from gitmem.memory.code.fingerprint import Fingerprint
from gitmem.memory.code.places import Lines
from gitmem.memory.code.source import Source
from gitmem.memory.code.symbols import Symbols
from gitmem.memory.code.syntax import syntax_of
from tests.support import ROOT


def source(name, text):
    return Source(text.encode(), syntax_of(name))


def is_found(name, old, new, lines=None):
    before = source(name, old)
    lines = Lines(*lines) if lines else before.whole
    stored = Fingerprint.parse(str(Fingerprint.of(before, lines)))
    return locate.unchanged(source(name, new), stored, lines.first)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.py", "f(a,b, c='x')\n", 'f(\r\n    a,\r\n    b,\r\n    c="x",\r\n)\r\n'),
        (
            "a.py",
            "if a and \\\n   b: go()\nx=1;y=2\n",
            "if (\n  a\n  and b\n):\n  go()\nx = 1\ny = 2\n",
        ),
        ("a.py", "from m import a, b\n", "from m import (\n    a,\n    b,\n)\n"),
        (
            "a.py",
            "def f():\n\treturn a + b\n",
            "def f():\n    return (\n        a\n        + b\n    )\n",
        ),
        ("a.py", "# one two\n# three\nx = u'\\xAB'\n", '#one\n# two three\n\nx = "\\xab"\n'),
        ("a.py", "x = f\"{d['k']} y\"\n", 'x = f"{d["k"]} y"\n'),
        ("a.ts", "const f = x => { return 'a' }\n", 'const f = (x) => {\n  return "a";\n};\n'),
        ("a.c", "int f(){/* a\n * b */return 1;}\n", "int\nf()\n{\n\t/* a b */\n\treturn 1;\n}\n"),
        ("a.yml", "a:\n- 'x'\nb:\n    c: 1\n", 'a:\n  - "x"\nb:\n  c: 1\n'),
        ("a.sh", "if x; then\n  y >z\nfi\n", "if x\nthen\n\ty > z\nfi\n"),
        ("a.md", "It's one\nline, isn't it\n", "It's one line,\nisn't it\n"),
        ("a.unknown", "rule(a) {b}\n", "rule (a)\n{\n  b\n}\n"),
    ],
)
def test_reformatting_is_the_same_code(name, old, new):
    assert is_found(name, old, new)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "x = 1\n", "x = 1 + y\n"),
        ("a.py", "x = 1\n", "x = (1\n     + y)\n"),
        ("a.py", "# note\ngo()\n", "# note\n# go()\n"),
        ("a.py", "x = (a,)\n", "x = (a)\n"),
        ("a.py", "x = d[a,]\n", "x = d[a]\n"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.py", "x = a == (b or c)\n", "x = a == b or c\n"),
        ("a.py", "f((a, b))\n", "f(a, b)\n"),
        ("a.py", "assert (a, b)\n", "assert a, b\n"),
        ("a.py", "x = f()\n", "x = f\n"),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
        ("a.py", "x = 'a'\n", "x = b'a'\n"),
        ("a.c", "if (a) b();\n", "if (a); b();\n"),
        ("a.c", "x = 'a';\n", 'x = "a";\n'),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
        ("a.py", 'x = """a  b"""\n', 'x = """a b"""\n'),
        ("a.js", "x = /[;,]{2,}/;\n", "x = /[;]{2}/;\n"),
        ("a.js", "if (a) b();\n", "if (a); b();\n"),
        ("a.js", "f = () => ({a});\n", "f = () => {a};\n"),
        ("a.js", "return x;\n", "return\n  x;\n"),
        ("a.yml", "run: rm -r ./x\n", "run: rm -r . /x\n"),
        ("a.toml", 'a = "x\\n"\n', "a = 'x\\n'\n"),
        ("a.css", "a .b {}\n", "a.b {}\n"),
        ("a.csv", "a,b,\n", "a,b\n"),
        ("a.sh", "rm -r /tmp\n", "rm -r / tmp\n"),
        ("a.sh", "echo '$x'\n", 'echo "$x"\n'),
    ],
)
def test_small_edits_are_not(name, old, new):
    assert not is_found(name, old, new)


def test_a_copy_does_not_stand_in_for_the_one_that_changed():
    twins = "def a():\n    first()\n    retry = 3\n\ndef b():\n    second()\n    retry = 3\n"
    assert not is_found("a.py", twins, twins.replace("3", "4", 1), (3, 3))
    assert is_found("a.py", twins, "import os\n" + twins.replace("3", "4", 1), (7, 7)) == (8, 8)
    grown = twins.replace("3", "4", 1) + "\ndef c():\n    third()\n    retry = 3\n"
    assert not is_found("a.py", twins, grown, (3, 3))


def test_a_line_that_goes_into_another_block_or_swaps_its_value_has_changed():
    code = "def f():\n    if a:\n        b()\n    finish(everything, that, was, left, undone)\n"
    assert not is_found("a.py", code, code.replace("    finish", "        finish"), (4, 4))
    assert is_found("a.py", code, code.replace("    ", "  "), (4, 4))
    config = "dev:\n  debug: {}\nprod:\n  debug: {}\n"
    assert not is_found("a.yml", config.format("on", "off"), config.format("off", "on"), (4, 4))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_edits_inside_are_seen_and_edits_outside_are_not(seed):
    chance = random.Random(seed)
    text = (ROOT / "gitmem/tasks/tasks.py").read_text()
    rows = text.splitlines(keepends=True)
    worded = [n for n, row in enumerate(rows, 1) if len(row.split()) > 3]
    for _ in range(8):
        first = chance.choice(worded[5:-10])
        last = first + chance.randrange(8)
        outside = [*rows[:2], "added = 1\n" * 3, *rows[2 : last + 6], *rows[last + 7 :]]
        assert is_found("a.py", text, "".join(outside), (first, last)).first == first + 3
        inside = [*rows[: first - 1], rows[first - 1].replace(" ", " zz", -1), *rows[first:]]
        assert not is_found("a.py", text, "".join(inside), (first, last))


@pytest.mark.parametrize(
    ("name", "symbol", "text", "lines"),
    [
        ("a.py", "f", "x = 1\n@cache\ndef f():\n    pass\nf()\n", (2, 4)),
        ("a.py", "B.run", "class A:\n  def run(): ...\nclass B:\n  def run(): ...\n", (4, 4)),
        ("a.py", "LIMIT", "LIMIT = [\n  1,\n]\n", (1, 3)),
        ("a.py", "f", "print 'old'\ndef f():\n    pass\ng = 1\n", (2, 3)),
        ("a.js", "f", "f(1);\nexport function f(a) {\n  return '}';\n}\nf(2);\n", (2, 4)),
        ("a.ts", "f", "const f = (a) => {\n  g();\n};\n", (1, 3)),
        (
            "a.java",
            "C.f",
            "class C {\n  @Test\n  int f(int a) {\n    return f(1);\n  }\n}\n",
            (2, 5),
        ),
        ("a.c", "f", "int f(void);\nstatic int\nf(void)\n{\n#if X\n  g();\n#endif\n}\n", (2, 8)),
        ("a.go", "B.Run", "func (a *A) Run() {\n}\n\nvar x\nfunc (b *B) Run() {\n}\n", (5, 6)),
        (
            "a.rs",
            "S::new",
            "struct S;\nimpl S {\n    pub fn new() -> S {\n        S\n    }\n}\n",
            (3, 5),
        ),
        ("a.rb", "f", "def f\n  g\nend\ndef h\nend\n", (1, 3)),
        ("a.sh", "f", "f() {\n  g\n}\nf\n", (1, 3)),
        ("a.yml", "jobs.test", "test: 1\njobs:\n  test:\n    a: 1\n  lint: 2\n", (3, 4)),
        ("a.yml", "steps", "steps:\n- run: a\n  x: 1\n- run: b\nother: 1\n", (1, 4)),
        ("a.sql", "f", "CREATE FUNCTION f() AS $$\nBEGIN\nx;\nEND\n$$;\nSELECT 1;\n", (1, 5)),
        ("a.js", "q", "const q = db\n.a()\n.b();\ng();\n", (1, 3)),
        ("a.sh", "f", "f() {\n  cat <<EOF\n}\nEOF\n}\nf\n", (1, 5)),
        ("a.toml", "a", "[a]\nx = [\n[1],\n]\ny = 2\n[b]\n", (1, 5)),
        ("a.rst", "Use", "Use\n---\nx\n\nNext\n----\n", (1, 3)),
        ("a.toml", "tool.x", "[tool.x]\na = 1\n\n[other]\n", (1, 2)),
        ("a.md", "Install", "# T\n## Install\nx\n### More\ny\n\n## Use\n", (2, 5)),
    ],
)
def test_symbols(name, symbol, text, lines):
    assert Symbols(source(name, text)).find(symbol) == [lines]


def test_stored_fingerprints_never_change():
    """They are part of the format. A new way to take them needs a new first word."""
    text = "import os\n\ndef total(items):  # cents\n    return sum(items, 0)\nx = 'y'\n"
    assert str(Fingerprint.of(source("a.py", text), Lines(3, 4))) == (
        "v1 2.1aef.2fd3fe948a0d7923 15.69da.8278f93e8af81a71 "
        "ba622179 5bf4 2899 0864a61e 3f0f87efe94de15e 0.1 1.0"
    )
