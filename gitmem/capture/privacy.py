"""What is taken out of a trace before it touches the disk."""

import os
import re
from functools import lru_cache
from typing import Any

from gitmem.capture.paths import Place, holds_secrets, is_excluded
from gitmem.capture.secrets import TraceRedactor, known_secrets
from gitmem.records.trace import Change, Trace
from gitmem.store.preferences import Preferences

MAX_TEXT = 32_000  # characters of a prompt or a response
MAX_OUTPUT = 16_000
MAX_ARGUMENT = 8_000
_MAX_PATHS = 1000
_LABELS = ("run", "event_id", "turn", "subagent", "delivery", "tool", "branch", "model", "cwd")
_WORD = r"[^\s;|&<>()'\"`=,:]{1,512}+"
# A command that only loads or moves a file does not show what is in it.
_LOADS = r"\s*+(?:source|\.|ls|test|\[|cp|mv|rm|touch|chmod|git (?:add|rm|check-ignore)) "
# In the output of a search or a diff: a line that comes from a file, and one that announces one.
_FROM_FILE = r"([^\s:]{1,512}?)(?::|-[0-9]++-)."
_ANNOUNCES = r"(?:diff --git \S++ b/|==> |File: |Index: )(\S++)|(\S{1,512}):$"


class Privacy:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self._known: dict[tuple[str, str], list[str]] = {}

    def clean(self, trace: Trace, place: Place) -> Trace:
        """The trace with its paths made relative, and all that must not be stored gone."""
        key = place.root, place.cwd
        if key not in self._known:
            self._known[key] = known_secrets(place.root, os.path.join(*key))
        redactor = TraceRedactor(self._preferences.redact, self._known[key])
        trace = self._without_files(trace, place, redactor)._replace(cwd=place.cwd)
        text = redactor.bounded(trace.text, MAX_TEXT) if trace.kind != "prompt" else ""
        if trace.kind == "prompt":  # a span that its user forgot to close runs to the end
            unclosed = trace.text.lower().count("<private>") - trace.text.lower().count(
                "</private>"
            )
            text = redactor.bounded(trace.text + "</private>" * min(unclosed, 100), MAX_TEXT)
        arguments = redactor.arguments(trace.input, MAX_ARGUMENT)
        output = redactor.bounded(trace.output, MAX_OUTPUT)
        found, cut = dict(redactor.found), redactor.cut  # the rest repeats the input

        def short(value: str) -> str:
            return value and redactor.bounded(value, 1000)

        trace = trace._replace(
            text=text,
            input=arguments,
            output=output,
            command=redactor.bounded(trace.command, MAX_ARGUMENT),
            paths=tuple(map(short, trace.paths)),
            changes=tuple(Change(short(path), action) for path, action in trace.changes),
            redactions=found or None,
            cut=cut,
            share=self._preferences.share,
        )
        labels: dict[str, Any] = {name: _label(getattr(trace, name)) for name in _LABELS}
        return trace._replace(**labels)

    def _without_files(self, trace: Trace, place: Place, redactor: TraceRedactor) -> Trace:
        """Take out what was read from or written to excluded files, and files of secrets."""
        paths = [place.relative(path) for path in trace.paths[:_MAX_PATHS]]
        changes = [Change(place.relative(path), how) for path, how in trace.changes[:_MAX_PATHS]]
        trace = trace._replace(
            paths=tuple(path for path in paths if not self._excludes(path)),
            changes=tuple(change for change in changes if not self._excludes(change.path)),
        )
        words = set(re.findall(_WORD, trace.command)) if self._preferences.exclude else ()
        named = [*paths, *map(place.relative, words), *([place.cwd] if trace.tool else [])]
        if any(map(self._excludes, named)):
            mark = redactor.mark("excluded")
            return trace._replace(input=mark, output=mark, command=trace.command and mark)
        if any(map(holds_secrets, paths)):
            mark = redactor.mark("env-file")
            return trace._replace(input=mark, output=trace.output and mark)
        if _shows_secrets(trace.command):
            mark = redactor.mark("env-file")
            command = re.sub(r"(?<=\w)(=|: )[^\n]*?(?= >|\n|$)", rf"\1{mark}", trace.command)
            return trace._replace(
                command=command, input={"command": command}, output=trace.output and mark
            )
        return trace._replace(output=self._without_quotes(trace.output, place, redactor))

    def _without_quotes(self, output: str, place: Place, redactor: TraceRedactor) -> str:
        """The lines of such files that a search or a diff over a whole folder printed."""
        clues = (".env", "rc:", "secret", "credentials", ".pem", ".tfvars", ".dev.vars", "pgpass")
        if not self._preferences.exclude and not any(clue in output for clue in clues):
            return output
        labels: dict[str, str] = {}

        def label(path: str) -> str:
            if path not in labels:
                hidden = self._preferences.exclude and self._excludes(place.relative(path))
                labels[path] = "excluded" if hidden else "env-file" if holds_secrets(path) else ""
            return labels[path]

        kept, section, last = [], "", ""
        announces, from_file = re.compile(_ANNOUNCES), re.compile(_FROM_FILE)
        for line in output.split("\n"):
            header = announces.match(line)
            if header and (header[1] or "." in header[2] or "/" in header[2]):
                section = label(header[1] or header[2])
            hidden = section or ((quoted := from_file.match(line)) and label(quoted[1])) or ""
            if not hidden or hidden != last:
                kept.append(redactor.mark(hidden) if hidden else line)
            last = hidden
        return "\n".join(kept)

    def _excludes(self, path: str) -> bool:
        return bool(path) and is_excluded(path, self._preferences.exclude)


@lru_cache(maxsize=256)
def _label(value: str) -> str:
    """Without the user's patterns, which could make two ids equal."""
    return TraceRedactor((), ()).bounded(value, 1000)


def _shows_secrets(command: str) -> bool:
    """Whether the command may print or write a file of secrets."""
    for step in re.split(r"[;|&\n]", command):
        step = re.sub(r"--env[-_]file[ =]\S++", "", step) if "--env" in step else step
        names = (word.rstrip("*") for word in re.findall(_WORD, step) if "." in word or "_" in word)
        if any(map(holds_secrets, names)) and not re.match(_LOADS, step):
            return True
    return False
