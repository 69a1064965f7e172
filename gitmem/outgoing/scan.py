"""Looking for secrets in the commits that a remote lacks, and in a snapshot's contents."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from gitmem.frozen import frozen
from gitmem.git import lfs
from gitmem.git.remote import WORK_FOLDER
from gitmem.git.snapshot import BUNDLE, LFS, MANIFEST
from gitmem.git.unsent import Content, NewCommit, UnreadableBundleError, Unsent
from gitmem.local.ledger import SUFFIX
from gitmem.local.preferences import read_preferences
from gitmem.outgoing import secrets
from gitmem.outgoing.secrets import Rules, Secret
from gitmem.records.kinds import MAX_RECORD_BYTES
from gitmem.redaction.redactor import Redactor
from gitmem.store.store import Store

_MOST_NAMED = 10
_COMMITTED = "the committed version of {}"
_DESCRIPTION = "the description of the work, {}"


@frozen
class Finding:
    """The place and the kind of a secret, without its value."""

    place: str  # in words
    kind: str
    path: str = ""
    commit: str = ""

    def __str__(self) -> str:
        kind = "a file of secrets, by its name" if self.kind == secrets.SECRET_FILE else self.kind
        return f"{self.place}: {kind}"


class _Item(NamedTuple):
    """A file or, with no path, a commit's message."""

    object: str
    path: str
    commit: str = ""  # empty for a snapshot's own files
    form: str = "{}"  # how to speak of it


class _Hit(NamedTuple):
    item: _Item
    secret: Secret
    is_in_name: bool = False


def listed(findings: Sequence[Finding]) -> str:
    """Return the first few findings as indented lines, to follow a colon."""
    lines = [str(finding) for finding in findings[:_MOST_NAMED]]
    if len(findings) > _MOST_NAMED:
        lines.append(f"and {len(findings) - _MOST_NAMED:,} more")
    return "".join(f"\n  {line}" for line in lines)


class Scan:
    """Finds the secrets that a push would give a remote for the first time.

    `remote_has` returns all of the remote's commits. It may need the network, so it is called only
    once a secret is found.
    """

    def __init__(self, store: Store, remote_has: Callable[[], Collection[str]]) -> None:
        self._store, self._remote_has = store, remote_has
        self._unsent = Unsent(store.repo)
        self._patterns = read_preferences(store.folder).redact
        self._lfs_paths: dict[str, str] = {}

    def branch(
        self,
        tip: str,
        known: Collection[str],
        replacing: str | None = None,
        unread: Collection[str] = (),
    ) -> list[Finding]:
        """Return the secrets in one of gitmem's own branches, from the `known` commits on.

        The blobs in `unread` will not be sent, and are skipped.
        """
        commits = self._unsent.commits([tip], known)
        items = [item for item in _items(commits) if item.object not in unread]
        hits = list(self._in_branch(items))
        if not hits:
            return []
        earlier = _earlier_versions(commits)
        if replacing:  # a purge copies the remote's commits, with all that it does not take out
            earlier += _items(self._unsent.commits([replacing], [tip]))
        had = self._in_branch(earlier, fetch=False)
        return self._not_on_remote(hits, had)

    def snapshot(self, commit: str, replacing: str | None = None) -> list[Finding]:
        """Return the secrets in a snapshot.

        That covers its files and their versions in HEAD, its Git LFS content and its bundle of
        commits.
        """
        try:
            hits, had = self._in_snapshot(commit)
            if hits and replacing:
                had += self._in_snapshot(replacing)[0]
        except UnreadableBundleError:
            bundles = {self._unsent.blob_at(each, BUNDLE) for each in (commit, replacing or commit)}
            if replacing and len(bundles) == 1:
                return []  # all that differs is what a purge took out
            return [Finding("its commits", "not checked, as they build on some that are not here")]
        return self._not_on_remote(hits, had) if hits else []

    def _in_branch(self, items: Sequence[_Item], *, fetch: bool = True) -> Iterator[_Hit]:
        """Yield the secrets in these files and messages of the store.

        Purged strings are not looked for, since a sync takes those out of a branch by itself.
        """
        by_hand: set[str] = set()
        for item, content in _read(self._unsent, items, fetch=fetch):
            is_by_hand = item.commit in by_hand or not item.commit
            rules = Rules(self._patterns if is_by_hand else ())
            if not item.path:
                message = content.message()
                # A copy of a proposal's commits may have files that were written by hand.
                if "\nGitmem-Clone: " not in message or "\nGitmem-Op: review.propose\n" in message:
                    by_hand.add(item.commit)
                    found = secrets.in_text(message, Rules(self._patterns))
                else:
                    found = secrets.in_text(message, Rules(is_redacted=True))
            elif item.path.endswith(SUFFIX) and not is_by_hand:
                found = secrets.in_file(item.path, content.pieces, Rules(is_redacted=True))
            elif content.size <= MAX_RECORD_BYTES:
                found = secrets.in_record(item.path, b"".join(content.pieces), rules)
            else:
                found = secrets.in_file(item.path, content.pieces, rules)
            yield from (_Hit(item, secret) for secret in found)
            yield from _in_name(item, Rules())

    def _in_snapshot(self, commit: str) -> tuple[list[_Hit], list[_Hit]]:
        """Return the secrets that it holds, and those that the files which it changes held."""
        files = {
            f.path: f.blob for each in self._unsent.commits([commit], ()) for f in each.written
        }
        hits: list[_Hit] = []
        had: list[_Hit] = []
        if bundle := files.pop(BUNDLE, None):
            with self._unsent.bundle(bundle) as (view, commits):
                hits += self._in_code(view, _items(commits))
                had += self._in_code(view, _earlier_versions(commits) if hits else [], fetch=False)
        own, large = [], []
        for path, blob in files.items():
            side, _, name = path.partition("/")
            if side == LFS:
                large.append((name, blob))
            elif side == "base":
                own.append(_Item(blob, name, form=_COMMITTED))
            elif side == WORK_FOLDER:
                own.append(_Item(blob, name, form=_DESCRIPTION))
            else:
                own.append(_Item(blob, name or path))
        found = [*self._in_code(self._unsent, own)]
        contents = [
            _Item(blob, self._lfs_paths.get(oid, oid), form="the Git LFS content of {}")
            for oid, blob in large
        ]
        had += (hit for hit in found if hit.item.form == _COMMITTED)
        return [*hits, *found, *self._in_code(self._unsent, contents)], had

    def _in_code(
        self, view: Unsent, items: Sequence[_Item], *, fetch: bool = True
    ) -> Iterator[_Hit]:
        """Yield the secrets in these files and messages of the user's code."""
        rules = Rules(self._patterns, secrets.purged_marks(self._store.index.tombstones()))
        for item, content in _read(view, items, fetch=fetch):
            first = next(content.pieces, b"") if item.path else b""
            if not item.path:
                found = secrets.in_text(content.message(), rules)
            elif pointer := lfs.pointer_in(first):
                self._lfs_paths[pointer.oid] = item.path
                found = []
            elif item.form == _DESCRIPTION:  # redacted already, and then cut and escaped
                pieces = chain([first], content.pieces)
                found = secrets.in_file(item.path, pieces, replace(rules, is_redacted=True))
            elif item.path == MANIFEST and not item.commit:  # ids, and the names of what is scanned
                pieces = chain([first], content.pieces)
                found = secrets.in_file(item.path, pieces, Rules(is_redacted=True))
            else:
                found = secrets.in_file(item.path, chain([first], content.pieces), rules)
            # The tags ask gitmem to drop a part of a prompt or a record. In code they are markup.
            yield from (_Hit(item, secret) for secret in found if secret.kind != "private")
            yield from _in_name(item, rules)

    def _not_on_remote(self, hits: Sequence[_Hit], earlier: Iterable[_Hit]) -> list[Finding]:
        """Return findings for the secrets that the remote does not have yet.

        It may have one in the same object, or in an earlier version.
        """
        holders: dict[str, set[str]] = defaultdict(set)  # the objects that have each value
        # The remote may have a blob under another name than the one that is to be sent.
        for hit in chain((hit for hit in hits if not hit.is_in_name), earlier):
            holders[hit.secret.value].add(hit.item.object)
        values: dict[str, set[str]] = defaultdict(set)  # those to be sent that each object has
        unsent = {hit.secret.value for hit in hits}
        for value in unsent:
            for name in holders[value]:
                values[name].add(value)
        for hit in (hit for hit in hits if not hit.item.path):  # a subject may end in half of one
            for name in chain(*(holders[v] for v in holders if v.startswith(hit.secret.value))):
                values[name].add(hit.secret.value)
        for name in self._unsent.history(self._remote_has()):
            unsent.difference_update(values.get(name, ()))
            if not unsent:
                return []
        return self._as_findings([hit for hit in hits if hit.secret.value in unsent])

    def _as_findings(self, hits: Sequence[_Hit]) -> list[Finding]:
        """Return one finding for each kind of secret in each file, where it is first met."""
        found: dict[tuple[str, str], Finding] = {}
        redactor = Redactor(self._patterns, read_preferences(self._store.folder).purged)
        for item, secret, is_in_name in hits:
            path = redactor.text(item.path)
            if not path:
                place = f"the message of commit {item.commit[:10]}"
            elif is_in_name:
                place = f"the name of {path}"
            else:
                place = item.form.format(f"{path}:{secret.line}" if secret.line else path)
            finding = Finding(place, secret.kind, path, item.commit)
            if path and item.commit:
                finding = replace(finding, place=f"{place} in commit {item.commit[:10]}")
            found.setdefault((path or item.commit, secret.kind), finding)
        return [*found.values()]


def _items(commits: Iterable[NewCommit]) -> list[_Item]:
    """Return each commit's message, and then its files."""
    items = []
    for commit in commits:
        items.append(_Item(commit.id, "", commit.id))
        items += (_Item(file.blob, file.path, commit.id) for file in commit.written)
    return items


def _earlier_versions(commits: Sequence[NewCommit]) -> list[_Item]:
    """Return the versions that these commits change or delete, and did not write themselves."""
    written = set()
    found = {}
    for commit in commits:
        found.update(dict.fromkeys(file for file in commit.replaced if file not in written))
        written.update(commit.written)
    return [_Item(file.blob, file.path) for file in found]


def _read(view: Unsent, items: Sequence[_Item], *, fetch: bool) -> Iterator[tuple[_Item, Content]]:
    contents = view.read([item.object for item in items], fetch=fetch) if items else iter(())
    return zip(items, contents, strict=True)


def _in_name(item: _Item, rules: Rules) -> Iterator[_Hit]:
    return (_Hit(item, secret, is_in_name=True) for secret in secrets.in_text(item.path, rules))
