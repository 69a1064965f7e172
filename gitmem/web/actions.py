"""What the pages' forms do. None runs a command, or touches the working tree or a remote."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from starlette.responses import HTMLResponse, JSONResponse, Response

from gitmem.api import Gitmem
from gitmem.errors import GitmemError, InvalidError, NotFoundError, StaleError
from gitmem.frozen import frozen
from gitmem.records.base import Record
from gitmem.review.catalog import Proposal
from gitmem.text.stored_text import decode_stored, encode_stored
from gitmem.web.advice import for_pages
from gitmem.web.form import Form
from gitmem.web.prose import address
from gitmem.web.stale import unseen_changes
from gitmem.web.visit import Visit, render


@frozen
class Undo:
    """The action that takes another back, with its form."""

    action: str
    fields: dict[str, str]


@frozen
class Action:
    """What one form does, and where the browser goes afterwards."""

    message: str  # for the user, afterwards
    do: Callable[[Gitmem, Form], object]  # which may return an `Undo`
    shows_result: bool = False  # whether the browser goes to the page of what it returns


def _revertible(do: Callable[[Gitmem, Form], object]) -> Callable[[Gitmem, Form], Undo | None]:
    """Return `do`, made to offer a revert of its commit.

    None is offered for a change that went to a review or to the personal store.
    """

    def offering_a_revert(store: Gitmem, form: Form) -> Undo | None:
        known = {each.commit for each in store.log()}
        result = do(store, form)
        made = [
            each.commit
            for each in store.log(limit=10)
            if each.commit not in known
            and each.actor == store.actor
            and (
                result.id in each.records
                if isinstance(result, Record)
                else each.op == "conflict.resolve"
            )
        ]
        return Undo("revert", {"commit": made[0]}) if len(made) == 1 else None

    return offering_a_revert


def _create_task(store: Gitmem, form: Form) -> Record:
    details: dict[str, Any] = {"objective": form["objective"], "labels": form.words("labels")}
    return store.tasks.create(form["title"], priority=form.priority(), **details)


def _update_task(store: Gitmem, form: Form) -> Record:
    """Update a task. The page sends only the changed fields, so that it undoes nobody's edit."""
    names = ("title", "objective", "status", "assignee", "next_action")
    changes: dict[str, Any] = {name: form[name] for name in names if name in form}
    if "priority" in form:
        changes["priority"] = form.priority()
    if form.is_behind:
        if "labels" in form:
            changes["labels"] = tuple(form.words("labels"))
        data = store.browse.versions.file_with(form["id"], form["etag"], changes)
        return store.edit(form["id"], data, if_version=form.version, started_from=form["etag"])
    if "labels" in form:
        changes["add_labels"] = [w for w in form.words("labels") if w not in form.words("had")]
        changes["remove_labels"] = [*{*form.words("had")} - {*form.words("labels")}]
    return store.tasks.update(form["id"], **changes, link_commits=False, **form.guards)


def _on_a_check(verb: str) -> Callable[[Gitmem, Form], object]:
    """Return the action that calls `verb` on a step or a requirement."""

    def do(store: Gitmem, form: Form) -> object:
        tasks = store.tasks
        checks = tasks.steps if form["part"] == "steps" else tasks.requirements
        return getattr(checks, verb)(form["id"], form["item"], **form.guards)

    return do


def _remember(store: Gitmem, form: Form) -> Record:
    details: dict[str, Any] = {"tags": form.words("tags"), "cite": form.lines("cite")}
    is_personal = form.get("scope") == "global"
    return store.memories.remember(form["text"], type=form["type"], personal=is_personal, **details)


def _edit(store: Gitmem, form: Form) -> Record:
    """Save an edited file with its own line endings, which a browser reports as LF."""
    original = store.source(form["id"]).data
    has_crlf = "\r\n" in decode_stored(original)
    text = form["text"].replace("\n", "\r\n") if has_crlf else form["text"]
    data = encode_stored(text.encode(errors="replace").decode(), original)
    return store.edit(form["id"], data, if_version=form.version, started_from=form["etag"])


def _confirm(store: Gitmem, form: Form) -> Record:
    _require_the_code_seen(store, form)
    return store.memories.confirm(form["id"], **form.guards)


def _correct(store: Gitmem, form: Form) -> Record:
    _require_the_code_seen(store, form)
    text = _merged_text(store, form, form["id"], "text", form["text"])
    return store.memories.correct(form["id"], text, **form.guards)


def _require_the_code_seen(store: Gitmem, form: Form) -> None:
    """Raise unless the code that a memory would be anchored to is as the page showed it."""
    if form.get("code") not in (None, store.browse.code_stamp(store.memories.standing(form["id"]))):
        raise StaleError("The cited code has changed since you opened this.")


def _merged_text(store: Gitmem, form: Form, record_id: str, field: str, typed: str) -> str:
    """Return the typed text with what others have changed in that field since it was opened."""
    if not form.is_behind:
        return typed
    return store.browse.versions.merged_text(record_id, form["etag"], field, typed)


def _recite(store: Gitmem, form: Form) -> Record:
    new = form.lines("new")
    if "new" in form and not new:
        raise InvalidError("Say which code it is about.", "Or cancel, and drop the citation.")
    return store.memories.recite(form["id"], form["old"], new, if_version=form.version)


def _relate(store: Gitmem, form: Form) -> Record:
    return store.memories.relate(form["id"], form["relation"], form["other"])


def _decide(verb: str) -> Callable[[Gitmem, Form], Undo | None]:
    """Return the action that accepts or rejects a proposal, or one change in it."""

    def do(store: Gitmem, form: Form) -> Undo | None:
        reviews = store.reviews
        proposal = getattr(reviews, verb)(form["id"], form.lines("item"), **form.guards)
        made = (d for d in reviews.decisions(proposal.id) if d.commit.startswith(form.version))
        return next((Undo("review.undo", {"id": each.id}) for each in made), None)

    return do


def _resolve(store: Gitmem, form: Form) -> object:
    """Settle a conflict with one of its values, or with a third."""
    etag = form.version if form.get("etag") else None
    if "value" not in form:
        return store.conflicts.resolve(form["id"], take=form["take"], if_version=etag)
    value = form["value"]
    conflict = next((each for each in store.conflicts.list() if each.id == form["id"]), None)
    if etag and conflict and isinstance(conflict.current, str):
        field = "text" if conflict.type == "key" else conflict.field
        value = _merged_text(store, form, conflict.record, field, value)
    if not conflict or conflict.type != "key":
        return store.conflicts.resolve(form["id"], value=value, if_version=etag)
    store.source(conflict.record, if_version=etag)
    return _supersede_both(store, [conflict.current, conflict.other], value)


def _supersede_both(store: Gitmem, ids: list[str], text: str) -> Record:
    """Put a new memory in the place of two. It keeps their citations of unchanged code."""
    both = [store.memories.get(name) for name in ids]
    cited = (each for standing in store.memories.standings(both) for each in standing.citations)
    return store.memories.remember(
        text,
        cite=[each.cite for each in cited if each.freshness == "fresh"],
        type=both[0].type,
        key=both[0].key,
        tags=[*dict.fromkeys(tag for each in both for tag in each.tags)],
        supersedes=ids,
    )


def _set_outcome(store: Gitmem, form: Form) -> Record:
    return store.episodes.override(form["id"], form["outcome"], **form.guards)


def _set_trait(store: Gitmem, form: Form) -> Record:
    """Set a profile field. Any can be typed in, so the form has the etag of each one shown."""
    current = store.profile.get(form["field"])
    shown = (*form.words("etag"), form.get("over"))
    seen = current.etag if current and current.etag in shown else 0
    return store.profile.set(form["field"], form["value"], if_version=seen)


def _give_feedback(store: Gitmem, form: Form) -> Undo:
    """Give a verdict. Undoing it brings back any opposite one whose place it took."""
    before = store.feedback.list(form["id"])
    given = store.feedback.give(form["id"], form["verdict"], injection=form["packet"])
    left = {each.id for each in store.feedback.list(form["id"])}
    replaced = ",".join(each.verdict for each in before if each.id not in left)
    return Undo("feedback.withdraw", {"id": given.id, "restore": replaced})


def _withdraw_feedback(store: Gitmem, form: Form) -> None:
    taken = store.feedback.withdraw(form["id"])
    for verdict in form.words("restore"):
        store.feedback.give(taken.memory, verdict, injection=taken.injection)


def _on_a_decision(verb: str) -> Callable[[Gitmem, Form], object]:
    """Return the action that calls `verb` on one of a task's decisions."""
    return lambda s, f: getattr(s.tasks.decisions, verb)(f["id"], f["item"], **f.guards)


_ACTIONS = {
    "task.create": Action("Task created.", _create_task, shows_result=True),
    "task.update": Action("Saved.", _update_task),
    "task.comment": Action(
        "Comment added.", lambda s, f: s.tasks.update(f["id"], comment=f["text"])
    ),
    "task.lift": Action("Hold lifted.", lambda s, f: s.tasks.update(f["id"], hold="", **f.guards)),
    "task.done": Action("Task done.", lambda s, f: s.tasks.done(f["id"], **f.guards)),
    "check.done": Action("Signed off.", _revertible(_on_a_check("done"))),
    "check.confirm": Action("Confirmed.", _revertible(_on_a_check("confirm"))),
    "check.reject": Action("Rejected.", _revertible(_on_a_check("reject"))),
    "decision.confirm": Action("Confirmed.", _revertible(_on_a_decision("confirm"))),
    "decision.reject": Action("Rejected.", _revertible(_on_a_decision("reject"))),
    "goal.pause": Action("Goal paused.", lambda s, f: s.goals.pause(f["id"], **f.guards)),
    "goal.resume": Action("Goal resumed.", lambda s, f: s.goals.resume(f["id"], **f.guards)),
    "memory.remember": Action("Remembered.", _remember, shows_result=True),
    "memory.confirm": Action("Confirmed.", _confirm),
    "memory.correct": Action("Corrected.", _correct, shows_result=True),
    "memory.recite": Action("Citation changed.", _revertible(_recite)),
    "memory.relate": Action("Settled.", _revertible(_relate)),
    "memory.share": Action("Shared.", lambda s, f: s.memories.share(f["id"], if_version=f.version)),
    "memory.retract": Action("Retracted.", lambda s, f: s.memories.retract(f["id"], **f.guards)),
    "review.accept": Action("Accepted.", _decide("accept")),
    "review.reject": Action("Rejected.", _decide("reject")),
    "review.undo": Action(
        "Undone. It waits for review again.",
        lambda s, f: s.reviews.undo(f["id"]),
        shows_result=True,
    ),
    "conflict.resolve": Action("Resolved.", _revertible(_resolve)),
    "feedback": Action("Feedback recorded.", _give_feedback),
    "feedback.withdraw": Action("Feedback taken back.", _withdraw_feedback),
    "revert": Action("Undone.", lambda s, f: s.revert(f["commit"])),
    "episode.outcome": Action("Outcome set.", _set_outcome),
    "skill.promote": Action("Promoted.", lambda s, f: s.skills.promote(f["id"], **f.guards)),
    "skill.share": Action("Shared.", lambda s, f: s.skills.share(f["id"], if_version=f.version)),
    "skill.retire": Action("Retired.", lambda s, f: s.skills.retire(f["id"], **f.guards)),
    "profile.set": Action("Saved.", _set_trait),
    "profile.forget": Action(
        "Forgotten.", lambda s, f: s.profile.forget(f["field"], if_version=f.version)
    ),
    "profile.consent": Action("Saved.", lambda s, f: s.profile.consent(f["allowed"] == "yes")),
    "job.retry": Action("Queued again.", lambda s, f: s.jobs.retry(f["id"])),
    "edit": Action("Saved.", _edit, shows_result=True),
}


def run(visit: Visit, fields: dict[str, str]) -> Response:
    """Carry out the action that the path names. If the record has changed, show how instead."""
    action = _ACTIONS.get(visit.name)
    form = Form(fields)
    if not action:
        raise NotFoundError(f"{visit.name!r} is not an action.", "Reload the page.")
    if form.get("store") not in (None, visit.store_key):
        raise GitmemError(
            "The viewer at this address now shows another repository. Nothing was written.",
            "Run `gitmem serve` in this one again.",
        )
    try:
        result = action.do(visit.store, form)
    except StaleError:
        unseen = unseen_changes(visit, form)
        return HTMLResponse(render("parts/stale.html", visit.request, **unseen), 409)
    then = ""
    if action.shows_result and isinstance(result, Record | Proposal):
        then = address(result.id)
    return JSONResponse(
        {
            "said": [action.message, *map(for_pages, visit.notices)],
            "then": then,
            "undo": asdict(result) if isinstance(result, Undo) else None,
        }
    )
