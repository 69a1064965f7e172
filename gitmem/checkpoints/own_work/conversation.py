"""A session's conversation as it travels: a JSON line for each prompt, remark, call and answer.

It is made from the ledger, and never from the agent's own transcript. So it has nothing that was
redacted, excluded, purged or said while capture was paused.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.capture.hidden_files import HiddenFiles
from gitmem.capture.paths import Place
from gitmem.capture.privacy import MAX_ARGUMENT, MAX_TEXT
from gitmem.capture.secrets import TraceRedactor
from gitmem.local.ledger import Ledger, read_lines
from gitmem.records.trace import TRANSCRIPT_ONLY, Trace
from gitmem.redaction.redactor import Redactor
from gitmem.sessions import timeline
from gitmem.sessions.timeline import Entry

_WORKTREE = "<gitmem:worktree>"  # stands for a folder that differs between machines
_FIELDS = ("kind", "at", "text", "tool", "input", "output", "status", "command", "exit_code")
_MOST_CHARACTERS = 300_000  # so that it fits a model's context
_MOST_TRACES = 1000
_MAX_OUTPUT = 4000
_GAP = "[Part of this conversation was left out for its length.]"


def of_session(
    ledger: Ledger, session: str, entries: Sequence[Entry], root: Path, exclude: Sequence[str]
) -> str:
    """Return the conversation of the session's main agent, from its last summary if it has one.

    Calls lose what they have of the paths in `exclude`, which may be more than at their capture.
    """
    own = [each for each in entries if not each.trace.subagent and each.trace.kind != "compaction"]
    if len(own) > _MOST_TRACES:
        own = [own[0], *own[-_MOST_TRACES:]]
    prose = (line.trace for line in read_lines(ledger.prose_path(session)))
    said = [each for each in prose if each and each.kind in TRANSCRIPT_ONLY and not each.subagent]
    traces = sorted([*map(timeline.full_trace, own), *said], key=lambda each: each.at)
    start = max((n for n, each in enumerate(traces) if each.kind == "summary"), default=0)
    hidden = HiddenFiles(Place(str(root), str(root)), exclude, Redactor().mark)
    text = shortened("".join(_line(hidden.remove_from(each)) for each in traces[start:]))
    # Within JSON, a path may follow `\n`, and one that only starts alike is another folder.
    return re.sub(
        rf"(?:(?<![\w/.-])|(?<=\\[nt])){re.escape(_in_json(root))}(?![\w-]|\.\w)", _WORKTREE, text
    )


def shortened(text: str) -> str:
    """Return the conversation's first line, and as much of its end as there is room for."""
    if len(text) <= _MOST_CHARACTERS:
        return text
    first, _, rest = text.partition("\n")
    gap = _line(Trace(kind="remark", at=json.loads(first)["at"], text=_GAP))
    end = rest[len(first) - _MOST_CHARACTERS :].partition("\n")[2]
    return f"{first}\n{gap}{end}"


def redacted(text: str, redactor: TraceRedactor) -> bytes:
    """Return the conversation redacted by today's rules, which may be more than at its capture."""
    lines = (
        _line(
            trace._replace(
                text=redactor.bounded(trace.text, MAX_TEXT),
                input=redactor.arguments(trace.input, MAX_ARGUMENT),
                output=redactor.bounded(trace.output, _MAX_OUTPUT),
                command=redactor.bounded(trace.command, MAX_ARGUMENT),
            )
        )
        for trace in _traces(text)
    )
    return "".join(lines).encode(errors="replace")


def read(text: str, root: Path) -> list[Trace]:
    """Return the conversation's traces, with the paths that its files have under `root`."""
    return _traces(text.replace(_WORKTREE, _in_json(root)))


def _traces(text: str) -> list[Trace]:
    found = []
    for line in text.split("\n"):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            found.append(Trace.load(json.loads(line)))
    return found


def _line(trace: Trace) -> str:
    fields = {name: value for name, value in trace.dump().items() if name in _FIELDS}
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _in_json(folder: Path) -> str:
    return json.dumps(str(folder), ensure_ascii=False)[1:-1]
