"""A disk that fills up, and a repository that cannot be written to."""

import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

from tests.faults.checker import check
from tests.faults.trial import READS, WRITES, Command
from tests.support import GITMEM

_PAGE = 4096
_GUARDED = ("", "objects", "refs", "logs", "gitmem", "gitmem/index", "gitmem/ledger")


def full_disk(trial):
    """Each command gets a random, small amount of room: on a tmpfs, or as a limit on files."""
    chance = trial.chance
    with small_disk(trial) as disk:
        clone, peer = _busy_pair(trial)
        for number in range(trial.times(180, least=12)):
            name = (*WRITES, "sync", "sync", "jobs", "read", "read")[number % 12]
            command, may_fail = _prepared(trial, name, clone, peer), name != "read"
            is_done = squeeze(trial, disk, clone, command, may_fail=may_fail).code == 0
            trial.counts["reads answered"] += is_done and name == "read"
            if not is_done and chance.random() < 0.5:  # with room again, nothing is in the way
                trial.do(clone, name)
        _recover(trial, clone, peer)


def squeeze(trial, disk, clone, command, *, may_fail=True):
    """Run the command with little room, and return its process."""
    chance = trial.chance
    if disk and chance.random() < 0.75:
        how, pages = "a full tmpfs", int(2 ** chance.uniform(0, 6)) - 1
        with _filled(disk, pages * _PAGE):
            (process := trial.start(clone, command)).wait()
    else:
        how, size = "a file size limit", int(2 ** chance.uniform(11, 18))
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        process = trial.start(clone, command, prepare=limit)
    trial.counts[f"commands under {how}"] += 1
    trial.counts["commands refused"] += not trial.finish(process, command, may_fail=may_fail)
    return process


def read_only(trial):
    """All or part of the git folder loses its write permission, or its disk becomes read-only."""
    with small_disk(trial) as disk:
        clone, peer = _busy_pair(trial)
        ways = [*(["mount"] if disk else []), *(_GUARDED if _modes_can_bind() else [])]
        assert ways, "root can neither mount a disk nor give up its rights here"
        for way in ways[: trial.times(len(ways), least=2)]:
            names = trial.chance.sample([*WRITES, "sync", "jobs"], trial.times(9, least=2))
            commands = [_prepared(trial, name, clone, peer) for name in names]
            clone.by_hand({"NOTES.md": str(len(trial.writes))})  # so the index is behind
            is_mount = way == "mount"
            with _remounted(disk) if is_mount else _unwritable(clone.path / ".git" / way):
                options = {} if is_mount else {"main": _without_roots_rights}
                for command in commands:
                    is_done = trial.do(clone, command, may_fail=True, **options)
                    trial.counts["commands that write"] += 1
                    trial.counts["  refused"] += not is_done
                for args in READS:
                    trial.counts["reads answered"] += trial.do(clone, Command("", args), **options)
            trial.counts["read-only mounts" if is_mount else "folders made unwritable"] += 1
            trial.do(clone, "remember")
        _recover(trial, clone, peer)


@contextmanager
def small_disk(trial):
    """The folder `disk`, if a tmpfs can be mounted on it. Otherwise None."""
    (disk := trial.root / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=48m", "gitmem-faults", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        yield None
        return
    try:
        yield disk
    finally:
        trial.wait_for_orphans()
        if trial.findings:
            shutil.copytree(disk, trial.root / "disk-copy", symlinks=True)
        subprocess.run(["umount", "--lazy", disk], check=True)


def _busy_pair(trial):
    clone, peer = trial.clone("disk/clone"), trial.clone("peer")
    trial.turn(clone)
    for name in ("remember", "jobs"):
        trial.do(clone, name)
    return clone, peer


def _prepared(trial, name, clone, peer):
    if name == "sync":
        trial.do(peer, "comment")
        trial.do(peer, "sync")
    elif name == "jobs":
        trial.turn(clone)
        trial.commit(clone)
    return trial.command(name, clone)


def _recover(trial, clone, peer):
    for args in (["jobs", "retry"], ["jobs", "run"]):
        trial.must(clone, *args)
    for name in WRITES:
        trial.do(clone, name)
    for each in (clone, peer):
        trial.do(each, "sync")
        each.git("gc", "-q", "--prune=now")
    check(trial, clone, peer)


@contextmanager
def _filled(disk, room):
    with (disk / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room)
    try:
        yield
    finally:
        (disk / "ballast").unlink()


@contextmanager
def _remounted(disk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["mount", "-o", "remount,rw", disk], check=True)


@contextmanager
def _unwritable(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def _dropping():
    """root ignores file modes unless it gives that right up."""
    return ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def _modes_can_bind():
    drop = _dropping()
    return not drop or (shutil.which(drop[0]) and not subprocess.call([*drop, "true"]))


def _without_roots_rights():
    command = [*_dropping(), *GITMEM, *sys.argv[1:]]
    os.execvp(command[0], command)
