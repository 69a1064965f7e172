"""A year of sessions: real ones, told again in the ledger, with their records."""

import os
import tempfile
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from gitmem.capture.identity import session_id
from gitmem.local.ledger import Ledger, read_lines, seal
from gitmem.records.ids import derived_id
from gitmem.sessions import timeline
from gitmem.sessions.episode_boundaries import episode_ids
from gitmem.sessions.episode_records import derive_records
from gitmem.sessions.ledger_upkeep import note_digested
from gitmem.text import times


class Sessions:
    """Writes sessions. Each real one is divided into episodes once, and they are told again too."""

    def __init__(self, store, material, retell, code):
        self._store, self._real, self._retell, self._code = store, material.sessions, retell, code
        self._derived = cache(self._derive)

    def write(self, number, commit):
        """Put in the ledger a session that led to this commit, and return its records."""
        telling, which = divmod(number, len(self._real))
        traces, prose = self._real[which]
        run, ledger = f"run-{number}", Ledger(self._store.folder)
        name = session_id(traces[0].agent, run)
        shift = commit.at - max(_seconds(trace.at) for trace in traces)

        def again(trace):
            return trace._replace(
                id=derived_id("r", run, trace.id),
                run=run,
                at=times.later(trace.at, shift),
                text=self._retell(trace.text, telling),
                paths=tuple(self._code.place(path, telling) for path in trace.paths),
                changes=tuple((self._code.place(p, telling), how) for p, how in trace.changes),
            )

        _write(ledger.prose_path(name), map(again, prose), commit.at)
        last = _write(ledger.path(name), map(again, traces), commit.at)
        end = ledger.size(name)
        note_digested(self._store, name, end, next(read_lines(ledger.path(name), end - last)).hash)

        line, found = self._derived(which)
        ids = episode_ids(replace(line, session=name))

        def moved(record, **fields):
            stamps = {"created": record.created, "last_active": record.last_active}
            stamps = {key: times.later(at, shift) for key, at in stamps.items()}
            return replace(record, updated=stamps["last_active"], **stamps, **fields)

        def episode_again(episode):
            texts = {key: getattr(episode, key) for key in ("title", "request", "answer")}
            return moved(
                episode,
                id=ids[episode.first_trace],
                session=name,
                first_trace=derived_id("r", run, episode.first_trace),
                last_trace=derived_id("r", run, episode.last_trace),
                files=tuple(self._code.place(path, telling) for path in episode.files),
                code=commit.id,
                commits=(commit.id,) if episode.files else (),
                **{key: self._retell(text, telling) for key, text in texts.items()},
            )

        episodes = [episode_again(episode) for episode, _ in found.episodes]
        return moved(found.session, id=name, external_id=run), episodes

    def _derive(self, which):
        with tempfile.TemporaryDirectory() as folder:
            ledger, name = Ledger(folder), session_id("", "")
            _write(ledger.path(name), self._real[which][0], 0)
            line = timeline.load(ledger, name)
            return line, derive_records(line, "metadata", lambda short: None)


def _write(path, traces, at):
    """Write a ledger file with this time, and return the length of its last line."""
    if not (lines := [*seal(traces)]):
        return 0
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(b"".join(lines))
    os.utime(path, (at, at))
    return len(lines[-1])


def _seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()
