"""Runs each target under atheris in a process of its own, and prints what came of it."""

import argparse
import io
import os
import pkgutil
import re
import shutil
import sys
import tempfile
import traceback
from contextlib import redirect_stderr
from importlib import import_module
from pathlib import Path

from tests.fuzz.seeds import SEEDS, WORDS

_INSTRUMENTED = (
    *("gitmem.records", "gitmem.text", "gitmem.redaction", "gitmem.capture", "gitmem.sessions"),
    *("gitmem.installers", "gitmem.transfer.importers", "gitmem.store.scrub"),
    *("gitmem.checkpoints.own_work", "gitmem.checkpoints.rewind", "gitmem.git"),
    *("gitmem.transfer.entire", "gitmem.review.forges"),
)
_MOST_BYTES = 8192
_MOST_MEMORY = 1024  # MB
_HUNG = 60  # seconds for one input; the targets hold it to far less processor time


def main():
    parser = argparse.ArgumentParser(prog="tests/fuzz/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--inputs", type=int, default=-1, help="stop sooner, after this many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replay", type=Path, help="run one saved input, without atheris")
    options = parser.parse_args()
    if unknown := set(options.names) - SEEDS.keys():
        parser.error(f"{unknown.pop()} is not one of {', '.join(SEEDS)}")
    if options.replay:
        if len(options.names) != 1:
            parser.error("--replay needs the one target that the input is for")
        return replay(options.names[0], options.replay.read_bytes())
    _instrument()
    folder, failed = Path(tempfile.mkdtemp(prefix="gitmem-fuzz-")).resolve(), False
    print(f"{'target':14}{'inputs':>10}{'edges':>8}{'peak MB':>9}  result", flush=True)
    for name in options.names or SEEDS:
        (work := folder / name).mkdir()
        if not (child := os.fork()):
            _be_the_child(name, work, options)
        code = os.waitpid(child, 0)[1]
        said = (work / "log").read_text(errors="replace")
        inputs, edges, peak = (
            int([0, *re.findall(pattern, said)][-1])
            for pattern in (r"(?:units: |\n#)(\d+)", r"cov: (\d+)", r"(?:rss: |rss_mb: +)(\d+)")
        )
        is_faulty = bool(code) or any(work.glob("finding-*"))
        result = f"FAULT: see finding-* and log in {work}" if is_faulty else "no fault"
        print(f"{name:14}{inputs:>10,}{edges:>8,}{peak:>9,}  {result}", flush=True)
        failed |= is_faulty
    if not failed:
        shutil.rmtree(folder)
    return int(failed)


def _instrument():
    """Once, for every target's process to inherit, since it takes a while."""
    import atheris

    with atheris.instrument_imports(include=["gitmem"]), redirect_stderr(io.StringIO()):
        for name in _INSTRUMENTED:
            package = import_module(name)
            for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"{name}."):
                import_module(module.name)


def _be_the_child(name, work, options):
    try:
        log = os.open(work / "log", os.O_WRONLY | os.O_CREAT)
        for stream in (1, 2):
            os.dup2(log, stream)
        fuzz(name, work, options)  # libFuzzer ends the process
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def fuzz(name, work, options):
    import atheris

    from tests.fuzz.mutation import mutated

    target = _target(name, work)

    def noting_faults(data):
        """It goes on, and keeps the shortest input for each place that raises."""
        try:
            target(data)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            file = work / f"finding-{Path(last.filename).stem}-{last.lineno}"
            if not file.exists() or len(data) < file.stat().st_size:
                file.write_bytes(data)
                file.with_suffix(".txt").write_text(traceback.format_exc(), errors="replace")

    (corpus := work / "corpus").mkdir()
    for number, data in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(data)
    quoted = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    (work / "words").write_text("".join(f'"{word}"\n' for word in quoted))
    flags = {"max_total_time": options.seconds, "runs": options.inputs, "seed": options.seed}
    flags |= {"max_len": _MOST_BYTES, "timeout": _HUNG}
    flags |= {"rss_limit_mb": _MOST_MEMORY, "dict": work / "words", "print_final_stats": 1}
    flags |= {"artifact_prefix": work / "finding-"}
    atheris.Setup(
        [sys.argv[0], *(f"-{flag}={value}" for flag, value in flags.items()), str(corpus)],
        noting_faults,
        custom_mutator=lambda data, size, seed: mutated(data, size, seed, atheris.Mutate),
    )
    atheris.Fuzz()


def replay(name, data):
    with tempfile.TemporaryDirectory() as folder:
        _target(name, Path(folder).resolve())(data)
    print("no fault")


def _target(name, work):
    from tests.faults.trial import isolate
    from tests.fuzz.targets import Targets
    from tests.support import World

    isolate(work)
    os.chdir(work)
    return Targets(World(work)).named(name)


if __name__ == "__main__":
    sys.exit(main())
