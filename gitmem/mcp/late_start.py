"""Serving a client that gave up on its first request while the server was still loading.

A client probes with `server/discover`, and falls back on `initialize` if no answer comes in time.
The SDK would go by the probe and refuse the other, which leaves Copilot CLI without the tools.
"""

import os
import select
import sys
import threading
from contextlib import suppress
from itertools import chain

_PIECE = 64 * 1024


def drop_abandoned_probe() -> None:
    """Take the probe out of stdin, if the handshake is already waiting behind it."""
    if sys.platform == "win32" or not sys.stdin or not select.select([0], [], [], 0)[0]:
        return
    waiting = os.read(0, _PIECE)
    first, _, rest = waiting.partition(b"\n")
    if b'"server/discover"' in first and b'"initialize"' in rest:
        waiting = rest
    # What was read cannot be put back, so stdin becomes a pipe that starts with it.
    source, (reading, writing) = os.dup(0), os.pipe()
    os.dup2(reading, 0)
    os.close(reading)
    threading.Thread(target=_pass_on, args=(waiting, source, writing), daemon=True).start()


def _pass_on(start: bytes, source: int, target: int) -> None:
    with suppress(OSError), os.fdopen(target, "wb") as pipe:
        for piece in chain([start], iter(lambda: os.read(source, _PIECE), b"")):
            pipe.write(piece)
            pipe.flush()
