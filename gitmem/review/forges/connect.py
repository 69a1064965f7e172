"""Choosing the client for the forge that a remote is on."""

import shutil

from gitmem.errors import GitError
from gitmem.git.remote import Remote
from gitmem.review.forges import KIND_KEY
from gitmem.review.forges.forge import CHECK_URL, Forge
from gitmem.review.forges.gitea import Gitea
from gitmem.review.forges.github import GitHub
from gitmem.review.forges.gitlab import GitLab
from gitmem.review.forges.project import project_of
from gitmem.store.store import Store


def find_forge(store: Store, remote: Remote) -> Forge | None:
    """Return the remote's forge, or None if only a browser can reach it.

    A notice says why, where the user could change that.
    """
    try:
        return _connect(store, remote)
    except GitError as error:
        store.notify(str(error))
        return None


def is_declined(store: Store, remote: Remote, number: int, branch: str) -> bool:
    """Return whether the branch's pull request was closed without being merged.

    It raises GitError if that is unknown.
    """
    if forge := _connect(store, remote):
        return forge.is_declined(number, branch)
    if store.repo.config().get(KIND_KEY) == "none":
        return False
    raise GitError(f"{remote.label} is on no forge that gitmem knows.", CHECK_URL)


def require_forge(store: Store, remote: Remote, *, is_records_remote: bool) -> Forge:
    """Return the forge of any remote, or raise GitError."""
    if forge := _connect(store, remote, is_records_remote=is_records_remote):
        return forge
    raise GitError(f"{remote.label} is on no forge that gitmem knows.", CHECK_URL)


def _connect(store: Store, remote: Remote, *, is_records_remote: bool = True) -> Forge | None:
    """Return the forge's client, or None if the remote is on no forge that gitmem knows."""
    if not (project := project_of(store, remote, is_records_remote=is_records_remote)):
        return None
    if project.kind in ("github", "gitlab"):
        forge = GitHub if project.kind == "github" else GitLab
        if not shutil.which(forge.program):
            raise GitError(
                f"{forge.name} is asked through `{forge.program}`, which is not on the PATH."
            )
        return forge(project.url, store.repo.git.folder)
    gitea = Gitea(project, store.repo.git)
    try:
        return gitea if project.kind == "gitea" or gitea.is_gitea() else None
    except GitError as error:
        raise GitError(
            f"Could not tell which forge {project.url} is on. {error.cause}",
            "`gitmem config review.forge` names it, or `none`.",
        ) from None
