"""Choosing the remote: the one that is configured, the user's fork, or the code's."""

from pathlib import Path

from gitmem.errors import GitmemError, NotFoundError
from gitmem.git import history
from gitmem.git.config import Config
from gitmem.git.dirs import BRANCH, BRANCH_REF
from gitmem.git.ids import SHA256
from gitmem.git.program import FLUSH, NO_HOOKS
from gitmem.git.remote import DEFAULT_TIMEOUT, Remote
from gitmem.git.repo import Repo

REMOTE_KEY = "gitmem.remote"
SHA256_KEY = "gitmem.sha256remote"
TRACES_KEY = "gitmem.tracesremote"
AUTO_SYNC_KEY = "gitmem.autosync"
FOLLOW_KEY = "gitmem.follow"
TIMEOUT_KEY = "gitmem.synctimeout"
_STREAMING = ("-c", "core.bigFileThreshold=16m")  # git holds a smaller file in memory whole


def find_remote(repo: Repo) -> Remote | None:
    """Return the records' remote: the configured one, or else the fork, or else the code's.

    Where one is configured, no other ever takes its place.
    """
    config = repo.config()
    address = config.get(REMOTE_KEY) or fork_of(repo, config) or code_remote(config)
    return remote_at(repo, config, address) if address else None


def find_own_remote(personal: Repo, id_format: str) -> Remote | None:
    """Return the user's own remote for a project with such ids. One cannot hold both formats."""
    config = personal.config()
    if id_format == SHA256 and (address := config.get(SHA256_KEY)):
        return remote_at(personal, config, address)
    return find_remote(personal)


def find_upstream(repo: Repo) -> Remote | None:
    """Return the remote whose records are read as well, where they are written to a fork."""
    config = repo.config()
    fork = fork_of(repo, config)
    if config.get(REMOTE_KEY) or not fork:
        return None
    pulled_from = config.get(f"branch.{repo.location.head()[0]}.remote")
    for name in (code_remote(config), pulled_from, "upstream"):
        if name != fork and name in config.remotes():
            return remote_at(repo, config, name)
    return None


def remote_at(repo: Repo, config: Config, address: str) -> Remote:
    """Return the remote with this name, URL or path, under the configured timeout."""
    timeout = config.get(TIMEOUT_KEY)
    seconds = int(timeout) if timeout.isdecimal() and int(timeout) else DEFAULT_TIMEOUT
    git = repo.git.using(*FLUSH, *NO_HOOKS, *_STREAMING)
    return Remote(
        git,
        address,
        named=address in config.remotes(),
        timeout=seconds,
        is_read_only=repo.location.is_local,
        may_push_elsewhere=any(map(config.has_key_with, (".pushurl", ".pushinsteadof"))),
    )


def require_remote(repo: Repo) -> Remote:
    if remote := find_remote(repo):
        return remote
    raise NotFoundError(
        "There is no remote to sync with.",
        "Add one named origin, or run `gitmem config sync.remote NAME_OR_URL`.",
    )


def refuse_first_branch(remote: Remote, ref: str) -> None:
    """Raise if pushing `ref` would make it the remote's default branch."""
    branches = remote.refs("refs/heads/*")
    if BRANCH_REF not in branches and all(b.startswith("refs/heads/gitmem/") for b in branches):
        raise GitmemError(
            f"{remote.label} has no branches, so a forge would make "
            f"{ref.removeprefix('refs/heads/')} its default one.",
            "Push your code first. If it is for gitmem alone, pass --allow-first-branch.",
        )


def code_remote(config: Config) -> str:
    """Return the name of the code's remote: origin, or the only one, or else ""."""
    names = config.remotes()
    if "origin" in names:
        return "origin"
    return names[0] if len(names) == 1 else ""


def fork_of(repo: Repo, config: Config) -> str:
    """Return the remote that `git push` goes to, if git's settings name one for that."""
    branches = (BRANCH, repo.location.head()[0])
    keys = (*(f"branch.{branch}.pushremote" for branch in branches), "remote.pushdefault")
    return next((name for name in map(config.get, keys) if name in config.remotes()), "")


def keep_to_fork(repo: Repo) -> str:
    """Make a fork that only the current branch names the records' own, and return a notice.

    Otherwise a sync from another branch would publish them upstream.
    """
    config, branch = repo.config(), repo.location.head()[0]
    fork = config.get(f"branch.{branch}.pushremote")
    key = f"branch.{BRANCH}.pushremote"
    is_chosen = config.get(REMOTE_KEY) or config.get(key)
    # A branch that also pulls from there may be someone else's, checked out for a review.
    usual = (config.get(f"branch.{branch}.remote"), config.get("remote.pushdefault"))
    if is_chosen or fork not in config.remotes() or fork in usual or not find_upstream(repo):
        return ""
    config.set(key, fork)
    return f"Records go to {fork} from every branch now: git's {key} says so."


def checked_address(config: Config, address: str) -> str:
    """Return an address that is fit to store as the remote, or raise NotFoundError.

    A path is made absolute, for every worktree's sake.
    """
    if not address.startswith("-"):
        if address in config.remotes() or ":" in address:
            return address
        path = Path(address).expanduser()
        if address and (path.is_absolute() or path.exists()):
            return str(path.resolve())
    raise NotFoundError(
        f"{address!r} is not a remote's name, a URL or a folder.",
        "See `git remote -v`, or give the URL.",
    )


def code_beside_records(repo: Repo) -> dict[str, str]:
    """Return the branches of this project's code on the records' remote, as last fetched."""
    remote = find_remote(repo)
    config = repo.config()
    _, head = repo.location.head()
    if not remote or not head:
        return {}
    target = remote.push_side()
    names = [each.address for each in (target, remote) if each.named]
    names += (n for n in config.remotes() if config.get(f"remote.{n}.url") == target.address)
    branches = history.code_branches(repo.git, names[0]) if names else {}
    if branches and history.merge_bases(repo.git, head, [*branches.values()][:1000]):
        return branches
    return {}
