"""Opening a pull request where the memory branch lives."""

import re
import shutil
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import quote, urlsplit

from gitmem.git.remote import Remote
from gitmem.git.repo import BRANCH
from gitmem.store.store import Store

KIND_KEY, URL_KEY = "gitmem.forge", "gitmem.forgeurl"
KINDS = ("auto", "github", "gitlab", "gitea", "none")
_HOSTS = (("github", "github"), ("gitlab", "gitlab"), ("gitea", "gitea|forgejo|codeberg"))


@dataclass(frozen=True)
class Project:
    kind: str  # empty if it is not known
    url: str  # of its page, without any credentials
    login: tuple[str, str] | None = None  # from the remote's URL

    def compare_url(self, branch: str) -> str:
        if self.kind != "gitlab":
            query = "?expand=1" if self.kind == "github" else ""
            return f"{self.url}/compare/{BRANCH}...{quote(branch)}{query}"
        ends = (
            f"merge_request%5B{end}_branch%5D={quote(name, '')}"
            for end, name in (("source", branch), ("target", BRANCH))
        )
        return f"{self.url}/-/merge_requests/new?{'&'.join(ends)}"


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    created: bool


class Forge(Protocol):
    def open(self, branch: str, title: str, body: str) -> PullRequest:
        """Or update the one that is open."""

    def is_declined(self, number: int) -> bool:
        """Whether it was closed without being merged."""


def project_of(store: Store, remote: Remote) -> Project | None:
    """None for a remote that is a folder. The URL as it was typed comes before `insteadOf`."""
    config = store.repo.config()
    kind = config.get(KIND_KEY).replace("auto", "")
    typed = config.get(f"remote.{remote.address}.url") if remote.named else remote.address
    actual = store.repo.git.maybe("ls-remote", "--get-url", "--", remote.address) or ""
    for address in (config.get(URL_KEY), typed, actual):
        if scp := re.fullmatch(r"(?:[\w.-]+@)?([\w-]+\.[\w.-]+):(?!//)/?(.+)", address):
            address = f"ssh://{scp[1]}/{scp[2]}"
        try:
            parts = urlsplit(address)
        except ValueError:
            continue
        if (
            kind == "none"
            or not parts.hostname
            or parts.scheme not in ("http", "https", "ssh", "git")
        ):
            continue
        is_web = parts.scheme.startswith("http")
        root = (
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
            if is_web
            else f"https://{parts.hostname}"
        )
        known = (name for name, words in _HOSTS if re.search(words, parts.hostname))
        login = (parts.username or "", parts.password) if is_web and parts.password else None
        return Project(
            kind or next(known, ""), root + parts.path.rstrip("/").removesuffix(".git"), login
        )
    return None


def find(store: Store, remote: Remote) -> Forge | None:
    """None if there is no way to reach it but a browser."""
    from gitmem.review.forges.gitea import Gitea
    from gitmem.review.forges.programs import Gh, Glab

    if not (project := project_of(store, remote)):
        return None
    if project.kind in ("github", "gitlab"):
        program = Gh if project.kind == "github" else Glab
        return program(project.url, store.repo.git.folder) if shutil.which(program.name) else None
    gitea = Gitea(project, store.repo.git)
    return gitea if project.kind == "gitea" or gitea.answers() else None
