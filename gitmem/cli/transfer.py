"""import and export."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click

from gitmem import system
from gitmem.api import IMPORT_FORMATS
from gitmem.capture.agents import AGENTS
from gitmem.cli.common import json_option, open_store, warn_of_problems
from gitmem.cli.output import advise, few, show, to_json, warn
from gitmem.cli.progress import working
from gitmem.cli.stdin import read_stdin
from gitmem.errors import GitmemError, InvalidError
from gitmem.records.base import count

_OTHERS = {
    "curated": "curated files",
    "tombstones": "tombstones",
    "histories": "histories of proposals and deleted records",
}


@click.command("import")
@click.argument("format", type=click.Choice([*IMPORT_FORMATS, *AGENTS]))
@click.argument("path", required=False)
@click.option("--namespace", default="", metavar="NAME", help="Keep apart files whose ids overlap.")
@click.option("--dry-run", is_flag=True, help="Report, but write nothing.")
@click.option(
    "--apply-purges", is_flag=True, help="Let an export's tombstones erase records here, for good."
)
@json_option
def import_records(
    format: str, path: str | None, namespace: str, dry_run: bool, apply_purges: bool, as_json: bool
) -> None:
    """Import records, or an agent's past sessions. Twice changes nothing.

    For jsonl and beads, a PATH of - reads stdin. backlog takes a Backlog.md project, its folder or
    one file. markdown takes a file or a folder of notes, decision records or agents' rules.

    For an agent, PATH is a transcript or a folder of them; without it, this repository's are found
    in the agent's usual place.
    """
    if format in AGENTS:
        _import_transcripts(format, path, dry_run, as_json)
        return
    if path is None:
        raise click.UsageError("Missing argument 'PATH'.")
    source = read_stdin(0) if path == "-" else path
    report = open_store().import_records(
        format, source, namespace=namespace, dry_run=dry_run, apply_purges=apply_purges
    )
    by_reason = defaultdict(list)
    for row in report.skipped:
        by_reason[row.reason].append(row.place)
    has_files = format in ("backlog", "markdown")
    reasons = [
        f"{len(at):,} skipped: {reason} "
        f"({'' if has_files else 'lines ' if at[1:] else 'line '}{', '.join(few(at, 3))})"
        for reason, at in by_reason.items()
    ]
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {count(report.imported, 'record')}; "
        f"{report.updated:,} updated, {report.unchanged:,} unchanged, "
        f"{len(report.skipped):,} skipped.",
        *(f"  {_OTHERS[name]}: {number:,}" for name, number in report.others.items()),
        *(f"  {reason}" for reason in few(reasons, 20)),
        *(f"  {number:,} {note}" for note, number in report.notes.items()),
    ]
    show(report, as_json, lines)
    faulty = next((row for row in report.skipped if not row.routine), None)
    if report.imported + report.updated + report.unchanged + report.others.total():
        return
    if has_files and faulty:
        raise InvalidError(
            f"Nothing in {path} could be imported. {faulty.place}: {faulty.reason}",
            "Mend that, and import again.",
        )
    if has_files and not report.skipped:
        wanted = "backlog/ folder with tasks" if format == "backlog" else "markdown files"
        advise(f"{path} has no {wanted}. Name a folder that does.", as_json)
    if faulty:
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
@click.option(
    "--all", "whole", is_flag=True, help="Add the curated files, rejections and tombstones."
)
@click.option(
    "--agents-md",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Keep gitmem's block current in this file instead. Default: the top AGENTS.md.",
)
@click.option(
    "--budget",
    type=click.IntRange(1, 10**6),
    metavar="TOKENS",
    help="The block's size, from now on.",
)
@click.option("--check", is_flag=True, help="Write nothing; exit 1 unless the block is current.")
@click.option("--remove", is_flag=True, help="Take the block out.")
@click.option("--json", "as_json", is_flag=True, help="One JSON value instead of lines.")
def export(
    output: Path | None,
    whole: bool,
    agents_md: str | None,
    budget: int | None,
    check: bool,
    remove: bool,
    as_json: bool,
) -> None:
    """Write every record as JSON lines, or a block for AGENTS.md.

    Each record comes with its provenance. To move a store, use --all.
    """
    if agents_md is not None:
        if output or whole or (check and remove):
            raise click.UsageError("--agents-md takes --budget, and either --check or --remove.")
        _export_agents_md(agents_md, budget, check, remove, as_json)
        return
    if budget or check or remove:
        raise click.UsageError("--budget, --check and --remove go with --agents-md.")
    store = open_store()
    rows = map(to_json, store.export(all=whole))
    pieces = _as_array(rows) if as_json else (f"{row}\n" for row in rows)
    if output:
        _save(output, pieces)
    else:
        for piece in pieces:
            click.echo(piece, nl=False)
    warn_of_problems(store)
    if not whole and store.export_leaves_out():
        warn("This has only the records. --all adds the curated files, rejections and tombstones.")


def _as_array(rows: Iterator[str]) -> Iterator[str]:
    yield f"[{next(rows, '')}"
    yield from (f", {row}" for row in rows)
    yield "]\n"


def _save(path: Path, pieces: Iterable[str]) -> None:
    """Piece by piece. An earlier export stays until this one is whole."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file, working("Exporting", may_prompt=False):
            file.writelines(piece.encode() for piece in pieces)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        system.flush_folder(path.parent)
    except OSError as error:
        raise GitmemError(f"Cannot write {path}: {error.strerror}.", "Name another file.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _export_agents_md(
    file: str, budget: int | None, check: bool, remove: bool, as_json: bool
) -> None:
    done = open_store().export_agents_md(file or None, budget=budget, check=check, remove=remove)
    name = file or "AGENTS.md"
    memories = f"{len(done.memories):,} {'memory' if len(done.memories) == 1 else 'memories'}"
    held = f"{memories} and {count(len(done.tasks), 'ready task')}"
    held += f"; {done.omitted:,} more left out for space" * bool(done.omitted)
    if remove:
        said = f"Removed the block from {name}." if done.changed else f"{name} has no block."
    else:
        said = f"{done.action.title()} {name}: {held}." if done.changed else f"{name} is current."
    is_behind = check and done.changed
    show(done, as_json, [] if is_behind else [said])
    if is_behind:
        raise GitmemError(
            f"gitmem's block in {name} is {done.action}.",
            f"Run `gitmem export --agents-md{file and f' {shlex.quote(file)}'}`, and commit it.",
        )
