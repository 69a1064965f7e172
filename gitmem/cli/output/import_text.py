"""The text that says what there is to import, and what an import did or would do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gitmem.display.layout import first_few, one_line, table
from gitmem.sessions.transcript_import import TranscriptReport
from gitmem.text.phrases import count
from gitmem.transfer.entire import FETCH_IT_ALL
from gitmem.transfer.entire.report import EntireReport

if TYPE_CHECKING:
    from gitmem.transfer.discovery import Found
    from gitmem.transfer.import_all import ImportAllReport, Step
    from gitmem.transfer.importers.batch import Change, ImportReport, Skipped

_NOUNS = {
    "rules": "rule file",
    "decisions": "decision record",
    "backlog": "Backlog.md file",
    "beads": "beads issue",
    "sessions": "past session",
    "deleted": "deleted file",
}
_OTHERS = {
    "curated": "curated files",
    "tombstones": "tombstones",
    "histories": "histories of proposals and deleted records",
}
_NAMED = 4  # sources in one row
_LISTED = 20  # withdrawals and reasons to skip, unless it is a dry run


def offer_lines(found: Sequence[Found]) -> list[str]:
    """Return a row for each kind of source with something new, and for each that is left out."""
    groups: dict[tuple[str, bool, str], list[Found]] = {}
    for each in (each for each in found if each.new):
        agent = each.name if each.kind == "sessions" else ""
        groups.setdefault((each.kind, each.private, agent), []).append(each)
    rows = [_row(group, sum(each.new for each in group)) for group in groups.values()]
    cautions = (one_line(f"  {each.caution}") for each in found if each.new and each.caution)
    return [*_indented(rows), *cautions, *_left_out_lines(found)]


def source_lines(report: ImportReport, *, dry_run: bool) -> list[str]:
    """Return the counts of one source's import, and then its details."""
    withdrawn = f"{report.withdrawn:,} withdrawn, " if report.withdrawn else ""
    return [
        f"{'Would import' if dry_run else 'Imported'} {count(report.imported, 'record')}; "
        f"{report.updated:,} updated, {withdrawn}{report.unchanged:,} unchanged, "
        f"{len(report.skipped):,} skipped.",
        *_detail_lines(report, dry_run=dry_run),
    ]


def report_lines(report: ImportAllReport, *, dry_run: bool) -> list[str]:
    """Return a row for each step with its counts, and then the details of each."""
    rows = [
        [*_row(step.sources, sum(each.count for each in step.sources)), _outcome(step)]
        for step in report.steps
    ]
    heading = "Would import:" if dry_run else "Imported:"
    if not rows:
        heading = "Found no rule files, decision records, trackers or past sessions to import."
    lines = [heading, *_indented(rows), *_left_out_lines(report.left_out)]
    for step, row in zip(report.steps, rows, strict=True):
        if isinstance(step.report, TranscriptReport):
            details = session_lines(step.report) if dry_run else []
            details += entire_lines(step.report)
        else:
            details = _detail_lines(step.report, dry_run=dry_run) if step.report else []
        if details:
            lines += ["", one_line(f"{row[1]}:"), *details]
    return lines


def session_lines(report: TranscriptReport) -> list[str]:
    """Return a row for each session that gains traces."""
    rows = [
        [session, gain.started[:10], count(gain.traces, "trace"), gain.prompt]
        for session, gain in report.changes.items()
    ]
    return table(rows, "  ")


def entire_lines(report: TranscriptReport) -> list[str]:
    """Return whose sessions came from Entire's branch, and what of it could not be read."""
    if not isinstance(report, EntireReport):
        return []
    lines = []
    if report.sessions:
        others = [f"{name} {number:,}" for name, number in report.teammates.most_common()]
        people = first_few([f"you {report.own:,}", *others], 8)
        lines.append(f"Sessions by person: {', '.join(people)}")
        lines.append(f"Commits whose trailers name them: {len(report.commits):,}")
    if report.known:
        lines.append(f"{count(report.known, 'session')} had nothing new")
    for word, reasons in (("left out", report.left_out), ("incomplete", report.incomplete)):
        for reason in dict.fromkeys(reasons.values()):
            folders = [folder for folder in reasons if reasons[folder] == reason]
            lines.append(f"{len(folders):,} {word}: {reason} ({', '.join(first_few(folders, 3))})")
    if any("not in this clone" in line for line in lines):
        lines.append(f"To get what a partial clone lacks: `{FETCH_IT_ALL}`")
    return [f"  {one_line(line)}" for line in lines]


def failure_lines(report: ImportAllReport) -> list[str]:
    return first_few([one_line(f"{name}: {why}") for name, why in report.failures.items()], 20)


def _detail_lines(report: ImportReport, *, dry_run: bool) -> list[str]:
    """Return the changes, what was skipped and the notes. A dry run shortens none of them."""
    changes = report.changes if dry_run else report.changes[:_LISTED]
    reasons = [*_skipped_lines(report.skipped, whole=dry_run)]
    lines = [line for change in changes for line in _change_lines(change)]
    if more := len(report.changes) - len(changes):
        lines.append(f"and {more:,} more that their files lack")
    lines += [
        *(f"{_OTHERS[name]}: {number:,}" for name, number in report.others.items()),
        *(reasons if dry_run else first_few(reasons, _LISTED)),
        *(f"{number:,} {note}" for note, number in report.notes.items()),
    ]
    return [f"  {line}".rstrip() for line in lines]


def _change_lines(change: Change) -> Iterator[str]:
    """Yield a line on the record, and below it its text, indented so that it can pass for none."""
    place = f"{change.file}:{change.line}" if change.line else change.file
    about = [
        place if change.file or not change.line else f"line {change.line}",
        change.status if change.action != "withdrawn" and change.status != "active" else "",
        f"changes {', '.join(change.fields)}" if change.fields else "",
        f"replaces {change.replaces}" if change.replaces else "",
        change.remark,
    ]
    said = "; ".join(filter(None, about))
    yield one_line(f"{change.action} {change.kind} {change.id}" + (f" ({said})" if said else ""))
    is_titled = change.title and not change.text.startswith(change.title.removesuffix("…"))
    texts = [change.title if is_titled else "", change.text, change.was and f"was: {change.was}"]
    yield from (f"    {row}" for text in texts if text for row in text.split("\n"))


def _skipped_lines(skipped: Sequence[Skipped], *, whole: bool) -> Iterator[str]:
    by_reason = defaultdict(list)
    for row in skipped:
        by_reason[row.reason].append(row)
    for reason, rows in by_reason.items():
        places = [row.place for row in rows]
        where = ", ".join(places if whole else first_few(places, 3))
        if not rows[0].file:
            where = f"line {where}" if len(rows) == 1 else f"lines {where}"
        yield one_line(f"{len(rows):,} skipped: {reason} ({where})")


def _row(sources: Sequence[Found], number: int) -> list[str]:
    first = sources[0]
    amount = count(number, _NOUNS[first.kind]) + ("" if first.is_complete else " or more")
    names = ", ".join(first_few([each.name for each in sources], _NAMED))
    return [amount, f"{names} (private)" if first.private else names]


def _outcome(step: Step) -> str:
    if not (report := step.report):
        return "failed"
    is_sessions = isinstance(report, TranscriptReport)
    parts = [count(report.imported, "new trace" if is_sessions else "new record")]
    others = {"updated": report.updated, "unchanged": report.unchanged}
    if not isinstance(report, TranscriptReport):
        others |= {"withdrawn": report.withdrawn, "skipped": len(report.skipped)}
    return ", ".join([*parts, *(f"{n:,} {word}" for word, n in others.items() if n)])


def _indented(rows: list[list[str]]) -> Iterator[str]:
    return (f"  {row}" for row in table(rows, whole=True))


def _left_out_lines(found: Sequence[Found]) -> Iterator[str]:
    return (
        one_line(f"  Left out: {each.name} {each.left_out}. {each.caution}".rstrip())
        for each in found
        if each.left_out
    )
