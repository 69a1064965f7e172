"""What became of a turn's work, by git and by the user's next words."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitmem.past_work.index import PastIndex
from gitmem.past_work.lines import ENOUGH, bare, lines_of
from gitmem.store.store import Store
from gitmem.text.phrases import shorten

SHORT = 7  # characters of a commit's id
_READ = 1024 * 1024  # bytes of a file
_QUOTED = 60  # characters of an objection


class Ground(NamedTuple):
    """What is known of a turn's fate. An empty field claims nothing."""

    # committed, reverted, uncommitted (in the files only), elsewhere (on another branch) or dropped
    fate: str = ""
    commit: str = ""  # that has the work
    reverted_by: str = ""
    files_changed: bool = False  # since then
    pushback: str = ""  # the user's next words, if they objected

    @property
    def labels(self) -> list[str]:
        fates = {
            "committed": f"committed {self.commit[:SHORT]}",
            "reverted": f"REVERTED by {self.reverted_by[:SHORT]}",
            "uncommitted": "uncommitted",
            "elsewhere": "not on this branch",
            "dropped": "DROPPED",
        }
        found = [fates[self.fate]] if self.fate else []
        if self.files_changed:
            found.append("files changed since")
        if self.pushback:
            found.append(f'the user pushed back: "{shorten(self.pushback, _QUOTED)}"')
        return found


class Grounding:
    """Works out the ground of turns, each once."""

    def __init__(self, index: PastIndex, store: Store) -> None:
        self._index, self._location, self._git = index, store.repo.location, store.repo.git
        self._known: dict[int, Ground] = {}
        self._texts: dict[Path, str | None] = {}

    def of(self, turn: int) -> Ground:
        if turn not in self._known:
            sql = "SELECT landed, made, pushback FROM turns WHERE row = ?"
            landed, made, pushback = next(iter(self._index.query(sql, (turn,))), ("", "", ""))
            self._known[turn] = self._fate(turn, landed, made.split())._replace(pushback=pushback)
        return self._known[turn]

    def _fate(self, turn: int, landed: str, named: list[str]) -> Ground:
        is_there = self._is_in_the_files(turn)
        sql = "SELECT id FROM turns WHERE id BETWEEN ?1 AND ?1 || '~'"
        its_commit = next(filter(None, (self._index.value(sql, (each,)) for each in named)), None)
        made = named[0] if named else ""
        if commit := landed or (its_commit if is_there is not False else None):
            if reverting := self._reverting(commit):
                return Ground("reverted", commit, reverting)
            has_changed = is_there is False or self._has_later_commits(turn, commit)
            return Ground("committed", commit, files_changed=has_changed)
        if not self._is_settled:
            return Ground()
        if is_there:
            return Ground("uncommitted") if self._has_uncommitted_files(turn) else Ground()
        if is_there is False and self._would_be_here(turn, made, its_commit):
            return Ground("dropped")
        return Ground("elsewhere", made) if made or is_there is False else Ground()

    @cached_property
    def _is_settled(self) -> bool:
        """Return whether every commit has been looked at, without which no absence is known."""
        is_shallow = (self._location.common_dir / "shallow").exists()
        return bool(self._index.noted("is_settled")) and not is_shallow

    def _would_be_here(self, turn: int, made: str, its_commit: str | None) -> bool:
        """Return whether the turn's work would be in this history, if it had been kept."""
        sql = (
            "SELECT 1 FROM turns AS own CROSS JOIN turns AS later USING (session) WHERE own.row = ?"
            " AND later.at > own.at AND later.branch = own.branch AND later.landed != ''"
        )
        if its_commit or self._index.value(sql, (turn,)):
            return True
        branch = self._index.value("SELECT branch FROM turns WHERE row = ?", (turn,))
        return not made and branch in ("", self._location.head()[0])

    def _is_in_the_files(self, turn: int) -> bool | None:
        """Return whether this worktree has the lines that the turn wrote, if any are known."""
        if not (root := self._location.worktree):
            return None
        found = [
            line in text
            for path, lines in lines_of(self._index, turn).items()
            if (text := self._text_of(root / path)) is not None
            for line in lines
        ]
        return sum(found) >= ENOUGH * len(found) if found else None

    def _text_of(self, file: Path) -> str | None:
        """Return the file's bare text, or None if its folder is not here: it may be another's."""
        if file not in self._texts:
            self._texts[file] = None
            with suppress(OSError, ValueError):
                if file.is_file():
                    with file.open("rb") as stream:
                        self._texts[file] = bare(stream.read(_READ).decode(errors="replace"))
                elif file.parent.is_dir():
                    self._texts[file] = ""
        return self._texts[file]

    def _has_uncommitted_files(self, turn: int) -> bool:
        git = self._git.using("--literal-pathspecs", "-C", str(self._location.worktree))
        return bool(git.maybe("status", "--porcelain", "--", *lines_of(self._index, turn)))

    def _reverting(self, commit: str, depth: int = 0) -> str:
        """Return the commit that reverts this one, unless that has been reverted in its turn."""
        sql = (
            "SELECT later.id FROM turns AS own CROSS JOIN turns AS later WHERE own.id = ?"
            " AND later.reverts IN (substr(own.id, 1, ?), own.title) AND later.reverts != ''"
            " AND later.at >= own.at AND later.id != own.id ORDER BY later.at DESC"
        )
        found = self._index.value(sql, (commit, SHORT)) if depth < 10 else None
        return found if found and not self._reverting(found, depth + 1) else ""

    def _has_later_commits(self, turn: int, commit: str) -> bool:
        sql = (
            "SELECT 1 FROM turns AS own CROSS JOIN changes AS its CROSS JOIN changes AS other"
            " CROSS JOIN turns AS later ON later.row = other.turn WHERE own.id = ? AND its.turn = ?"
            " AND other.path = its.path AND later.session = ''"
            " AND (later.at, later.row) > (own.at, own.row)"
        )
        return bool(self._index.value(sql, (commit, turn)))
