"""Search, which goes straight to a record, a commit or a file that the query names."""

import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode

from starlette.responses import Response

from gitmem.api import Gitmem
from gitmem.errors import GitmemError, InvalidError
from gitmem.git.dirs import POINT_PREFIX
from gitmem.git.ids import SHORT_ID
from gitmem.memory.code.places import Place
from gitmem.past_work.passages import KIND as PASSAGE
from gitmem.records.curated import PREFIX as ENTRY_PREFIX
from gitmem.records.ids import ID_PATTERN, PASSAGE_PREFIX, PROPOSAL_PREFIX
from gitmem.records.kinds import KINDS
from gitmem.web.onward import go_to
from gitmem.web.pages.code import file_address, span
from gitmem.web.prose import address
from gitmem.web.visit import Visit

# How to find the full id of what is no record, by its prefix.
_FULL_ID: dict[str, Callable[[Gitmem, str], str]] = {
    "r": lambda store, name: store.traces.get(name).id,
    "in": lambda store, name: store.context.get(name).id,
    PASSAGE_PREFIX: lambda store, name: store.passage(name).passage.id,
    PROPOSAL_PREFIX: lambda store, name: store.reviews.get(name).id,
}
_REVISION = rf"(?i:{SHORT_ID})|HEAD[~^0-9]*"
_COLUMN = r"(?<=:)([0-9]+):[0-9]*:?$"  # as a compiler writes `cart.py:20:5`


def search(visit: Visit) -> Response:
    """Show what matches the query, or go to what it names.

    A name that could also be a word, such as `main` or `install`, counts only if nothing matches.
    """
    query, kind = visit.parameter("q"), visit.parameter("kind")
    place = Place.parse(re.sub(_COLUMN, r"\1", query))
    files = visit.browse.files_named(place.path) if query and not kind else []
    is_a_path = place != Place(query) or "." in query or "/" in query
    if there := _page_of_id(visit, query, is_whole=True):
        return go_to(visit, there)
    if len(files) == 1 and is_a_path:
        return go_to(visit, _page_of_place(place._replace(path=files[0])))
    if re.fullmatch(_REVISION, query) and (there := _page_of_why(visit, query)):
        return go_to(visit, there)
    found = suggestion = refusal = None
    try:
        if query and not (files and place.lines):
            found, suggestion = visit.browse.search(query, kind=kind, page=visit.page)
    except InvalidError as error:
        refusal = None if files else error
    if found and not found.total and len(files) < 2 and not kind:
        there = _page_of_id(visit, query, is_whole=False) or _page_of_why(visit, query)
        if files or there:
            return go_to(visit, there or file_address(files[0], None))
    return visit.show(
        "search.html",
        found=found,
        suggestion=None if files else suggestion,
        refusal=refusal,
        kinds=[*KINDS, PASSAGE],
        files=files,
        lines=span(place.lines) if place.lines else "",
        personal=visit.browse.personal_among(hit.record.id for hit in found.items) if found else (),
    )


def _page_of_id(visit: Visit, query: str, *, is_whole: bool) -> str:
    """Return the page of what has this id or, unless `is_whole`, an id that starts so, or ""."""
    name, store = query.lower(), visit.store
    prefix = name.partition("-")[0]
    if "-" not in name or " " in name:
        return ""
    with suppress(GitmemError):
        if prefix in _FULL_ID:
            full = _FULL_ID[prefix](store, name)
            if full == name or (not is_whole and full.startswith(name)):
                return address(full)
    with suppress(GitmemError):
        record = store.get(query)
        # An imported record is also known by its tracker's id.
        if record.id == name or not record.id.startswith(name) or not is_whole:
            return address(record.id)
    return _page_of_part(visit, name) if ID_PATTERN.fullmatch(name) else ""


def _page_of_part(visit: Visit, name: str) -> str:
    """Return the page that shows what has an id but no page of its own, or ""."""
    prefix, store = name.partition("-")[0], visit.store
    if prefix == "x" and any(each.id == name for each in store.conflicts.list()):
        return f"/conflicts#{name}"
    if prefix == "j" and any(each.id == name for each in store.jobs.list()):
        return f"/jobs#{name}"
    if prefix == POINT_PREFIX and (session := visit.browse.session_of_point(name)):
        return f"{address(session)}?at={name}#{name}"
    if prefix == "e" and (subject := visit.browse.subject_of(name)):
        return _page_of_id(visit, subject, is_whole=True)
    for part, anchor in (("steps",) * 2, ("requirements",) * 2, ("decisions", "decision")):
        for task in visit.browse.records("task", page=1, size=1, **{part: name}).items:
            return f"{address(task.id)}#{anchor}-{name}"
    return _page_of_why(visit, name) if prefix == ENTRY_PREFIX else ""


def _page_of_place(place: Place) -> str:
    if place.symbol:  # `why` finds its lines
        return f"/why?{urlencode({'subject': place})}"
    return file_address(place.path, place.lines)


def _page_of_why(visit: Visit, name: str) -> str:
    """Return the page of the commit, curated entry or deleted record with this name, or ""."""
    with suppress(GitmemError):
        found = visit.store.why(name)
        if found.kind in ("commit", "entry", "deleted"):
            return f"/why?{urlencode({'subject': found.subject})}"
    return ""
