"""Letting one copy of a hook take each event, where an agent has several.

An agent runs every copy that it finds: a project's, its user's, a plugin's, and some also another
agent's. It gives them all the same bytes, at once or in turn. Each adds a line to one file, whose
order settles which came first, with no lock. Every hook runs this, so it imports next to nothing.
"""
# ruff: noqa: PTH118

import os
import time
import zlib

_FILE = "deliveries"
_REMEMBERED = 60  # seconds; longer than an agent takes to run all the copies
_TAIL = 16 * 1024  # bytes that are looked through, which is some hundreds of lines
_FULL = 256 * 1024


def is_taken(state_dir: str, event: bytes, copy: str) -> bool:
    """Note that the copy with this name has been given the event. Return whether another has it.

    An event that really happens again reaches every copy again. So a copy takes it if it has now
    been given these bytes more often than any other, which one of them always has.
    """
    key, name = b"%x-%x" % (zlib.crc32(event), len(event)), os.fsencode(copy)
    try:
        earlier = _add_line(os.path.join(state_dir, _FILE), key, name)
    except OSError:  # twice is better than never
        return False
    names = [each for each, _ in earlier]
    if any(names.count(other) > names.count(name) for other in names):
        return True
    # The same command in two files gives two copies one name. But an event that says when it
    # happened cannot happen again, and nor can one whose hook the agent is still waiting for.
    return any(
        b'"timestamp":' in event or _is_running(pid) for each, pid in earlier if each == name
    )


def _add_line(path: str, key: bytes, name: bytes) -> list[tuple[bytes, int]]:
    """Add this process's line, and return the name and process of each recent one with its key."""
    now = int(time.time())
    line = b"\n%b %d %d %b" % (key, now, os.getpid(), name)
    file = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        found = os.fstat(file)
        if found.st_size > _FULL and found.st_mtime < now - _REMEMBERED:
            os.ftruncate(file, 0)
        os.write(file, line)
        end = max(os.lseek(file, 0, os.SEEK_CUR) - len(line), 0)
        start = os.lseek(file, max(end - _TAIL, 0), os.SEEK_SET)
        tail = os.read(file, end - start)
    finally:
        os.close(file)
    rows = (rest.partition(b"\n")[0].split(b" ", 2) for rest in tail.split(b"\n%b " % key)[1:])
    whole = (row for row in rows if len(row) == 3 and row[0].isdigit() and row[1].isdigit())
    return [(each, int(pid)) for at, pid, each in whole if abs(now - int(at)) < _REMEMBERED]


def _is_running(pid: int) -> bool:
    if os.name != "posix":  # where this signal would end it
        return False
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True
