"""The sessions in Entire's checkpoints.

A checkpoint is the folder `XX/REST/` of Entire's branch or, in later releases, a ref of its own. A
commit of the code names it in a trailer. It has a numbered folder for each session, with a copy of
the transcript so far, and `tasks/` for the subagents of them all.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from gitmem.capture.agents import AGENTS, Data
from gitmem.capture.agents.fields import mapping, string, unpacked
from gitmem.capture.transcripts.lines import to_timestamp
from gitmem.git.branch_files import BranchFile, files_in, tips_matching
from gitmem.git.repo import Repo
from gitmem.git.unsent import Unsent
from gitmem.transfer.entire import BRANCH, REFS

_ON_BRANCH = re.compile(r"([0-9a-zA-Z]{2}/[0-9a-zA-Z]+)/(.+)")
_ABOUT = re.compile(r"((?:[0-9]+/)?)metadata\.json")  # the first releases numbered no folders
_MOST_PIECES = 8  # of a megabyte each, in a metadata.json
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
    subagents: dict[str, BranchFile] = field(default_factory=dict)  # of its checkpoints, by name

    def add(self, copy: Copy, files: dict[str, BranchFile]) -> None:
        """Add a copy, and the subagents' transcripts among its checkpoint's files."""
        if copy not in self.copies:
            self.copies.append(copy)
        for path, file in files.items():
            known = self.subagents.get(name := path.rpartition("/")[2])
            if _SUBAGENT.fullmatch(name) and (not known or (file.size or 0) > (known.size or 0)):
                self.subagents[name] = file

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


class _Checkpoint(NamedTuple):
    id: str
    path: str  # its folder on the branch, or its ref
    files: dict[str, BranchFile]  # by their paths within it


class Branch:
    """All that Entire keeps in one repository: the local and fetched branches, and its own refs."""

    def __init__(self, repo: Repo) -> None:
        self.objects = Unsent(repo)
        patterns = f"refs/heads/{BRANCH}", f"refs/remotes/**/{BRANCH}", REFS
        self.tips = tips_matching(self.objects.git, *patterns)
        self.unreadable: dict[str, str] = {}  # the folders whose session is not known, with why

    def sessions(self) -> list[StoredSession]:
        """Return each session once, the earliest first."""
        found: dict[str, StoredSession] = {}
        for checkpoint, folder, about in self._session_folders():
            copy = _copy_in(checkpoint, folder, about or {})
            if name := session_name(string(about, "session_id")):
                found.setdefault(name, StoredSession(name)).add(copy, checkpoint.files)
            elif copy.chunks:
                fault = "is not in this clone" if about is None else "names no session"
                self.unreadable[copy.path] = f"its metadata.json {fault}"
        return sorted(found.values(), key=lambda each: (min(c.at for c in each.copies), each.name))

    def _session_folders(self) -> Iterator[tuple[_Checkpoint, str, Data | None]]:
        """Yield each folder that has a metadata.json, with what that says if it is here."""
        found = [
            (checkpoint, match[1], file)
            for checkpoint in self._checkpoints()
            for path, file in checkpoint.files.items()
            if (match := _ABOUT.fullmatch(path))
        ]
        blobs = ["" if file.size is None else file.blob for *_, file in found]
        contents = self.objects.read(blobs, fetch=False) if found else ()
        for (checkpoint, folder, file), content in zip(found, contents, strict=True):
            text = b"".join(islice(content.pieces, _MOST_PIECES)).decode("utf-8-sig", "replace")
            yield checkpoint, folder, None if file.size is None else mapping(unpacked(text))

    def _checkpoints(self) -> Iterator[_Checkpoint]:
        files = files_in(self.objects.git, (tip.tree for tip in self.tips)) if self.tips else {}
        for tip in self.tips:
            if tip.ref.startswith(REFS):
                yield _Checkpoint(tip.ref.rpartition("/")[2], tip.ref, files[tip.tree])
                continue
            folders: dict[str, dict[str, BranchFile]] = defaultdict(dict)
            for path, file in files[tip.tree].items():
                if match := _ON_BRANCH.fullmatch(path):
                    folders[match[1]][match[2]] = file
            yield from (_Checkpoint(at.replace("/", ""), at, own) for at, own in folders.items())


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


def _copy_in(checkpoint: _Checkpoint, folder: str, about: Data) -> Copy:
    touched = about.get("files_touched")
    names = (name.removeprefix(folder) for name in checkpoint.files if name.startswith(folder))
    matches = filter(None, map(_CHUNK.fullmatch, sorted(names, reverse=True)))  # .jsonl comes last
    chunks = {int(match[1] or 0): checkpoint.files[folder + match[0]] for match in matches}
    return Copy(
        path=f"{checkpoint.path}/{folder}".rstrip("/"),
        checkpoint=checkpoint.id,
        at=to_timestamp(about.get("created_at")),
        label=string(about, "agent"),
        touched=tuple(map(str, touched)) if isinstance(touched, list) else (),
        chunks=tuple(chunks[number] for number in sorted(chunks)),
    )
