"""Text from stdin, for a value of `-`."""

import io
import sys
from contextlib import suppress
from typing import Any

import click

from gitmem.cli.output import warn
from gitmem.errors import InvalidError
from gitmem.records.encoding import decode

_MOST = 16 * 1024 * 1024
_PATIENCE = 3  # seconds of silence before it says what it waits for
_HOW = "Pipe the text in, or redirect a file with `< FILE`."


def read_stdin(most: int = _MOST) -> bytes:
    """All of it, once for each command. A `most` of 0 sets no limit."""
    ctx = click.get_current_context()
    if ctx.meta.get("gitmem.stdin"):
        raise click.UsageError("Only one value can be -, as there is only one stdin.", ctx)
    ctx.meta["gitmem.stdin"] = True
    if not sys.stdin:
        raise InvalidError("A value of - reads stdin, which is closed.", _HOW)
    if sys.stdin.isatty():
        raise InvalidError(
            "A value of - reads stdin, and nothing is piped into it.",
            f"{_HOW} To type it, put `cat |` first and end with Ctrl-D.",
        )
    with suppress(OSError, ValueError):  # not every stdin can be polled
        import select

        if not select.select([sys.stdin], [], [], _PATIENCE)[0]:
            warn("Waiting for stdin, because a value is -.")
    data = sys.stdin.buffer.read(most + 1 if most else -1)
    if most and len(data) > most:
        raise InvalidError(f"stdin has over {most // 2**20} MiB.", "Check what is piped in.")
    return data


def text_or_stdin(text: str, *, may_be_empty: bool = False) -> str:
    if text != "-":
        return text
    data = read_stdin()
    return _text_of(data if may_be_empty else _filled(data)).rstrip("\r\n")


def _text_of(data: bytes) -> str:
    return decode(data).removeprefix("\ufeff")


def _filled(data: bytes) -> bytes:
    """Where the command before it in a pipe failed, nothing may be blanked or made empty."""
    if not _text_of(data).strip():
        raise InvalidError("A value of - reads stdin, which was empty. Nothing was changed.", _HOW)
    return data


class _Prose(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return text_or_stdin(super().convert(value, param, ctx))


class _Document(click.File):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-":
            return io.BytesIO(_filled(read_stdin()))
        return super().convert(value, param, ctx)


PROSE = _Prose()  # the type of every title, objective, message, note and reason
DOCUMENT = _Document("rb")
