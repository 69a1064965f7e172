"""The statistics as stacked bars, in percentages, so that they fit any width."""

import math
from collections.abc import Callable, Sequence
from datetime import date, timedelta

from gitmem.frozen import frozen
from gitmem.learn.stats.figures import Figures
from gitmem.learn.stats.gathering import Stats

_MAX_PERIODS = 30
_MAX_LABELS = 5
Series = tuple[str, str, Callable[[Figures], int]]  # its name, its tone and its value


@frozen
class Bar:
    """One period's bar. Its position and its sizes are percentages of the chart."""

    period: str
    left: float
    width: float
    parts: list[tuple[str, str, int, float, float]]  # name, tone, value, top and height
    label: str  # empty where there is no room


@frozen
class Chart:
    """A stacked bar chart, whose axis goes up to `ceiling`."""

    title: str
    legend: list[tuple[str, str]]
    bars: list[Bar]
    ceiling: int


def charts(stats: Stats) -> list[Chart]:
    """Return the charts that have anything to show."""

    def outcome(name: str, tone: str) -> Series:
        return name, tone, lambda f: f.outcomes[name]

    def effect(name: str, tone: str) -> Series:
        return name, tone, lambda f: f.effects[name]

    wanted: dict[str, list[Series]] = {
        "Episodes by outcome": [
            *(outcome("succeeded", "good"), outcome("partial", "wary"), outcome("failed", "bad")),
            *(outcome("abandoned", "busy"), outcome("unknown", "plain")),
        ],
        "Tool calls": [
            ("worked", "busy", lambda f: f.calls.total() - f.failures.total()),
            ("failed", "bad", lambda f: f.failures.total()),
        ],
        "Tokens that agents used": [("tokens", "busy", lambda f: sum(f.tokens or ()))],
        "Tokens of context given": [("tokens", "good", lambda f: f.context_tokens)],
        "Effects of memories": [
            *(effect("helped", "good"), effect("hurt", "bad"), effect("unknown", "plain"))
        ],
    }
    periods = [(name, stats.periods.get(name, Figures())) for name in _periods(stats)]
    made = (_chart(title, series, periods) for title, series in wanted.items())
    return [chart for chart in made if chart.ceiling]


def _periods(stats: Stats) -> list[str]:
    """Return the names of the latest periods, including the idle ones between them."""
    if not stats.periods:
        return []
    first = min(stats.periods)
    found = [max(stats.periods)]
    while found[0] > first and len(found) < _MAX_PERIODS:
        start = date.fromisoformat(f"{found[0]}-01"[:10])
        earlier = str(start - timedelta(7 if stats.by == "week" else 1))
        found.insert(0, earlier[: len(first)])
    return found


def _chart(title: str, series: Sequence[Series], periods: list[tuple[str, Figures]]) -> Chart:
    values = [[value(figures) for _, _, value in series] for _, figures in periods]
    ceiling = _round_up(max(map(sum, values), default=0))
    slot = 100 / max(len(periods), 4)
    label_every = math.ceil(len(periods) / _MAX_LABELS)
    bars = []
    for place, ((period, _), own) in enumerate(zip(periods, values, strict=True)):
        parts = []
        top = 100.0
        for (name, tone, _), value in zip(series, own, strict=True):
            height = 100 * value / ceiling if value else 0
            top -= height
            parts.append((name, tone, value, round(top, 2), round(height, 2)))
        label = ""
        if place % label_every == label_every // 2:
            label = period[5:] if len(period) > 7 else period
        left, width = round((place + 0.15) * slot, 2), round(0.7 * slot, 2)
        bars.append(Bar(period, left, width, parts, label))
    return Chart(title, [(name, tone) for name, tone, _ in series], bars, ceiling)


def _round_up(most: int) -> int:
    """Round up to a round number whose half is whole."""
    if not most:
        return 0
    scale = 10 ** (len(str(most)) - 1)
    return int(next(step * scale for step in (2, 4, 6, 8, 10) if step * scale >= most))
