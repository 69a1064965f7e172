"""Memory, the growth of the branch, and checkpoints of a large working tree."""

import json
import random
import statistics
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gitmem
from tests.benchmarks.speed.bench import GITMEM, new_project
from tests.benchmarks.speed.transcripts import write_transcript
from tests.benchmarks.speed.wording import paragraph, sentence


@contextmanager
def watching_memory(bench):
    """Yield a list that gains the daemon's memory twenty times a second."""
    pid, seen, done = _daemon(bench), [], threading.Event()

    def watch():
        while not done.wait(0.05):
            seen.append(_memory_of(_family(pid)))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


def wait_for_chores(bench):
    """Wait until the daemon has had only its worker for longer than any chore is put off."""
    pid, busy_at = _daemon(bench), time.monotonic()
    while time.monotonic() < busy_at + 4:
        time.sleep(0.02)
        if len(_family(pid)) > 2:
            busy_at = time.monotonic()


def _daemon(bench):
    return json.loads(bench.run(GITMEM, "daemon", "status", "--json"))["pid"]


def _family(pid):
    """Return a process with all that descend from it. It needs Linux's /proc."""
    children = []
    with suppress(OSError):  # it has just ended
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            children += file.read_text().split()
    return [pid, *(each for child in children for each in _family(child))]


def _memory_of(family):
    """In MB, counting shared pages once."""
    reports = set()  # until it runs its program, a child has its parent's very memory and report
    for each in family:
        with suppress(OSError):  # it has just ended
            reports.add(Path(f"/proc/{each}/smaps_rollup").read_text())
    rows = (row for report in reports for row in report.split("\n"))
    return sum(int(row.split()[1]) for row in rows if row.startswith("Pss:")) / 1024


def growth(folder, writes):
    """Bytes on disk for each single write, after gitmem's own packing and after `git gc`."""
    bench, dice, tasks = new_project(folder / "growth"), random.Random(1), []
    with gitmem.open(bench.repo) as store:
        for _ in range(writes):
            choice = dice.random()
            if choice < 0.4:
                store.memories.remember(paragraph(dice, 2))
            elif choice < 0.7 or not tasks:
                tasks.append(store.tasks.create(sentence(dice, 7), objective=paragraph(dice, 3)).id)
            else:
                store.tasks.update(dice.choice(tasks[-50:]), next_action=sentence(dice, 10))
    bench.run(GITMEM, "jobs", "run")
    packed, loose = _objects(bench)
    bench.run("git", "gc", "--quiet", "--prune=now")
    bench.run("git", "fsck", "--strict")
    return packed / writes, loose, _objects(bench)[0] / writes


def checkpoint(folder, files, rounds):
    """The timing of `gitmem checkpoint` against `git status`, with five files changed."""
    bench = new_project(folder / "tree")
    paths = [bench.repo / f"src/{n % 50}/{n % 2000}/{n}.py" for n in range(files)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n")
    time.sleep(1)  # so that git can trust the files' times
    bench.run("git", "add", ".")
    bench.run("git", "-c", "gc.auto=0", "commit", "--quiet", "-m", "Many")
    bench.run("git", "gc", "--quiet")

    def step(number):
        for path in paths[:5]:
            path.write_text(f"value = {random.random()}\n")
        return bench.seconds(GITMEM, "checkpoint")

    return bench.timing(step, rounds, floor=("git", "status"))


def transcripts(folder, size):
    """The seconds and MB to import one of that size, and the share of a usual one that is kept."""
    bench, shares = new_project(folder / "transcripts"), []
    for seed in range(20):
        file = write_transcript(folder / "usual.jsonl", str(bench.repo), 620_000, seed=seed)
        before = _record_bytes(bench)
        bench.run(GITMEM, "import", "claude-code", file)
        shares.append((_record_bytes(bench) - before) / file.stat().st_size)
    file = write_transcript(folder / "large.jsonl", str(bench.repo), size, seed=-1)
    start = time.perf_counter()
    memory = bench.peak_memory(GITMEM, "import", "claude-code", file)
    file.unlink()
    return time.perf_counter() - start, memory, statistics.median(shares)


def _objects(bench):
    """The bytes of all that are in packs, with their indexes, or loose; and how many are loose."""
    files = [file for file in (bench.repo / ".git/objects").rglob("*") if file.is_file()]
    return sum(f.stat().st_size for f in files), sum(len(f.parent.name) == 2 for f in files)


def _record_bytes(bench):
    """The bytes of the shared records and the private ones."""
    listing = ("ls-tree", "-r", "-l")
    rows = bench.run("git", *listing, "gitmem/main").splitlines()
    if (private := bench.repo / ".git/gitmem/private.git").exists():
        rows += bench.run("git", "--git-dir", private, *listing, "gitmem/private").splitlines()
    return sum(int(row.split()[3]) for row in rows)
