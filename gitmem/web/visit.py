"""One request: its store, its parameters and its page."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from gitmem.api import Gitmem
from gitmem.errors import InvalidError
from gitmem.records.ids import digest
from gitmem.resources import resource_path
from gitmem.views.browse import Browse
from gitmem.web import advice, prose, words


@dataclass
class Visit:
    """One request, with the store that was opened for it and the notices that it gave."""

    store: Gitmem
    request: Request
    notices: list[str]

    @cached_property
    def browse(self) -> Browse:
        return self.store.browse

    @property
    def name(self) -> str:
        """Return the record or the action that the path names."""
        return str(self.request.path_params["name"])

    @property
    def store_key(self) -> str:
        """Return a key by which a tab can tell that its address now serves another repository."""
        return digest(str(self.store.path))[:16]

    @property
    def page(self) -> int:
        """Return the number of the page of a list that was asked for."""
        return self.page_in("page")

    def page_in(self, parameter: str) -> int:
        """Return the page that a parameter asks for, where there is more than one list."""
        given = self.parameter(parameter, "1")
        if not (given.isascii() and given.isdigit() and len(given) < 10):
            raise InvalidError(f"{given!r} is not a page.", "Pages count from 1.")
        return int(given)

    def parameter(self, name: str, default: str = "") -> str:
        """Return a query parameter, or `default` if it is missing or blank."""
        return self.request.query_params.get(name, "").replace("\0", "").strip() or default

    def watch_code(self) -> None:
        """Have the page follow edits to cited files too. Call it before any code is read."""
        self.request.state.pulse += f" {self.browse.code_pulse()}"

    def show(self, template: str, **values: Any) -> Response:
        """Return a whole page, from its template and these values."""
        store = self.store
        frame = {"project": store.path.name, "actor": store.actor, "notices": self.notices}
        return HTMLResponse(render(template, self.request, **frame, **values))


def render(template: str, request: Request, **values: Any) -> str:
    """Render a template with these values, and those that every page needs."""
    query = {name: value for name, value in request.query_params.items() if name != "token"}

    def here(**changes: object) -> str:
        """Return this page's address with other parameters, and at page 1 unless they say."""
        kept = {name: value for name, value in (query | {"page": ""} | changes).items() if value}
        return f"?{urlencode(kept)}"

    frame = {"project": "", "actor": "", "notices": (), "token": request.state.token}
    frame["pulse"] = getattr(request.state, "pulse", "")
    frame["path"] = request.url.path
    return _templates().get_template(template).render(frame | values, here=here, query=query)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(resource_path("templates/web")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=prose.legible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= prose.FILTERS | words.FILTERS | {"for_pages": advice.for_pages}
    return environment
