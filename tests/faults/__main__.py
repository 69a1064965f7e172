"""Runs scenarios, and prints what each did and found."""

import argparse
import json
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.faults import crowds, damage, disks, hostile, indexing, kills, own_work, races, reviews
from tests.faults.processes import adopt_orphans, import_everything
from tests.faults.trial import Trial, isolate

SCENARIOS = {
    "kills": kills.kills,
    "own-kills": own_work.kills,
    "index-kills": indexing.kills,
    "writers": crowds.writers,
    "clones": crowds.clones,
    "machines": own_work.machines,
    "reviews": reviews.reviews,
    "races": races.races,
    "gc": crowds.collections,
    "full-disk": disks.full_disk,
    "own-full-disk": own_work.full_disk,
    "read-only": disks.read_only,
    "corrupt": damage.corrupt,
    "hostile": hostile.hostile,
}


def main():
    parser = argparse.ArgumentParser(prog="tests/faults/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="0.1 does a tenth as much")
    parser.add_argument("--keep", action="store_true", help="keep the repositories of a clean run")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENARIOS.keys():
        parser.error(f"{unknown.pop()} is not one of {', '.join(SCENARIOS)}")
    folder = Path(tempfile.mkdtemp(prefix="gitmem-faults-")).resolve()
    isolate(folder)
    import_everything()
    adopt_orphans()
    failed = False
    for name in options.names or SCENARIOS:
        (folder / name).mkdir()
        trial, started = Trial(folder / name, options.seed, options.scale), time.monotonic()
        try:
            SCENARIOS[name](trial)
        except Exception:
            trial.found(f"the scenario could not go on: {traceback.format_exc()}")
        finally:
            trial.close()
        failed |= bool(trial.findings)
        if options.json:
            print(json.dumps({"name": name, "counts": trial.counts, "findings": trial.findings}))
        else:
            report(name, trial, time.monotonic() - started)
    if failed or options.keep:
        print(f"The repositories are in {folder}", file=sys.stderr)
    else:
        shutil.rmtree(folder)
    return int(failed)


def report(name, trial, seconds):
    print(f"\n{name} (seed {trial.seed}, {seconds:.0f} s)")
    for label, count in (*trial.counts.items(), ("faults found", len(trial.findings))):
        print(f"  {label:44}{count:>8,}")
    for finding in [*{finding[:60]: finding for finding in trial.findings}.values()][:20]:
        print(f"  FAULT {finding}")
    sys.stdout.flush()


if __name__ == "__main__":
    sys.exit(main())
