"""Finding out whether cited code is still there. That needs its fingerprint, never its commit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.git.repo import Repo
from gitmem.memory.code import diffs, locate
from gitmem.memory.code.fingerprint import CONTEXT, Fingerprint
from gitmem.memory.code.places import Lines, Place
from gitmem.memory.code.source import Source
from gitmem.memory.code.symbols import Symbols
from gitmem.memory.code.syntax import PROSE, RST, Syntax, suffix_of, syntax_of
from gitmem.memory.code.verdicts import Verdicts
from gitmem.memory.code.versions import Committed, Version, checkout_of, contents_of
from gitmem.records.event import Anchor

_SEARCHED_BYTES = 64 * 1024 * 1024  # of other files, for one citation
_BACKUPS = ("~", ".orig", ".rej", ".bak", ".old", ".swp")


@frozen
class Found:
    """Where cited code is now, and whether it is fresh, moved, changed or missing."""

    freshness: str
    path: str = ""
    lines: Lines | None = None


class Codebase:
    """One version of the code. It remembers what it has read, so make a new one for each check."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self._source = lru_cache(maxsize=512)(self._read)
        self._earlier = lru_cache(maxsize=128)(self._read_earlier)
        self._cited = lru_cache(maxsize=64)(self._read_cited)
        self._symbols = lru_cache(maxsize=64)(Symbols)
        self._verdicts = Verdicts(version.repo.location.state_dir)
        self._words: dict[str, tuple[frozenset[int], int]] = {}

    @classmethod
    def at(cls, repo: Repo, commit: str | None) -> "Codebase":
        """Open the code at a commit, or without one the checkout."""
        return cls(checkout_of(repo) if commit is None else Committed(repo, commit))

    def source(self, path: str) -> Source | None:
        return self._source(path, syntax_of(path))

    def locate(self, place: Place) -> tuple[Source, Lines]:
        """Return the file and the lines that a place names, or raise if it names none."""
        source = self.source(place.path)
        if not source:
            raise InvalidError(f"{place.path} is not a file here.")
        return source, self._lines_of(source, place)

    def anchor(self, place: Place, commit: str) -> Anchor:
        """Fingerprint what is at this place now."""
        source, lines = self.locate(place)
        return Anchor(
            id=str(place),
            lines=str(lines) if place.symbol else "",
            commit=commit,
            blob=source.blob(self.version.repo.id_format),
            fingerprint=str(Fingerprint.of(source, lines)),
        )

    def find(self, anchor: Anchor) -> Found | None:
        """Find the anchor's code, or return None if the anchor is unreadable or says too little."""
        source = self.source(Place.of(anchor).path)
        is_same_file = source is not None and source.is_blob(anchor.blob)
        retaken = None if is_same_file else self._retake(anchor)
        anchor = retaken or anchor
        place, cited = Place.of(anchor), Fingerprint.parse(anchor.fingerprint)
        was = place.lines
        if not cited or (place.symbol and not was):
            return None
        if is_same_file:
            return Found("fresh", place.path, was)
        if not was:
            return self._find_whole_file(place, anchor, cited, source)
        if source and not retaken and (cut := self._cut_short(place, cited, source)):
            freshness = _judge_rest(source, cited, was, *cut)
            return Found(freshness, place.path, cut[0]) if freshness else None
        if source and not retaken and (section := self._run_past(place, cited, source)):
            return Found("fresh" if section.first == was.first else "moved", place.path, section)
        here, is_certain = (
            self._find_in_own_file(place, cited, source, was) if source else (None, False)
        )
        if here and is_certain:
            return here
        return self._find_in_other_files(place, anchor, cited, was) or here or Found("missing")

    def holds(self, anchor: Anchor) -> bool:
        """Return whether the anchor's code is unchanged in its own file. No other is searched."""
        found = self._find_in_place(anchor)
        return found is not None and found.freshness in ("fresh", "moved")

    def words_at(self, anchor: Anchor) -> list[str]:
        """Return the words that stand in the place of the anchor's code, in its own file."""
        found = self._find_in_place(anchor)
        source = self.source(found.path) if found else None
        if not found or not source:
            return []
        return " ".join(source.excerpt(found.lines or source.whole)).split()

    def excerpt(self, place: Place) -> str:
        """Return the start of the code at a place, or an empty string if it may not be shown."""
        source = self.source(place.path) if diffs.may_show(self.version, place.path) else None
        return diffs.excerpt_of(source, place.lines or source.whole) if source else ""

    def original(self, anchor: Anchor) -> str:
        """Return the start of the code as it was cited, or an empty string if it is not shown."""
        may_show = diffs.may_show(self.version, Place.of(anchor).path)
        return diffs.original_of(self.version, anchor) if may_show else ""

    def diff(self, anchor: Anchor, found: Found) -> str:
        """Return how the code has changed, or an empty string if that cannot be shown."""
        source = self.source(found.path)
        if not source or not diffs.may_show(self.version, found.path):
            return ""
        anchor = self._retake(anchor) or anchor
        return diffs.diff_of(self.version, anchor, found.path, source, found.lines or source.whole)

    def _find_in_place(self, anchor: Anchor) -> Found | None:
        place, cited = Place.of(anchor), Fingerprint.parse(anchor.fingerprint)
        source = self.source(place.path)
        if not source or not cited:
            return None
        if source.is_blob(anchor.blob):
            return Found("fresh", place.path, place.lines)
        if not place.lines:
            return self._find_whole_file(place, anchor, cited, source)
        return self._find_in_own_file(place, cited, source, place.lines)[0]

    def _retake(self, anchor: Anchor) -> Anchor | None:
        """Fingerprint a cited section again from the file as it was, if this clone has that.

        An older fingerprint may stop short of the section's end, or run past it.
        """
        place = Place.of(anchor)
        if not place.symbol or not place.lines or syntax_of(place.path) not in (PROSE, RST):
            return None
        if not (then := self._cited(anchor.blob, syntax_of(place.path))):
            return None
        for lines in self._symbols(then).find(place.symbol):
            if lines == place.lines:
                return anchor
            if lines.meets(place.lines):
                fingerprint = Fingerprint.of(then, lines)
                return replace(anchor, lines=str(lines), fingerprint=str(fingerprint))
        return None

    def _cut_short(
        self, place: Place, cited: Fingerprint, source: Source
    ) -> tuple[Lines, Lines] | None:
        """Return the section and its start, if the fingerprint is of that start alone."""
        if place.symbol and (sections := self._symbols(source).sections):
            for section in sections.named(place.symbol):
                if start := sections.cut_short(section, cited):
                    return section, start
        return None

    def _run_past(self, place: Place, cited: Fingerprint, source: Source) -> Lines | None:
        """Return the section, if the fingerprint is of it and of more, and all is as it was."""
        if place.symbol and (sections := self._symbols(source).sections):
            for section, same in product(sections.named(place.symbol), cited.verbatim_in(source)):
                if same.first == section.first and same.last > section.last:
                    return section
        return None

    def _read_cited(self, blob: str, syntax: Syntax) -> Source | None:
        data = contents_of(self.version.repo, blob)
        return None if data is None else Source(data, syntax)

    def _read(self, path: str, syntax: Syntax) -> Source | None:
        data = self.version.read(path)
        return None if data is None else Source(data, syntax)

    def _lines_of(self, source: Source, place: Place) -> Lines:
        if place.symbol:
            found = self._symbols(source).find(place.symbol)
            if len(found) == 1:
                return found[0]
            spans = ", ".join(f"{place.path}:{lines}" for lines in found[:5])
            raise InvalidError(
                f"{place.path} has {len(found) or 'no'} definitions of {place.symbol}.",
                f"Name its class too, or cite one of {spans}."
                if found
                else "Check the name, or cite its lines as PATH:FIRST-LAST.",
            )
        if place.lines and not 1 <= place.lines.first <= place.lines.last <= len(source.rows):
            size = "It is not text." if source.is_binary else f"It has {len(source.rows)} lines."
            raise InvalidError(f"{place.path} has no lines {place.lines}.", size)
        return place.lines or source.whole

    def _find_in_own_file(
        self, place: Place, cited: Fingerprint, source: Source, was: Lines
    ) -> tuple[Found | None, bool]:
        """Return what the cited file says of the code, and whether that settles it."""

        def work_out() -> tuple[str, Lines | None, bool]:
            found, is_certain = self._search_own_file(place, cited, source, was)
            return (found.freshness, found.lines, is_certain) if found else ("", None, is_certain)

        question = (place, str(cited), was, source.blob(self.version.repo.id_format))
        freshness, lines, is_certain = self._verdicts.get(question, work_out)
        found = Found(freshness, place.path, Lines(*lines) if lines else None)
        return found if freshness else None, is_certain

    def _search_own_file(
        self, place: Place, cited: Fingerprint, source: Source, was: Lines
    ) -> tuple[Found | None, bool]:
        if not cited.text.length:  # blank lines, which could be any
            return Found("fresh" if cited.is_at(source, was) else "changed", place.path, was), True
        defined = self._symbols(source).find(place.symbol) if place.symbol else []
        if defined:
            each = (*defined, *self._symbols(source).overloads(place.symbol))
            same = next((lines for lines in each if cited.is_at(source, lines)), None)
        else:
            same = locate.unchanged(source, cited, was.first)
        if same:
            # Cited blank lines above the code are no part of it.
            stayed = same.first >= was.first and cited.is_at(source, was) and same.last <= was.last
            if stayed:
                return Found("fresh", place.path, was), True
            return Found("fresh" if same.first == was.first else "moved", place.path, same), True
        if defined:
            nearest = min(defined, key=lambda lines: abs(lines.first - was.first))
            return Found("changed", place.path, nearest), True
        site = locate.site_of(source, cited, was.first)
        if site and locate.is_recognisable(site, cited):
            return Found("changed", place.path, site.lines), True
        if place.symbol:
            return None, False
        rest = Lines(was.first, min(was.last, len(source.rows)))
        lines = rest if rest.first <= rest.last else None
        if site:
            lines = site.lines
        return Found("changed", place.path, lines) if lines else None, False

    def _find_in_other_files(
        self, place: Place, anchor: Anchor, cited: Fingerprint, was: Lines
    ) -> Found | None:
        edited: list[tuple[int, Found]] = []
        own = self.source(place.path)
        left = locate.site_of(own, cited, was.first) if own and not place.symbol else None
        enough_context = max(min(len(cited.before) + len(cited.after), 4), 2)
        for path, source in self._other_files(place, anchor, cited):
            same = (
                was if source.is_blob(anchor.blob) else locate.unchanged(source, cited, was.first)
            )
            context = cited.context_at(source, same) if same else 0
            if same and left and left.lines and 0 < left.context <= context:
                continue  # a copy of the file, whose original was then edited
            if not source.is_blob(anchor.blob) and locate.is_commonplace(cited) and context < 2:
                same = None
            defined = self._symbols(source).find(place.symbol) if place.symbol else []
            if same and (not defined or any(cited.is_at(source, lines) for lines in defined)):
                return Found("moved", path, same)
            site = locate.site_of(source, cited, was.first)
            is_renamed = not own and site and site.context >= enough_context
            if site and (is_renamed or locate.is_recognisable(site, cited)):
                lines = defined[0] if len(defined) == 1 else site.lines
                if lines:
                    edited.append((site.kept + site.context, Found("changed", path, lines)))
        return max(edited, key=lambda each: each[0])[1] if edited else None

    def _find_whole_file(
        self, place: Place, anchor: Anchor, cited: Fingerprint, own: Source | None
    ) -> Found:
        def is_same(source: Source) -> bool:
            has_text = not source.is_binary and bool(cited.text.length or source is own)
            return has_text and cited.is_at(source, source.whole)

        if own:
            question = (place, str(cited), own.blob(self.version.repo.id_format))
            is_fresh = self._verdicts.get(question, lambda: is_same(own))
            return Found("fresh" if is_fresh else "changed", place.path)
        closest = 0, Found("missing")
        for path, source in self._other_files(place, anchor, cited):
            if (source.is_blob(anchor.blob) and source.data.strip()) or is_same(source):
                return Found("moved", path)
            kept = len({hint for _, hint in source.hints} & set(cited.sketch))
            if kept > closest[0] and locate.is_recognisable(locate.Site(None, kept, 0), cited):
                closest = kept, Found("changed", path)
        return closest[1]

    def _other_files(
        self, place: Place, anchor: Anchor, cited: Fingerprint
    ) -> Iterator[tuple[str, Source]]:
        """Yield the files that the code may have gone to, the likeliest first."""
        changed = self.version.changed_since(anchor.commit)
        folder, _, name = place.path.rpartition("/")
        syntax, suffix = syntax_of(name), suffix_of(name)

        def distance(path: str) -> tuple[bool, bool, bool]:
            other = path.rpartition("/")
            return other[2] != name, suffix_of(path) != suffix, other[0] != folder

        # A renamed file is among those that differ, whatever has become of the code's words.
        is_renamed = changed is not None and not self.source(place.path)
        needed = (len(set(cited.words)) + 1) // 2  # of its longest words, for a file to be read
        if is_renamed:
            needed = min(needed, 1)
        room = _SEARCHED_BYTES
        for path in sorted(self.version.paths if changed is None else changed, key=distance):
            is_foreign = syntax_of(path) != syntax and changed is None
            if path == place.path or is_foreign or path.endswith(_BACKUPS):
                continue
            if path not in self._words:
                source = self._source(path, syntax)
                self._words[path] = (source.words, len(source.data)) if source else (frozenset(), 0)
            words, size = self._words[path]
            may_hold = len(words.intersection(cited.words)) >= needed
            source = self._source(path, syntax) if may_hold else None
            if source and (changed is None or not self._was_there(anchor, path, source, cited)):
                yield path, source
            room -= size
            if room < 0:
                return

    def _was_there(self, anchor: Anchor, path: str, now: Source, cited: Fingerprint) -> bool:
        """Return whether the other file had a copy all along, and so is not where the code went."""
        own_path = Place.parse(anchor.id).path
        if not (other := self._earlier(anchor.commit, path, now.syntax)):
            return False
        if other.data == now.data:  # git lists a file that was only touched
            return True
        own = self._earlier(anchor.commit, own_path, now.syntax)
        # Unless it was cited uncommitted, in the middle of a move from there.
        return all(source and cited.verbatim_in(source) for source in (other, own))

    def _read_earlier(self, commit: str, path: str, syntax: Syntax) -> Source | None:
        data = Committed(self.version.repo, commit).read(path)
        return None if data is None else Source(data, syntax)


def _judge_rest(
    source: Source, cited: Fingerprint, was: Lines, section: Lines, start: Lines
) -> str:
    """Judge a section's end by the few lines that a fingerprint of its start has after it.

    Returns an empty string where they are too few to tell.
    """
    rest = source.hints_within(Lines(start.last + 1, section.last))
    now = tuple(hint for _, hint in source.hints[rest])
    if now[:CONTEXT] != cited.after[: len(now)]:
        return "changed"
    # The same line must follow it as before, or some of it may have been deleted.
    following = tuple(hint for _, hint in source.hints[rest.stop : rest.stop + 1])
    if len(now) >= CONTEXT or following != cited.after[len(now) : len(now) + 1]:
        return ""
    return "fresh" if section.first == was.first else "moved"
