"""What needs attention, and the store's health."""

from starlette.responses import PlainTextResponse, Response

from gitmem.records.session import OUTCOMES
from gitmem.text import times
from gitmem.views.page import page_of
from gitmem.web.charts import charts
from gitmem.web.visit import Visit

_FEW = 6


def home(visit: Visit) -> Response:
    visit.watch_code()
    store, browse = visit.store, visit.browse
    found = browse.overview(_FEW)
    return visit.show(
        "overview.html",
        status=found.status,
        recap=browse.left_off(),
        handoffs=page_of(found.status.handoffs, 1, _FEW),
        proposals=page_of(found.proposals, 1, _FEW),
        conflicts=page_of(found.conflicts, 1, _FEW),
        dead=page_of(store.jobs.list(status="dead"), 1, _FEW),
        inbox=page_of(found.inbox, 1, _FEW),
        active=browse.tasks("active", size=_FEW),
        ready=found.ready,
        problems=page_of(store.problems(), 1, _FEW),
        journal=store.log(limit=8),
    )


def doubts(visit: Visit) -> Response:
    """Show the doubted memories. The overview fetches this later, as it reads all cited code."""
    return visit.show("parts/doubts.html", found=visit.browse.memories(status="doubted", size=_FEW))


def sharing(visit: Visit) -> Response:
    """Show what a sync would share. The overview fetches this later, as it reads all that."""
    return visit.show("parts/sharing.html", found=visit.browse.next_sync())


def pulse(visit: Visit) -> Response:
    """Answer an open page, which compares this with the pulse that it was built at."""
    if visit.parameter("code"):
        visit.watch_code()
    return PlainTextResponse(visit.request.state.pulse)


def jobs(visit: Visit) -> Response:
    found = visit.store.jobs.list(status=visit.parameter("status") or None)
    return visit.show("jobs.html", found=page_of(found, visit.page))


def stats(visit: Visit) -> Response:
    visit.watch_code()
    span = visit.parameter("since") or _span_with_data(visit)
    found = visit.store.stats(
        agent=visit.parameter("agent"),
        since="" if span == "all" else span,
        by=visit.parameter("by", {"7d": "day", "30d": "day", "all": "month"}.get(span, "week")),
    )
    return visit.show(
        "stats.html",
        stats=found.to_json(),
        charts=charts(found),
        span=span,
        outcomes=OUTCOMES[::-1],
    )


def _span_with_data(visit: Visit) -> str:
    """Return the shortest of the usual periods in which a session began."""
    latest = visit.store.sessions.list(agent=visit.parameter("agent") or None, limit=1)
    for days in (30, 90):
        if not latest or latest[0].created >= times.later(times.now(), -days * 86400):
            return f"{days}d"
    return "all"
