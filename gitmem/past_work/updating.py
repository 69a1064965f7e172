"""Bringing the index of past work up to date, in small steps that can stop at any point."""

from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

from gitmem.git.repo import Repo
from gitmem.git.unsent import Unsent
from gitmem.past_work import commits, files, storing
from gitmem.past_work.behind import Behind
from gitmem.past_work.index import PastIndex
from gitmem.past_work.landing import find_landings
from gitmem.past_work.turns import turns_of
from gitmem.sessions.prose import read_prose

T = TypeVar("T")
_BATCH = 200


def steps(index: PastIndex, repo: Repo, behind: Behind) -> Generator[None, None, None]:
    """Yield after each step. Sessions, commits and files take turns, the newest first."""
    objects = Unsent(repo)
    index.note({"is_settled": False, "folders in hand": behind.folders})
    running = [
        _sessions(index, behind),
        _commits(index, objects, behind),
        _files(index, objects, behind),
    ]
    try:
        while running:
            for each in [*running]:
                if next(each, False) is False:
                    running.remove(each)
                else:
                    yield
    finally:  # also when the caller's time is up
        with index.writing() as db:
            files.count_activity(db)
    yield from find_landings(index, objects)
    index.note({"is_settled": True})


def _sessions(index: PastIndex, behind: Behind) -> Iterator[None]:
    for session, stamp, its_files in behind.sessions:
        prepared = [*map(storing.prepare, turns_of(session, read_prose(its_files)))]
        with index.writing() as db:
            storing.replace_session(db, session, stamp, prepared)
        yield
    with index.writing() as db:  # unless the file was discarded, or another process has begun
        db.execute(
            "UPDATE OR REPLACE meta SET key = 'folders' WHERE (key, value) = (?, ?)",
            ("folders in hand", behind.folders),
        )


def _commits(index: PastIndex, objects: Unsent, behind: Behind) -> Iterator[None]:
    if behind.heads is None:
        return
    wanted = commits.history_of(objects.git, behind.heads.split())
    known = {name for (name,) in index.query("SELECT id FROM turns WHERE session = ''")}
    with index.writing() as db:
        db.execute("DELETE FROM meta WHERE key = 'heads'")
        storing.remove_turns(db, [*known.difference(wanted)])
    for batch in _batches([name for name in wanted if name not in known]):
        found = commits.read_commits(objects.git, batch, index.preferences)
        prepared = [*map(storing.prepare, found)]
        with index.writing() as db:
            storing.add_turns(db, reversed(prepared))  # rows order the commits of one second
        yield
    index.note({"heads": behind.heads})


def _files(index: PastIndex, objects: Unsent, behind: Behind) -> Iterator[None]:
    if behind.tree is None:
        return
    wanted = files.files_in(objects.git, behind.tree, index.preferences) if behind.tree else {}
    known = dict(index.query("SELECT path, blob FROM files"))
    with index.writing() as db:
        db.execute("DELETE FROM meta WHERE key = 'tree'")
        files.replace_files(db, [*known.keys() - wanted.keys()], [])
    for batch in _batches([each for each in wanted.items() if known.get(each[0]) != each[1]]):
        found = [*files.read_files(objects, batch, index.preferences)]
        with index.writing() as db:
            files.replace_files(db, [], found)
        yield
    index.note({"tree": behind.tree})


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
