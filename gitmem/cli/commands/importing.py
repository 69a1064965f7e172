"""The import command."""

from pathlib import Path

import click

from gitmem.capture.agents import AGENTS
from gitmem.cli.common import json_option, open_store
from gitmem.cli.output import import_text
from gitmem.cli.output.printing import advise, show, warn
from gitmem.cli.stdin import open_stdin
from gitmem.display.layout import first_few
from gitmem.errors import InvalidError
from gitmem.text.phrases import count
from gitmem.transfer import entire
from gitmem.transfer.importers import FORMATS


@click.command("import")
@click.argument("format", type=click.Choice(["all", *FORMATS, "issues", entire.NAME, *AGENTS]))
@click.argument("path", required=False)
@click.option("--namespace", default="", metavar="NAME", help="Keep apart files whose ids overlap.")
@click.option("--dry-run", is_flag=True, help="List each change, but write nothing.")
@click.option(
    "--apply-purges", is_flag=True, help="Let an export's tombstones erase records here, for good."
)
@click.option(
    "--confidential", is_flag=True, help="Also import issues that not all readers may see."
)
@json_option
def import_records(
    format: str,
    path: str | None,
    namespace: str,
    dry_run: bool,
    apply_purges: bool,
    confidential: bool,
    as_json: bool,
) -> None:
    """Import records, or an agent's past sessions. Twice changes nothing.

    all takes no PATH. It finds this repository's rule files, decision records, trackers and past
    sessions, and imports each. Files that are not committed stay private.

    For jsonl and beads, a PATH of - reads stdin. backlog takes a Backlog.md project, its folder or
    one file. markdown takes a file or a folder of notes, decision records or agents' rules.

    issues makes tasks of a GitHub, GitLab or Gitea project's issues. PATH is the name of a git
    remote, by default origin.

    For an agent, PATH is a transcript or a folder of them; without it, this repository's are found
    in the agent's usual place. entire reads every agent's sessions from Entire's checkpoints, in
    this repository or in the one at PATH.
    """
    if confidential and format != "issues":
        raise click.UsageError("--confidential is only for `import issues`.")
    if format == "issues":
        _import_issues(path, namespace, confidential, dry_run, as_json)
        return
    if format == "all":
        if path is not None or namespace or apply_purges:
            raise click.UsageError("`import all` takes no PATH, --namespace or --apply-purges.")
        _import_all(dry_run, as_json)
        return
    if format in (entire.NAME, *AGENTS):
        _import_transcripts(format, path, dry_run, as_json)
        return
    if path is None:
        raise click.UsageError("Missing argument 'PATH'.")
    source = open_stdin() if path == "-" else path
    report = open_store().import_records(
        format, source, namespace=namespace, dry_run=dry_run, apply_purges=apply_purges
    )
    has_files = format in ("backlog", "markdown")
    show(report, as_json, import_text.source_lines(report, dry_run=dry_run))
    faulty = next((row for row in report.skipped if not row.routine), None)
    if report.total or report.changes:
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


def _import_all(dry_run: bool, as_json: bool) -> None:
    report = open_store().import_all(dry_run=dry_run)
    show(report, as_json, import_text.report_lines(report, dry_run=dry_run))
    if failures := import_text.failure_lines(report):
        raise InvalidError(
            "\n  ".join(["These could not be imported:", *failures]),
            "The rest is not affected. Mend them, and run `gitmem import all` again.",
        )


def _import_issues(
    remote: str | None, namespace: str, confidential: bool, dry_run: bool, as_json: bool
) -> None:
    report = open_store().import_issues(
        remote, namespace=namespace, confidential=confidential, dry_run=dry_run
    )
    show(report, as_json, import_text.source_lines(report, dry_run=dry_run))


def _import_transcripts(agent: str, path: str | None, dry_run: bool, as_json: bool) -> None:
    report = open_store().import_transcripts(agent, path, dry_run=dry_run)
    notes = [
        *(f"{count(n, 'unreadable line')} skipped in {file}" for file, n in report.skipped.items()),
        *(f"{file}: {why}" for file, why in report.skipped_reasons.items()),
        *(f"{file} skipped: {why}" for file, why in report.refused.items()),
    ]
    if report.paused:
        notes.append(f"{report.paused:,} left out: capture was paused then")
    if report.purged:
        notes.append(f"{report.purged:,} left out: they were purged")
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {count(report.imported, 'trace')} from "
        f"{count(len(report.sessions), 'session')}; {report.updated:,} updated, "
        f"{report.unchanged:,} already here.",
        *(import_text.session_lines(report) if dry_run else ()),
        *import_text.entire_lines(report),
        *(f"  {note}" for note in first_few(notes, 20)),
    ]
    show(report, as_json, lines)
    if report.sessions or report.paused or report.purged or agent == entire.NAME:
        return
    if path is None:
        warn(f"Found no {agent} transcripts for this repository. If they are elsewhere, name them.")
        return
    if why := report.refused.get(str(Path(path))):
        raise InvalidError(f"{path} holds no {agent} session that can be read: {why}")
    origin = " from this repository" if Path(path).is_dir() else ""
    raise InvalidError(
        f"{path} holds no {agent} session{origin}.",
        "Check the agent's name. A transcript that is named by itself may be from anywhere.",
    )
