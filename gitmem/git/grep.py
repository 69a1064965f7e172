"""Finding the files of a tree by their text."""

from collections.abc import Iterable

from gitmem.errors import GitError
from gitmem.git.program import Git, error_output, line_joined

_OPTIONS = ("-l", "-z", "-i", "-a", "-G", "--no-color", "--no-textconv", "--full-name", "-f-")


def files_with(git: Git, tree: str, within: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """Return the paths in a tree whose text matches a basic regular expression.

    `within` has folders, or paths with wildcards.
    """
    places = (f":(top){each}" for each in within)
    found = git.attempt("grep", *_OPTIONS, tree, "--", *places, stdin=line_joined([*patterns]))
    if found.returncode > 1:
        raise GitError(f"git grep failed: {error_output(found)}", "Run `gitmem doctor`.")
    names = found.stdout.decode(errors="surrogateescape").split("\0")[:-1]
    return [name.partition(":")[2] for name in names]
