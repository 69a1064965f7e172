"""The stats command."""

from collections.abc import Iterator

import click

from gitmem.capture.agents import AGENTS
from gitmem.cli.common import json_option, open_store
from gitmem.cli.output.printing import advise, show
from gitmem.display.layout import section, table
from gitmem.display.styled import as_heading
from gitmem.learn.stats.figures import Figures
from gitmem.learn.stats.gathering import PERIODS, Stats
from gitmem.records.schema import Data
from gitmem.store.effects import CAVEAT

_COLUMNS = (
    *("sessions", "episodes", "succeeded", "failed"),
    *("tools failing", "commands failing", "tokens", "context"),
)
_MOST_PERIODS = 12
_MOST_TOOLS = 5


@click.command()
@click.option("--agent", type=click.Choice(AGENTS), help="Only this agent's work.")
@click.option("--since", default="", metavar="TIME", help="From then.")
@click.option("--until", default="", metavar="TIME", help="Up to then.")
@click.option("--by", type=click.Choice(PERIODS), default="week", help="The period. Default: week.")
@json_option
def stats(agent: str | None, since: str, until: str, by: str, as_json: bool) -> None:
    """Show failure rates, outcomes, tokens, and the health of memory and jobs."""
    found = open_store().stats(agent=agent or "", since=since, until=until, by=by)
    show(found, as_json, () if as_json else _lines(found))
    if not found.agents:
        how = "`gitmem init --agent NAME` starts to capture an agent's work."
        advise(
            "Without --agent, --since and --until, all is counted."
            if agent or since or until
            else how,
            as_json,
        )


def _lines(found: Stats) -> Iterator[str]:
    periods = [(f"{found.by} {name}", row) for name, row in sorted(found.periods.items())]
    groups = [("all", found.total), *sorted(found.agents.items()), *periods[-_MOST_PERIODS:]]
    rows = [
        ["", *map(as_heading, _COLUMNS)],
        *([name, *_cells(figures)] for name, figures in groups),
    ]
    if found.agents:
        yield from table(rows, whole=True)
    else:
        yield "No agent's work is captured for that period."
    total = found.total.to_json()
    memory, jobs = found.memory, found.jobs
    tools = sorted(total["tools"]["by_tool"].items(), key=lambda item: -item[1]["failures"])
    failing = [[name, _rate(each)] for name, each in tools[:_MOST_TOOLS] if each["failures"]]
    yield from section("Outcomes", [_listed(total["outcomes"])])
    yield from section("Tools that fail most", table(failing))
    yield from section("Tokens", [_listed(total["tokens"] or {})])
    yield from section("Context given", [_listed(total["context"])])
    health = ("learned", "model_written", "stale", "doubted", "unused")
    notes = _listed({name.replace("_", "-"): memory[name] for name in health})
    believed = f"{memory['believed']:,} believed"
    yield from section(
        "Memory, now",
        [
            f"{believed}: {notes}" if notes else believed,
            f"Observations: {memory['observations']:,}; summaries: {memory['summaries']:,}",
            f"Skills: {_listed(memory['skills'])}" if memory["skills"] else "",
        ],
    )
    effects = _listed(total["effects"])
    yield from section("Effects of memories", [effects, CAVEAT] if effects else [])
    kinds = [[kind, _listed(counts)] for kind, counts in sorted(jobs["by_kind"].items())]
    more = {
        "waiting to be tried again": jobs["retrying"],
        "model calls today": jobs["model_calls_today"],
    }
    yield from section("Jobs, now", [*table(kinds), _listed(more)])


def _cells(figures: Figures) -> list[str]:
    data = figures.to_json()
    outcomes = (data["outcomes"][name] for name in ("succeeded", "failed"))
    return [
        *(f"{number:,}" for number in (data["sessions"], data["episodes"], *outcomes)),
        _rate(data["tools"]),
        _rate(data["commands"]),
        f"{data['tokens']['total']:,}" if data["tokens"] else "-",
        f"{data['context']['tokens']:,}",
    ]


def _rate(data: Data) -> str:
    return f"{data['failure_rate']:.0%} of {data['calls']:,}" if data["calls"] else "-"


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
