"""A short run of each scenario. `tests/faults/run` is the long one."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import ROOT

# Each with its scale, and the counts that show that the faults really happened.
SHORT = {
    "kills": (0.02, "  once it had changed a file", "  in syncs", "  in jobs", "  in the daemon"),
    "own-kills": (0.05, "kills that landed", "rewinds checked, and undone", "worktrees taken up"),
    "index-kills": (0.1, "  of a worker", "  of the finishing process"),
    "writers": (0.08, "commands"),
    "clones": (0.05, "connections dropped", "merge commits", "days between the furthest clocks"),
    "machines": (0.05, "exchanges that finished", "worktrees taken up", "private words planted"),
    "races": (0.1, "checkouts of gitmem/main", "runs of gitmem checkout", "rewinds", "purges"),
    "reviews": (0.05, "facts proposed", "acceptances", "syncs"),
    "gc": (0.05, "collections during writes"),
    "full-disk": (0.04, "commands refused"),
    "read-only": (0.08, "  refused", "reads answered"),
    "corrupt": (0.04, "damage to the record index", "damage to the queue", "damage to the ledger"),
    "hostile": (0.1, "files named as unreadable", "names that git forbids, refused"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the harness uses inotify and /proc")
@pytest.mark.parametrize("name", SHORT)
def test_nothing_is_lost_or_doubled(world, name):
    scale, *counted = SHORT[name]
    command = [sys.executable, "-m", "tests.faults", name, "--scale", str(scale), "--json"]
    env = os.environ | {"TMPDIR": str(world.root)}
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert report["findings"] == [] and result.returncode == 0
    for label in (*counted, "writes acknowledged"):
        assert report["counts"][label] > 0, label
