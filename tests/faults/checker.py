"""What must hold after every scenario. Writes are looked for with plain git, not with gitmem."""

import json
import os
import re
import subprocess
import zlib
from collections import Counter
from contextlib import closing, suppress
from unittest.mock import patch

import gitmem
from gitmem.index.queries import Index
from gitmem.review.reviewed_store import ReviewedStore
from tests.support import BRANCH, Clone

MARK = re.compile(rb"mark[0-9]{6}x")
_FOLDERS = ("tasks", "memories", "checkpoints", "episodes")


def check(trial, *clones, unreadable=False):
    """The clones hold the same branch, and the first every proposal, snapshot and ledger.

    With `unreadable`, files that are no records were put on the branch on purpose.
    """
    trial.wait_for_orphans()
    if len({clone.tip() for clone in clones}) > 1:
        trial.found("the clones did not converge")
    trial.findings += misplaced(trial.writes, clones[0])
    for clone in clones:
        faults = [*fsck(clone), *left_locks(clone), *index_faults(clone)]
        machine = patch.dict(os.environ, trial.machines.get(clone.path, {}))
        with machine, gitmem.open(clone.path) as store:
            faults += [
                f"doctor: {finding.message}"
                for finding in store.doctor()
                if finding.level == "error" and not (unreadable and finding.check == "records")
            ]
        trial.findings += [f"{clone.path.name}: {fault}" for fault in faults]
    trial.findings += [*lost_snapshots(clones[0]), *fsck(trial.world.origin)]
    trial.findings += leaked(trial.writes, trial.world.origin)
    trial.counts["private words planted"] = sum(write.is_private for write in trial.writes)
    trial.counts["writes acknowledged"] = sum(write.is_owed for write in trial.writes)


def misplaced(writes, clone):
    found = marks(clone)
    for write in writes:
        count = found[write.place, write.mark]
        if count > 1:
            yield f"doubled: {write.mark} is in {write.place} {count} times"
        elif write.is_owed and not count:
            yield f"lost: {write.mark} is not in {write.place}"


def leaked(writes, remote):
    """The private words in any of the remote's objects, whether or not a ref leads to it."""
    found = marks_in(remote.every_object() + remote.git("for-each-ref").encode())
    for write in writes:
        if write.is_private and write.mark in found:
            yield f"sent: {write.mark}, of {write.place}, is on the team's remote"


def reachable_objects(repo):
    names = repo.git("rev-list", "--all", "--objects", "--no-object-names") + "\n"
    command = ["git", "cat-file", "--batch"]
    return subprocess.check_output(command, cwd=repo.path, input=names.encode())


def marks_in(objects):
    """With those that are compressed, as a snapshot's unpushed commits are in its bundle."""
    parts, view = [objects], memoryview(objects)
    for start in re.finditer(rb"x[\x01\x5e\x9c\xda]", objects):  # zlib's headers
        with suppress(zlib.error):
            parts.append(zlib.decompressobj().decompress(view[start.start() :]))
    return {mark.decode() for part in parts for mark in MARK.findall(part)}


def marks(clone):
    """How often each mark is in each place. A proposal's own files and private ones count too."""
    files = _files(clone, BRANCH)
    for ref in clone.git("for-each-ref", "--format=%(refname)", "refs/heads/gitmem/review").split():
        files = _files(clone, ref) | files
    private = Clone(clone.state / "private.git")
    command, env = ["git", "cat-file", "--batch"], dict(os.environ)
    if private.path.exists() and private.git("branch", "--list", "gitmem/private"):
        files |= _files(private, "gitmem/private")
        env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = str(private.path / "objects")
    listing = "".join(f"{blob}\n" for blob in files.values()).encode()
    output, at = subprocess.check_output(command, cwd=clone.path, input=listing, env=env), 0
    found = Counter()
    for path in files:
        start = output.index(b"\n", at) + 1
        header = output[at:start].split()
        at = start if header[1] == b"missing" else start + int(header[2]) + 1
        place = path.partition("/")[0]
        # An episode's title repeats its command.
        start = max(start, output.find(b"\nstatus:", start, at)) if place == "episodes" else start
        found.update((place, mark.decode()) for mark in MARK.findall(output, start, at))
    for file in clone.state.glob("ledger/*/*.jsonl"):
        for line in file.read_bytes().split(b"\n")[:-1]:
            found.update(("ledger", mark.decode()) for mark in set(MARK.findall(line)))
    return found


def fsck(clone):
    private = clone.state / "private.git"
    for repo in (clone, *([Clone(private)] if private.exists() else [])):
        result = repo.attempt("fsck", "--strict", "--no-dangling", "--no-progress")
        said = [row for row in (result.stdout + result.stderr).splitlines() if "notice:" not in row]
        if result.returncode or said:
            yield f"git fsck in {repo.path.name}: {' '.join(said)[:600]}"


def lock_files(state):
    """git's, in the repository that has this state folder and in its private.git."""
    folders = state.parent, state / "private.git"
    folders += tuple(state.parent.glob("worktrees/*"))
    patterns = "*.lock", "refs/**/*.lock", "reftable/*.lock"
    return {file for git in folders for each in patterns for file in git.glob(each)}


def left_locks(clone):
    return [f"{file} was never cleared" for file in sorted(lock_files(clone.state))]


def index_faults(clone):
    """The tables against a build from nothing, then the answers of the other indexes."""
    with (
        closing(ReviewedStore(clone.path, None, print)) as opened,
        closing(opened.index.database.scratch_copy()) as rebuilt,
    ):
        if opened.index.contents() != Index(rebuilt).contents():
            yield "the index differs from a rebuild"
    with gitmem.open(clone.path) as store:
        before = _answers(store)
        store.reindex()
        for name, answer in _answers(store).items():
            if answer != before[name]:
                yield f"the index of {name} differs from a rebuild"


def lost_snapshots(clone):
    private = f"--git-dir={clone.state / 'private.git'}"
    with gitmem.open(clone.path) as store:
        taken = [c for c in store.checkpoints.list() if MARK.fullmatch(c.note.encode())]
    for checkpoint in taken:
        draft = clone.attempt(private, "cat-file", "blob", f"{checkpoint.snapshot}:work/draft.txt")
        if draft.stdout != checkpoint.note:
            yield f"lost: the snapshot of {checkpoint.note}"


def _answers(store):
    hits = store.search("kind:task OR kind:memory OR note", limit=0).hits
    return {
        "search": [(hit.record.id, hit.record.etag, hit.score) for hit in hits],
        "traces": json.dumps([trace.to_json() for trace in store.traces.list()]),
        "episodes": store.episodes.list(),
    }


def _files(clone, ref):
    rows = clone.git("ls-tree", "-r", "-z", ref, "--", *_FOLDERS).split("\0")[:-1]
    entries = (row.partition("\t") for row in rows)
    return {path: meta.split()[2] for meta, _, path in entries if " blob " in meta}
