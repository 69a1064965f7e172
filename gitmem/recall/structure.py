"""The parts of a score that come from where a record stands: its files, day and links."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from gitmem.index.queries import Index
from gitmem.recall.dates import Period
from gitmem.recall.pool import Candidate, Pool, Source
from gitmem.records.base import Record
from gitmem.records.memory import RELATIONS
from gitmem.text.error_lines import is_vague

SAME_FILE = 1.0
_SAME_NAME = 0.5  # a bare name that fits files in several folders
_CHANGED_TOGETHER = 0.4
_SAME_ERROR = 1.0
_SAME_DAYS = 0.7
_RELATED = 0.25
_LINKS = (*RELATIONS, "task", "parent", "after")

# Gives the files that change together with some, and how often, up to 1.
ChangedTogether = Callable[[Sequence[str]], dict[str, float]]


def by_files(pool: Pool, files: Sequence[str], changed_together: ChangedTogether | None) -> None:
    """Score the records that cite these files, or files that change together with them."""
    for source in pool.sources:
        cited = source.passages.citing(files)
        shares: dict[str, float] = {}
        for file in files:
            paths = {path for path, _ in cited if _is_same_file(path, file)}
            share = SAME_FILE if file in paths or len(paths) == 1 else _SAME_NAME
            shares |= dict.fromkeys({file} & paths or paths, share)
        _add_part(pool, source, "files", ((name, shares.get(path, 0)) for path, name in cited))
        if not changed_together or not source.store:
            continue
        if others := changed_together([*shares, *files]):
            found = source.passages.citing(others)
            shared = ((name, _CHANGED_TOGETHER * others.get(path, 0)) for path, name in found)
            _add_part(pool, source, "changed_together", shared)


def by_error(pool: Pool, error: str) -> None:
    """Score the fixes and warnings whose evidence has that very error."""
    for source in pool.sources:
        found = source.store.index.memories_about_error(error) if source.store else ()
        if found and not is_vague(error):
            _add_part(pool, source, "error", ((name, _SAME_ERROR) for name in found))


def gather_by_date(pool: Pool, period: Period, limit: int) -> None:
    end = f"{period.last + timedelta(1)}"
    for source in pool.sources:
        pool.add(source, source.passages.made_between(f"{period.first}", end, limit))


def by_date(pool: Pool, period: Period, scale: float) -> None:
    """Score each candidate by how near to the period it was made, or a task was updated."""
    for each in pool:
        passage = each.passage
        moments = (passage.created, passage.updated if passage.kind == "task" else "")
        nearness = max(map(period.nearness, filter(None, moments)), default=0)
        each.parts["date"] = scale * _SAME_DAYS * nearness


def by_links(pool: Pool, own_scores: dict[Candidate, float]) -> None:
    """Score the records that are related to the best few, or share an episode with them."""
    best = sorted(
        (each for each in own_scores if own_scores[each]), key=lambda each: -own_scores[each]
    )[:5]
    for source in pool.sources:
        scores = {each.passage.id: own_scores[each] for each in best if each.source is source}
        if source.store and scores:
            index = source.store.index
            for part, pairs in (
                ("related", _related(index, [*scores])),
                ("episode", index.from_one_episode(scores)),
            ):
                _add_part(pool, source, part, ((to, _RELATED * scores[name]) for name, to in pairs))


def _related(index: Index, names: list[str]) -> Iterable[tuple[str, str]]:
    for record in index.select(Record, id=names):
        yield from ((record.id, to) for field, to in record.references() if field in _LINKS)
    yield from index.referring_to(names, _LINKS, limit=100)


def _add_part(pool: Pool, source: Source, part: str, shares: Iterable[tuple[str, float]]) -> None:
    """Give each (id, share) that part of a score. The greatest of an id's shares counts."""
    greatest = {name: share for name, share in sorted(shares, key=lambda pair: pair[1]) if share}
    for each in pool.named(source, greatest):
        each.parts[part] = max(each.parts.get(part, 0), greatest[each.passage.id])


def _is_same_file(cited: str, named: str) -> bool:
    """Return whether one path ends with the other.

    A traceback has more of a path than a citation, and a prompt often less.
    """
    return f"/{named}".endswith(f"/{cited}") or cited.endswith(f"/{named}")
