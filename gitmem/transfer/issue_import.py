"""Importing a forge's issues as tasks, a page to a commit. Nothing is ever sent to the forge."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from urllib.parse import urlsplit

from gitmem.capture.agents.fields import mapping, string, unpacked
from gitmem.errors import GitError, GitmemError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git.remote import Remote
from gitmem.git.remotes import code_remote, find_remote, remote_at
from gitmem.local.state import State
from gitmem.records.ids import digest
from gitmem.records.task import Task
from gitmem.review.forges.connect import require_forge
from gitmem.review.forges.forge import Forge
from gitmem.review.forges.issues import Issue, Tracker
from gitmem.review.forges.project import project_of
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.phrases import count
from gitmem.transfer.importers.batch import Batch, ImportReport, Item, Skipped
from gitmem.transfer.importers.issues import SOURCE, task_id, task_of
from gitmem.transfer.importing import import_batch

_CURSOR = "issues/"
_OVERLAP = 60  # seconds of changes that are asked for again, since a forge's lists can lag
_ASK = "`--confidential` gives it to all who can read the store"


@frozen
class _Place:
    """How far this clone's imports of one project have come."""

    since: str = ""  # every change before this is here
    page: str = ""  # the query for the last page stored, while a run is unfinished
    began: str = ""  # when that run did, by the forge's clock
    last_task: str = ""  # if the store has never had it, the rest is void


def import_issues(
    store: Store, remote: str | None, namespace: str, *, confidential: bool, dry_run: bool
) -> ImportReport:
    """Import the issues of a remote's project that have changed since the last import."""
    if confidential and not store.actor.is_user:
        raise GitmemError(
            f"Only a user can import confidential issues, and this is {store.actor.name}.",
            "Leave out --confidential, or ask the user.",
        )
    own = find_remote(store.repo)
    source = _remote_named(store, remote)
    is_own = not own or own.address == source.address
    forge = require_forge(store, source, is_records_remote=is_own)
    tracker = forge.tracker()
    if not confidential and own and not own.is_read_only:
        _refuse_if_hidden_from_readers(store, forge, tracker, own)
    return _Import(store, forge, tracker, namespace, confidential=confidential).run(dry_run=dry_run)


def _remote_named(store: Store, name: str | None) -> Remote:
    """Return one of git's remotes. A URL will not do, since the user's token would go there."""
    config = store.repo.config()
    name = code_remote(config) if name in (None, ".") else name
    if not name or name not in config.remotes():
        known = ", ".join(config.remotes())
        raise NotFoundError(
            f"There is no remote named {name or 'origin'}.",
            f"Name one of {known}." if known else "Add the project with `git remote add`.",
        )
    return remote_at(store.repo, config, name)


def _refuse_if_hidden_from_readers(
    store: Store, forge: Forge, tracker: Tracker, own: Remote
) -> None:
    """Raise if the records' remote may have readers who are not allowed to see the issues."""
    home = project_of(store, own)
    if tracker.is_for_members:
        cause = f"The issues of {forge.url} are only for its members, and its code is not."
    elif not tracker.is_public and not (home and home.url == forge.url):
        cause = f"{forge.url} is not public, and tasks are synced to another place, {own.label}."
    else:
        return
    raise GitmemError(cause, "If all who can read the store may see them, add --confidential.")


class _Import:
    """One run through a project's issues."""

    def __init__(
        self, store: Store, forge: Forge, tracker: Tracker, namespace: str, *, confidential: bool
    ) -> None:
        self._store, self._forge = store, forge
        self._namespace, self._confidential = namespace, confidential
        host = (urlsplit(forge.url).hostname or "").removeprefix("www.")
        self._project = f"{host}/{tracker.id}"
        self._state = State(store.folder)
        # A run that may take more must not go by one that has left it out.
        self._cursor = _CURSOR + digest([self._project, namespace, confidential, store.actor.name])
        self._seen: set[Issue] = set()  # a new issue pushes others onto the next page

    def run(self, *, dry_run: bool) -> ImportReport:
        report = ImportReport()
        try:
            for batch, place in self._batches():
                report.add(import_batch(self._store, batch, dry_run=dry_run))
                if not dry_run:
                    self._state.set_cursors({self._cursor: json.dumps(asdict(place))})
        except GitError as error:
            if not report.total or dry_run:
                raise
            so_far = f"{count(report.total, 'issue')} came first; run it again to go on."
            raise GitError(error.cause, f"{error.hint} {so_far}".strip()) from None
        return report

    def _batches(self) -> Iterator[tuple[Batch, _Place]]:
        """Yield each page, with the place to note once that is stored.

        A run that goes on reads its last page again, in case a deletion has moved an issue onto it.
        """
        place = self._last_place()
        query, asked = place.page or self._forge.first_issues_query(place.since), set()
        while query and query not in asked:
            asked.add(query)
            page = self._forge.issue_page(query)
            batch = self._batch_of(page.issues)
            place = replace(
                place,
                page=query,
                began=place.began if place.page else page.served,
                last_task=batch.items[-1].record.id if batch.items else place.last_task,
            )
            if not (query := page.following):
                since = times.later(place.began, -_OVERLAP) if place.began else place.since
                place = _Place(since, last_task=place.last_task)
            yield batch, place

    def _last_place(self) -> _Place:
        noted = mapping(unpacked(self._state.cursor(self._cursor)))
        place = _Place(**{name: string(noted, name) for name in asdict(_Place())})
        return place if place.last_task and self._store.index.events(place.last_task) else _Place()

    def _batch_of(self, issues: list[Issue]) -> Batch:
        batch = Batch(SOURCE)
        for done, issue in enumerate(issues, 1):
            if issue not in self._seen:
                self._seen.add(issue)
                self._add(batch, issue)
            self._store.progress("Reading issues", done, len(issues))
        return batch

    def _add(self, batch: Batch, issue: Issue) -> None:
        name = f"#{issue.number}"
        if issue.is_confidential and not self._confidential:
            reason = f"confidential; {_ASK}"
            if self._store.index.ids(Task, id=task_id(self._project, issue.number)):
                reason = "confidential, but imported earlier; `gitmem purge` erases its task"
            batch.skipped.append(Skipped(0, reason, routine=True, file=name))
            return
        comments = self._forge.issue_comments(issue.number) if issue.has_comments else []
        shown = [each for each in comments if self._confidential or not each.is_confidential]
        batch.notes["internal comments were left out"] += len(comments) - len(shown)
        try:
            task = task_of(issue, shown, self._project, self._forge.name, self._namespace)
        except ValueError as error:
            batch.skipped.append(Skipped(0, str(error), file=name))
        else:
            batch.items.append(Item(0, task, file=name))
