"""From a code commit to its checkpoints, also across a squash that no hook saw."""

import os
from collections.abc import Iterable

from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.ids import ID_PATTERN
from gitmem.records.schema import Data
from gitmem.store.store import Store

TRAILER = "Gitmem-Checkpoint"
_SEARCH_DEPTH = 30


@frozen
class Link:
    """A checkpoint that is behind a commit, and how that is known."""

    checkpoint: Checkpoint
    inferred: bool  # matched by content, rather than recorded by a hook or a trailer

    def to_json(self) -> Data:
        return self.checkpoint.to_json() | {"link": "inferred" if self.inferred else "recorded"}


def checkpoints_of(store: Store, commit_id: str) -> list[Link]:
    """Return the checkpoints behind a commit, recorded or inferred, oldest first."""
    index = store.index
    recorded = [
        *index.select(Checkpoint, commit=commit_id),
        *index.select(Checkpoint, rewritten_from=commit_id),
    ]
    inferred: list[Checkpoint] = []
    if commit := read_commit(store, commit_id):
        recorded += index.select(Checkpoint, id=trailer_ids(commit))
        inferred = _matching_by_content(store, commit) if len(commit.parents) < 2 else []
    links = {found.id: Link(found, inferred=True) for found in inferred}
    links |= {found.id: Link(found, inferred=False) for found in recorded}
    return sorted(links.values(), key=lambda link: (link.checkpoint.created, link.checkpoint.id))


def landed_as(store: Store, commit_id: str, head: str) -> str | None:
    """Return the commit in `head`'s history that a squash or rebase made of `commit_id`."""
    own = store.index.select(Checkpoint, commit=commit_id, trigger="commit")
    paths = sorted(paths_of(own))
    if not paths or not head:
        return None
    git = store.repo.git.using("--literal-pathspecs")
    options = (f"--max-count={_SEARCH_DEPTH}", "--no-merges", "--ignore-missing")
    for candidate in git.text("rev-list", *options, head, f"^{commit_id}", "--", *paths).split():
        if any(link.checkpoint in own for link in checkpoints_of(store, candidate)):
            return candidate
    return None


def read_commit(store: Store, commit_id: str) -> history.Commit | None:
    """Return a commit, or None if this clone never had it or has collected it."""
    present = store.repo.objects.has(commit_id)
    return history.log(store.repo.git, "-1", commit_id, "--")[0] if present else None


def change_keys(blobs: dict[str, str]) -> list[str]:
    """Return the keys by which a checkpoint is found from a changed file's path and content."""
    return [f"{blob[:12]} {readable(path)}" for path, blob in blobs.items()]


def paths_of(checkpoints: Iterable[Checkpoint]) -> set[str]:
    """Return the paths that these checkpoints' commits changed."""
    return {path for found in checkpoints for path in found.changed_paths}


def readable(path: str) -> str:
    """Return a path as one line of valid text, for a record."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return text if text.isprintable() else repr(text)[1:-1]


def trailer_ids(commit: history.Commit) -> list[str]:
    """Return the ids of the checkpoints that the commit's trailers name."""
    named = commit.trailers(TRAILER)
    return [name for name in named if name.startswith("c-") and ID_PATTERN.fullmatch(name)]


def _matching_by_content(store: Store, commit: history.Commit) -> list[Checkpoint]:
    """Return the checkpoints with this commit's patch or one of its files, and those before."""
    index, git = store.index, store.repo.git
    blobs = history.changed_blobs(git, commit)
    paths = set(map(readable, blobs))
    distinctive = {path: blob for path, blob in blobs.items() if history.is_distinctive(blob)}
    patch = history.patch_id(
        store.repo.git, store.repo.objects, commit.parents[0] if commit.parents else None, commit.id
    )
    pending = [
        *index.select(Checkpoint, patch_ids=[patch] if patch else []),
        *index.select(Checkpoint, changes=change_keys(distinctive)),
    ]
    found: dict[str, Checkpoint] = {}
    while pending:
        candidate = pending.pop()
        # Work in the commit's own line of history is not what it squashed.
        related = (candidate.commit, commit.id), (commit.id, candidate.commit)
        if candidate.id in found or paths.isdisjoint(paths_of([candidate])):
            continue
        if not any(old == new or history.is_ancestor(git, old, new) for old, new in related):
            found[candidate.id] = candidate
            earlier = index.select(Checkpoint, commit=candidate.parent_commit, trigger="commit")
            pending += [other for other in earlier if other.branch == candidate.branch]
    return list(found.values())
