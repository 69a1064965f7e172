"""Telling from a remote's URL which forge it is on, and where the project's page is."""

import re
from urllib.parse import quote, urlsplit

from gitmem.frozen import frozen
from gitmem.git.dirs import BRANCH
from gitmem.git.remote import Remote
from gitmem.review.forges import KIND_KEY, URL_KEY
from gitmem.store.store import Store

_HOSTS = (("github", "github"), ("gitlab", "gitlab"), ("gitea", "gitea|forgejo|codeberg"))


@frozen
class Project:
    """A repository on a forge."""

    kind: str  # empty if it is not known
    url: str  # of its page, without any credentials
    login: tuple[str, str] | None = None  # from the remote's URL

    def compare_url(self, branch: str) -> str:
        """Return the address of the page that opens a pull request for the branch."""
        if self.kind != "gitlab":
            query = "?expand=1" if self.kind == "github" else ""
            return f"{self.url}/compare/{BRANCH}...{quote(branch)}{query}"
        ends = (
            f"merge_request%5B{end}_branch%5D={quote(name, '')}"
            for end, name in (("source", branch), ("target", BRANCH))
        )
        return f"{self.url}/-/merge_requests/new?{'&'.join(ends)}"


def project_of(store: Store, remote: Remote, *, is_records_remote: bool = True) -> Project | None:
    """Return the remote's project, or None for a remote that is a folder.

    The URL as it was typed comes before the one that `insteadOf` makes of it. The setting
    `review.url` is only for the records' remote.
    """
    config = store.repo.config()
    kind = config.get(KIND_KEY).replace("auto", "")
    typed = config.get(f"remote.{remote.address}.url") if remote.named else remote.address
    actual = store.repo.git.maybe("ls-remote", "--get-url", "--", remote.address) or ""
    for address in (config.get(URL_KEY) if is_records_remote else "", typed, actual):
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
