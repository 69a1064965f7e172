"""The kinds of figure in the tables. Each has a `ratio`, which its target and its growth go by."""

from typing import NamedTuple

from tests.benchmarks.speed.bench import Timing, print_table


class Share(NamedTuple):
    seconds: float
    other: float

    @property
    def ratio(self):
        return self.seconds / self.other

    def __str__(self):
        return f"{self.seconds * 1000:,.0f} ms to {self.other * 1000:,.0f}, {self.ratio:.1f} times"


class Megabytes(NamedTuple):
    ratio: float

    def __str__(self):
        return f"{self.ratio:.0f} MB"


class Row(NamedTuple):
    name: str
    figure: object
    target: float | None = None
    most_growth: float | None = None  # from a tenth of the size


_UNITS = {Timing: "F", Share: "times", Megabytes: "MB"}


def print_rows(by_size):
    """Print one measure's rows at each size, with their growth from the first size to the last."""
    head, rows = ["", *by_size, "Target"], []
    for same in zip(*by_size.values(), strict=True):
        first, last = same[0], same[-1]
        target = f"{last.target:g} {_UNITS[type(last.figure)]}" if last.target else ""
        rows.append([last.name, *(row.figure for row in same), target])
        if len(by_size) > 1:
            growth = f"{last.figure.ratio / first.figure.ratio:.1f}" if last.most_growth else ""
            rows[-1] += [growth, last.most_growth or ""]
    print_table(head + ["Growth", "At most"] * (len(by_size) > 1), rows)
