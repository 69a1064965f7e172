"""From code to its reasons: a file's lines, and the work behind a commit."""

from urllib.parse import urlencode

from starlette.responses import Response

from gitmem.errors import InvalidError
from gitmem.memory.code.places import Lines, Place
from gitmem.views.page import Page, offset_of
from gitmem.web.onward import go_to
from gitmem.web.visit import Visit

_LINES = 1000  # on a page


def file_address(path: str, lines: Lines | None) -> str:
    """Return the address of a file's page, at these lines."""
    if not lines:
        return f"/file?{urlencode({'path': path})}"
    return f"/file?{urlencode({'path': path, 'line': span(lines)})}#chosen"


def span(lines: Lines) -> str:
    """Return lines as they are typed: `20` or `20-24`."""
    return str(lines.first if lines.first == lines.last else lines)


def file(visit: Visit) -> Response:
    """Show a page of a file's lines: the one asked for, or else the one with the chosen line."""
    visit.watch_code()
    chosen = _chosen_lines(visit)
    page = visit.page
    if chosen and not visit.parameter("page"):
        page = (chosen.first - 1) // _LINES + 1
    found = visit.browse.file(visit.parameter("path"), offset_of(page, _LINES) + 1, _LINES)
    pages = Page(found.stretches, found.total, page, _LINES)
    return visit.show("file.html", file=found, pages=pages, chosen=chosen)


def why(visit: Visit) -> Response:
    """Show the work behind a commit or a record. A place in the code has its file's page."""
    subject = visit.parameter("subject")
    if place := visit.browse.shown_place(subject):
        return go_to(visit, file_address(place.path, place.lines))
    visit.watch_code()
    return visit.show("why.html", why=visit.store.why(subject))


def _chosen_lines(visit: Visit) -> Lines | None:
    given = visit.parameter("line")
    lines = Place.parse(f"_:{given}").lines
    if given and not (lines and 1 <= lines.first <= lines.last):
        raise InvalidError(f"{given!r} is not a line.", "Give one such as 20, or 20-24.")
    return lines
