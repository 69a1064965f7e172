"""A recap, and its text. The request and the open to-dos are the last to be cut for room."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gitmem.checkpoints.recap_checkout import count_of_commits
from gitmem.frozen import frozen
from gitmem.records.schema import Data
from gitmem.sessions.last_work import LastCheck, Work
from gitmem.sessions.plans import Plan
from gitmem.sessions.todos import Todo
from gitmem.text.phrases import count, shorten

RECAP_HEADING = "The last work here (private)"
EARLIER = "This carries on from "  # before the recap of the machine where the work began
_MOST_BYTES = 1950  # which leaves room for a heading within 2,000
# Each way to write it, until one fits: the width of a text, and the most open to-dos.
_SIZES = ((240, 60), (180, 60), (130, 60), (90, 60), (60, 60), (40, 60), (20, 30), (20, 15), (9, 4))
_STATES = {
    "answered": "Unfinished",
    "open": "Unfinished, in another session that is still open",
    "stopped": "Cut off in mid-turn",
    "running": "Not left off, but still running in another session",
    "unknown": "In mid-turn moments ago, so either cut off or still running",
    "elsewhere": "In mid-turn when it was last heard from",  # as another machine is told
    "yours": "This session's own work, from before its compaction",
}
_MARKS = {
    "pending": "[ ]",
    "in_progress": "[in progress]",
    "blocked": "[blocked]",
    "done": "[x]",
    "cancelled": "[cancelled]",
}
_MOST_OTHERS = 2


@frozen
class Recap:
    """What a session was asked, how far it got, and what this checkout has of that.

    All of it is private.
    """

    work: Work
    # How the session stands: answered, open (idle, with its agent alive), stopped (in mid-turn),
    # running, or unknown (which of the last two). To the session itself it is `yours`.
    state: str
    finished: bool
    uncommitted: list[str]  # the work's own files first
    unpushed: list[str]
    changes_since: list[str]
    others: tuple[Recap, ...] = ()  # sessions that are running, later or unfinished
    is_lost: bool = False  # its edits were stashed or thrown away, and never committed
    is_passed_on: bool = False  # another machine has taken it up or declined it
    beginning: str = ""  # the place and the recap of the other machine's work that it goes on with

    @property
    def session(self) -> str:
        return self.work.session

    @property
    def agent(self) -> str:
        return self.work.last.agent

    def markdown(self) -> str:
        """Return the recap as a list of under 2,000 bytes, for an agent or a handoff's note."""
        return _as_list(items_of(self))

    def to_json(self) -> Data:
        work = self.work
        return {
            "session": self.session,
            "agent": self.agent,
            "branch": work.last.branch,
            "last_active": work.last.at,
            "state": self.state,
            "finished": self.finished,
            "request": work.request,
            "follow_ups": [*work.follow_ups],
            "plan": work.plan and work.plan._asdict() | {"steps": [*work.plan.steps]},
            "todos": [{"text": todo.text, "state": todo.state} for todo in work.todos],
            "answer": work.answer,
            "remark": work.remark,
            "check": work.check and work.check._asdict(),
            "uncommitted": self.uncommitted,
            "unpushed": self.unpushed,
            "changes_since": self.changes_since,
            "others": [other.session for other in self.others],
            "text": self.markdown(),
        }


def items_of(recap: Recap) -> list[str]:
    """Return the recap's items, the most needed first. An item may have several lines."""
    for width, most_todos in _SIZES:
        items = (
            [_one_line(recap, width)] if recap.finished else [*_details(recap, width, most_todos)]
        )
        items += (_other_line(other, width) for other in recap.others[:_MOST_OTHERS])
        if len(_as_list(items).encode(errors="replace")) <= _MOST_BYTES:
            break
    return items


def without_outdated(earlier: str, later: str) -> str:
    """Return an earlier recap's text without what a later one of the same work has overtaken."""
    labels = ["Uncommitted: ", "Not pushed: "]
    labels += (each for each in ("Its to-dos", "Last answer", "Last check") if f"- {each}" in later)
    return re.sub(rf"\n- (?:{'|'.join(labels)}).*(?:\n  .*)*", "", earlier)


def _as_list(items: Sequence[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def _one_line(recap: Recap, width: int = 240) -> str:
    """Return the session, how it stands and what it was asked."""
    line = (
        f"{_headline(recap)} Asked: {shorten(recap.work.request, width // 2) or '(not captured)'}"
    )
    if recap.finished and recap.unpushed:
        line += f" ({count_of_commits(recap.unpushed)} not pushed)"
    return line


def _headline(recap: Recap) -> str:
    state = _STATES[recap.state]
    if recap.finished:
        state = "Finished, with none of it uncommitted" if recap.work.last_edit else "Answered"
    if recap.finished and recap.is_passed_on and recap.work.last_edit:
        state = "Sent to another machine, and committed since"
    if recap.finished and recap.is_lost:
        state = "Ended, but its edits are gone from this checkout, and not committed here"
    at = recap.work.last.at
    return f"{state}: {recap.agent}, {at[:10]} {at[11:16]}Z, {recap.session}."


def _other_line(other: Recap, width: int) -> str:
    line = f"Also here. {_one_line(other, width)}"
    if other.finished or other.state == "running":
        return line
    return f"{line} (`gitmem resume {other.session}` has more)"


def _details(recap: Recap, width: int, most_todos: int) -> Iterator[str]:
    work = recap.work
    yield _headline(recap)
    if work.request:
        yield f"Asked: {shorten(work.request, 2 * width)}"
    if follow_ups := work.follow_ups[-max(2, width // 60) :]:
        rows = [shorten(each, width) for each in follow_ups]
        if skipped := len(work.follow_ups) - len(rows):
            rows.insert(0, f"({count(skipped, 'prompt')} left out)")
        yield "\n- ".join(["Then asked:", *rows]) if rows[1:] else f"Then asked: {rows[0]}"
    if recap.beginning:
        rows = recap.beginning.splitlines()[: 4 + width // 20]
        yield EARLIER + "\n".join(_shorten_row(row, width) for row in rows if row)
    if work.todos:
        yield _todo_list(work, width, most_todos, follow_ups)
    if work.plan:
        yield _plan_line(work.plan, width)
    if work.answer:
        label = "Last answer so far" if work.in_turn else "Last answer"
        yield f"{label}: {shorten(work.answer, 3 * width // 2)}"
    if work.remark:
        yield f"Last words: {shorten(work.remark, width)}"
    if work.check:
        yield _check_line(work.check, width)
    if recap.uncommitted:
        yield f"Uncommitted: {_first_few(recap.uncommitted, ', ', width)}"
    if recap.unpushed:
        commits = _first_few([shorten(each, 60) for each in recap.unpushed], "; ", width)
        yield f"Not pushed: {commits}"
    if recap.is_passed_on:
        yield "Another machine has taken it up or declined it, so this may be out of date."
    if recap.is_lost:
        yield "Its edits are gone from this checkout, and not committed here."
    if recap.changes_since:
        yield f"Since then: {'; '.join(shorten(each, width) for each in recap.changes_since)}"


def _shorten_row(row: str, width: int) -> str:
    """Shorten a row of a list, and keep its indentation."""
    return row.removesuffix(row.lstrip()) + shorten(row, width)


def _todo_list(work: Work, width: int, most: int, prompts_shown: Sequence[str]) -> str:
    """Return the list in its order. Where room is short, what is done is only counted."""
    shown: list[Todo] = work.open_todos[:most]
    if width > 130 and len(work.todos) <= most:
        shown = [*work.todos]
    done = sum(todo.state == "done" for todo in work.todos)
    heading = f"Its to-dos, {done} of {len(work.todos)} done"
    if work.todos_are_old:
        heading += " when an earlier session left them"
    if work.todos_for and work.todos_for not in prompts_shown:
        heading += f", for an earlier request ({shorten(work.todos_for, width)})"
    rows = [
        f"{_MARKS[todo.state]} {shorten(todo.text, width + 20 if todo.is_open else width // 3)}"
        for todo in shown
    ]
    if work.open_todos[most:]:
        rows.append(f"and {len(work.open_todos) - most:,} more, in `gitmem resume --json`")
    return "\n- ".join([f"{heading}:", *rows]) if rows else heading


def _plan_line(plan: Plan, width: int) -> str:
    label = "Approved plan" if plan.approved else "Proposed plan"
    steps = [f"{n}. {shorten(step, 70)}" for n, step in enumerate(plan.steps, 1)]
    parts = shorten(plan.title, width // 2), _first_few(steps, "; ", 3 * width // 2)
    return f"{label}: {': '.join(filter(None, parts))} (`gitmem show {plan.trace}`)"


def _check_line(check: LastCheck, width: int) -> str:
    line = f"Last check: `{shorten(check.command, width // 2)}` "
    line += "passed" if check.passed else "failed"
    if check.outdated:
        line += ", before later edits"
    return f"{line}: {shorten(check.error, width // 2)}" if check.error else line


def _first_few(items: Sequence[str], separator: str, width: int) -> str:
    """Return as many items as fit in the width, and a count of the others."""
    shown = [shorten(each, width) for each in items[:1]]
    for item in items[1:]:
        if len(separator.join([*shown, item])) > width:
            return separator.join([*shown, f"and {len(items) - len(shown):,} more"])
        shown.append(item)
    return separator.join(shown)
