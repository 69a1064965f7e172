"""The sessions on Entire's branch.

A checkpoint is a folder, `XX/REST/`, and a commit of the code names it in a trailer. It has a
numbered folder for each session, with a copy of the transcript so far, and `tasks/` for subagents.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.capture.agents import AGENTS, Data
from gitmem.capture.agents.fields import mapping, string, unpacked
from gitmem.capture.transcripts.lines import to_timestamp
from gitmem.git.branch_files import BranchFile, files_in, tips_named
from gitmem.git.repo import Repo
from gitmem.git.unsent import Unsent
from gitmem.transfer.entire import BRANCH

_ABOUT = re.compile(r"([0-9a-zA-Z]{2}/[0-9a-zA-Z]+)(?:/[0-9]+)?/metadata\.json")
_TASK = re.compile(r"[^/]+/[^/]+/(?:[0-9]+/)?tasks/[^/]+/checkpoint\.json")
_CHUNK = re.compile(r"full\.(?:jsonl|log)(?:\.([0-9]{3,9}))?")
_SUBAGENT = re.compile(r"agent-[\w-]{1,100}\.jsonl")
_UNNAMED = ("", "agent", "unknown")  # what early releases wrote for the agent


class Copy(NamedTuple):
    """A session as one checkpoint has it."""

    path: str  # of its folder
    checkpoint: str
    at: str
    label: str  # Entire's name for the agent
    touched: tuple[str, ...]  # the files that Entire credits to the session
    chunks: tuple[BranchFile, ...]  # a transcript of over 50 MB has several

    @property
    def size(self) -> int:
        """Return the transcript's bytes, or 0 if this clone lacks any part of it."""
        return 0 if self.is_missing else sum(chunk.size or 0 for chunk in self.chunks)

    @property
    def is_missing(self) -> bool:
        return any(chunk.size is None for chunk in self.chunks)


@dataclass
class StoredSession:
    """A session, with every copy of it."""

    name: str  # its agent's id for it
    copies: list[Copy] = field(default_factory=list)
    subagents: dict[str, BranchFile] = field(default_factory=dict)  # by file name

    @property
    def longest(self) -> Copy:
        return max(self.copies, key=lambda copy: (copy.size, copy.size and copy.chunks, copy.path))

    @property
    def agents(self) -> list[str]:
        """Return the agents whose transcript it may be, the likeliest first.

        Entire has at times named the wrong one. There is none if gitmem lacks the one it names.
        """
        label = self.longest.label.lower().replace(" ", "-")
        named = [agent for agent in AGENTS if label.startswith(agent.removesuffix("-cli"))]
        return [*dict.fromkeys([*named, *AGENTS])] if named or label in _UNNAMED else []

    @property
    def out_of_reach(self) -> list[Copy]:
        """Return the copies that are later than the longest, and not in this clone."""
        since = self.longest.at
        return [copy for copy in self.copies if copy.is_missing and copy.at > since]


class Branch:
    """Entire's branch in one repository: the local one and every remote's, taken together."""

    def __init__(self, repo: Repo) -> None:
        self.objects = Unsent(repo)
        self.tips = tips_named(self.objects.git, BRANCH)
        self.unreadable: dict[str, str] = {}  # the files that describe a session, with the reason

    def sessions(self) -> list[StoredSession]:
        """Return each session once, the earliest first."""
        found: dict[str, StoredSession] = {}
        for tip in self.tips:
            files = files_in(self.objects.git, tip)
            folders: dict[str, dict[str, BranchFile]] = defaultdict(dict)
            for path, file in files.items():
                folder, _, name = path.rpartition("/")
                folders[folder][name] = file
            described = {
                p: f for p, f in files.items() if _ABOUT.fullmatch(p) or _TASK.fullmatch(p)
            }
            for path, about in self._read_json(described):
                if name := session_name(string(about, "session_id")):
                    session = found.setdefault(name, StoredSession(name))
                    _add_folder(session, path, about, folders[path.rpartition("/")[0]])
                elif _chunks_among(folders[path.rpartition("/")[0]]):
                    self.unreadable.setdefault(path, "its metadata.json names no session")
        sessions = (each for each in found.values() if each.copies)
        return sorted(sessions, key=lambda each: (min(c.at for c in each.copies), each.name))

    def _read_json(self, files: dict[str, BranchFile]) -> Iterator[tuple[str, Data]]:
        present = {path: file.blob for path, file in files.items() if file.size is not None}
        for path in files.keys() - present.keys():
            if path.count("/") > 2:  # the checkpoint's own only adds up its sessions'
                self.unreadable[path] = "its metadata.json is not in this clone"
        contents = self.objects.read([*present.values()], fetch=False)
        for path, content in zip(present, contents, strict=True):
            text = next(content.pieces, b"").decode("utf-8-sig", "replace")
            yield path, mapping(unpacked(text))


def session_name(given: str) -> str:
    """Return the agent's id for a session, fit to name a file. Entire once put a date before it."""
    undated = re.sub(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}-(?=.)", "", given)
    return re.sub(r"[^A-Za-z0-9_-]", "_", undated)[:200]


def joined_documents(chunks: Sequence[bytes], session: str) -> bytes:
    """Join the chunks of a transcript that is one JSON value. Each has some of its messages."""
    parts = [mapping(unpacked(chunk.decode(errors="replace"))) for chunk in chunks]
    lists = (part.get("messages") for part in parts)
    messages = [message for each in lists if isinstance(each, list) for message in each]
    return json.dumps({"sessionId": session} | parts[0] | {"messages": messages}).encode()


def _add_folder(
    session: StoredSession, path: str, about: Data, files: dict[str, BranchFile]
) -> None:
    """Add what the folder of this metadata.json or checkpoint.json holds of the session."""
    for name, file in files.items():
        known = session.subagents.get(name)
        if _SUBAGENT.fullmatch(name) and (not known or (file.size or 0) > (known.size or 0)):
            session.subagents[name] = file
    if match := _ABOUT.fullmatch(path):
        touched = about.get("files_touched")
        copy = Copy(
            path=path.rpartition("/")[0],
            checkpoint=match[1].replace("/", ""),
            at=to_timestamp(about.get("created_at")),
            label=string(about, "agent"),
            touched=tuple(map(str, touched)) if isinstance(touched, list) else (),
            chunks=_chunks_among(files),
        )
        if copy not in session.copies:
            session.copies.append(copy)


def _chunks_among(files: dict[str, BranchFile]) -> tuple[BranchFile, ...]:
    matches = filter(None, map(_CHUNK.fullmatch, sorted(files, reverse=True)))  # .jsonl comes last
    numbered = {int(match[1] or 0): files[match[0]] for match in matches}
    return tuple(numbered[number] for number in sorted(numbered))
