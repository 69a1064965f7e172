"""Which commands are tests, builds or lints, and whether they passed."""

import re
from typing import NamedTuple

from gitmem.capture.episodes import shell
from gitmem.capture.episodes.shell import Step
from gitmem.records.trace import Trace

# Programs that do one job, by family. A run of all of a family's tests covers any part of them.
_TOOLS = {
    "test": {
        "python": "pytest py.test unittest tox nox nosetests",
        "node": "jest vitest mocha ava karma playwright cypress",
        "ruby": "rspec",
        "php": "phpunit pest",
        "native": "ctest bats",
    },
    "build": {
        "node": "tsc webpack",
        "native": "gcc g++ clang clang++ cc rustc javac ninja msbuild",
    },
    "lint": {"": "ruff mypy pyright flake8 pylint eslint biome golangci-lint shellcheck rubocop"},
}
_BY_PROGRAM = {
    name: (category, family or name)
    for category, families in _TOOLS.items()
    for family, names in families.items()
    for name in names.split()
}
# Programs whose first word says what they do. An empty family may run anything.
_DRIVERS = {
    **dict.fromkeys(("npm", "yarn", "pnpm", "bun", "deno", "vite", "next", "ng", "turbo"), "node"),
    **dict.fromkeys(("make", "gmake", "just", "task", "mage", "bazel"), ""),
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew", "sbt", "lein"), "jvm"),
    **dict.fromkeys(("rake", "rails"), "ruby"),
    **dict.fromkeys(("uv", "poetry", "hatch", "manage.py", "setup.py"), "python"),
    **{name: name for name in ("cargo", "go", "dotnet", "swift", "mix", "zig", "stack", "cabal")},
    **{name: name for name in ("flutter", "dart", "docker", "composer", "cmake", "meson")},
}
_INTERPRETERS = r"python[0-9.]*|py|node|tsx|ts-node|ruby|perl|php|(?:ba|z|da)?sh"
_PURPOSES = (
    ("lint", r"lint|clippy|vet|typecheck|types|fmt|format"),
    ("test", r"(?:run|unit|self)?tests?|specs?|checks?|verify|validate|ci|e2e|smoke|nextest"),
    ("build", r"build|compile|assemble|package|all"),
)
_ONLY_ASKS = frozenset(
    ("--version", "--help", "-h", "--collect-only", "--co", "--list", "--dry-run")
)
_FILTERS = frozenset(("-k", "-t", "-m", "-run", "-g", "--grep", "--filter", "--tests", "--package"))
_EVERYTHING = frozenset((".", "...", "./...", "test", "tests", "spec", "src", "discover", "run"))

_COUNT = r"(?<![0-9])[1-9][0-9]{0,6}"
_FAILED = re.compile(
    rf"(?m){_COUNT} (?:failed|failing|failures?|errors?)\b|^(?:--- )?FAIL(?:ED)?\b|^not ok "
    r"|test result: FAILED|BUILD FAIL|^error(?:\[E[0-9]+\])?:|error TS[0-9]|\*\*\* \[|^Traceback "
    rf"|npm (?:ERR!|error)|(?:fail|Failures:|Failed:) {{1,8}}{_COUNT}"
)
_PASSED = re.compile(
    rf"(?m){_COUNT} (?:passed|passing)\b|^(?:OK|PASS|ok)\b|test result: ok|BUILD SUCCESS"
    r"|Finished `?(?:dev|release)|fail 0$|\b0 failures|All checks passed|Success: no issues"
    r"|[Cc]ompiled successfully|built in [0-9]"
)
_NEVER_RAN = re.compile(
    r"command not found|Missing script|No rule to make target .(?:test|check|build)|can't open file"
    r"|No module named '?(?:pytest|tox|mypy|ruff)\b|no tests ran"
)
_NOT_RUNNABLE = (126, 127)


class Check(NamedTuple):
    category: str  # test, build or lint
    family: str
    targets: frozenset[str]  # none for a run of everything
    folder: str = ""
    passed: bool = False

    def covers(self, earlier: "Check") -> bool:
        """Whether this run included all that the earlier one ran."""
        if self.folder and earlier.folder and self.folder != earlier.folder:
            return False
        if (self.category, earlier.category) == ("test", "build"):  # tests build what they run
            return self.family == earlier.family
        if self.category != earlier.category or self.family not in ("", earlier.family):
            return False
        if not self.targets:
            return True
        return bool(earlier.targets) and all(
            t.startswith(tuple(self.targets)) for t in earlier.targets
        )


def checks_in(trace: Trace) -> list[Check]:
    """The checks that a command ran, where their result can be told."""
    if not trace.command or trace.status == "interrupted" or trace.exit_code in _NOT_RUNNABLE:
        return []
    steps, folder, found = shell.steps(trace.command), "", []
    for place, step in enumerate(steps):
        if step.words[0] == "cd":
            folder = step.words[-1].rstrip("/").rpartition("/")[2]
        elif check := _recognise(step.words):
            found.append((place, check._replace(folder=folder)))
    if not found:
        return []
    printed = False if _FAILED.search(trace.output) else _PASSED.search(trace.output) and True
    if trace.exit_code != 0 and printed is None and _NEVER_RAN.search(trace.output):
        return []
    code = 1 if trace.exit_code is None and trace.status == "error" else trace.exit_code
    results = []
    for place, check in found:
        passed = printed
        if code is not None and _sets_status(steps[place:], "pipefail" in trace.command):
            # After `tests && git push`, a failure may be either one's.
            passed = code == 0 or (place < len(steps) - 1 and printed is True)
        if passed or (passed is False and place == found[-1][0]):
            results.append(check._replace(passed=passed))
    return results


def _sets_status(rest: list[Step], pipefail: bool) -> bool:
    """Whether the first step's failure would be the whole line's. `tests | tail` hides it."""
    carrying = ("", "&&", "|") if pipefail else ("", "&&")
    return rest[0].before != "||" and all(step.after in carrying for step in rest)


def _recognise(words: list[str]) -> Check | None:
    if not _ONLY_ASKS.isdisjoint(words):
        return None
    interpreted = re.fullmatch(_INTERPRETERS, shell.program(words))
    if interpreted and "--test" in words:
        return Check("test", "node", _targets(words[1:]))
    if interpreted or words[0] == "-m":
        options = next((n for n, w in enumerate(words[1:], 1) if not w.startswith("-")), 0)
        if not options or not {"-c", "-e"}.isdisjoint(words[:options]):
            return None
        words = words[options:]
    name, arguments = shell.program(words), words[1:]
    if name in _DRIVERS:
        return _driven(name, arguments)
    if name in _BY_PROGRAM:
        idle = {"install", "format", "codegen", "open"}.intersection(arguments[:1])
        return None if idle else Check(*_BY_PROGRAM[name], _targets(arguments))
    if not interpreted and "/" not in words[0]:
        return None
    if re.fullmatch(r"test_.*\.py|.*_test\.py", name):
        return Check("test", "python", frozenset([words[0].removeprefix("./")]))
    folder = words[0].rpartition("/")[0].rpartition("/")[2] if name.startswith("run") else ""
    if category := _purpose(f"{folder} {name}"):
        family = name if re.search(r"\.(?!sh$)\w+$", name) else ""
        return Check(category, family, _targets(arguments))
    return None


def _driven(name: str, arguments: list[str]) -> Check | None:
    family = _DRIVERS[name]
    plain = [word for word in arguments if not word.startswith("-") and "=" not in word]
    plain = [
        word for word in plain if word not in ("run", "run-script", "clean") and not word.isdigit()
    ]
    if "--build" in arguments or (
        name in ("make", "gmake") and not plain and "clean" not in arguments
    ):
        return Check("build", family, frozenset())
    if plain and family == "node" and plain[0] in _BY_PROGRAM:
        return _recognise(arguments[arguments.index(plain[0]) :])
    # Only make and its like take folders before the goal; `npm install test-utils` is no test.
    for goal in plain if family in ("", "jvm") else plain[:1]:
        if category := "build" if (name, goal) == ("cargo", "check") else _purpose(goal):
            rest = arguments[arguments.index(goal) + 1 :]
            targets = _targets(rest, bare=name == "cargo")
            variant = [goal] if category == "test" and re.search(r"\w[:_-]\w", goal) else []
            return Check(category, family, targets.union(variant))
    return None


def _purpose(name: str) -> str:
    parts = re.split(r"[^a-z0-9]+", name.lower())
    return next((c for c, form in _PURPOSES if any(re.fullmatch(form, p) for p in parts)), "")


def _targets(arguments: list[str], bare: bool = False) -> frozenset[str]:
    """The arguments that narrow a run to some files or names."""
    found = set()
    for option, word in zip(["", *arguments], arguments, strict=False):
        target = word.removeprefix("./").rstrip("/").removesuffix("/...")
        if word.partition("=")[0] in _FILTERS and "=" in word:
            found.add(word)
        elif word.startswith("-") or target in _EVERYTHING or not target:
            continue
        elif bare or option in _FILTERS or re.search(r"/|::|\.\w+$|[Tt]est", word):
            found.add(target)
    return frozenset(found)
