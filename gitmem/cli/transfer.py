"""import and export."""

import sys
from collections import defaultdict
from pathlib import Path

import click

from gitmem import system
from gitmem.api import IMPORT_FORMATS
from gitmem.capture.agents import AGENTS
from gitmem.cli.common import json_option, open_store, warn_of_problems
from gitmem.cli.output import few, show, to_json, warn
from gitmem.errors import InvalidError
from gitmem.records.base import count


@click.command("import")
@click.argument("format", type=click.Choice([*IMPORT_FORMATS, *AGENTS]))
@click.argument("path", required=False)
@click.option("--namespace", default="", metavar="NAME", help="Keep apart files whose ids overlap.")
@click.option("--dry-run", is_flag=True, help="Report, but write nothing.")
@json_option
def import_records(
    format: str, path: str | None, namespace: str, dry_run: bool, as_json: bool
) -> None:
    """Import records, or an agent's past sessions. Twice changes nothing.

    For records, a PATH of - reads stdin. For an agent, PATH is a transcript or a folder of them;
    without it, this repository's are found in the agent's usual place.
    """
    if format in AGENTS:
        _import_transcripts(format, path, dry_run, as_json)
        return
    if path is None:
        raise click.UsageError("Missing argument 'PATH'.")
    source = sys.stdin.buffer.read() if path == "-" else path
    report = open_store().import_records(format, source, namespace=namespace, dry_run=dry_run)
    by_reason = defaultdict(list)
    for row in report.skipped:
        by_reason[row.reason].append(str(row.line))
    reasons = [
        f"{len(at):,} skipped: {reason} (line{'s' * (len(at) > 1)} {', '.join(few(at, 3))})"
        for reason, at in by_reason.items()
    ]
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {count(report.imported, 'record')}; "
        f"{report.updated:,} updated, {report.unchanged:,} unchanged, "
        f"{len(report.skipped):,} skipped.",
        *(f"  {reason}" for reason in few(reasons, 20)),
        *(f"  {number:,} {note}" for note, number in report.notes.items()),
    ]
    show(report, as_json, lines)
    faulty = next((row for row in report.skipped if not row.routine), None)
    if faulty and not report.imported + report.updated + report.unchanged:
        raise InvalidError(
            f"No row of {path} could be imported. Line {faulty.line}: {faulty.reason}",
            f"Check that the file is in the {format} format.",
        )


def _import_transcripts(agent: str, path: str | None, dry_run: bool, as_json: bool) -> None:
    report = open_store().import_transcripts(agent, path, dry_run=dry_run)
    notes = [
        *(f"{count(n, 'unreadable line')} skipped in {file}" for file, n in report.skipped.items()),
        *(f"{file} skipped: {why}" for file, why in report.refused.items()),
        *([f"{report.paused:,} left out: capture was paused then"] if report.paused else []),
        *([f"{report.purged:,} left out: they were purged"] if report.purged else []),
    ]
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {count(report.imported, 'trace')} from "
        f"{count(len(report.sessions), 'session')}; {report.updated:,} updated, "
        f"{report.unchanged:,} already here.",
        *(f"  {note}" for note in few(notes, 20)),
    ]
    show(report, as_json, lines)
    if report.sessions or report.paused or report.purged:
        return
    if path is None:
        warn(f"Found no {agent} transcripts for this repository. If they are elsewhere, name them.")
        return
    raise InvalidError(
        f"{path} holds no {agent} session{' from this repository' * Path(path).is_dir()}.",
        "Check the agent's name. A transcript that is named by itself may be from anywhere.",
    )


@click.command()
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
@click.option("--json", "as_json", is_flag=True, help="One JSON array instead of JSON lines.")
def export(output: Path | None, as_json: bool) -> None:
    """Write every record with its provenance, as JSON lines."""
    store = open_store()
    rows = store.export()
    lines = [to_json(list(rows))] if as_json else map(to_json, rows)
    if output:
        system.write_durably(output, "".join(f"{line}\n" for line in lines).encode())
    else:
        for line in lines:
            click.echo(line)
    warn_of_problems(store)
