"""How often citations raise an alarm, on real history: `python -m tests.benchmarks.citations`.

Arguments are `PACKAGE:FIRST:LAST`. What became of a span is judged from `git diff` and from
Python's own parser, which share nothing with the fingerprints.
"""

import ast
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import gitmem
from tests.benchmarks.releases import download, git, replay

PACKAGES = (
    "attrs:19.1.0:23.2.0",
    "httpx:0.20.0:0.27.0",
    "werkzeug:1.0.0:3.0.1",
    "bitarray:2.0.0:2.5.0",
    "mkdocs:1.0:1.5.3",
)
SUFFIXES = (
    ".py",
    ".pyi",
    ".c",
    ".h",
    ".js",
    ".ts",
    ".css",
    ".html",
    ".rst",
    ".md",
    ".toml",
    ".yml",
)
STARTS, SPANS, SYMBOLS, PER_MEMORY = 4, 600, 300, 50
ALARMS = ("changed", "missing")


class Tree:
    """One release."""

    def __init__(self, folder, commit):
        self.commit, self.rows = commit, {}
        git(folder, "checkout", "-q", commit)
        for path in git(folder, "ls-files", "-z").split("\0"):
            if path.endswith(SUFFIXES) and ".min." not in path and path.isprintable():
                data = (folder / path).read_bytes()
                if b"\0" not in data and b"\r" not in data.replace(b"\r\n", b""):
                    self.rows[path] = (
                        data.decode(errors="replace").replace("\r\n", "\n").split("\n")
                    )
        self._texts = {path: bare(rows) for path, rows in self.rows.items()}
        self.words = "\n".join(map(without_layout, self.rows.values()))
        self.symbols = cache(self._symbols)

    def copies(self, rows):
        """How often these lines are in each file, at any indentation."""
        wanted = bare(rows)
        return Counter(
            {path: text.count(wanted) for path, text in self._texts.items() if wanted in text}
        )

    def _symbols(self, path):
        try:
            tree = ast.parse("\n".join(self.rows[path]))
        except (SyntaxError, KeyError, ValueError):
            return {}
        found = defaultdict(list)
        for owner in (tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))):
            for node in owner.body:
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    first = min(each.lineno for each in (node, *node.decorator_list))
                    name = ".".join(filter(None, (getattr(owner, "name", ""), node.name)))
                    found[name].append((first, node.end_lineno))
        return {name: spans[0] for name, spans in found.items() if len(spans) == 1}


def bare(rows):
    return "\n" + "".join(f"{row.strip()}\n" for row in rows if row.strip())


def without_layout(rows):
    return re.sub(r"""[\s'"(),;\\#*]""", "", "".join(rows))


def sample(tree, chance):
    """(kind, path, first, last, citation): runs of 1 to 30 lines anywhere, and Python functions."""
    paths = sorted(tree.rows)
    weights = [min(len(tree.rows[path]), 2000) for path in paths]
    found = {}
    for path in chance.choices(paths, weights, k=SPANS):
        rows = tree.rows[path][:-1]
        first = chance.randint(1, max(len(rows), 1))
        last = min(first + chance.choice((1, 2, 3, 5, 8, 12, 20, 30)) - 1, len(rows))
        if re.search(r"\w", "".join(rows[first - 1 : last])):
            found[f"{path}:{first}-{last}"] = ("lines", path, first, last)
    named = [(p, *item) for p in paths if p.endswith(".py") for item in tree.symbols(p).items()]
    for path, name, (first, last) in chance.sample(named, min(SYMBOLS, len(named))):
        found[f"{path}::{name}"] = ("symbol", path, first, last)
    return found


def hunks(folder, old, new):
    """For each file that differs: its new path, and the old lines that each hunk replaces."""
    found, path = {}, None
    options = ("-M", "-U0", "--patience", "--ignore-cr-at-eol", "--no-color", "--no-prefix")
    for part in ("\n" + git(folder, "diff", *options, old, new)).split("\ndiff --git ")[1:]:
        head = part.partition("\n@@")[0]
        names = dict(re.findall(r"(?m)^(---|\+\+\+|rename from|rename to) ([^\t\n]*)", head))
        path = names.get("rename from") or names.get("---")
        spans = re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))? ", part)
        found[path] = (
            names.get("rename to") or names.get("+++"),
            [(int(a), int(n or 1)) for a, n in spans],
        )
    return found


def fate(cite, span, old, new, diff):
    """untouched, changed, or one of the two classes for which there is no sure answer."""
    kind, path, first, last = span
    rows = old.rows[path][first - 1 : last]
    now, replaced = diff.get(path, (path, []))
    if kind == "symbol" and (lines := new.symbols(now).get(cite.partition("::")[2])):
        later = new.rows[now][lines[0] - 1 : lines[1]]
        if textwrap.dedent("\n".join(rows)) == textwrap.dedent("\n".join(later)):
            return "untouched"
        return "layout" if without_layout(rows) == without_layout(later) else "changed"
    filled = [number for number, row in enumerate(rows, first) if row.strip()]
    first, last = filled[0], filled[-1]
    if not any(a <= last and first < a + n if n else first <= a < last for a, n in replaced):
        return "untouched"
    before, after = old.copies(rows), new.copies(rows)
    if after and after.total() >= before.total():
        return "copied"  # moved or reindented, or else changed here and written anew elsewhere
    words = without_layout(rows)
    return "layout" if new.words.count(words) >= old.words.count(words) else "changed"


def check(folder):
    with gitmem.open(folder) as store:
        started = time.perf_counter()
        found = store.memories.standings(store.memories.list())
        states = {each.cite: each.freshness for standing in found for each in standing.citations}
        return states, time.perf_counter() - started


def cite_all(folder, spans):
    """Takes out of `spans` those that gitmem refuses, as it does a name with two definitions."""
    shutil.rmtree(folder / ".git/gitmem", ignore_errors=True)
    git(folder, "update-ref", "-d", "refs/heads/gitmem/main")
    with gitmem.open(folder, on_notice=lambda notice: None) as store:
        store.init(hooks=False)
        pending = [
            [*spans][start : start + PER_MEMORY] for start in range(0, len(spans), PER_MEMORY)
        ]
        for batch in pending:
            try:
                store.memories.remember("Cited", cite=batch, new=True)
            except gitmem.InvalidError as error:
                if len(batch) > 1:
                    pending += [[cite] for cite in batch]
                else:
                    print(f"refused: {error.cause}")
                    del spans[batch[0]]


def without_history(folder, scratch):
    """A clone that has today's files and the records, and no earlier commit of the code."""
    clone = scratch / "shallow"
    shutil.rmtree(clone, ignore_errors=True)
    git(folder, "branch", "-f", "today", "HEAD")
    git(scratch, "clone", "-q", "--depth=1", "-b", "today", folder.as_uri(), str(clone))
    git(clone, "fetch", "-q", "origin", "gitmem/main:gitmem/main")
    return clone


def measure(package, scratch, cache_folder, tally):
    name, first, last = package.split(":")
    folder, chance = scratch / name, random.Random(name)
    commits = replay(download(name, first, last, cache_folder), folder)
    for start in sorted({n * (len(commits) - 1) // STARTS for n in range(STARTS)}):
        old = Tree(folder, commits[start])
        spans = sample(old, chance)
        cite_all(folder, spans)
        for end in sorted({start + 1, (start + len(commits)) // 2, len(commits) - 1}):
            new, diff = Tree(folder, commits[end]), hunks(folder, commits[start], commits[end])
            (states, seconds), (shallow, _) = check(folder), check(without_history(folder, scratch))
            tally["time"].update(seconds=seconds, checks=len(spans))
            for cite, span in spans.items():
                truth = fate(cite, span, old, new, diff)
                alarms = {
                    "all": 1,
                    "gitmem": states[cite] in ALARMS,
                    "shallow": shallow[cite] in ALARMS,
                }
                for group in (name, "all", span[0]):
                    tally[group, truth].update(alarms, baseline=int(span[1] in diff))
    reformat(folder, Tree(folder, commits[-1]), chance, tally)
    return len(commits)


def reformat(folder, tree, chance, tally):
    """The last release, through a formatter with another width, indentation and quote."""
    spans = {cite: span for cite, span in sample(tree, chance).items() if span[1].endswith(".py")}
    cite_all(folder, spans)
    styles = (
        "line-length=60",
        "indent-width=2",
        "format.quote-style='single'",
        "format.line-ending='cr-lf'",
    )
    options = [part for style in styles for part in ("--config", style)]
    subprocess.run(
        [sys.executable, "-m", "ruff", "format", "-q", "--isolated", "--no-cache", *options],
        cwd=folder,
        capture_output=True,
    )
    changed, states = git(folder, "diff", "--name-only").split("\n"), check(folder)[0]
    for cite, span in spans.items():
        tally[span[0], "reformatted"].update(
            all=1, gitmem=states[cite] in ALARMS, baseline=span[1] in changed
        )


def main():
    tally = defaultdict(Counter)
    cache_folder = Path(tempfile.gettempdir(), "gitmem-releases")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_DATA_HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
        for package in sys.argv[1:] or PACKAGES:
            print(
                f"{package}: {measure(package, Path(scratch), cache_folder, tally)} releases",
                flush=True,
            )
    timing = tally.pop("time")
    print("\n| Spans | Fate | Count | gitmem | Without the cited commit | Whole-file hash |")
    print("|---|---|---:|---:|---:|---:|")
    for (group, truth), counts in sorted(tally.items()):
        shares = (
            f"{counts[k] / counts['all']:.2%}" if k in counts else ""
            for k in ("gitmem", "shallow", "baseline")
        )
        print(f"| {group} | {truth} | {counts['all']:,} | {' | '.join(shares)} |")
    print(f"\n{1000 * timing['seconds'] / timing['checks']:.1f} ms for each citation")


if __name__ == "__main__":
    main()
