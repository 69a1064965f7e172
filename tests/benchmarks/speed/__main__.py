"""Prints the tables of speed and size in docs/benchmarks.md. `tests/benchmarks/run` sets it up."""

import argparse
import random
import shutil
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from tests.benchmarks.speed import backlog, commands, footprint, formats, fresh_clone, stores
from tests.benchmarks.speed.bench import GITMEM, Bench, isolate, print_table
from tests.benchmarks.speed.wording import sentence

PARTS = ("commands", "backlog", "fresh", "memory", "growth", "checkpoint", "transcript", "formats")


def main():
    parser = argparse.ArgumentParser("tests/benchmarks/run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=31)
    parser.add_argument("--keep", type=Path, help="build the stores here, or use those that are")
    options = parser.parse_args()
    with nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as folder:
        options.folder, options.backlog = Path(folder).resolve(), shutil.which("backlog")
        isolate(options.folder / "home")
        for part in options.only:
            globals()[f"_{part}"](options)


def _store(options, size):
    bench = Bench(options.folder / f"store-{size}", options.rounds)
    if not bench.repo.exists():
        stores.build(bench, size)
    return bench


def _commands(options):
    found, syncs = {}, {}
    for size in options.sizes:
        bench = _store(options, size)
        try:
            found[size] = commands.measure(bench)
        finally:
            bench.use_daemon(False)
        syncs[size] = commands.one_record_sync(bench)
    for column, way in enumerate(("With the daemon", "Without")):
        rows = [
            [name, *(found[size][name][column] for size in found), f"{targets[column]} F"]
            for name, targets in commands.TARGETS.items()
        ]
        rows += [["`sync` of one record", *syncs.values(), ""]] * column
        print_table([way, *(f"{size:,} records" for size in found), "Target at 10,000"], rows)


def _backlog(options):
    if not options.backlog:
        print("\nBacklog.md is not on the PATH, so it is left out.")
        return
    found = backlog.compare(options.folder, options.backlog, 10_000, options.rounds)
    rows = (
        [name, f"{slow.seconds * 1000:,.0f} ms", fast, f"{slow.seconds / fast.seconds:.0f}"]
        for name, slow, fast in found
    )
    print_table(["10,000 tasks", "Backlog.md", "gitmem", "Times faster"], rows)


def _fresh(options):
    store, question = _store(options, 50_000).repo, sentence(random.Random(0), 6)
    seconds, floor, most = fresh_clone.first_answers(store, question)
    print(f"\nA fresh clone of 50,000: {seconds:.1f} s, {seconds / floor:.1f} times `git archive`")
    print(f"It takes {most:.0f} MB at most. Its first hook: {fresh_clone.first_hook(store)}")


def _memory(options):
    bench = _store(options, size := max(options.sizes))
    start = time.perf_counter()
    rebuild = bench.peak_memory(GITMEM, "reindex")
    print(f"\n`reindex` of {size:,}: {time.perf_counter() - start:.0f} s, {rebuild:.0f} MB at most")
    bench.use_daemon(True)
    try:
        with footprint.watching_memory(bench) as held:
            for call in commands.calls(bench).values():
                for command, stdin in map(call, range(10)):
                    bench.run(*command, stdin=stdin)
        print(f"The daemon with its children, while it serves: {max(held):.0f} MB at most")
    finally:
        bench.use_daemon(False)


def _growth(options):
    own, loose, collected = footprint.growth(options.folder, 10_000)
    print(f"\n10,000 writes: {own:,.0f} bytes each, with {loose:,} loose objects left")
    print(f"After `git gc --prune=now`: {collected:,.0f} bytes each")


def _checkpoint(options):
    ours, status = footprint.checkpoint(options.folder, 50_000, options.rounds)
    print(f"\n50,000 files: `checkpoint` {ours * 1000:.0f} ms, `git status` {status * 1000:.0f} ms")


def _formats(options):
    found = [
        formats.write_seconds(options.folder, options.rounds, with_daemon=each)
        for each in (True, False)
    ]
    rows = (
        [name, *(f"{way[name] * 1000:.0f} ms, {way[name] / way['the usual']:.2f}" for way in found)]
        for name in formats.FORMATS
    )
    print_table(["`remember`, in the format", "With the daemon", "Without"], rows)


def _transcript(options):
    seconds, memory, share = footprint.transcripts(options.folder, 200_000_000)
    print(f"\nA transcript of 200 MB: {seconds:.0f} s, {memory:.0f} MB at most")
    print(f"Of one of 620 KB, the records keep {share:.1%}")


if __name__ == "__main__":
    main()
