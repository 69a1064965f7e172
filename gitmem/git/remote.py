"""Talking to the remote that holds the branch, through git so that the user's transport works."""

import hashlib
import re
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gitmem.errors import GitError, IdFormatError
from gitmem.frozen import frozen
from gitmem.git import refusals
from gitmem.git.dirs import BRANCH, BRANCH_REF
from gitmem.git.program import Git, error_output, without_credentials

DEFAULT_TIMEOUT = 300
LOOKUP_TIMEOUT = 10  # seconds to list a remote's refs, for a command that can do without
PROPOSAL_REFS = "refs/heads/gitmem/review/"
SNAPSHOT_REFS = "refs/gitmem/snapshots/"
WORK_REFS = "refs/gitmem/own/snapshots/"  # only on the user's own remote; see checkpoints/own_work/
WORK_FOLDER = "about"  # in such a snapshot, the files that describe it
TRACES_REF = "refs/heads/gitmem/traces"
SENT_REFS = "refs/gitmem/sent/"  # one for each open proposal; see sync/resending.py
PRIVATE_MARKER = "refs/gitmem/private-store"  # on the code's remote; see sync/private_store.py
LOCAL_TRACKING = "refs/gitmem-fetched-"  # directly under refs/, so that no push carries it

# Deepens this one branch of a shallow clone; --unshallow would fetch all of the code's history.
_WHOLE_HISTORY = "--depth=2147483646"


class Update(NamedTuple):
    """One ref of a push."""

    ref: str
    commit: str  # empty to delete the ref
    replacing: str | None = None  # it forces only with this, and only while the ref is still there
    is_private: bool = False  # whether the commit is in private.git


@frozen
class Remote:
    """A repository to fetch records from and push them to."""

    git: Git
    address: str  # a remote's name, a URL or a path
    named: bool
    timeout: float
    is_read_only: bool = False  # for a local store
    may_push_elsewhere: bool = True  # false if no setting of git's could send pushes to another URL

    @property
    def label(self) -> str:
        """Return its address as it may be shown, without credentials."""
        return without_credentials(self.address)

    @property
    def tracking_ref(self) -> str:
        """Return the local ref that follows its copy of the store's branch."""
        key = hashlib.sha256(self.address.encode()).hexdigest()[:12]
        if self.is_read_only:
            return LOCAL_TRACKING + key
        if self.named:
            return f"refs/remotes/{self.address}/{BRANCH}"
        return f"refs/gitmem/remotes/{key}/main"

    @property
    def proposal_refs(self) -> str:
        """Return the start of the refs that track its proposals."""
        return self.tracking_ref.removesuffix("main") + "review/"

    def push_side(self) -> "Remote":
        """Return the remote where pushes land, which `pushurl` can make another repository."""
        if self.named and self.may_push_elsewhere:
            fetch_url = self.git.text("remote", "get-url", "--", self.address)
            push_url = self.git.text("remote", "get-url", "--push", "--", self.address)
            if push_url != fetch_url:
                return replace(self, address=push_url, named=False)
        return self

    @cached_property
    def full_url(self) -> str:
        """Return its address as git uses it, which may have a password and must not be shown."""
        return self.git.text("ls-remote", "--get-url", "--", self.address)

    def url(self) -> str:
        """Return its address in full, without any password. The remote is not asked."""
        return without_credentials(self.full_url)

    def is_same_as(self, other: "Remote") -> bool:
        """Return whether both addresses name one repository, over whatever protocol."""
        return _repository_at(self.url()) == _repository_at(other.url())

    def refs(self, *patterns: str) -> dict[str, str]:
        """Ask the remote for the refs that match, and return their ids by name."""
        listing = self._run("ls-remote", "--refs", "--", self.address, *patterns)
        rows = (row.partition("\t") for row in listing.splitlines())
        return {ref: commit for commit, _, ref in rows}

    def fetch_branch(self, *, deepen: bool) -> None:
        """Update the tracking ref. With `deepen`, a shallow clone gets the whole branch."""
        options = [_WHOLE_HISTORY] if deepen else []
        self.fetch(f"+{BRANCH_REF}:{self.tracking_ref}", *options)

    def fetch_objects(self, ref: str, *options: str) -> None:
        """Fetch what a listed ref has now, which is nothing if another clone has deleted it."""
        try:
            self.fetch(ref, *options)
        except GitError as error:
            if not refusals.is_missing_ref(error.cause):
                raise

    def fetch(self, refspec: str, *options: str) -> None:
        self._run(
            *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-filter", "--refmap="),
            *("--no-prune", "--no-auto-gc", "--recurse-submodules=no", *options),
            *("--", self.address, refspec),
        )

    def _run(self, *args: str) -> str:
        result = self.git.attempt(*args, timeout=self.timeout)
        if result.returncode:
            raise self.unreachable(error_output(result))
        return result.stdout.decode(errors="replace")

    def unreachable(self, reason: str) -> GitError:
        """Return the error to raise when git could not use this remote."""
        if refusals.is_about_id_format(reason):
            return IdFormatError(
                f"{self.label} has SHA-1 ids and this repository SHA-256 ones, or the reverse.",
                "Use a remote that was made with the same `git init --object-format`. Your "
                "personal store needs sha1, so for sha256 projects name a second remote of your "
                "own: `gitmem config --global sync.sha256-remote URL`. Your records are safe here.",
            )
        return GitError(
            f"Could not use the remote {self.label}: {reason}",
            "Your records are safe here. Check the connection and `gitmem config sync.remote`.",
        )


def _repository_at(url: str) -> str:
    place = re.sub(r"^(?:[a-z+]+://)?(?:[^/@]*@)?", "", url.lower())
    return re.sub(r":(?:[0-9]+/|/)?", "/", place).rstrip("/").removesuffix(".git")
