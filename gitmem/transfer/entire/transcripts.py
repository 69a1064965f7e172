"""Writing a session's transcripts from Entire's branch to files, as its agent lays them out."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from gitmem.capture.agents.fields import mapping, unpacked
from gitmem.git.branch_files import BranchFile
from gitmem.git.unsent import Unsent
from gitmem.transfer.entire.branch import StoredSession, joined_documents

# An indented object, or a compact one that starts as Gemini CLI's or OpenCode's do.
_DOCUMENT = re.compile(rb'\s*\{(?:\s*\n|"(?:messages|info)":)')


def write_transcripts(objects: Unsent, session: StoredSession, folder: Path) -> list[Path]:
    """Write the longest copy and the subagents' transcripts, and return those files."""
    own = folder / session.name
    (own / "subagents").mkdir(parents=True)
    chunks = session.longest.chunks
    main = _write_lines(objects, chunks, own / f"{session.name}.jsonl")
    if _is_one_document(main):
        main = main.rename(main.with_suffix(".json"))
        if len(chunks) > 1:
            contents = objects.read([chunk.blob for chunk in chunks], fetch=False)
            parts = [b"".join(content.pieces) for content in contents]
            main.write_bytes(joined_documents(parts, session.name))
    files = [main]
    for name, file in sorted(session.subagents.items()):
        if file.size:
            files.append(_write_lines(objects, [file], own / "subagents" / name))
    if first := min(filter(None, (copy.at for copy in session.copies)), default=""):
        moment = int(datetime.fromisoformat(first).timestamp())
        for path in files:  # Cursor's transcripts have no times but their files'
            os.utime(path, (moment, moment))
    return files


def _write_lines(objects: Unsent, chunks: Sequence[BranchFile], path: Path) -> Path:
    with path.open("wb") as file:
        for content in objects.read([chunk.blob for chunk in chunks], fetch=False):
            file.writelines(content.pieces)
            file.write(b"\n")  # Entire drops the one between two chunks
    return path


def _is_one_document(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(64)
        if _DOCUMENT.match(start):
            return True
        if not start.startswith(b'{"sessionId"'):
            return False
        return "messages" in mapping(unpacked((start + file.readline()).decode(errors="replace")))
