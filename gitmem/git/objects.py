"""Blobs, trees, commits and refs, in a repository of any format."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.errors import GitError, InvalidError
from gitmem.git import ids
from gitmem.git.backend import Backend, Raw, can_libgit2_open
from gitmem.git.dirs import read_text
from gitmem.git.entry import (
    FILE,
    HUGE_BYTES,
    SUBMODULE,
    TREE,
    Changes,
    Entry,
    ObjectError,
    joined,
    raw_entry,
    unpacked,
)
from gitmem.git.location import extensions_of, id_format_of
from gitmem.git.packing import Packs
from gitmem.git.plumbing import Plumbing
from gitmem.git.program import FLUSH, Git, error_output, line_joined

_RAW_ENTRY = rb"(?s)(?=[0-7]+ ([^\0]*))([0-7]+ [^\0]*\0.{%d})"  # with the bytes of an id
_PACK_THRESHOLD = 100  # from this many blobs, one flushed pack beats a flush for each
_STREAM_THRESHOLD = 500  # blobs to read
_MOST_REPEATED = 200_000  # entries of folders that a walk has been through under another name
_MOST_KEPT = 100  # folders that `entry` has looked in
_FETCH_TIMEOUT = 300  # seconds

_Listing = dict[bytes, bytes]  # each entry of a tree as git stores it, by name


class Objects:
    """The objects and refs of one repository.

    With `is_project`, it is the user's own repository, where anyone may have committed anything:
    `read` refuses a huge blob, and what a partial clone left out is fetched when it is needed.
    """

    def __init__(self, git_dir: Path, git: Git, *, is_project: bool = False) -> None:
        self._git_dir, self._git, self._is_project = git_dir, git, is_project
        self.id_format = id_format_of(git_dir)
        self._digits = ids.DIGITS[self.id_format]
        self._raw_entry = re.compile(_RAW_ENTRY % (self._digits // 2))
        self._folders: dict[str, _Listing] = {}
        self._backend: Backend
        with _object_errors("open the repository"):
            if can_libgit2_open(extensions_of(git_dir)):
                from gitmem.git.libgit2 import Libgit2  # which the other formats are spared

                self._backend = Libgit2(git_dir)
            else:
                self._backend = Plumbing(git_dir, git, self.id_format)

    def has(self, object_id: str) -> bool:
        with _object_errors(f"read object {object_id}"):
            return len(object_id) <= self._digits and self._backend.has(object_id)

    def renew(self, blob: str) -> bool:
        """Return whether the blob is here, and if so make it new, so that a prune spares it."""
        return self.has(blob) and bool(self.write_blobs([self.read(blob)]))

    def read(self, object_id: str) -> bytes:
        """Return a blob's content."""
        if not self._is_project:
            return self.raw(object_id)
        data = self.read_small(object_id, HUGE_BYTES)
        if isinstance(data, int):
            raise InvalidError(
                f"A file of {data:,} bytes is too large to read (git object {object_id[:12]}).",
                "Take it off the branch with plain git. If it is not pushed, `gitmem sync` does.",
            )
        return data

    def read_in_pieces(self, blob: str, size: int) -> Iterator[bytes]:
        """Yield a blob of any length, `size` bytes at a time. libgit2 would load all of it."""
        git = self._git.using("--no-replace-objects", "-c", f"core.bigFileThreshold={size}")
        with git.start("cat-file", "blob", blob) as process:
            while process.stdout and (piece := process.stdout.read(size)):
                yield piece
        if process.returncode:
            raise ObjectError(f"Could not read the git object {blob}.", "Run `git fsck`.")

    def read_small(self, blob: str, most: int) -> bytes | int:
        """Return a blob's content, or its size if that is over `most`, without inflating it."""
        size = self.size(blob)
        return size if size > most else self.raw(blob)

    def read_many(self, blobs: list[str], most: int) -> Iterator[bytes | int]:
        """Yield what `read_small` gives for each. For many, one git process is twice as quick."""
        done = 0
        if len(blobs) >= _STREAM_THRESHOLD:
            git = self._git.using("--no-replace-objects", GIT_NO_LAZY_FETCH="1")
            with git.streaming("cat-file", "--batch", "--buffer", stdin=line_joined(blobs)) as out:
                # It stops at one that is missing or too large, which is then dealt with alone.
                while len(header := out.readline().split()) == 3 and int(header[2]) <= most:
                    data = out.read(int(header[2]))
                    if not out.read(1):
                        break
                    done += 1
                    yield data
        yield from (self.read_small(blob, most) for blob in blobs[done:])

    def raw(self, object_id: str) -> bytes:
        """Return an object of any type, as git stores it."""
        return self._get(object_id).data

    def size(self, object_id: str) -> int:
        """Return a blob's size, without inflating it."""
        try:
            size = self._backend.size(object_id)
        except (OSError, ValueError):
            size = None
        return len(self.raw(object_id)) if size is None else size  # which fetches it, or raises

    def tree_of(self, commit: str) -> str:
        return self._get(commit, "commit").data[5 : 5 + self._digits].decode()

    def parents(self, commit: str) -> list[str]:
        """Return the parents that this clone's history has: none at the end of a shallow one."""
        if commit in read_text(self._git_dir, "shallow"):
            return []
        header = self._get(commit, "commit").data.partition(b"\n\n")[0]
        return [parent.decode() for parent in re.findall(rb"(?m)^parent (.*)", header)]

    def entry(self, tree: str, path: str) -> Entry | None:
        """Return the file at `path`, or None if there is none or it is a folder."""
        found: Entry | None = Entry(TREE, tree)
        for name in os.fsencode(path).split(b"/"):
            if not found or found.mode != TREE:
                return None
            found = unpacked(self._folder(found.id).get(name))
        return found if found and found.mode != TREE else None

    def listing(self, tree: str | None, *starts: str) -> dict[str, Entry]:
        """Return the files and folders that are directly in a tree, by name.

        With `starts`, only those whose names begin with one of them.
        """
        wanted = tuple(map(os.fsencode, starts or [""]))
        listed = self._raw_listing(tree).items()
        entries = ((name, unpacked(raw)) for name, raw in listed if name.startswith(wanted))
        return {os.fsdecode(name): entry for name, entry in entries if entry}

    def files_under(self, tree: str, folder: str) -> Iterator[tuple[str, Entry]]:
        """Yield the path and entry of each file, at any depth, in a folder at the root."""
        found = self.listing(tree).get(folder)
        inside = self.diff(None, found.id, f"{folder}/") if found and found.mode == TREE else ()
        return ((path, entry) for path, _, entry in inside if entry)

    def diff(
        self, old: str | None, new: str | None, prefix: str = "", *, without: Container[str] = ()
    ) -> Iterator[tuple[str, Entry | None, Entry | None]]:
        """Yield the path, old entry and new entry of each file that differs between two trees.

        Equal subtrees are skipped by id, and so are the folders in `without`.
        """
        pending = [(prefix, old, new)]
        seen = set()
        repeated = 0
        while pending:
            folder, old, new = pending.pop()
            before, after = self._raw_listing(old), self._raw_listing(new)
            if (old, new) in seen:
                repeated += len(before) + len(after)
            seen.add((old, new))
            if repeated > _MOST_REPEATED:  # nine small trees can name a billion files
                raise GitError(
                    f"Folders such as {folder[:80]!r} repeat over {_MOST_REPEATED:,} files.",
                    "Remove them with plain git.",
                )
            for raw in sorted({name for name, _ in before.items() ^ after.items()}):
                name = os.fsdecode(raw)
                pair = unpacked(before.get(raw)), unpacked(after.get(raw))
                if pair[0] == pair[1]:
                    continue
                if "/" in name and pair[1]:  # it could stand for a second file at one path
                    raise GitError(f"The name {name[:200]!r} is one that git forbids.")
                trees = [e.id if e and e.mode == TREE else None for e in pair]
                files = [e if e and e.mode != TREE else None for e in pair]
                if any(trees) and folder + name not in without:
                    pending.append((f"{folder}{name}/", trees[0], trees[1]))
                if any(files):
                    yield folder + name, files[0], files[1]

    def write_tree(self, base: str | None, changes: Changes) -> str:
        """Write the tree `base` with these changes, and return its id."""
        contents = [value for value in changes.values() if isinstance(value, bytes)]
        new = [Raw("blob", data) for data in contents]
        entries: dict[str, Entry | None] = {}
        for path, value in changes.items():
            if isinstance(value, bytes):
                value = Entry(FILE, ids.blob_id(value, self.id_format))
            elif value and value.mode != SUBMODULE:
                self._require(value.id)
            entries[path] = value
        with _object_errors("write to the repository"):
            tree = self._build_tree(base, entries, new)
        return self._write(new if tree else [*new, Raw("tree", b"")])[-1]

    def write_blobs(self, contents: list[bytes]) -> list[str]:
        return self._write([Raw("blob", data) for data in contents])

    def write_file(self, file: Path) -> str:
        """Store a file's exact bytes as a blob, without holding them all in memory."""
        with _object_errors(f"store {file}"):
            return self._backend.write_file(file)

    def write_commit(
        self,
        tree: str,
        parents: list[str],
        message: str,
        identity: tuple[str, str],
        *,
        sign: bool = False,
    ) -> str:
        if sign:
            return self._write_signed(tree, parents, message, identity)
        now = int(time.time())
        who = "{} <{}> {} {}".format(*identity, now, time.strftime("%z", time.localtime(now)))
        people = [f"author {who}".encode(), f"committer {who}".encode()]
        with _object_errors("write to the repository"):
            if "\0" in message:
                raise ValueError("a commit's message cannot hold a NUL character")
            return self._write_commit(tree, parents, people, message.encode())

    def scratch_commit(self, tree: str, parents: list[str]) -> str:
        """Write a commit that no ref will name, so git collects it.

        A purge knows it by its trailer.
        """
        message = "A view of the store\n\nGitmem-Clone: none\n"
        return self.write_commit(tree, parents, message, ("gitmem", "gitmem@localhost"))

    def with_tree(self, commit: str, tree: str) -> str:
        """Write a copy of an unsigned commit that differs only in its tree."""
        rest = self.raw(commit).partition(b"\n")[2]
        return self._write([Raw("commit", b"tree %b\n%b" % (tree.encode(), rest))])[0]

    def copy_commit(
        self, commit: str, tree: str, parents: list[str], signer: tuple[str, str] | None
    ) -> str:
        """Write a copy of a commit with its people, times and message, on another tree.

        Only a commit of `signer`'s is signed again.
        """
        header, _, message = self.raw(commit).partition(b"\n\n")
        author = re.search(rb"(?m)^author (.*) <(.*)> (.*)", header)
        if author and signer and b"\ncommitter %b <%b> " % tuple(map(str.encode, signer)) in header:
            name, email, date = map(os.fsdecode, author.groups())
            return self._write_signed(
                *(tree, parents, message.decode(errors="replace"), signer),
                GIT_AUTHOR_NAME=name,
                GIT_AUTHOR_EMAIL=email,
                GIT_AUTHOR_DATE=f"@{date}",
            )
        kept = re.findall(rb"(?m)^(?:author|committer|encoding) .*", header)
        return self._write_commit(tree, parents, kept, message)

    def swap_ref(self, name: str, old: str | None, new: str, reason: str) -> bool:
        """Move a ref only if it still points at `old`. Return False if it moved or is locked."""
        with _object_errors(f"update {name}"):
            return self._backend.swap_ref(name, old, new, reason)

    def pack_loose(self) -> None:
        """Pack the loose objects of gitmem's branches. Call it under the packing lock."""
        Packs(self._git, self._git_dir).pack_loose()

    def fetch(self, promisor: str, wanted: set[str]) -> None:
        """Fetch objects that a partial clone left out, which libgit2 cannot do."""
        self._git.using("-c", "fetch.negotiationAlgorithm=noop").output(
            *("fetch", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"),
            *("--no-auto-gc", "--filter=blob:none", "--stdin", promisor),
            stdin=line_joined(sorted(wanted)),
            timeout=_FETCH_TIMEOUT,
        )

    def _fetch_omitted(self, object_id: str) -> bool:
        """Fetch `object_id` and all else that gitmem's branches lack, if this clone is partial."""
        promisors = self._git.config().promisor_remotes()
        if not promisors:
            return False
        branches = ("--branches=gitmem/*", "--remotes=*/gitmem/*", "--glob=refs/gitmem/remotes/*")
        asked: set[str] = set()
        while True:  # a fetched tree can reveal more that is missing
            listed = self._git.text(
                "rev-list", "--objects", "--missing=print", "--quiet", *branches
            )
            wanted = {object_id, *(row[1:] for row in listed.split() if row[0] == "?")} - asked
            if not wanted:
                return True
            self.fetch(promisors[0], wanted)
            asked |= wanted

    def _raw_listing(self, tree: str | None) -> _Listing:
        """Return each entry as git stores it, which is ten times quicker to compare than unpack."""
        return dict(self._raw_entry.findall(self._get(tree, "tree").data)) if tree else {}

    def _folder(self, tree: str) -> _Listing:
        """Return the same for a folder in which more names are likely to be looked up."""
        if tree not in self._folders:
            if len(self._folders) >= _MOST_KEPT:
                self._folders.clear()
            self._folders[tree] = self._raw_listing(tree)
        return self._folders[tree]

    def _get(self, object_id: str, type: str = "") -> Raw:
        try:
            found = self._backend.read(object_id)
            if not found and self._is_project and self._fetch_omitted(object_id):
                found = self._backend.read(object_id)
        except (OSError, ValueError) as error:
            raise _failure(f"read object {object_id}", error) from None
        if not found or type not in ("", found.type):
            fault = f"is no {type}" if found else "is missing"
            raise ObjectError(
                f"The git object {object_id} {fault}.", "Run `gitmem doctor` and `git fsck`."
            )
        return found

    def _require(self, object_id: str) -> None:
        """Raise unless the object is here to be linked to. A collection may have taken it."""
        if not self.has(object_id):
            self._get(object_id)

    def _write(self, objects: list[Raw]) -> list[str]:
        """Write the objects in this order, and return their ids."""
        blobs = [data for type, data in objects if type == "blob"]
        with _object_errors("write to the repository"):
            if len(blobs) < _PACK_THRESHOLD:
                self._backend.write(objects)
            else:
                stream = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in blobs)
                packer = self._git.using(*FLUSH, "-c", "fastimport.unpackLimit=0")
                result = packer.attempt("fast-import", "--quiet", stdin=stream)
                if result.returncode:
                    raise OSError(error_output(result))
                self._backend.write([each for each in objects if each.type != "blob"])
        return [ids.object_id(type, data, self.id_format) for type, data in objects]

    def _write_commit(self, tree: str, parents: list[str], rows: list[bytes], text: bytes) -> str:
        for name in (tree, *parents):
            self._require(name)
        links = [f"tree {tree}".encode(), *(f"parent {parent}".encode() for parent in parents)]
        return self._write([Raw("commit", b"\n".join([*links, *rows, b"", text]))])[0]

    def _build_tree(
        self, base: str | None, entries: dict[str, Entry | None], new: list[Raw]
    ) -> str | None:
        """Add one folder with these changes to `new`, and return its id, or None if it is empty."""
        files: dict[str, Entry | None] = {}
        folders: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in entries.items():
            name, nested, rest = path.partition("/")
            if nested:
                folders[name][rest] = entry
            else:
                files[name] = entry
        listing = dict(self._folder(base)) if base else {}
        for name in files.keys() | folders.keys():
            key = os.fsencode(name)
            current, entry = unpacked(listing.pop(key, None)), files.get(name)
            inner = current.id if current and current.mode == TREE else None
            if name in folders:
                if current and not inner and name not in files:
                    raise GitError(
                        f"The file {name} on the branch is where a folder must be.",
                        "Rename or remove it with plain git.",
                    )
                subtree = self._build_tree(inner, folders[name], new)
                entry = Entry(TREE, subtree) if subtree else entry
            if entry:
                if name.lower() in ("", ".", "..", ".git") or "\0" in name:
                    raise ValueError(f"git forbids the name {name!r}")
                listing[key] = raw_entry(key, entry)
        if not listing:
            return None
        new.append(Raw("tree", joined(listing)))
        return ids.object_id(*new[-1], self.id_format)

    def _write_signed(
        self, tree: str, parents: list[str], message: str, identity: tuple[str, str], **author: str
    ) -> str:
        """Write a signed commit through the git program.

        libgit2 cannot sign, and only git knows every way that a user may have set it up.
        """
        env = {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in zip(("NAME", "EMAIL"), identity, strict=True)
        } | author
        parent_args = [arg for parent in parents for arg in ("-p", parent)]
        result = self._git.using(*FLUSH, "-c", "i18n.commitEncoding=UTF-8", **env).attempt(
            "commit-tree", "-S", tree, *parent_args, stdin=message.encode()
        )
        if result.returncode:
            raise GitError(
                f"commit.gpgsign is on, and signing failed: {error_output(result)}",
                "Make the signing key available and try again. Nothing was written.",
            )
        return result.stdout.decode().strip()


@contextmanager
def _object_errors(action: str) -> Iterator[None]:
    """Turn a failure of git or of the disk into an ObjectError that names the action."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise _failure(action, error) from None


def _failure(action: str, error: Exception) -> ObjectError:
    return ObjectError(
        f"Could not {action}: {error}",
        "Check that the git folder is writable and the disk has room, then `gitmem doctor`.",
    )
