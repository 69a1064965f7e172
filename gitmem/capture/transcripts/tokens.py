"""Token counts, as each agent's transcripts give them. Cursor's give none."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.capture.agents import Data
from gitmem.capture.agents.fields import integer, mapping, mappings, string
from gitmem.capture.transcripts import opencode
from gitmem.capture.transcripts.lines import Source, to_timestamp


class Tokens(NamedTuple):
    """How many tokens a model read and wrote."""

    input: int = 0  # without those read from a cache
    cached: int = 0
    output: int = 0  # with reasoning

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(self, other, strict=True)))


# A reply's id, since some are written several times; its time; and its counts.
_Reply = tuple[object, object, Tokens]


def tokens_by_day(agent: str, file: Path, run: str) -> dict[str, Tokens]:
    """Return the tokens that a session used on each day, as one transcript gives them."""
    source, read = Source(file), _READERS.get(agent)
    replies = {name: (at, counts) for name, at, counts in read(source, run)} if read else {}
    days: dict[str, Tokens] = {}
    for at, counts in (each for each in replies.values() if any(each[1])):
        day = (to_timestamp(at) or source.modified)[:10]
        days[day] = days.get(day, Tokens()).plus(counts)
    return days


def _sum(data: Data, *keys: str) -> int:
    return sum(max(integer(data, key) or 0, 0) for key in keys)


def _claude_code(source: Source, run: str) -> Iterator[_Reply]:
    for number, line in source.lines():
        if (used := mapping(line, "message", "usage")) and string(line, "sessionId") in ("", run):
            fresh = _sum(used, "input_tokens", "cache_creation_input_tokens")
            counts = Tokens(
                fresh, _sum(used, "cache_read_input_tokens"), _sum(used, "output_tokens")
            )
            yield string(line["message"], "id") or number, line.get("timestamp"), counts


def _codex(source: Source, run: str) -> Iterator[_Reply]:
    """Yield each count under its running total, since a change of rate limits repeats it."""
    for _, line in source.lines():
        info = mapping(line, "payload", "info")
        if used := mapping(info, "last_token_usage"):
            cached = _sum(used, "cached_input_tokens")
            fresh = max(_sum(used, "input_tokens") - cached, 0)
            total = _sum(mapping(info, "total_token_usage"), "total_tokens")
            yield total, line.get("timestamp"), Tokens(fresh, cached, _sum(used, "output_tokens"))


def _copilot_cli(source: Source, run: str) -> Iterator[_Reply]:
    """Yield each reply's counts. Older releases give its output, and the input only as they end."""
    is_older = True
    for number, line in source.lines():
        data, at = mapping(line, "data"), line.get("timestamp")
        if line.get("type") == "session.usage_record":
            is_older = False
            yield number, at, _copilot_counts(mapping(data, "usage"))
        elif line.get("type") == "assistant.message" and is_older:
            yield number, at, Tokens(output=_sum(data, "outputTokens"))
        elif line.get("type") == "session.shutdown" and is_older:
            for model, totals in mapping(data, "modelMetrics").items():
                yield model, at, _copilot_counts(mapping(totals, "usage"))._replace(output=0)


def _copilot_counts(used: Data) -> Tokens:
    cached = _sum(used, "cacheReadTokens")
    return Tokens(max(_sum(used, "inputTokens") - cached, 0), cached, _sum(used, "outputTokens"))


def _gemini_cli(source: Source, run: str) -> Iterator[_Reply]:
    is_whole = source.path.suffix == ".json"
    lines = enumerate(mappings(source.document().get("messages"))) if is_whole else source.lines()
    for number, message in lines:
        if used := mapping(message, "tokens"):
            cached = _sum(used, "cached")
            fresh = max(_sum(used, "input", "tool") - cached, 0)
            counts = Tokens(fresh, cached, _sum(used, "output", "thoughts"))
            yield string(message, "id") or number, message.get("timestamp"), counts


def _opencode(source: Source, run: str) -> Iterator[_Reply]:
    for number, info in enumerate(opencode.message_infos(source, run)):
        used, cache = mapping(info, "tokens"), mapping(info, "tokens", "cache")
        fresh = _sum(used, "input") + _sum(cache, "write")
        counts = Tokens(fresh, _sum(cache, "read"), _sum(used, "output", "reasoning"))
        yield number, mapping(info, "time").get("created"), counts


_READERS = {
    "claude-code": _claude_code,
    "codex": _codex,
    "copilot-cli": _copilot_cli,
    "gemini-cli": _gemini_cli,
    "opencode": _opencode,
}
