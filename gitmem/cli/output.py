"""Printing. Stored text passes through here, so that it cannot drive the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import click

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    click.echo(harmless(text))


def warn(text: str) -> None:
    click.echo(harmless(text), err=True)


def to_json(value: object, indent: int | None = None) -> str:
    def plain(member: Any) -> Any:
        if hasattr(member, "to_json"):
            return member.to_json()
        return (
            asdict(member) if is_dataclass(member) and not isinstance(member, type) else str(member)
        )

    # A trace is a tuple, which `json` would print as a list.
    value = value.to_json() if hasattr(value, "to_json") else value
    return json.dumps(value, default=plain, indent=indent)


def show(value: object, as_json: bool, lines: Iterable[str]) -> None:
    """Print `value` as JSON, or else `lines`."""
    if as_json:
        click.echo(to_json(value, 2 if sys.stdout.isatty() else None))
    elif text := "\n".join(lines):
        say(text)


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Aligned columns. The last one is left ragged, and a column with nothing in it is dropped."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        (
            indent + "  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w)
        ).rstrip()
        for row in rows
    ]


def section(heading: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {row}".rstrip() for line in lines if line for row in line.split("\n")]
    return ["", heading, *body] if body else []


def few(items: Sequence[str], most: int = 10) -> list[str]:
    return [*items[:most], *([f"and {len(items) - most:,} more"] if len(items) > most else [])]


def moment(timestamp: str) -> str:
    return timestamp and f"{timestamp[:10]} {timestamp[11:16]}Z"
