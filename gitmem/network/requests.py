"""HTTP requests that carry a user's key or login."""

import time
from email.message import Message
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from gitmem.frozen import frozen
from gitmem.version import __version__

# Firewalls such as Cloudflare's refuse the name that Python gives by default.
USER_AGENT = f"gitmem/{__version__}"
FAILURES = (OSError, ValueError, HTTPException)  # what `send` raises when no answer comes
_MOST_BYTES = 16 * 1024 * 1024


@frozen
class Reply:
    """A server's answer, of any status."""

    status: int
    headers: Message
    body: bytes


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


def send(request: Request, timeout: float, most_bytes: int = _MOST_BYTES) -> Reply:
    """Return the server's answer, whatever its status, with the body cut at `most_bytes`.

    A redirect is not followed, since urllib would send the key on to wherever it leads.
    """
    request.add_header("User-Agent", USER_AGENT)
    deadline = time.monotonic() + timeout
    body = b""
    try:
        response = build_opener(_NoRedirects).open(request, timeout=timeout)
    except HTTPError as refusal:
        response = refusal
    with response:
        try:
            while len(body) < most_bytes and (piece := response.read1(most_bytes - len(body))):
                body += piece
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
        except FAILURES:
            if response.status < 300:  # a refusal that breaks off is still a refusal
                raise
    return Reply(response.status, response.headers, body)
