"""The days that a query names, in English or as ISO dates."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from gitmem.text import times

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_COUNT = rf"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)"
_CALENDAR = (
    rf"{_YEAR}-(?P<month>[01][0-9])(?:-(?P<day>[0-3][0-9]))?(?![-t0-9]| [0-9]+:)",  # not a log's
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}\b(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"(?:in|of|during|since|last|early|late|mid) {_MONTH}",
    rf"(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}",
)
_RANGE = r"\b(?:between|from) (.{3,30}?) (?:and|to|until) (.{3,30})"


class Period(NamedTuple):
    """A range of days. With `any_year`, the query named no year, so any year's will do."""

    first: date
    last: date
    any_year: bool = False
    wording: str = ""  # by which the query names it

    def nearness(self, timestamp: str) -> float:
        """Return 1 for a time within the period, falling to 0 away from it.

        It falls more slowly afterwards, since what happened is often written down some days later.
        """
        day = date.fromisoformat(timestamp[:10])
        first = self.first
        if self.any_year:
            first = _in_year(first, day.year)
        length, since = (self.last - self.first).days, (day - first).days
        gap = -4 * since if since < 0 else max(since - length, 0)
        return max(1 - gap / 14, 0) * (0.5 if length > 100 else 1)


def period_in(text: str, today: date) -> Period | None:
    """Return the first period that the text names, if it names one."""
    text = text.lower()
    if not re.search(r"[0-9]|day|week|month|year|night|morn|" + _MONTH, text):
        return None  # without compiling the patterns below
    ranges = (_between(start, rest, today) for start, rest in re.findall(_RANGE, text))
    return next(filter(None, ranges), None) or _single(text, today)


def _between(start: str, rest: str, today: date) -> Period | None:
    """Return the days from the date that is `start` to the one with which `rest` begins."""
    last = _single(rest, today)
    if not last or not rest.startswith(last.wording):
        return None
    first = _single(start, today)
    if first and first.any_year:
        first = _single(start, last.last)
    if not first or first.wording != start or first.first > last.last:
        return None
    any_year = first.any_year and last.any_year and first.first.year == last.last.year
    return Period(first.first, last.last, any_year, f"{start} {last.wording}")


def _single(text: str, today: date) -> Period | None:
    """Return the period that the text names by one date or one span of time."""
    forms: list[tuple[str, Callable[[dict[str, str], date], Period]]] = [
        *((form, _on_the_calendar) for form in _CALENDAR),
        (r"(?P<word>today|this morning|yesterday|last night)", _today_or_yesterday),
        (rf"(?:last|on) (?P<word>{'|'.join(_WEEKDAYS)})", _weekday),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s", _recent),
        (rf"(?P<word>this|last|past) {_UNIT}", _whole_unit),
        (r"(?P<duration>[0-9]{1,3}(?:d|w|mo|y)) ago", _duration_ago),
        (r"(?:last|past|since) (?P<duration>[0-9]{1,3}(?:d|w|mo|y))", _since_duration),
    ]
    for form, read in forms:
        if found := re.search(rf"\b{form}\b", text):
            groups = {key: value for key, value in found.groupdict().items() if value}
            with suppress(ValueError, OverflowError):  # such as the 31st of June
                return read(groups, today)._replace(wording=found[0])
    return None


def _on_the_calendar(groups: dict[str, str], today: date) -> Period:
    year, name = int(groups.get("year", today.year)), groups.get("month")
    if not name:
        return Period(date(year, 1, 1), date(year, 12, 31))
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    first = date(year, month, int(groups.get("day", 1)))
    if "year" not in groups and first > today:
        first = _in_year(first, year - 1)
    last = first if "day" in groups else first.replace(day=monthrange(first.year, month)[1])
    return Period(first, last, "year" not in groups)


def _in_year(day: date, year: int) -> date:
    return date(year, day.month, min(day.day, monthrange(year, day.month)[1]))


def _today_or_yesterday(groups: dict[str, str], today: date) -> Period:
    day = today - timedelta(1) if groups["word"] in ("yesterday", "last night") else today
    return Period(day, day)


def _weekday(groups: dict[str, str], today: date) -> Period:
    day = today - timedelta((today.weekday() - _WEEKDAYS.index(groups["word"])) % 7 or 7)
    return Period(day, day)


def _ago(groups: dict[str, str], today: date) -> Period:
    day, slack = today - timedelta(_days(groups)), timedelta(_DAYS_IN[groups["unit"]] // 2)
    return Period(day - slack, day + slack)


def _recent(groups: dict[str, str], today: date) -> Period:
    return Period(today - timedelta(_days(groups)), today)


def _duration_ago(groups: dict[str, str], today: date) -> Period:
    day = _since_duration(groups, today).first
    return Period(day, day)


def _since_duration(groups: dict[str, str], today: date) -> Period:
    start, _ = times.span_of(groups["duration"], f"{today}T00:00:00.000Z")
    return Period(date.fromisoformat(start[:10]), today)


def _whole_unit(groups: dict[str, str], today: date) -> Period:
    def start(day: date) -> date:
        starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
        return (starts | {"year": day.replace(month=1, day=1)}).get(groups["unit"], day)

    if groups["word"] == "this":
        return Period(start(today), today)
    if groups["word"] == "past":
        return _recent(groups, today)
    last = start(today) - timedelta(1)
    return Period(start(last), last)


def _days(groups: dict[str, str]) -> int:
    count = groups.get("count", "a")
    return (int(count) if count.isdigit() else _COUNTS.index(count) or 1) * _DAYS_IN[groups["unit"]]
