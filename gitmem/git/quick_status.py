"""Running `git status` with `os` alone. Importing subprocess costs a hook more than git does."""

import os

from gitmem.errors import GitError

# Set for a hook or an alias by the git that runs it, and wrong for any other command.
_INHERITED = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "NAMESPACE", "REFLOG_ACTION"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
    )
)
STATUS = ("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames")
# git would obey the config of whatever an agent has put in a submodule's place.
NO_SUBMODULES = "--ignore-submodules=all"
_FIELDS_BEFORE_PATH = {"?": 1, "1": 8, "u": 10}


def clean_environment() -> dict[str, str]:
    """Return the environment for any program that gitmem starts.

    If that program runs an agent, the agent's hooks must not capture it.
    """
    kept = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    return kept | {"GITMEM_CAPTURE": "0"}


def status_rows(root: str) -> list[str]:
    """Return a row for each uncommitted path outside submodules. The index is not written."""
    command = ["git", "--no-optional-locks", "-C", root, *STATUS, NO_SUBMODULES]
    output, status = run_quietly(command)
    if status:
        raise GitError(f"`git status` fails in {root}.")
    rows = os.fsdecode(output).split("\0")[:-1]
    return [row for row in rows if row[0] in _FIELDS_BEFORE_PATH]


def path_in(row: str) -> str:
    return row.split(" ", _FIELDS_BEFORE_PATH[row[0]])[-1]


def run_quietly(command: list[str]) -> tuple[bytes, int]:
    """Return a program's output and exit status. It gets none of this process's streams."""
    if not hasattr(os, "posix_spawnp"):
        import subprocess

        result = subprocess.run(command, env=clean_environment(), input=b"", capture_output=True)
        return result.stdout, result.returncode
    reading, writing = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writing, 1),
        *((os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 2)),
    ]
    with open(reading, "rb") as pipe:
        try:
            child = os.posix_spawnp(command[0], command, clean_environment(), file_actions=streams)
        finally:
            os.close(writing)
        return pipe.read(), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
