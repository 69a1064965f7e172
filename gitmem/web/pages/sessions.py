"""What agents did, and what they were told."""

from contextlib import suppress

from starlette.responses import Response

from gitmem.errors import NotFoundError
from gitmem.recall.context.log import Considered
from gitmem.records.feedback import VERDICTS, Injection
from gitmem.records.ids import PASSAGE_PREFIX
from gitmem.records.session import OUTCOMES, Episode, Session
from gitmem.records.trace import Trace
from gitmem.sessions.checks import checks_in
from gitmem.text.prompts import is_notice
from gitmem.views.calls import call_of
from gitmem.web.visit import Visit


def sessions(visit: Visit) -> Response:
    timelines = visit.browse.timelines
    filters = {name: visit.parameter(name) for name in ("agent", "outcome", "since")}
    words = visit.parameter("q")
    return visit.show(
        "sessions.html",
        found=timelines.sessions(visit.page, words=words, **filters),
        is_filtered=bool(words or any(filters.values())),
        agents=visit.store.sessions.agents(),
        outcomes=OUTCOMES[::-1],
    )


def session(visit: Visit, found: Session) -> Response:
    return visit.show(
        "session.html",
        session=found,
        talk=visit.browse.timelines.of_session(found, visit.page, visit.parameter("at")),
        summaries=visit.store.learning.summaries(session=found.id, limit=1),
    )


def episode(visit: Visit, found: Episode) -> Response:
    talk = visit.browse.timelines.of_episode(found, visit.page, visit.parameter("at"))
    return visit.show("episode.html", episode=found, talk=talk, outcomes=OUTCOMES[::-1])


def packets(visit: Visit) -> Response:
    contents = visit.browse.packets
    found = contents.page(visit.page, visit.parameter("q"))
    return visit.show(
        "packets.html",
        found=found,
        occasions=contents.occasions(found.items),
        named=contents.named({name for each in found.items for name in each.given[:2]}),
    )


def packet(visit: Visit) -> Response:
    """Show a packet. Of one that another clone built, only the memories it showed are known."""
    store, contents = visit.store, visit.browse.packets
    logged = None
    with suppress(NotFoundError):
        logged = store.context.get(visit.name)
    shared = logged.as_record() if logged else store.get(visit.name)
    assert isinstance(shared, Injection)
    considered = {name: Considered(name) for name in shared.memories}
    considered |= {each.id: each for each in logged.candidates} if logged else {}
    return visit.show(
        "packet.html",
        packet=shared,
        logged=logged,
        trace=contents.occasions([logged]).get(logged.trace) if logged else None,
        considered=[*considered.values()],
        passage_ids=[name for name in considered if name.startswith(f"{PASSAGE_PREFIX}-")],
        named=contents.named(considered),
        files=contents.files(logged) if logged else [],
        given=visit.browse.records("feedback", injection=shared.id, size=1000).items,
        verdicts=VERDICTS,
    )


def trace(visit: Visit) -> Response:
    visit.watch_code()
    why = visit.store.why(visit.name)
    found = why.record if isinstance(why.record, Trace) else None
    return visit.show(
        "trace.html",
        trace=found,
        call=call_of(found, checks_in(found)) if found and found.kind == "tool" else None,
        is_notice=found and found.kind == "prompt" and is_notice(found.text),
        why=why,
    )


def passage(visit: Visit) -> Response:
    return visit.show("passage.html", turn=visit.store.passage(visit.name))
