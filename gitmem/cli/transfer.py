"""import and export."""

import sys
from collections import defaultdict
from pathlib import Path

import click

from gitmem import system
from gitmem.api import IMPORT_FORMATS
from gitmem.cli.common import json_option, open_store, warn_of_problems
from gitmem.cli.output import count, few, show, to_json
from gitmem.errors import InvalidError


@click.command("import")
@click.argument("format", type=click.Choice(IMPORT_FORMATS))
@click.argument("path")
@click.option("--namespace", default="", metavar="NAME", help="Keep apart files whose ids overlap.")
@click.option("--dry-run", is_flag=True, help="Report, but write nothing.")
@json_option
def import_records(format: str, path: str, namespace: str, dry_run: bool, as_json: bool) -> None:
    """Import records in one commit. Importing twice changes nothing.

    A PATH of - reads stdin.
    """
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
