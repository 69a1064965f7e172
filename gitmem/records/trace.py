"""One thing that an agent did: the event model that every adapter maps onto.

Agent hooks import this module, so it is a named tuple rather than a `Shape`: importing
dataclasses would cost them more than a whole Python start.
"""

import re
from datetime import datetime
from typing import Any, NamedTuple

PREFIX = "r"
# What a session's listing shows. The other kinds only mark where things begin and end, or add
# to an earlier trace: start, subagent, stop, end, correction, verdict, task and link.
LISTED = ("prompt", "response", "tool", "compaction")
# What no hook reports: the agent's words between its calls, and a compaction's summary. They are
# kept in the session's prose file, beside its ledger.
TRANSCRIPT_ONLY = ("remark", "summary")
VIEWS = ("prompts", "tool_calls", "commands", "file_changes")


class Change(NamedTuple):
    """What a tool call did to one file."""

    path: str
    action: str  # add, modify, delete, or write where the platform does not say which


class Trace(NamedTuple):
    """One prompt, response, tool call or marker in a session."""

    id: str = ""
    kind: str = ""
    at: str = ""
    agent: str = ""
    run: str = ""  # the platform's id for the session
    source: str = ""  # hook or transcript
    event_id: str = ""  # the platform's id for a tool call
    turn: str = ""  # the platform's id for the prompt and all that answers it
    subagent: str = ""
    delivery: str = ""  # whatever else tells two like events apart, such as a timestamp
    likeness: str = ""  # equal for one event in a hook and in a transcript
    provisional: bool = False  # stands only until a fuller report of the same call arrives
    ends_turn: bool = False
    text: str = ""  # a prompt or a response; for a marker, its reason
    tool: str = ""
    input: Any = None
    output: str = ""
    status: str = ""  # ok, error, interrupted or unknown
    command: str = ""
    exit_code: int | None = None
    paths: tuple[str, ...] = ()  # every file that the call names
    changes: tuple[Change, ...] = ()
    cwd: str = ""  # within the worktree
    worktree: str = ""
    branch: str = ""
    commit: str = ""  # HEAD when the hook fired
    root: str = ""  # the worktree's folder, on a trace that may call for a checkpoint
    model: str = ""
    share: str = ""  # the `share` setting when it was captured, unless that was the default
    transcript: str = ""  # the agent's own, which has its token counts and any late exit code
    author: str = ""  # whose session it is, if it was imported as somebody else's
    redactions: dict[str, int] | None = None
    cut: int = 0  # characters left out of long texts
    session: str = ""  # these two are derived, not stored
    episode: str = ""

    @classmethod
    def load(cls, data: dict[str, Any]) -> "Trace":
        """Type plain data, which may be another clone's. Unknown keys are dropped."""
        fields = {name: value for name, value in data.items() if name in _DEFAULTS}
        for name, value in fields.items():
            if name != "input" and not isinstance(value, _TYPES[name]):
                raise ValueError(f"{name} has the wrong type")
        if not re.fullmatch(_STAMP, fields.get("at", "")):
            raise ValueError("at is not a timestamp")
        datetime.fromisoformat(fields["at"])
        changes = tuple(Change(str(path), str(how)) for path, how in fields.get("changes", ()))
        paths = tuple(map(str, fields.get("paths", ())))
        return cls(**fields)._replace(paths=paths, changes=changes)

    @property
    def is_boundary(self) -> bool:
        """Return whether the session's episodes are to be updated once this is stored."""
        return self.ends_turn or self.kind in ("compaction", "end")

    def dump(self) -> dict[str, Any]:
        """Return plain data without the fields that have their default values."""
        return {name: value for name, value in self._asdict().items() if value != _DEFAULTS[name]}

    def to_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in self._asdict().items() if name not in _INTERNAL}
        return shown | {
            "paths": list(self.paths),
            "changes": [change._asdict() for change in self.changes],
            "redactions": self.redactions or {},
        }


_STAMP = r"[12][0-9]{3}-..-..T..:..:..\....Z"
_DEFAULTS = Trace._field_defaults
_TYPES: dict[str, type] = {name: type(value) for name, value in _DEFAULTS.items()} | {
    "exit_code": int,
    "paths": list,
    "changes": list,
    "redactions": dict,
}
_INTERNAL = ("delivery", "likeness", "provisional", "ends_turn", "transcript", "root", "share")
