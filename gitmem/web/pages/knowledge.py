"""Memories, their review, conflicts, skills and the profile."""

from typing import Any

from starlette.responses import Response

from gitmem.errors import NotFoundError
from gitmem.learn.profile.profile import QUESTIONS
from gitmem.memory.standing import Standing
from gitmem.records.memory import TYPES, Memory
from gitmem.records.skill import Skill
from gitmem.views.page import page_of
from gitmem.web import graphs
from gitmem.web.conflict_words import ConflictCard
from gitmem.web.visit import Visit


def memories(visit: Visit) -> Response:
    visit.watch_code()
    found = visit.browse.memories(
        visit.parameter("q"),
        status=visit.parameter("status"),
        type=visit.parameter("type"),
        tag=visit.parameter("tag"),
        scope=visit.parameter("scope", "project"),
        page=visit.page,
    )
    return visit.show(
        "memories.html", found=found, types=TYPES, tags=visit.browse.commonest("tags")
    )


def memory(visit: Visit, found: Memory) -> Response:
    """Show a memory with its standing, its cited code and the graph of where it came from."""
    visit.watch_code()
    why = visit.store.why(found.id)
    standing = (
        why.record if isinstance(why.record, Standing) else visit.store.memories.standing(found)
    )
    return visit.show(
        "memory.html",
        memory=standing.memory,
        standing=standing,
        why=why,
        drawing=graphs.of_memory(why, standing),
        code=visit.browse.cited_code(standing),
        stamp=visit.browse.code_stamp(standing),
        likely=visit.browse.likely_contradictions(standing.memory),
        timeline=visit.browse.timelines.of_record(found, visit.page),
    )


def reviews(visit: Visit) -> Response:
    return visit.show(
        "reviews.html",
        found=page_of(visit.store.reviews.list(), visit.page),
        policy=visit.store.settings.get("review").value,
        **_past_decisions(visit, "", visit.page_in("past")),
    )


def review(visit: Visit) -> Response:
    """Show a proposal's changes and what was decided in it, or only that once it is closed."""
    visit.watch_code()
    try:
        reading = visit.store.reviews.show(visit.name)
    except NotFoundError:
        decided = _past_decisions(visit, visit.name, visit.page)
        if not visit.name or not decided["past"].total:
            raise
        return visit.show("review_closed.html", name=visit.name, **decided)
    return visit.show(
        "review.html",
        reading=reading,
        found=page_of(reading.items, visit.page),
        **_past_decisions(visit, reading.proposal.id, 1),
    )


def _past_decisions(visit: Visit, proposal: str, page: int) -> dict[str, Any]:
    keeper = visit.store.reviews
    past = page_of(keeper.decisions(proposal), page, 20)
    return {"past": past, "subjects": {each.id: keeper.subjects(each) for each in past.items}}


def conflicts(visit: Visit) -> Response:
    found = page_of(visit.store.conflicts.list(), visit.page, 20)
    etags = {name: r.etag for name, r in visit.browse.named(c.record for c in found.items).items()}
    cards = [
        ConflictCard(each, etags.get(each.record, ""), visit.browse.conflict_sides(each))
        for each in found.items
    ]
    return visit.show("conflicts.html", found=found, cards=cards)


def skills(visit: Visit) -> Response:
    keeper = visit.store.skills
    found = page_of(keeper.list(all=True), visit.page)
    return visit.show("skills.html", found=found, tracks=[*map(keeper.track, found.items)])


def skill(visit: Visit, found: Skill) -> Response:
    timeline = visit.browse.timelines.of_record(found, visit.page)
    return visit.show("skill.html", track=visit.store.skills.track(found), timeline=timeline)


def profile(visit: Visit) -> Response:
    keeper = visit.store.profile
    return visit.show(
        "profile.html",
        profile=keeper.show(),
        history=page_of(keeper.history()[::-1], visit.page, 20),
        questions=QUESTIONS,
        files=[file for file in visit.store.curated.list() if file.text.strip()],
    )
