"""Real sessions, commits, files and issues, from which a year's store is made."""

import json
import pickle
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.local.ledger import Ledger, read_lines
from gitmem.sessions.transcript_import import Importer
from gitmem.store.store import Store
from tests.benchmarks.real_work.projects import Replay, git, sessions_of

_LARGEST_FILE = 40_000  # bytes
_MOST_SESSIONS = 150  # of one project


class Material(NamedTuple):
    sessions: list  # each is its ledger's traces, and those of its prose file
    commits: list  # each is a message and the paths that it changed
    files: dict  # texts, by path
    issues: list  # as in a beads export


def material_in(folder, sources):
    """Return what the sources hold. They are read once, and kept in the folder."""
    kept = folder / "material.pickle"
    if not kept.exists():
        kept.write_bytes(pickle.dumps(_gather(sources)))
    return pickle.loads(kept.read_bytes())


def _gather(sources):
    found = Material([], [], {}, [])
    for source in sources:
        if source.is_file():
            found.issues.extend(map(json.loads, source.read_text().splitlines()))
            continue
        found.commits.extend(_commits(source))
        found.files.update(_files(source))
        with suppress(subprocess.CalledProcessError):  # it keeps no transcripts
            found.sessions.extend(_sessions(source))
    if lacking := [name for name, each in found._asdict().items() if not each]:
        raise SystemExit(f"The sources have no {' and no '.join(lacking)}. See --help.")
    return found


def _commits(project):
    log = git(project, "log", "--no-merges", "--no-renames", "--name-only", "--format=%x01%B%x02")
    for entry in reversed(log.decode(errors="replace").split("\1")[1:]):
        message, _, paths = entry.partition("\2")
        if message.strip():
            yield message.strip(), paths.split()


def _files(project):
    for row in git(project, "ls-tree", "-r", "-l", "HEAD").decode().splitlines():
        mode, _, blob, size, path = row.split(None, 4)
        is_plain = mode == "100644" and " " not in path and not path.startswith(('"', "."))
        if is_plain and size.isdigit() and 0 < int(size) < _LARGEST_FILE and "/." not in path:
            with suppress(UnicodeDecodeError):
                yield path, git(project, "cat-file", "blob", blob).decode()


def _sessions(project):
    """Yield each session as gitmem's own import leaves it in the ledger."""
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(project, Path(folder, "clone"))
        store = Store(replay.folder, "user", print)
        for session in sessions_of(project, _MOST_SESSIONS):
            Importer(store, session.agent).run(replay.transcript_of(session))
        ledger = Ledger(store.folder)
        for name in ledger.own():
            files = ledger.path(name), ledger.prose_path(name)
            traces, prose = ([line.trace for line in read_lines(file)] for file in files)
            if any(trace.kind == "prompt" for trace in traces):
                yield traces, prose
