"""Holding a task back, so that it is not ready, and letting it go."""

from gitmem.errors import InvalidError
from gitmem.records import values
from gitmem.records.task import Task


def changed_fields(task: Task, reason: str | None, until: str | None, now: str) -> dict[str, str]:
    """Return the fields that give the task this hold. An empty reason or time lifts all of it."""
    if reason is None and until is None:
        return {}
    if not reason and not until:
        return {"held_because": "", "held_until": ""}
    if reason is None:  # a hold that is in force is extended for the same reason
        reason = task.held_because if task.live_hold(now) else ""
    try:
        return {
            "held_because": reason,
            "held_until": values.time_ahead(until, now) if until else "",
        }
    except ValueError as error:
        raise InvalidError(f"{error}.", "Nothing was written.") from None
