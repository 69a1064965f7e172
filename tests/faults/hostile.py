"""A fetched branch with malformed, oversized or deeply nested records, links and odd paths."""

import json
import os

from tests.faults.checker import check
from tests.faults.trees import FILE, FOLDER, LINK, SUBMODULE, bomb, plant
from tests.faults.trial import READS, Command
from tests.support import BRANCH

_TASK = b"---\ntitle: Odd\n%b\n---\n"
_CONTENTS = {
    "empty": b"",
    "binary": bytes(range(256)) * 4,
    "no closing fence": b"---\ntitle: x\n",
    "not YAML": _TASK % b"a: [b: {",
    "wrong types": _TASK % b"priority: [1]\nlabels: {a: b}\nversion: -1\ncreated: never",
    "aliases": _TASK % b"a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]",
    "a Python tag": _TASK % b"a: !!python/name:os.getcwd ''",
    "nested lists": _TASK % (b"a: " + b"[" * 100_000 + b"]" * 100_000),
    "nested mappings": _TASK % b"".join(b" " * n + b"a:\n" for n in range(1000)),
    "nested to the limit": _TASK % (b"a: " + b"[" * 31 + b"]" * 31),
    "oversized": _TASK % b"" + b"x" * 3_000_000,
    "one long word": _TASK % b"" + b"x" * 200_000,
    "escapes": b'---\ntitle: "\\0\\e[2J\\ud800"\n---\n\x1b]0;x\x07\0',
    "controls": b'---\ntitle: "\\0\\e[2J"\ntags: ["\\0"]\nlabels: ["\\0"]\n---\n\x1b]0;x\x07\0',
    "far dates": _TASK % b"created: 0001-01-01\nupdated: 9999-12-31\nexpires: 9999-12-31" + b"Far",
    "the last version": _TASK % b"version: 9007199254740992" + b"Last",
}
_NAMES = (
    *(b"caf\xe9.md", b"line\nbreak.md", b" .md", b"-rf", b"a\\b.md", b"*.md", b":(top)x", b".md"),
    *(b"n" * 3000 + b".md", "\u202egpj.md".encode(), b"CON", b"T-UPPER.md", b"x.yaml"),
)
_FORBIDDEN = (b"..", b".", b".git", b".GIT", b"git~1", b"a/b", b"")  # git fsck refuses these
_KINDS = {b"tasks": b"t", b"memories": b"m", b"checkpoints": b"c", b"episodes": b"ep"}
_KINDS |= {b"goals": b"g", b"handoffs": b"h", b"sessions": b"s"}
_LOOKS = (*READS, ["log"], ["conflicts"], ["export"], ["context", "odd"], ["inbox"], ["diff"])


def hostile(trial):
    """Each batch arrives by fast-forward in one clone and by a merge in the other."""
    chance = trial.chance
    clone, follower = trial.clone("merging"), trial.clone("following")
    origin = trial.world.origin
    (canary := trial.root / "canary").write_text("---\ntitle: canary-text\n---\n")
    oddities = [*_oddities(chance, os.fsencode(canary))]
    chance.shuffle(oddities)
    oddities = oddities[: trial.times(len(oddities), least=24)]
    for start in range(0, len(oddities), 8):
        batch, before = oddities[start : start + 8], len(trial.findings)
        plant(origin, [entry for _, *entry in batch])
        trial.counts.update(label for label, *_ in batch)
        trial.do(follower, "sync")
        trial.do(clone, "comment")
        trial.do(clone, "sync")
        for args in _LOOKS:
            trial.do(chance.choice([clone, follower]), Command("read", args))
        for name in ("remember", "create"):
            trial.do(follower, name)
        for place in range(before, len(trial.findings)):
            trial.findings[place] += f" (after {[b'/'.join(e[1])[:40] for e in batch]})"
    for name in chance.sample(_FORBIDDEN, trial.times(len(_FORBIDDEN), least=2)):
        _refused(trial, clone, [([name], FILE, b"x")], "names that git forbids")
    _refused(trial, clone, [([b"deep"] * 1200, FILE, b"x")], "paths 1,200 folders deep")
    _refused(trial, clone, [([b"tasks", b"zz"], FOLDER, bomb(origin))], "trees of a billion files")
    for each in (follower, clone, follower):
        trial.do(each, "sync")
        each.git("gc", "-q", "--prune=now")
    if "canary-text" in trial.must(clone, "export").out or b"canary-text" in clone.every_object():
        trial.found("a link was followed")
    for each in (clone, follower):
        if changed := each.git("status", "--porcelain"):
            trial.found(f"the working tree changed: {changed}")
    trial.counts["files named as unreadable"] = sum(
        finding["check"] == "records" and finding["level"] == "error"
        for finding in _doctor(trial, clone)
    )
    check(trial, clone, follower, unreadable=True)


def _doctor(trial, clone):
    process = trial.start(clone, Command("doctor", ["doctor", "--json"]))
    process.wait()
    return json.loads(process.out)


def _refused(trial, clone, entries, label):
    """Such a branch must not be taken in. Once the remote is put back, all goes on."""
    origin = trial.world.origin
    sound = origin.tip()
    plant(origin, entries)
    trial.do(clone, "comment")
    before = clone.tip()
    if trial.do(clone, "sync", may_fail=True) or clone.tip() != before:
        trial.found(f"a branch with {entries[0][0][:3]} was taken in")
    trial.counts[f"{label}, refused"] += 1
    origin.git("update-ref", f"refs/heads/{BRANCH}", sound)
    origin.git("prune", "--expire=now")
    trial.do(clone, "sync")
    # As after any fetch, git's log of the remote's branch still names what was there.
    clone.git("reflog", "expire", "--expire=now", f"refs/remotes/origin/{BRANCH}")


def _oddities(chance, canary):
    """Each is a label, a path's parts, a mode and a content."""

    def place(folder):
        name = b"%011x" % chance.getrandbits(44)
        if folder in _KINDS:
            return [folder, name[:2], b"%b-%b.md" % (_KINDS[folder], name)]
        if folder == b"skills":
            return [folder, b"odd-" + name, b"SKILL.md"]
        start = b"p-" + name if folder == b"tombstones" else b"m-%b.e-%b" % (name, name)
        return [folder, name[:2], start + b".yaml"]

    folders = [*_KINDS, b"skills", b"provenance", b"tombstones"]
    for content in _CONTENTS.values():
        for folder in (b"tasks", b"memories", *chance.sample(folders[2:], 3)):
            yield "malformed, oversized or nested files", place(folder), FILE, content
    for folder in folders:
        yield "links and submodules", place(folder), LINK, canary
        yield "links and submodules", place(folder), SUBMODULE, b"\x11" * 20
        yield "odd paths", [*place(folder), b"inside.md"], FILE, _TASK % b""
    for name in (b"MEMORY.md", b"SOUL.md"):
        mode, content = chance.choice([(LINK, canary), (SUBMODULE, b"\x11" * 20)])
        yield "links and submodules", [name], mode, content
    for name in _NAMES:
        for parents in ([], [chance.choice(folders), b"zz"], [b"conflicts", b"x-1"]):
            yield "odd paths", [*parents, name], FILE, _TASK % b""
    yield "odd paths", [b"tasks", *[b"deep"] * 150, b"t-deep.md"], FILE, _TASK % b""
