"""Reading the refs of a reftable repository, which only the git program can do.

Agent hooks come here, so it uses `os` alone. git rewrites `tables.list` at each change of a ref,
so an answer is kept for as long as that file stays the same.
"""

import os

from gitmem.errors import GitError
from gitmem.git.quick_status import run_quietly

TABLES = "reftable/tables.list"
_MOST_KEPT = 1000

_answers: dict[tuple[str, ...], tuple[object, str]] = {}


def is_used(common_dir: str | os.PathLike[str]) -> bool:
    """Return whether the refs are not in files. git then puts a file where their folder was."""
    return os.path.isfile(os.path.join(common_dir, "refs", "heads"))


def read_ref(git_dir: str, common_dir: str, name: str) -> str | None:
    found, commit = _resolve(git_dir, common_dir, name)
    return commit if found == name else None  # git would also take a tag of that name


def read_head(git_dir: str, common_dir: str) -> tuple[str, str]:
    """Return the full name of the checked-out branch, and the commit. Either may be empty."""
    ref, commit = _resolve(git_dir, common_dir, "HEAD")
    if not commit:
        ref = _ask(git_dir, common_dir, "symbolic-ref", "--quiet", "HEAD").strip()
    return "" if ref == "HEAD" else ref, commit


def listing(common_dir: str, *patterns: str) -> list[str]:
    """Return the commit and the name of each ref that matches."""
    form = "--format=%(objectname) %(refname)"
    return _ask(common_dir, common_dir, "for-each-ref", form, *patterns).split("\n")[:-1]


def log(common_dir: str, form: str, *refs: str) -> list[str]:
    """Return a line for each entry in the logs of these refs, newest first."""
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", f"--format={form}")
    return _ask(common_dir, common_dir, "log", *options, *refs, "--").split("\n")[:-1]


def _resolve(git_dir: str, common_dir: str, name: str) -> tuple[str, str]:
    """Return the ref that a name leads to, and its commit. Both are empty if there is none."""
    question = ("--revs-only", name, "--symbolic-full-name", name)
    commit, _, ref = _ask(git_dir, common_dir, "rev-parse", *question).strip().partition("\n")
    return ref, commit


def _ask(git_dir: str, common_dir: str, *args: str) -> str:
    tables = _tables(git_dir), _tables(common_dir)  # first, so that no answer is older than they
    known = _answers.get((git_dir, *args))
    if known and known[0] == tables and all(tables):
        return known[1]
    options = (f"--git-dir={git_dir}", "-c", "core.warnAmbiguousRefs=false")
    output, status = run_quietly(["git", "-C", git_dir, *options, *args])
    if status not in (0, 1):
        raise GitError(
            f"git cannot read the refs of {common_dir}, which are in the reftable format.",
            "That takes git 2.45 or later on the PATH. If you have it, `git status` says more.",
        )
    if len(_answers) > _MOST_KEPT:
        _answers.clear()
    _answers[git_dir, *args] = tables, os.fsdecode(output)
    return os.fsdecode(output)


def _tables(git_dir: str) -> bytes:
    try:
        with open(os.path.join(git_dir, TABLES), "rb") as file:
            return file.read()
    except OSError:
        return b""
