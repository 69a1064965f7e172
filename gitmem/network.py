"""HTTP requests that carry a user's key or login."""

from http.client import HTTPResponse
from typing import cast
from urllib.request import HTTPRedirectHandler, Request, build_opener


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


def send(request: Request, timeout: float) -> HTTPResponse:
    """A redirect is an HTTPError, since urllib would send the key on to wherever it leads."""
    return cast("HTTPResponse", build_opener(_NoRedirects).open(request, timeout=timeout))
