"""Sharing out, among the parts of a session, the commits whose trailers name that session.

Each commit is a `link` trace. Its `event_id` is the same for a commit and its squash, its `at` is
when the first was made, and its `paths` are the files in that.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import groupby

from gitmem.records.trace import Trace
from gitmem.text import times

ALONE = "alone"  # the status of a link whose commit names no other session
_IDLE = 900  # seconds of silence after which a session has no part in another's commit


def share_out(links: Sequence[Trace], work: Iterable[tuple[str, Trace]]) -> dict[str, list[Trace]]:
    """Return the links of each part. `work` has the session's traces in order, each after its part.

    A commit goes to the parts that edited its files since those were last committed. If none is
    seen to have, as when a script made the edits, it goes to the part that was under way.
    """
    found: dict[str, list[Trace]] = defaultdict(list)
    coming = deque(work if links else ())
    editors: dict[str, set[str]] = defaultdict(set)  # by file
    latest = latest_at = ""
    in_order = sorted(links, key=lambda link: (link.at, link.event_id, link.commit))
    for _, group in groupby(in_order, lambda link: link.event_id):
        same = [*group]
        while coming and coming[0][1].at <= same[0].at:
            latest, trace = coming.popleft()
            latest_at = trace.at
            for change in trace.changes:
                editors[change.path].add(latest)
        parts = {part for path in same[0].paths for part in editors.pop(path, ())}
        if not parts and latest:
            was_at_work = same[0].at <= times.later(latest_at, _IDLE)
            parts = {latest} if was_at_work or same[0].status == ALONE else set()
        for part in parts:
            found[part] += same
    return found
