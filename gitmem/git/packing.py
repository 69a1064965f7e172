"""Packing the loose objects of gitmem's branches, and nobody else's.

They go into packs named `gitmem-*`, which are merged as they grow so that each tree is stored as
a difference from the one before. A file is deleted only once all that it held is in a new pack.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.git.dirs import LOCAL_REF
from gitmem.git.entry import SUBMODULE
from gitmem.git.program import FLUSH, Git, line_joined, quoted

_NAME = "gitmem"
_BRANCHES = ("--glob=refs/heads/gitmem/*", f"--glob={LOCAL_REF}*")
_LARGE = 8 << 20  # bytes; git would load such a file to pack it, for little gain
_GROWTH = 3  # a pack stays by itself once it has so many times the objects of the newer ones


class Packs:
    """gitmem's own packs in one repository. Use it under a lock that a purge takes too."""

    def __init__(self, git: Git, git_dir: Path) -> None:
        self._git = git.using(*FLUSH, "-c", "pack.packSizeLimit=0", GIT_NO_LAZY_FETCH="1")
        self._objects = git_dir / "objects"
        self._folder = self._objects / "pack"
        self._scratch = self._objects / "gitmem-scratch"

    def own(self) -> list[Path]:
        """Return the indexes of the packs that may be replaced, the smallest first."""
        if any(self._folder.glob("multi-pack-index*")):  # git's list of packs must stay true
            return []
        found = self._folder.glob(f"{_NAME}-*.idx")
        free = (index for index in found if not index.with_suffix(".keep").exists())
        return sorted(free, key=lambda index: index.stat().st_size)

    def listed_in(self, index: Path) -> set[str]:
        """Return the ids of the objects in the pack that has this index."""
        return set(self._git.text("show-index", stdin=index.read_bytes()).split()[1::3])

    def pack_loose(self) -> None:
        """Move the loose objects of gitmem's branches into a pack, with any small packs."""
        self.clear_leftovers()
        loose = self._loose()
        commits = self._git.text("rev-list", "--unpacked", *_BRANCHES).split()
        described = self._describe(self._paths(commits).keys() & loose)
        moved = {name for name, _, size in described if size < _LARGE}
        if not moved:
            return
        wanted = set(moved)
        merged = []
        for index in self.own():
            held = self.listed_in(index)
            if len(held) < _GROWTH * len(wanted):
                wanted |= held
                merged.append(index)
        self._replace(merged, wanted)
        for name in moved:
            (self._objects / name[:2] / name[2:]).unlink(missing_ok=True)

    def clear_leftovers(self) -> None:
        """Delete the files of a packing that was killed. git cannot see them, nor can a purge."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        for file in self._folder.glob(f"{_NAME}-*"):
            if not file.with_suffix(".idx").exists():
                file.unlink(missing_ok=True)

    def drop(self, names: Collection[str]) -> None:
        """Take these objects out of gitmem's packs."""
        for index in self.own():
            held = self.listed_in(index)
            if not held.isdisjoint(names):
                self._replace([index], held.difference(names))

    def _replace(self, indexes: list[Path], names: set[str]) -> None:
        """Write one pack of the objects `names`, and then delete the packs of `indexes`."""
        made = ""
        if names:
            commits = [name for name, kind, _ in self._describe(names) if kind == "commit"]
            paths = self._paths(commits)  # by which git finds the objects that are alike
            rows = [f"{name} {path}" for name, path in paths.items() if name in names]
            rows += sorted(names - paths.keys())
            made = self._write(rows)
            system.flush_folder(self._folder)
        for index in (each for each in indexes if each.stem != f"{_NAME}-{made}"):
            for suffix in (".idx", ".pack", ".rev"):
                index.with_suffix(suffix).unlink(missing_ok=True)

    def _write(self, rows: list[str]) -> str:
        """Write a pack of these objects, and return its hash.

        It is made in a folder of its own, where git's temporary files cannot be mistaken for the
        user's.
        """
        packs = self._scratch / "pack"
        packs.mkdir(parents=True, exist_ok=True)
        git = self._git.using(
            GIT_OBJECT_DIRECTORY=str(self._scratch),
            GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(self._objects),
        )
        command = ("pack-objects", "-q", "--delta-base-offset", str(packs / _NAME))
        made = git.text(*command, stdin=os.fsencode("\n".join([*rows, ""])))
        self._folder.mkdir(exist_ok=True)
        for suffix in (".pack", ".idx"):  # git finds a pack by its index
            (packs / f"{_NAME}-{made}{suffix}").replace(self._folder / f"{_NAME}-{made}{suffix}")
        shutil.rmtree(self._scratch)
        return made

    def _paths(self, commits: list[str]) -> dict[str, str]:
        """Return the path of each object that these commits add, the newest first.

        It stops short at a commit whose tree or parent is gone, as after a purge.
        """
        if not commits:
            return {}
        walk = self._git.attempt("rev-list", "--no-walk", "--stdin", stdin=line_joined(commits))
        options = ("--stdin", "--root", "-r", "-t", "-m", "--always", "--format=%H %T")
        listing = self._git.attempt("diff-tree", *options, stdin=walk.stdout).stdout
        paths: dict[str, str] = {}
        for row in os.fsdecode(listing).split("\n"):
            head, _, path = row.partition("\t")
            fields = head.split()
            if not path:  # a commit and its tree
                paths |= dict.fromkeys(fields, "")
            elif int(fields[1], 8) != SUBMODULE:
                paths.setdefault(fields[3], path)
        return paths

    def _describe(self, names: Collection[str]) -> list[tuple[str, str, int]]:
        """Return the id, type and size of each of these objects that is there."""
        if not names:
            return []
        listing = self._git.text("cat-file", "--batch-check", stdin=line_joined(sorted(names)))
        rows = (row.split() for row in listing.splitlines() if not row.endswith(" missing"))
        return [(name, kind, int(size)) for name, kind, size in rows]

    def _loose(self) -> set[str]:
        found: set[str] = set()
        for folder in self._objects.glob("??"):
            with suppress(OSError):
                found.update(folder.name + file.name for file in folder.iterdir())
        return found
