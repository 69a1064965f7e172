"""A year of a team: builds such a store, and prints the tables of what it costs to use.

The full size has 5,000 sessions, 50,000 commits, 20,000 files and 100,000 records, from 20 clones.
The sources are repositories, whose files, commit messages and sessions (on the branch
entire/checkpoints/v1) are used, and issues as beads exports them. All that is built stays in
FOLDER, and a later run needs no sources.
"""

import argparse
from functools import cache, partial
from pathlib import Path

from gitmem.recall.semantic import model
from tests.benchmarks.speed.bench import isolate
from tests.benchmarks.year.building import build
from tests.benchmarks.year.figures import print_rows
from tests.benchmarks.year.material import material_in
from tests.benchmarks.year.measures import Measures

_SIZES = {0.1: "tenth", 1: "full"}


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.year", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("sources", type=Path, nargs="*", metavar="SOURCE")
    parser.add_argument("--scales", nargs="+", type=float, default=[*_SIZES], metavar="SHARE")
    parser.add_argument(
        "--only", nargs="*", choices=Measures.NAMES, help="with none, it only builds"
    )
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=21)
    parser.add_argument(
        "--model", type=Path, help="a folder with an embedding model, to measure too"
    )
    options = parser.parse_args()
    names = options.only
    if names is None:
        names = [name for name in Measures.NAMES if options.model or name != "embeddings"]
    if "embeddings" in names and not (options.model and model.is_installed()):
        parser.error("embeddings need --model, and gitmem's `semantic` extra")
    folder = options.folder.resolve()
    isolate(folder / "home")
    material = cache(partial(material_in, folder, options.sources))
    model_folder = str(options.model.resolve()) if options.model else ""
    sizes = {_SIZES.get(scale, f"{scale:g}"): scale for scale in sorted(options.scales)}
    for size, scale in sizes.items():
        build(folder / size, scale, material)
    for name in names:
        measures = (Measures(folder / s, material(), options.rounds, model_folder) for s in sizes)
        print_rows({s: [*getattr(each, name)()] for s, each in zip(sizes, measures, strict=True)})


if __name__ == "__main__":
    main()
