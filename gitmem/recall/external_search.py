"""Asking other gitmem stores and MCP servers' search tools."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError
from gitmem.index import passages
from gitmem.index.passages import Passages, Text
from gitmem.recall.external import (
    DEFAULT_TIMEOUT,
    NESTED,
    SERVERS_KEY,
    STORES_KEY,
    TIMEOUT_KEY,
    ExternalResult,
    Server,
)
from gitmem.recall.mcp_client import call_search
from gitmem.recall.pool import Source
from gitmem.recall.recalling import Ranker
from gitmem.records.base import TITLE_WIDTH
from gitmem.records.ids import derived_id
from gitmem.redaction.redactor import Redactor
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.phrases import shorten

_LONGEST = 4000  # characters of a server's result
_TITLE_KEYS = ("title", "name")
_TEXT_KEYS = ("text", "content", "snippet", "memory", "body", "summary", "description")


def ask_all(project: Store, text: str, files: Sequence[str], limit: int) -> list[ExternalResult]:
    """Ask every external source at once.

    One that fails or is late gets a notice, and is left out.
    """
    config, seconds = project.repo.config(), times.seconds_in(DEFAULT_TIMEOUT)
    with suppress(ValueError):
        seconds = times.seconds_in(config.get(TIMEOUT_KEY))
    askers: dict[str, Callable[[], list[ExternalResult]]] = {}
    for path in config.get(STORES_KEY).splitlines():
        askers[path] = partial(_ask_store, Path(path), text, files, limit)
    sent = Redactor().text(" ".join([text, *files]).strip())[:2000]
    for line in config.get(SERVERS_KEY).splitlines():
        askers[line.partition(" ")[0]] = partial(_ask_server, line, sent, limit, seconds)
    answers: dict[str, list[ExternalResult] | str] = {}

    def ask(name: str) -> None:
        try:
            answers[name] = askers[name]()
        except Exception as error:  # whatever another's program does
            answers[name] = _failure_message(error)

    threads = [threading.Thread(target=ask, args=(name,), daemon=True) for name in askers]
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.start()
    for thread in threads:  # with a moment more, in which a late server is stopped
        thread.join(max(deadline + 0.5 - time.monotonic(), 0))
    found: list[ExternalResult] = []
    for name in askers:
        if isinstance(answer := answers.get(name, ""), list):
            found += answer
        else:
            late = f"No answer within {seconds} s; `recall.timeout` sets that."
            project.notify(f"{name} was left out. {answer or late}")
    return found


@contextmanager
def source_of(found: Sequence[ExternalResult]) -> Iterator[Source]:
    """Index the results in memory, so that they are scored as the project's own records are.

    Each passage's id is its place in `found`.
    """
    with closing(sqlite3.connect(":memory:")) as db:
        passages.start_over(db, passages.SCHEMA)
        for number, each in enumerate(found):
            title = "" if each.text.startswith(each.title.rstrip("…")) else each.title
            passages.insert(db, [Text(str(number), each.kind, title, each.text)])
        yield Source(Passages.in_database(db))


def _ask_store(path: Path, text: str, files: Sequence[str], limit: int) -> list[ExternalResult]:
    """Recall from another store through an index in memory, so that nothing is written there."""
    other = Store(path, "user", lambda notice: None)
    view = other.at(other.tip(), times.now())
    with closing(view.index.database):
        ranker = Ranker(view, [view], by_meaning=False)
        ranked = ranker.rank(text, files, (), limit, with_history=False).candidates
        hits = sorted(
            (hit for _, hit in ranker.hits(ranked[: limit or None])), key=lambda h: -h.score
        )
    origin = f"store:{path.name}"
    found = []
    for place, hit in enumerate(hits):
        data = hit.to_json()
        body = data.get("text") or data.get("objective", "")
        found.append(
            ExternalResult(origin, data["id"], data["kind"], data["title"], body, place, data)
        )
    return found


def _ask_server(line: str, text: str, limit: int, seconds: float) -> list[ExternalResult]:
    server = Server.parse(line)
    origin, found = f"mcp:{server.name}", []
    results = call_search(server.command, server.tool, text, seconds, {NESTED: "1"})
    for place, result in enumerate([*_results(results)][: limit or None]):
        title, body = (Redactor().text(part) for part in _title_and_text(result))
        name = derived_id("x", origin, title, body)
        title = shorten(title or body.strip().partition("\n")[0], TITLE_WIDTH)
        found.append(
            ExternalResult(origin, name, "external", title, shorten(body, _LONGEST), place)
        )
    return found


def _results(value: Any) -> Iterator[Any]:
    """Yield each result. A server gives a text for each, or JSON with a list of them somewhere."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict) and not _first_string(value, _TEXT_KEYS):
        lists = [each for each in value.values() if isinstance(each, list)]
        if lists and value.keys().isdisjoint(_TITLE_KEYS):
            value = max(lists, key=len)
    if isinstance(value, list):
        for each in value:
            yield from _results(each)
    elif value:
        yield value


def _title_and_text(result: Any) -> tuple[str, str]:
    if not isinstance(result, dict):
        return "", str(result)
    text = _first_string(result, _TEXT_KEYS) or json.dumps(result, ensure_ascii=False)
    return _first_string(result, _TITLE_KEYS), text


def _first_string(result: dict[str, Any], keys: Sequence[str]) -> str:
    values = (result.get(key) for key in keys)
    return next((value for value in values if value and isinstance(value, str)), "")


def _failure_message(error: BaseException) -> str:
    """Say why a source failed. A timeout gives an empty string, since the caller words that."""
    if isinstance(error, TimeoutError):
        return ""
    said = error.strerror if isinstance(error, OSError) else f"{error}"[:300]
    cause = error.cause if isinstance(error, GitmemError) else f"{said or type(error).__name__}."
    return f"{cause} Check `recall.stores` and `recall.servers` in `gitmem config`."
