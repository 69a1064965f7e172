"""A session's prose: what its user and its agent said, and a few lines of each edit.

It is read from the ledger and from the session's prose file. That file has what only a transcript
reports, and gets the rest when the ledger expires. Each piece is a `Trace`: a prompt, a
response, or one of the kinds in `_KEPT_WHOLE`.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from gitmem.capture.agents.fields import string
from gitmem.local.ledger import Ledger, read_lines
from gitmem.records.trace import Trace
from gitmem.sessions import shell
from gitmem.sessions.hunks import hunks_of
from gitmem.sessions.refusals import refusal_message
from gitmem.sessions.timeline import commits_made

# A reply is the user's, to the agent's question or on refusing one of its calls.
_KEPT_WHOLE = ("reply", "remark", "plan", "summary", "commit", "pull-request", "edit")
# The words that start such a command, and the kind of text that it is given.
_WRITERS = (
    ("git", {"commit"}, "commit"),
    ("gh", {"pr", "create"}, "pull-request"),
    ("glab", {"mr", "create"}, "pull-request"),
)
_TEXT_OPTION = r"-a?m|--message|-t|--title|-b|--body|-d|--description"
_HERE_DOCUMENT = r"(?ms)<<-? ?['\"]?(\w+)[^\n]*\n(.*?)^\s*\1\b"
_QUESTION_TOOLS = ("askuserquestion", "askuser", "question", "requestuserinput")
_TELLING = 16  # characters; a shorter line turns up elsewhere by chance
_LONGEST_LINE = 200
_MOST_LINES = 8  # of one edit to one file


def read_prose(files: Iterable[os.DirEntry[str]]) -> list[Trace]:
    """Return the prose in a session's files, in order."""
    traces = (line.trace for file in files for line in read_lines(file.path) if line.trace)
    found = {(each.id, each.kind): each for trace in traces for each in prose_of(trace)}
    # An agent says a thing before it makes a call, and after the prompt, within one millisecond.
    return sorted(found.values(), key=lambda each: (each.at, each.kind != "prompt"))


def add_prose(ledger: Ledger, session: str, pieces: Iterable[Trace]) -> None:
    """Add to the session's prose file the pieces that it lacks. The caller holds the lock."""
    known = {(t.id, t.kind) for *_, t, _, _ in read_lines(ledger.prose_path(session)) if t}
    if new := {(t.id, t.kind): t for t in pieces if (t.id, t.kind) not in known}:
        with ledger.appending(session, path=ledger.prose_path(session)) as appender:
            for piece in new.values():
                appender.add(piece)


def prose_of(trace: Trace) -> Iterator[Trace]:
    """Yield the pieces of prose in one trace."""
    if trace.kind in _KEPT_WHOLE:
        yield trace
        return
    base = Trace(id=trace.id, at=trace.at, agent=trace.agent, run=trace.run, branch=trace.branch)
    base = base._replace(author=trace.author)
    if trace.kind == "link":  # a commit with an `event_id`, which no other has
        yield trace._replace(kind="commit")
    if trace.kind in ("prompt", "response") and not trace.subagent:
        yield base._replace(kind=trace.kind, text=trace.text, commit=trace.commit)
    if trace.kind != "tool" or trace.provisional:
        return
    if trace.changes:
        added = {change.path: _lines_added(trace, change.path) for change in trace.changes}
        yield base._replace(kind="edit", changes=trace.changes, input=added)
    if plan := string(trace.input, "plan"):
        yield base._replace(kind="plan", text=plan)
    if trace.status == "error":
        if message := refusal_message(trace):
            yield base._replace(kind="reply", text=message[:4000], status="error")
    elif trace.tool.lower().replace("_", "") in _QUESTION_TOOLS:
        yield base._replace(kind="reply", text=_answers_in(trace.output))
    elif trace.tool.endswith(("create_pull_request", "create_merge_request")):
        parts = string(trace.input, "title"), string(trace.input, "body", "description")
        yield base._replace(kind="pull-request", text="\n\n".join(parts))
    else:
        for kind, text in _messages_in(trace.command).items():
            made = commits_made(trace) if kind == "commit" else []
            yield base._replace(kind=kind, text=text, commit=made[-1] if made else "")


def _lines_added(trace: Trace, path: str) -> list[str]:
    """Return a few of the lines that the call added, by which its work can be found in git."""
    hunks = hunks_of(trace, path)
    old = {line.strip() for hunk in hunks for line in hunk.old}
    new = dict.fromkeys(line.strip() for hunk in hunks for line in hunk.new)
    added = [line for line in new if line not in old and _is_as_written(line)]
    telling = [line for line in added if len(line) >= _TELLING] or added
    return telling[:: len(telling) // _MOST_LINES + 1]


def _is_as_written(line: str) -> bool:
    is_altered = "[REDACTED" in line or "…" in line
    return len(line) <= _LONGEST_LINE and not is_altered and any(map(str.isalnum, line))


def _answers_in(output: str) -> str:
    """Return each question with its answer, where the result has them as quoted pairs."""
    pairs = re.findall(r'"([^"\n]{10,500}\?)"(?:=|: ?)"(.{1,2000}?)"(?=[,.}\n]|$)', output)
    answered = (f"Asked: {question} Answer: {answer}" for question, answer in pairs)
    return "\n\n".join(answered)


def _messages_in(command: str) -> dict[str, str]:
    """Return the commit message and the pull request's description that a command gives."""
    if "commit" not in command and "create" not in command:
        return {}
    found = {}
    documents = [*re.finditer(_HERE_DOCUMENT, command)]
    for words, *_ in shell.steps(command):
        for name, verbs, kind in _WRITERS:
            if shell.program(words) != name or not verbs <= {*words[1:6]}:
                continue
            given = [b for a, b in pairwise(words) if re.fullmatch(_TEXT_OPTION, a)]
            parts = [text for text in given if not text.startswith("$(")]
            if len(parts) < len(given) or "-" in words:  # from `$(cat <<EOF`, or from stdin
                start = command.find("commit" if kind == "commit" else " create")
                parts += [each[2] for each in documents if each.start() > start][:1]
            found[kind] = "\n\n".join(parts).strip()
    return found
