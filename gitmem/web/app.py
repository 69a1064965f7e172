"""The routes. Each request opens the store for itself, in a thread of its own."""

import json
import logging
import os
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from gitmem.api import Gitmem
from gitmem.errors import ClaimError, GitmemError, InvalidError, NotFoundError, StaleError
from gitmem.resources import resource_path
from gitmem.web import actions
from gitmem.web.advice import hint_for_pages
from gitmem.web.guard import Guard, Tokens
from gitmem.web.pages import checkpoints, code, knowledge, overview, records, search, sessions, work
from gitmem.web.visit import Visit, render

_MAX_BODY = 8 << 20  # bytes; a record of 1 MiB can grow sixfold as JSON
_STATUSES = ((NotFoundError, 404), (InvalidError, 400), (StaleError, 409), (ClaimError, 409))
_PAGES: dict[str, Callable[[Visit], Response]] = {
    "/": overview.home,
    "/doubts": overview.doubts,
    "/sharing": overview.sharing,
    "/conflicts": knowledge.conflicts,
    "/jobs": overview.jobs,
    "/stats": overview.stats,
    "/tasks": work.board,
    "/tasks/list": work.listing,
    "/tasks/graph": work.graph,
    "/goals": work.goals,
    "/memories": knowledge.memories,
    "/reviews": knowledge.reviews,
    "/reviews/{name:path}": knowledge.review,
    "/skills": knowledge.skills,
    "/profile": knowledge.profile,
    "/sessions": sessions.sessions,
    "/checkpoints": checkpoints.checkpoints,
    "/packets": sessions.packets,
    "/search": search.search,
    "/why": code.why,
    "/file": code.file,
    "/records/{name}": records.record,
    "/records/{name}/edit": records.editor,
    "/pulse": overview.pulse,
}


def build(path: Path, tokens: Tokens) -> ASGIApp:
    """Return the viewer of the repository at `path`, behind its guard."""

    def answer(request: Request, handle: Callable[[Visit], Response]) -> Response:
        notices: list[str] = []
        try:
            with Gitmem(path, on_notice=notices.append) as store:
                # Taken first, so that a change made while the page is built is not missed.
                visit = Visit(store, request, notices)
                request.state.pulse = f"{visit.store_key} {visit.browse.store_pulse()}"
                if request.method == "POST":
                    return handle(visit)
                with visit.browse.at_one_moment():
                    return handle(visit)
        except GitmemError as error:
            status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 422)
            return refusal(request, status, error.cause, hint_for_pages(error.hint))
        except OSError as error:
            return refusal(request, 503, str(error), "Check the permissions and the free space.")
        except Exception as error:
            if os.environ.get("GITMEM_DEBUG"):
                logging.getLogger("gitmem").exception(request.url.path)
            cause = f"gitmem hit a bug: {type(error).__name__}: {error}"
            return refusal(request, 500, cause, "Serve with GITMEM_DEBUG=1 for a traceback.")

    def page(route: str, handle: Callable[[Visit], Response]) -> Route:
        return Route(route, lambda request: answer(request, handle))

    async def act(request: Request) -> Response:
        form = await _form_of(request)
        return await run_in_threadpool(answer, request, lambda visit: actions.run(visit, form))

    routes: list[BaseRoute] = [
        *(page(route, handle) for route, handle in _PAGES.items()),
        Route("/actions/{name}", act, methods=["POST"]),
        Mount("/static", StaticFiles(directory=resource_path("templates/web/static"))),
    ]
    return Guard(
        Starlette(routes=routes, exception_handlers={HTTPException: _unrouted}), tokens, refusal
    )


def refusal(request: Request, status: int, cause: str, hint: str) -> Response:
    """Return an error page, or for a write the part that goes into its form."""
    template = "parts/refusal.html" if request.method == "POST" else "error.html"
    return HTMLResponse(render(template, request, status=status, cause=cause, hint=hint), status)


def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    cause = "There is no page at this address." if error.status_code == 404 else error.detail
    return refusal(request, error.status_code, cause, "Start again from the overview.")


async def _form_of(request: Request) -> dict[str, str]:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > _MAX_BODY:
            raise HTTPException(413, "That is more than a record can hold.")
    try:
        form = json.loads(body)
    except (ValueError, RecursionError):
        form = None
    if not isinstance(form, dict) or not all(isinstance(value, str) for value in form.values()):
        raise HTTPException(400, "An action takes a JSON object of strings.")
    return form
