"""What a write costs in each repository format. It needs git 2.45 or later."""

import random
import statistics

from tests.benchmarks.speed.bench import GITMEM, new_project
from tests.benchmarks.speed.wording import sentence

_REFTABLE, _SHA256 = "--ref-format=reftable", "--object-format=sha256"
FORMATS = {
    "the usual": (),
    "reftable": (_REFTABLE,),
    "SHA-256": (_SHA256,),
    "both": (_REFTABLE, _SHA256),
}


def write_seconds(folder, rounds, *, with_daemon):
    """Return the median time of `remember` by format. The formats take turns."""
    dice = random.Random(0)
    benches = {name: new_project(folder / name, options=each) for name, each in FORMATS.items()}
    try:
        for bench in benches.values():
            bench.use_daemon(with_daemon, pause=1)
        times = [
            [each.seconds(GITMEM, "remember", sentence(dice, 9)) for each in benches.values()]
            for _ in range(rounds + 1)
        ]
    finally:
        for bench in benches.values():
            bench.use_daemon(False)
    return dict(zip(benches, map(statistics.median, zip(*times[1:], strict=True)), strict=True))
