"""Public projects that keep their agents' transcripts on the branch `entire/checkpoints/v1`."""

import os
import re
import subprocess
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import gitmem
from gitmem.git.repo import Repo
from gitmem.transfer.entire.branch import Branch


class Session(NamedTuple):
    began: datetime
    agent: str
    blob: str  # of its longest copy
    path: str


def git(folder, *arguments):
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


def isolate(home):
    """Keep the user's own settings, personal store and daemon out of the measurement."""
    os.environ.update(
        XDG_DATA_HOME=str(home),
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
        GITMEM_DAEMON="0",
        GITMEM_ACTOR="user",
    )


def sessions_of(project, most=None):
    """Return the project's first Claude Code and Codex sessions, by date."""
    found = []
    for copy in (session.longest for session in Branch(Repo(Path(project))).sessions()):
        if not copy.size:
            continue
        blob, path = copy.chunks[0].blob, f"{copy.path}/full.jsonl"
        text = git(project, "cat-file", "blob", blob)
        began = re.search(rb'"timestamp": ?"(20[^"]+)"', text)
        if began and (agent := _agent_of(text)):
            found.append(Session(datetime.fromisoformat(began[1].decode()), agent, blob, path))
    return sorted(found)[:most]


def _agent_of(transcript):
    if b'"session_meta"' in transcript[:200]:
        return "codex"
    return "claude-code" if b'"parentUuid"' in transcript else ""


class Replay:
    """A clone whose history and sessions reach only as far as it has been told."""

    def __init__(self, project, folder):
        self.project, self.folder = Path(project).resolve(), Path(folder)
        self.folder.mkdir(parents=True)
        git(self.folder, "init", "-q", "-b", "main")
        objects = git(project, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (self.folder / ".git/objects/info/alternates").write_bytes(objects)
        self.store = gitmem.open(self.folder, on_notice=lambda notice: None)
        self.store.init(hooks=False)

    def check_out(self, moment):
        """Bring the default branch to where it was then. Return whether it had a commit."""
        before = f"--before={moment.isoformat()}"
        commit = git(self.project, "rev-list", "-1", "--first-parent", before, "HEAD").strip()
        if commit:
            # Some copies lack their large files, which `git reset` would refuse.
            git(self.folder, "read-tree", "--reset", commit)
            git(self.folder, "update-ref", "HEAD", commit)
            with suppress(subprocess.CalledProcessError):
                git(self.folder, "checkout-index", "-a", "-f", "-u")
            git(self.folder, "clean", "-fdq")
        return bool(commit)

    def transcript_of(self, session):
        file = self.folder.parent / f"{session.blob}.jsonl"
        file.write_bytes(git(self.project, "cat-file", "blob", session.blob))
        return file

    def add(self, session):
        file = self.transcript_of(session)
        self.store.import_transcripts(session.agent, file)
        file.unlink()
