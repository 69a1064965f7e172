"""Reading a forge's issues as tasks.

Anybody may have written an issue, so its words only ever become text: a checklist stays in the
objective, and a task gets no step, rule or next action.
"""

from collections.abc import Sequence

from gitmem.records.ids import derived_id
from gitmem.records.schema import Data, is_empty
from gitmem.records.task import Task
from gitmem.review.forges.issues import Issue, IssueComment
from gitmem.text.phrases import count

SOURCE = "issues"
_COMMENT_BYTES = 500_000  # of a record's 1 MiB; the objective and the header need the rest
_COMMENT_OVERHEAD = 120


def task_id(project: str, number: int) -> str:
    return derived_id(Task.prefix, SOURCE, project, number)


def task_of(
    issue: Issue, comments: Sequence[IssueComment], project: str, forge: str, namespace: str
) -> Task:
    """Return the issue as a task, or raise ValueError. `project` names its tracker for good."""
    name = task_id(project, issue.number)
    kept = _latest_that_fit(comments)
    extra = {
        "assignees": [*issue.assignees[1:]],
        "due": issue.due,
        "left_out": count(n, "earlier comment") if (n := len(comments) - len(kept)) else "",
    }
    extra = {key: value for key, value in extra.items() if not is_empty(value)}
    fields: Data = {
        "id": name,
        "external_id": f"{namespace}#{issue.number}",
        "title": issue.title,
        "status": issue.state,
        "type": issue.type,
        "labels": [*issue.labels, *([f"milestone:{issue.milestone}"] if issue.milestone else [])],
        "assignee": issue.assignees[0] if issue.assignees else "",
        "links": [issue.url],
        "created": issue.created,
        "updated": issue.updated,
        "created_by": _person(forge, issue.author),
        "comments": [
            {
                "id": derived_id("i", name, each.id),
                "by": _person(forge, each.author),
                "at": each.created,
                "text": each.text,
            }
            for each in kept
            if each.text.strip()
        ],
        "objective": issue.text,
    }
    return Task.load(fields | ({"issue": extra} if extra else {}))


def _person(forge: str, login: str) -> str:
    """Name an account so that it cannot pass for this store's `user`, or for an agent."""
    return f"{forge.lower()}:{login or 'ghost'}"


def _latest_that_fit(comments: Sequence[IssueComment]) -> Sequence[IssueComment]:
    room = _COMMENT_BYTES
    for place in reversed(range(len(comments))):
        room -= len(comments[place].text.encode(errors="replace")) + _COMMENT_OVERHEAD
        if room < 0:
            return comments[place + 1 :]
    return comments
