"""Tasks that wait on each other, in groups small enough to draw."""

from collections import defaultdict
from collections.abc import Iterable

from gitmem.frozen import frozen
from gitmem.index.queries import Index
from gitmem.records.task import UNFINISHED, Task
from gitmem.views.page import Page, page_of

MOST_DRAWN = 40
_ON_A_PAGE = 6


@frozen
class Cluster:
    """A group of tasks, with the dependencies between them."""

    tasks: list[Task]
    edges: list[tuple[str, str]]  # a task, and one that waits for it
    omitted: int  # tasks of the group that are further away


def clusters(index: Index, page: int) -> Page[Cluster]:
    """Return a page of the groups, the largest first.

    A finished task shows only where an unfinished one comes after it.
    """
    unfinished = index.ids(Task, status=UNFINISHED)
    neighbours = _neighbours(edge for edge in index.edges("after") if edge[0] in unfinished)
    groups, seen = [], set[str]()
    for start in sorted(neighbours, key=lambda name: (-len(neighbours[name]), name)):
        if start not in seen:
            groups.append(_reachable(neighbours, start))
            seen.update(groups[-1])
    found = page_of(sorted(groups, key=len, reverse=True), page, _ON_A_PAGE)
    return Page([_cluster(index, group) for group in found.items], found.total, page, _ON_A_PAGE)


def around(index: Index, task: Task) -> Cluster:
    """Return the group that the task is in, cut down to the tasks nearest to it."""
    return _cluster(index, _reachable(_neighbours(index.edges("after")), task.id))


def next_to(index: Index, task: Task) -> Cluster:
    """Return the task with those directly before and after it."""
    return _cluster(index, [task.id, *task.after, *sorted(index.ids(Task, after=task.id))])


def _neighbours(edges: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for one, other in edges:
        found[one].append(other)
        found[other].append(one)
    return found


def _reachable(neighbours: dict[str, list[str]], start: str) -> list[str]:
    """Return the tasks that are connected to `start`, the nearest first."""
    found, seen = [start], {start}
    for name in found:
        new = sorted({*neighbours.get(name, ())} - seen)
        seen.update(new)
        found += new
    return found


def _cluster(index: Index, group: list[str]) -> Cluster:
    tasks = index.select(Task, id=group[:MOST_DRAWN], order=["priority", "created"])
    drawn = {task.id for task in tasks}
    edges = [(earlier, task.id) for task in tasks for earlier in task.after if earlier in drawn]
    return Cluster(tasks, edges, len(group[MOST_DRAWN:]))
