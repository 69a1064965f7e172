"""A real viewer on loopback, and a real browser."""

import http.client
import json
import shutil
import threading
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from gitmem.web.server import Viewer

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


class Answer(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


class Site:
    def __init__(self, url):
        parts = urlsplit(url)
        self.url, self.port, self.token = url, parts.port, parts.query.removeprefix("token=")
        self.origin = f"http://{parts.netloc}"

    def ask(self, path, *, method="GET", body=None, signed=True, **headers):
        sent = {name.replace("_", "-").title(): value for name, value in headers.items()}
        sent |= {"Authorization": f"Bearer {self.token}"} if signed else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, sent)
            response = connection.getresponse()
            return Answer(response.status, response.read().decode(), response.headers)

    def read(self, path):
        answer = self.ask(path)
        assert answer.status == 200, answer.text
        return answer.text

    def act(self, action, form, **options):
        return self.ask(f"/actions/{action}", method="POST", body=json.dumps(form), **options)


@contextmanager
def served(repo, port=0):
    viewer = Viewer(repo.path, port)
    thread = threading.Thread(target=viewer.run)
    thread.start()
    try:
        yield Site(viewer.url)
    finally:
        viewer.stop()
        thread.join()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
