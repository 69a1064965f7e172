"""Plain `gitmem`: where things stand, and what to do next. It never uses the network."""

from collections.abc import Iterator, Sequence

import gitmem
from gitmem.api import Gitmem
from gitmem.checkpoints.recap import Recap
from gitmem.cli.common import is_global, open_store
from gitmem.cli.output.printing import say, warn
from gitmem.display import record_text, work_text
from gitmem.display.layout import labelled, one_line, section, short_time, table
from gitmem.display.styled import as_id
from gitmem.errors import NotFoundError
from gitmem.records.memory import BELIEVED
from gitmem.records.task import UNFINISHED
from gitmem.store.personal import has_personal_store
from gitmem.text.phrases import count
from gitmem.views.inbox import Waiting
from gitmem.views.status import Status

Step = tuple[str, str]  # the words after `gitmem`, and what they are for

_MOST_STEPS = 3
_DEMO = ("demo", "see what it does, in scratch repositories")


def greet(folder: str) -> None:
    """Print how things stand at `folder`. Where gitmem is not started, write nothing."""
    if is_global():
        _greet_personal()
        return
    try:
        with gitmem.open(folder, on_notice=warn) as store:
            place, is_started = store.path, store.is_started
    except NotFoundError:
        start = ("init --agent auto", "start it, once you are in a repository")
        _print(["This folder is not in a git repository."], [start, _DEMO])
        return
    if is_started:
        _greet_started(open_store())
    else:
        start = ("init --agent auto", "start it, and set up the agents found here")
        _print([one_line(f"gitmem is not started in {place}.")], [start, _DEMO])


def _greet_personal() -> None:
    held = _holdings(open_store().status()) if has_personal_store() else ""
    steps = [('remember "TEXT" --global', "store a fact for all of your projects")]
    if held:
        steps.append(("--global memory list", "see them"))
    _print([f"Your personal store has {held or 'no memories yet'}."], steps)


def _greet_started(store: Gitmem) -> None:
    status, inbox = store.status(), store.inbox()
    recap, capture = store.browse.left_off(), store.capture_status()
    held = _holdings(status, capture.unrecorded)
    if not capture.agents:
        captured = "No agent is set up."
    elif not capture.set_up:
        captured = "Capture is off here."
    elif capture.paused:
        captured = "Capture is paused."
    else:
        captured = f"It captures {', '.join(capture.agents)}."
    lines = [one_line(f"gitmem has {held or 'nothing yet'} in {store.path}."), captured]
    if rows := [*_work_in_hand(status, recap, inbox)]:
        lines += ["", *labelled(rows)]
    steps = [*_steps_for_work(status, recap, inbox)]
    if not capture.agents:
        steps.append(("init --agent auto", "set up the agents found here"))
    elif not capture.set_up:
        steps.insert(0, ("init", "start capture in this clone"))
    if not held and not recap and store.find_imports():
        steps.append(("import all", "bring in the notes, tasks and sessions that are here"))
    if held:
        steps.append(('recall "QUESTION"', "ask what earlier work found out"))
    elif not steps and not recap:
        lines.append("Work as usual. Each session is told where the last one left off.")
    steps.append(
        ("serve", "see it all in a browser") if held else ('remember "TEXT"', "store a fact")
    )
    _print(lines, steps)


def _holdings(status: Status, unrecorded_sessions: int = 0) -> str:
    """Return a phrase such as `1 memory, 2 sessions`, or "" if the store is empty."""
    counts = status.counts
    unfinished = sum(counts["task"].get(each, 0) for each in UNFINISHED)
    memories = sum(counts["memory"].get(each, 0) for each in BELIEVED)
    parts = []
    if tasks := sum(counts["task"].values()):
        parts.append(f"{count(tasks, 'task')} ({unfinished:,} unfinished)")
    if memories:
        parts.append("1 memory" if memories == 1 else f"{memories:,} memories")
    if sessions := sum(counts["session"].values()) + unrecorded_sessions:
        parts.append(count(sessions, "session"))
    if checkpoints := sum(counts["checkpoint"].values()):
        parts.append(count(checkpoints, "checkpoint"))
    return ", ".join(parts)


def _work_in_hand(
    status: Status, recap: Recap | None, inbox: Sequence[Waiting]
) -> Iterator[list[str]]:
    """Yield a labelled row for each thing that is under way or waits."""
    for row in work_text.rows(status.own_work[:1]):
        yield ["From elsewhere", row]
    if recap:
        label = "Last work" if recap.finished else "Left off"
        asked = record_text.brief(recap.work.request or "(not captured)", 60)
        when = short_time(recap.work.last.at)
        yield ["Running" if recap.state == "running" else label, f"{asked} ({recap.agent}, {when})"]
    if task := status.active_task:
        yield ["Active task", as_id(task.id) + f"  {record_text.brief(task.title, 60)}"]
    if inbox:
        more = f", and {len(inbox) - 1:,} more" if inbox[1:] else ""
        yield ["Waits for you", f"{inbox[0].type}: {record_text.brief(inbox[0].title, 60)}{more}"]


def _steps_for_work(
    status: Status, recap: Recap | None, inbox: Sequence[Waiting]
) -> Iterator[Step]:
    """Yield what there is to do, the most pressing first."""
    if status.own_work:
        yield "resume --restore", "bring your work from the other machine"
    elif status.active_task or (recap and not recap.finished):
        yield "resume", "see where the work stands"
    if status.warnings:
        yield "status", f"read {count(len(status.warnings), 'warning')}"
    if inbox:
        yield "inbox", "see what waits, and how to settle it"
    if status.ready and not status.active_task:
        yield "task ready", f"pick from {count(status.ready, 'ready task')}"
    if status.behind or (status.ahead and not status.local):
        yield "sync", f"exchange records with {status.remote}"


def _print(lines: list[str], steps: Sequence[Step]) -> None:
    rows = [[f"gitmem {words}", purpose] for words, purpose in steps[:_MOST_STEPS]]
    rows.append(["gitmem --help", "list the commands"])
    say(*lines, *section("Next", table(rows, whole=True)))
