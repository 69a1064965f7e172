"""The record kinds, and which one a path on the branch belongs to."""

from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.collaboration import Collaboration
from gitmem.records.feedback import Feedback, Injection
from gitmem.records.goal import Goal
from gitmem.records.memory import Memory
from gitmem.records.session import Episode, Session
from gitmem.records.task import Task

_ALL: tuple[type[Record], ...] = (Task, Memory, Checkpoint, Handoff, Session, Episode)
_ALL += (Goal, Collaboration, Injection, Feedback)
KINDS = {kind.kind: kind for kind in _ALL}
_BY_FOLDER = {kind.folder: kind for kind in _ALL}

MAX_RECORD_BYTES = 1024 * 1024
# `conflicts/<id>/<path>` holds the losing side of a file that could not be merged by field.
SET_ASIDE = "conflicts"


def kind_at(path: str) -> type[Record] | None:
    return _BY_FOLDER.get(path.partition("/")[0]) if path.endswith(".md") else None


def id_at(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
