"""Finding a repository's folders and reading its refs, with `os` alone.

Agent hooks start here, and cannot afford to import pathlib.
"""

import os

from gitmem.errors import NotFoundError
from gitmem.git import reftable

BRANCH = "gitmem/main"
BRANCH_REF = f"refs/heads/{BRANCH}"
LOCAL_REF = "refs/gitmem-local"  # git pushes no ref that is directly under refs/
LOCAL_MARK = "local"  # a file in the state folder
PRIVATE_REF = "refs/heads/gitmem/private"  # in private.git
LOCAL_REFS = "refs/snapshots/"  # there too: the snapshots that stay on this machine
POINT_PREFIX = "rw"  # of a rewind point's id, which is its name among those

_HEX = frozenset("0123456789abcdef")


def is_object_id(text: str) -> bool:
    return len(text) in (40, 64) and _HEX.issuperset(text)


def find_dirs(start: str) -> tuple[str, str, str] | None:
    """Return the git folder, the folder that all worktrees share, and the worktree.

    The worktree is "" where there is none. Outside a repository, the result is None.
    """
    folder = os.path.realpath(start)
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(marker):
            target = read_text(folder, ".git").removeprefix("gitdir:").strip()
            marker = os.path.realpath(os.path.join(folder, target))
            if not os.path.isdir(marker):
                raise NotFoundError(
                    f"{os.path.join(folder, '.git')} points at {marker}, which is gone.",
                    "Run `git worktree repair` from the main worktree.",
                )
        for git_dir, worktree in ((marker, folder), (folder, "")):
            if os.path.isfile(os.path.join(git_dir, "HEAD")):
                git_dir = os.path.realpath(git_dir) if os.path.islink(git_dir) else git_dir
                shared = read_text(git_dir, "commondir")
                common = os.path.realpath(os.path.join(git_dir, shared)) if shared else git_dir
                if os.path.isdir(os.path.join(common, "objects")):
                    return git_dir, common, worktree
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent


def state_dir(common_dir: str) -> str:
    """Return the folder of gitmem's files that never travel."""
    return os.path.join(common_dir, "gitmem")


def private_dir(common_dir: str) -> str:
    """Return the repository for what must stay out of reach of the project's pushes."""
    return os.path.join(state_dir(common_dir), "private.git")


def store_ref(common_dir: str) -> str:
    """Return the ref of the project's store. A local one's is no branch, so no push carries it."""
    is_local = os.path.exists(os.path.join(state_dir(common_dir), LOCAL_MARK))
    return LOCAL_REF if is_local else BRANCH_REF


def read_tips(common_dir: str) -> tuple[str | None, str | None]:
    """Return the commits of the store and of its private side."""
    team = read_ref(common_dir, store_ref(common_dir))
    return team, read_ref(private_dir(common_dir), PRIVATE_REF)


def personal_dir() -> str:
    """Return the folder of the user's own store.

    A user with no home, as in some containers, has no store there.
    """
    base = os.environ.get("XDG_DATA_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.local/share")
    return os.path.join("/", base if os.path.isabs(base) else "", "gitmem", "personal.git")


def worktree_name(git_dir: str, common_dir: str) -> str:
    """Return git's name for a linked worktree, or "" for the main one."""
    return "" if git_dir == common_dir else os.path.basename(git_dir)


def read_ref(common_dir: str, name: str) -> str | None:
    """Return what the ref holds, which is no object id if it is damaged."""
    if reftable.is_used(common_dir):
        return reftable.read_ref(common_dir, common_dir, name)
    if (loose := _read(common_dir, name)) is not None:
        return loose.strip()
    return read_packed_ref(common_dir, name)


def read_packed_ref(common_dir: str, name: str) -> str | None:
    """Return the ref's commit when git last packed the refs. A file of its own overrides that."""
    packed = read_text(common_dir, "packed-refs") + "\n"
    end = packed.find(f" {name}\n")
    return packed[packed.rfind("\n", 0, end) + 1 : end] if end > 0 else None


def read_head(git_dir: str, common_dir: str) -> tuple[str, str]:
    """Return the checked-out branch and commit. Either is empty where there is none."""
    if reftable.is_used(common_dir):
        ref, commit = reftable.read_head(git_dir, common_dir)
    else:
        content = read_text(git_dir, "HEAD")
        ref = content.removeprefix("ref: ") if content.startswith("ref: ") else ""
        commit = (read_ref(common_dir, ref) or "") if ref else content
    return ref.removeprefix("refs/heads/"), commit if is_object_id(commit) else ""


def read_reflog(common_dir: str, name: str) -> list[tuple[str, str]]:
    """Return each commit that the ref has pointed at, with the reason, oldest first."""
    if not reftable.is_used(common_dir):
        rows = [row.partition(" ")[2] for row in read_text(common_dir, f"logs/{name}").split("\n")]
    elif read_ref(common_dir, name):
        rows = reftable.log(common_dir, "%H %x09%gs", name)[::-1]
    else:
        rows = []
    pairs = ((row.partition(" ")[0], row.partition("\t")[2]) for row in rows)
    return [(commit, why) for commit, why in pairs if is_object_id(commit) and commit.strip("0")]


def read_text(folder: str | os.PathLike[str], name: str) -> str:
    """Return a small file's text, stripped, or "" if there is no such file."""
    return (_read(folder, name) or "").strip()


def _read(folder: str | os.PathLike[str], name: str) -> str | None:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
