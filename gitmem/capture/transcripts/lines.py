"""A transcript file, read a line at a time."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from gitmem.capture.agents import Data
from gitmem.records import times, values
from gitmem.records.encoding import encoding_of, without_trailing_commas


@dataclass
class Source:
    path: Path
    # Whether a session that ran in this folder is wanted. A store of many sessions asks first.
    wants: Callable[[str], bool] = lambda folder: True
    unreadable: set[int] = field(default_factory=set)  # line numbers

    @property
    def modified(self) -> str:
        return times.from_epoch(self.path.stat().st_mtime)

    def lines(self) -> Iterator[tuple[int, Data]]:
        """Each line that is a JSON object, with its number. The others are noted."""
        with self._open() as file:
            is_array = file.read(64).lstrip("\ufeff \t\r\n").startswith("[")  # from `jq -s`
            file.seek(0)
            if is_array and isinstance(rows := _parse(file.read().lstrip("\ufeff")), list):
                self.unreadable |= {n for n, row in enumerate(rows, 1) if not isinstance(row, dict)}
                yield from (each for each in enumerate(rows, 1) if isinstance(each[1], dict))
                return
            file.seek(0)
            for number, text in enumerate(file, 1):
                if not (text := text.strip("\ufeff\0 \t\r\n,")):
                    continue
                if isinstance(data := _parse(text), dict):
                    yield number, data
                else:
                    self.unreadable.add(number)

    def document(self) -> Data:
        """The file as one object. Whatever a program printed before it is passed over."""
        with self._open() as file:
            text = file.read()
        if isinstance(data := _parse(text[max(text.find("{"), 0) :]), dict):
            return data
        self.unreadable.add(1)
        return {}

    def _open(self) -> TextIO:
        with self.path.open("rb") as file:
            encoding = encoding_of(file.read(4))
        return self.path.open(encoding=encoding, errors="replace")


def moment(value: object) -> str:
    """An ISO time, or milliseconds or seconds since 1970, as a timestamp; otherwise empty."""
    try:
        if isinstance(value, str) and re.fullmatch("[0-9]{10,13}", value):
            value = int(value)
        if isinstance(value, int | float):  # as milliseconds, ten digits would be in 1970
            return times.from_epoch(value if 1e9 <= value < 1e10 else value / 1000)
        return values.timestamp(value)
    except (ValueError, OverflowError, OSError):
        return ""


def home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def project_folders(parent: Path, worktrees: list[Path], *, exact: bool = False) -> Iterator[Path]:
    """Folders named after a worktree's path or, unless `exact`, after a folder within one."""
    names = [re.sub(r"[^A-Za-z0-9]+", "-", str(tree)).strip("-") for tree in worktrees]
    starts = tuple(name[:150] for name in names)
    for folder in sorted(parent.glob("*/")):
        name = re.sub(r"-+", "-", folder.name).strip("-")
        if name in names if exact else name.startswith(starts):
            yield folder


def _parse(text: str) -> object:
    for mend in (str, without_trailing_commas):
        with suppress(ValueError, RecursionError):
            return json.loads(mend(text), strict=False)
    return None
