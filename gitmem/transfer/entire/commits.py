"""What git says of Entire's sessions: the commits that they led to, and whose they are."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gitmem.git import history
from gitmem.git.branch_files import mapped_people
from gitmem.git.program import line_joined
from gitmem.local.preferences import read_preferences
from gitmem.past_work.commits import read_commits
from gitmem.records import values
from gitmem.records.trace import Change, Trace
from gitmem.sessions.named_commits import ALONE
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.transfer.entire.branch import Branch, StoredSession, session_name

_TRAILER = "Entire-Checkpoint"
_UNKNOWN = "a teammate"
_CODE = (
    *("--exclude=entire/*", "--exclude=gitmem/*", "--branches"),
    *("--exclude=*/entire/*", "--exclude=*/gitmem/*", "--remotes"),
    *("--tags", "--ignore-missing", "HEAD", "--"),
)


class SessionCommits:
    """The code's commits that name a checkpoint, and the commits of Entire's branch itself."""

    def __init__(self, store: Store, branch: Branch, sessions: Sequence[StoredSession]) -> None:
        self._git, self._preferences = store.repo.git, read_preferences(store.folder)
        self._named: dict[str, list[history.Commit]] = defaultdict(list)  # by checkpoint
        for commit in history.log(self._git, "-F", f"--grep={_TRAILER}:", *_CODE):
            for checkpoint in {*commit.trailers(_TRAILER)}:
                self._named[checkpoint].append(commit)
        self._writers: dict[str, list[str]] = defaultdict(list)  # by session, the first first
        tips = line_joined([tip.id for tip in branch.tips if tip.id != tip.tree])
        written = history.log(branch.objects.git, "--stdin", stdin=tips) if tips else []
        for commit in reversed(written):
            for name in commit.trailers("Entire-Session"):
                self._writers[session_name(name)].append(commit.author)
        self._sharing = Counter(
            name for session in sessions for name in {copy.checkpoint for copy in session.copies}
        )
        user = "{} <{}>".format(*store.repo.config().identity())
        people = [user, *(name for each in sessions for name in self._people_of(each))]
        self._mapped = mapped_people(self._git, people)
        self._own_address = _address(self._mapped[user])

    def ids(self, session: StoredSession) -> list[str]:
        return sorted({commit.id for commit in self._commits_of(session)})

    def author(self, session: StoredSession) -> str:
        """Return whose session it is, or "" if it is known to be the user's and nobody else's."""
        people = [self._mapped[name] for name in self._people_of(session)]
        others = [name for name in people if _address(name) != self._own_address]
        if not others:
            return "" if people else _UNKNOWN
        name = values.line(others[0].rpartition(" <")[0])[:60]
        is_misleading = name.lower() in ("", "user") or name.startswith("agent:")
        return f"<{_address(others[0])}>" if is_misleading else name

    def links(self, session: StoredSession) -> Iterator[Trace]:
        """Yield a trace for each of the session's commits; see `sessions/named_commits.py`."""
        found = (
            read_commits(self._git, ids, self._preferences) if (ids := self.ids(session)) else ()
        )
        files = {commit.id: [*commit.changes] for commit in found}
        unread = session.out_of_reach  # their commits hold work that the transcript lacks
        for copy in (each for each in session.copies if each not in unread):
            commits = self._named.get(copy.checkpoint, [])
            lists = sorted(filter(None, (files[commit.id] for commit in commits)), key=len)
            paths = tuple(lists[0]) if lists else copy.touched  # a squash has more
            for commit in commits:
                yield Trace(
                    kind="link",
                    at=copy.at or times.from_epoch(min(each.time for each in commits)),
                    event_id=copy.checkpoint,
                    delivery=commit.id,
                    commit=commit.id,
                    status=ALONE if self._sharing[copy.checkpoint] == 1 else "",
                    paths=paths,
                    changes=tuple(Change(path, "write") for path in paths if path in copy.touched),
                )

    def _commits_of(self, session: StoredSession) -> Iterator[history.Commit]:
        for copy in session.copies:
            yield from self._named.get(copy.checkpoint, ())

    def _people_of(self, session: StoredSession) -> list[str]:
        """Return who put the session on the branch or, if that is lost, who made its commits."""
        return self._writers.get(session.name) or [c.author for c in self._commits_of(session)]


def _address(person: str) -> str:
    return person.rpartition("<")[2].removesuffix(">").lower()
