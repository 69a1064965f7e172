"""private.git: objects that `git push --all` and `--mirror` cannot reach."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from gitmem import system
from gitmem.git import dirs
from gitmem.git.history import list_refs
from gitmem.git.location import Location, id_format_of
from gitmem.git.objects import Objects
from gitmem.git.program import FLUSH, NO_HOOKS, Git, line_joined, quoted
from gitmem.git.ref_locks import RefGuard
from gitmem.git.remote import WORK_REFS, Remote

TRACES_LOCK = "traces.lock"  # keeps a purge's prune away from a fetch into private.git
_MOST_LOOSE = 500


class PrivateRepo:
    """The bare repository that holds private records and snapshots.

    `code` runs git in the user's repository. Transfers run from there, where the remote's settings
    are.
    """

    def __init__(self, location: Location, code: Git) -> None:
        self._location, self._code = location, code
        self.folder = Path(dirs.private_dir(str(self._location.common_dir)))

    @cached_property
    def git(self) -> Git:
        """Return git in private.git, which is created on first use."""
        state = self.folder.parent
        if not (self.folder / "objects").is_dir():  # the last thing that `git init` makes
            with system.exclusive_lock(state / "private.lock"):
                for name in ("HEAD.lock", "config.lock"):  # of a `git init` that was killed
                    (self.folder / name).unlink(missing_ok=True)
                init_bare(self.folder, id_format_of(self._location.common_dir))
        return Git(self.folder, f"--git-dir={self.folder}", *FLUSH, *NO_HOOKS)

    @cached_property
    def objects(self) -> Objects:
        return Objects(self.folder, self.git)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold this from a new object until the ref that leads to it, and to delete objects.

        Take no lock of the store's inside it: a purge takes those first.
        """
        with system.exclusive_lock(self.folder.parent / "snapshots.lock"):
            vars(self).pop("objects", None)  # libgit2 remembers objects that a purge has deleted
            yield

    @contextmanager
    def unpruned(self) -> Iterator[None]:
        """Keep a purge from deleting objects during slow work, without holding up other writers."""
        with system.exclusive_lock(self.folder.parent / TRACES_LOCK):
            vars(self).pop("objects", None)  # as in `writing`
            yield

    def has(self, object_id: str) -> bool:
        return self.folder.exists() and self.objects.has(object_id)

    def seen_by(self, git: Git, *others: Path) -> Git:
        """Return `git` made able to read private.git's objects too, and those in `others`."""
        folders = [folder for folder in (self.folder / "objects", *others) if folder.is_dir()]
        return git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=os.pathsep.join(map(quoted, folders)))

    def fetch(self, remote: Remote, ref: str, commit: str, have: str | None = None) -> bool:
        """Bring `commit` from the remote's `ref` to the same ref here, and return whether it came.

        It arrives in a scratch folder, so that the code's own objects gain nothing. `have` is
        a commit that is here already, whose history need not travel again.
        """
        private = self.git
        stores = [self._location.common_dir]
        options = []
        revisions = [commit]
        if have:
            stores.append(self.folder)
            options.append(f"--negotiation-tip={have}")
            revisions.append(f"^{have}")
        with self.scratch_folder() as scratch:
            git = remote.git.using(
                GIT_OBJECT_DIRECTORY=str(scratch),
                GIT_ALTERNATE_OBJECT_DIRECTORIES=os.pathsep.join(
                    quoted(store / "objects") for store in stores
                ),
            )
            replace(remote, git=git).fetch_objects(ref, *options)
            if git.maybe("cat-file", "-e", commit) is None:
                return False
            pack = git.pack(revisions)
        with self.writing():
            private.output("index-pack", "--stdin", stdin=pack)
            self.set_ref(ref, commit)
        return True

    def read_ref(self, ref: str) -> str | None:
        return dirs.read_ref(str(self.folder), ref)

    def set_ref(self, ref: str, commit: str) -> None:
        git = self.git  # first, as it makes the repository
        with self._moving(ref, commit):
            git.output("update-ref", ref, commit)

    def swap_ref(self, ref: str, old: str | None, new: str) -> bool:
        """Move a ref only if it still points at `old`."""
        objects = self.objects
        with self._moving(ref, new):
            return objects.swap_ref(ref, old, new, "")

    def refs(self) -> dict[str, str]:
        return list_refs(self.git) if self.folder.exists() else {}

    def dates(self, folder: str) -> dict[str, int]:
        """Return when the commit of each ref in that folder was made, by the rest of its name."""
        rows = self.git.text("for-each-ref", "--format=%(committerdate:unix) %(refname)", folder)
        pairs = (row.partition(" ") for row in rows.splitlines())
        return {ref.removeprefix(folder): int(at or 0) for at, _, ref in pairs}

    def collect(self, unwanted: list[str]) -> None:
        """Delete these refs, and pack. What nothing has led to for a day is deleted too."""
        if unwanted:
            self.update_refs([f"delete {ref}" for ref in unwanted])
        loose = sum(1 for _ in self.folder.glob("objects/1?/*"))  # a sixteenth of them
        has_replaced = (self.folder / WORK_REFS).exists()  # each version leaves the last behind
        if unwanted or has_replaced or loose > _MOST_LOOSE // 16:
            self.git.output("repack", "-A", "-d", "-q", "-n", "--no-write-bitmap-index")
            self.git.output("prune", "--expire=1.day.ago")

    def update_refs(self, steps: list[str]) -> None:
        """Change several refs at once. `steps` are lines for `git update-ref --stdin`."""
        git = self.git
        with self._moving("refs/**/*"):
            git.output("update-ref", "--stdin", stdin=line_joined(steps))

    def contents_of_bundle(self, bundle: bytes) -> bytes | None:
        """Return every object in a bundle, inflated, or None if this clone lacks its base."""
        with self.scratch_folder() as scratch:
            alone = self._code.using(GIT_OBJECT_DIRECTORY=str(scratch), GIT_NO_LAZY_FETCH="1")
            code = quoted(self._location.common_dir / "objects")
            (scratch / "pack").mkdir()
            unpacked = alone.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=code).attempt(
                "index-pack", "--stdin", "--fix-thin", stdin=bundle.partition(b"\n\n")[2]
            )
            if unpacked.returncode:
                return None
            return alone.output("cat-file", "--batch-all-objects", "--batch")

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """Yield a temporary folder beside private.git."""
        with tempfile.TemporaryDirectory(prefix="tmp-", dir=self.folder.parent) as folder:
            yield Path(folder)

    @contextmanager
    def _moving(self, ref: str, target: str = "") -> Iterator[None]:
        guard = RefGuard(self._location, "private", self.folder)
        with guard.held(), guard.intent(ref, target):
            yield


def init_bare(folder: Path, id_format: str, *options: str) -> None:
    """Make a repository of gitmem's own. Its refs are in files, which hooks read without git."""
    Git(folder.parent).using(GIT_DEFAULT_REF_FORMAT="files").output(
        "init", "-q", "--bare", "--template=", f"--object-format={id_format}", *options, folder.name
    )
