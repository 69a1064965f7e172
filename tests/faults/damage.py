"""Corrupt index, queue and ledger files."""

from gitmem.errors import UnsupportedError
from gitmem.local.state import State
from tests.faults.checker import MARK, check
from tests.faults.trial import READS, WRITES, Command

_FILES = {
    "the record index": ("index/**/records.db",),
    "the search index": ("index/**/search/*",),
    "the other indexes": ("index/trace*.db", "index/cited-*"),
    "the queue": ("state.db",),
    "the ledger": ("ledger/??/*.jsonl",),
    "marks and notes": ("pending/*", "unlearned/*", "ledger/notes/*", "packets/*", "review/*"),
}


def corrupt(trial):
    """After each, commands must work or refuse plainly, and `doctor --fix` must mend the rest."""
    chance, clone = trial.chance, trial.clone("damaged")
    state = clone.state
    for name in WRITES:
        trial.do(clone, name)
    for number in range(trial.times(60, least=len(_FILES))):
        trial.turn(clone)
        for args in (["jobs", "run"], ["search", "note"], ["recall", "deploy", "--traces"]):
            trial.must(clone, *args)
        kind = [*_FILES][number % len(_FILES)]
        files = sorted(file for pattern in _FILES[kind] for file in state.glob(pattern))
        file = chance.choice([file for file in files if file.is_file() and file.stat().st_size])
        old = file.read_bytes()
        spoil = chance.choice(
            [_emptied, _cut, _overwritten, _zeroed, _flipped, _flipped, _extended]
        )
        file.write_bytes(new := spoil(old, chance))
        trial.counts[f"damage to {kind}"] += 1
        if kind == "the ledger":
            _forgive(trial, set(old.split(b"\n")) - set(new.split(b"\n")))
        before = len(trial.findings)
        reads = [*READS, ["recall", "deploy", "--traces"], ["jobs", "list"], ["episode", "list"]]
        commands = [Command("read", args) for args in reads]
        commands += [trial.command(name, clone) for name in ("remember", "comment", "hook", "jobs")]
        chance.shuffle(commands)
        for command in commands:
            trial.counts["commands afterwards"] += 1
            trial.counts["  refused"] += not trial.do(clone, command, may_fail=True)
        if kind == "the queue" and _passes_for_newer(file):
            file.unlink()  # as the refusal says to
            trial.counts["queues that passed for a newer format"] += 1
        trial.must(clone, "doctor", "--fix")
        for name in ("comment", "jobs", "read"):
            trial.do(clone, name)
        for place in range(before, len(trial.findings)):
            trial.findings[place] += f" ({file.name}, {spoil.__name__[1:]})"
    clone.git("gc", "-q", "--prune=now")
    check(trial, clone)


def _passes_for_newer(queue):
    try:
        State(queue.parent).cursors("")
    except UnsupportedError:
        return True
    return False


def _forgive(trial, lines):
    """A trace whose own bytes were destroyed cannot be asked for. Every other one still is."""
    gone = {mark.decode() for line in lines for mark in MARK.findall(line)}
    for write in trial.writes:
        if write.place == "ledger" and write.mark in gone and write.is_owed:
            write.is_owed = False
            trial.counts["traces that the damage itself destroyed"] += 1


def _emptied(data, chance):
    return b""


def _cut(data, chance):
    return data[: chance.randrange(len(data))]


def _overwritten(data, chance):
    return chance.randbytes(len(data))


def _zeroed(data, chance):
    start = chance.randrange(len(data)) // 512 * 512
    return data[:start] + bytes(len(data[start : start + 4096])) + data[start + 4096 :]


def _flipped(data, chance):
    """Bytes that are in use, since most of a small database is padding. Marks keep their digits."""
    changed = bytearray(data)
    spared = {at for found in MARK.finditer(data) for at in range(*found.span())}
    used = [at for at, byte in enumerate(data) if byte and at not in spared]
    for at in chance.sample(used, min(len(used), chance.choice([1, 10, 100]))):
        changed[at] ^= 1 << chance.randrange(8)
    return bytes(changed)


def _extended(data, chance):
    return data + chance.randbytes(chance.randrange(1, 5000))
