"""The code that the team can see: what its remote had at the last push or fetch, and handoffs."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from gitmem.git import history
from gitmem.git.program import line_joined
from gitmem.git.remotes import code_beside_records, code_remote, find_remote, find_upstream
from gitmem.local import remote_notes
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.store.store import Store

_WORD = re.compile(r"[\w.+-]+")
_LONG_NAME = 9  # characters, from which a plain word is taken to be a file's name
_TRIES = 20  # files of one name that are looked up one by one


class PushedCode:
    """Tells which commits, branches and files the team can see."""

    def __init__(self, store: Store) -> None:
        self._store, self._git = store, store.repo.git
        self._known: dict[str, bool] = {}
        # Those who may read a private store are trusted with work that is not pushed yet.
        self.is_everything = _is_on_records_only_remote(store)

    @cached_property
    def tips(self) -> list[str]:
        """The commits whose history the team has."""
        index, objects = self._store.index, self._store.repo.objects
        with_commits = [each.checkpoint for each in index.select(Handoff) if each.commits]
        handed_off = (each.commit for each in index.select(Checkpoint, id=with_commits))
        return sorted({*self._branches.values(), *filter(objects.has, filter(None, handed_off))})

    def look_up(self, commits: Iterable[str]) -> None:
        """Ask git about many commits at once, so that `has` need not ask for each."""
        new = {commit for commit in commits if commit and commit not in self._known}
        here = set(filter(self._store.repo.objects.has, new)) if self.tips else set()
        lacking = self._unpushed_history(*here).split() if here else []
        self._known |= dict.fromkeys(new, False) | dict.fromkeys(here - {*lacking}, True)

    def has(self, commit: str) -> bool:
        """Return whether the team has the commit."""
        if self.is_everything:
            return True
        self.look_up([commit])
        return self._known.get(commit, False)

    def has_branch(self, name: str) -> bool:
        return self.is_everything or name in self._branch_names

    def has_file(self, path: str) -> bool:
        if self.is_everything:
            return True
        objects = self._store.repo.objects
        try:
            return any(objects.entry(objects.tree_of(each), path) for each in self._last_pushed)
        except ValueError:  # no file can have such a name
            return False

    def files_changed_by(self, commits: Iterable[str]) -> set[str]:
        """Return the files changed by those of these commits that the team has."""
        if not (pushed := [*filter(self.has, commits)]):
            return set()
        options = ("--stdin", "--root", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
        return set(self._git.fields("diff-tree", *options, stdin=line_joined(pushed)))

    def is_unpushed_named(self, text: str, more_paths: Iterable[str] = ()) -> bool:
        """Return whether the text names a file, folder or branch that the team cannot see.

        `more_paths` may be such files too, though they are no longer in the working tree.
        """
        names = _possible_names(text)
        if self.is_everything or not names:
            return False
        names &= self._own_names | _names_in(more_paths)
        return not all(self._is_of_a_shared_file(n) or n in self._pushed_names for n in names)

    def _is_of_a_shared_file(self, name: str) -> bool:
        """Return whether a file that is here has this name, and is the team's too.

        That is mostly so, which spares a listing of all that the team has.
        """
        paths = (path for path in self._own_paths if name in path and name in _names_in([path]))
        return any(map(self.has_file, islice(paths, _TRIES)))

    @cached_property
    def _branches(self) -> dict[str, str]:
        """The commit of each of the team's code branches, by its tracking ref."""
        repo = self._store.repo
        name, upstream = code_remote(repo.config()), find_upstream(repo)
        remote = find_remote(repo)
        is_usual = remote and remote.push_side().address == name and not upstream
        refs = {} if is_usual else code_beside_records(repo)
        if upstream:
            refs |= history.code_branches(self._git, upstream.address)
        return refs or (history.code_branches(self._git, name) if name else {})

    @cached_property
    def _branch_names(self) -> set[str]:
        return {ref.split("/", 3)[3] for ref in self._branches}

    @cached_property
    def _last_pushed(self) -> list[str]:
        """The last commits before HEAD that the team has."""
        head = self._store.repo.location.head()[1]
        if not head or not self.tips:
            return []
        rows = self._unpushed_history(head, options=("--boundary",)).split()
        return [row[1:] for row in rows if row.startswith("-")][:5] if rows else [head]

    @cached_property
    def _pushed_names(self) -> set[str]:
        listing = ("ls-tree", "-r", "-z", "--name-only", "--full-tree")
        files = (path for each in self._last_pushed for path in self._git.fields(*listing, each))
        return _names_in((*files, *self._branch_names))

    @cached_property
    def _own_names(self) -> set[str]:
        return _names_in(self._own_paths)

    @cached_property
    def _own_paths(self) -> list[str]:
        """This clone's branches and files, and the files in its unpushed commits."""
        git = self._git
        branches = history.list_refs(git, "refs/heads/")
        own = {
            ref: tip for ref, tip in branches.items() if not ref.startswith("refs/heads/gitmem/")
        }
        paths = [ref.removeprefix("refs/heads/") for ref in own]
        if self._store.repo.location.worktree:
            paths += git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if self.tips and own:
            wanted = line_joined([*own.values(), *(f"^{tip}" for tip in self.tips)])
            added = ("--diff-filter=A", "--no-renames", "--name-only", "--format=", "-z")
            paths += git.fields("log", "--no-show-signature", *added, "--stdin", stdin=wanted)
        return [path.strip("\n") for path in paths]

    def _unpushed_history(self, *commits: str, options: tuple[str, ...] = ()) -> str:
        """Return `git rev-list`'s listing of the history of these commits that the team lacks."""
        wanted = line_joined([*commits, *(f"^{tip}" for tip in self.tips)])
        return self._git.text("rev-list", *options, "--stdin", stdin=wanted)


def _is_on_records_only_remote(store: Store) -> bool:
    """Return whether the store is private, and its remote was seen to hold nothing else."""
    if store.index.manifest().private != "true" or not (remote := find_remote(store.repo)):
        return False
    return remote_notes.note(store.folder, remote_notes.RECORDS_ONLY, remote.url()).exists()


def _names_in(paths: Iterable[str]) -> set[str]:
    """Return each part of each path, with and without its endings."""
    parts = "/".join({*"/".join(paths).split("/")})  # most come many times
    words = {word.strip(".") for word in _WORD.findall(parts)}
    return words | {word.partition(".")[0] for word in words}


def _possible_names(text: str) -> set[str]:
    """Return the words of the text that may name a file, a folder or a branch."""
    names: set[str] = set()
    for found in _WORD.finditer(text):
        word = found[0].strip(".")
        names.update(filter(_is_distinctive, (word, *word.split("."))))
        if "/" in text[max(found.start() - 1, 0) : found.end() + 1]:
            names.add(word)
    return names


def _is_distinctive(name: str) -> bool:
    """Return whether the name is unlikely to be in a text by chance, as `build` may be."""
    return len(name) >= _LONG_NAME or (len(name) > 3 and not name.isalpha())
