"""Gitea and Forgejo, through the API that they share."""

import base64
import json
import os
import re
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlencode
from urllib.request import Request

from gitmem.errors import GitError
from gitmem.git.dirs import BRANCH
from gitmem.git.program import Git
from gitmem.network import refusals, requests
from gitmem.review.forges.forge import CHECK_URL, Answer, Forge, PullRequest, expect, text_in
from gitmem.review.forges.issues import Issue, Tracker
from gitmem.review.forges.project import Project

_TOKENS = ("GITMEM_FORGE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN")
_TIMEOUT, _PROBE_TIMEOUT = 30, 5
_MOST_PAGES = 100


class Gitea(Forge):
    name = "Gitea"
    login_hint = (
        f"It needs a token that may write there, in the first of {', '.join(_TOKENS)} that is set."
    )

    def __init__(self, project: Project, git: Git) -> None:
        super().__init__(project.url)
        self._project, self._git = project, git
        root, owner, name = ["", "", *project.url.rsplit("/", 2)][-3:]
        self._api, self._repository = f"{root}/api/v1", f"repos/{owner}/{name}"
        self._pulls = f"{self._repository}/pulls"

    def is_gitea(self) -> bool:
        """Return whether the host says that it is a Gitea, when asked without the login.

        It raises GitError if the answer does not tell.
        """
        answer = self._request("GET", "version", None, {}, _PROBE_TIMEOUT)
        if answer.status == 200:
            return bool(re.match(rb'\s*\{\s*"version"\s*:', answer.body))
        if re.search(rb"signed in user|token is required", answer.body):
            return True  # one that needs a sign-in still refuses in its own words
        if answer.status in (404, 410):
            return False
        said = refusals.describe(answer.status, answer.body, location=answer.location)
        raise GitError(f"{self._api} answered {said}")

    def first_issues_query(self, since: str) -> str:
        query = {"state": "all", "type": "issues", "limit": "50"}  # it lists the newest first
        return urlencode(query | ({"since": f"{since[:19]}Z"} if since else {}))

    @property
    def _issues(self) -> str:
        return f"{self._repository}/issues"

    def _read_tracker(self) -> Tracker:
        data = self._call("GET", self._repository)
        is_public = not data["private"] and data["owner"].get("visibility", "public") == "public"
        return Tracker(expect(int, data["id"]), is_public)

    def _read_issue(self, data: Any) -> Issue:
        return Issue(
            number=expect(int, data["number"]),
            url=expect(str, data["html_url"]),
            title=expect(str, data["title"]),
            text=text_in(data, "body"),
            state={"open": "open", "closed": "done"}[data["state"]],
            author=text_in(data, "original_author") or text_in(data["user"], "login"),
            created=expect(str, data["created_at"]),
            updated=expect(str, data["updated_at"]),
            has_comments=bool(data["comments"]),
            labels=tuple(text_in(each, "name") for each in data["labels"] or ()),
            assignees=tuple(text_in(each, "login") for each in data["assignees"] or ()),
            milestone=text_in(data["milestone"], "title"),
            due=text_in(data, "due_date")[:10],
        )

    def _send(self, method: str, path: str, data: dict[str, str] | None) -> Answer:
        headers = {"Authorization": self._authorization} if self._authorization else {}
        return self._request(method, path, data, headers, _TIMEOUT)

    def _read(self, data: Any) -> PullRequest:
        head, base = data["head"], data["base"]
        # Once the branch is deleted, only the label has its name.
        branch = head["label"] if head["ref"].startswith("refs/pull/") else head["ref"]
        closed = "merged" if data["merged"] else "closed"
        return PullRequest(
            number=expect(int, data["number"]),
            url=expect(str, data["html_url"]),
            state={"open": "open", "closed": closed}[data["state"]],
            branch=branch if head["repo_id"] == base["repo_id"] else "",
            base=base["ref"],
        )

    def _list_open(self, branch: str) -> list[Any]:
        found: list[Any] = []
        for page in range(1, _MOST_PAGES + 1):
            path = f"{self._pulls}?state=open&limit=50&page={page}"
            if not (listed := expect(list, self._call("GET", path))):
                return found
            found += filter(None, listed)  # it sends null for one that it cannot load
        raise GitError(f"{self.url} has more than {_MOST_PAGES} pages of open pull requests.")

    def _get(self, number: int) -> Any:
        return self._call("GET", f"{self._pulls}/{number}")

    def _create(self, branch: str, title: str, body: str) -> Any:
        data = {"title": title, "body": body, "head": branch, "base": BRANCH}
        return self._call("POST", self._pulls, data)

    def _update(self, number: int, title: str, body: str) -> Any:
        return self._call("PATCH", f"{self._pulls}/{number}", {"title": title, "body": body})

    def _request(
        self, method: str, path: str, data: object, headers: dict[str, str], timeout: float
    ) -> Answer:
        headers = headers | {"Content-Type": "application/json", "Accept": "application/json"}
        content = None if data is None else json.dumps(data).encode()
        try:
            request = Request(f"{self._api}/{path}", content, headers, method=method)
            reply = requests.send(request, timeout)
        except requests.FAILURES as error:
            cause = f"Could not reach {self._api}: {refusals.describe_failure(error)}"
            raise GitError(cause, CHECK_URL) from None
        named = {name.lower(): value for name, value in reply.headers.items()}
        return Answer(reply.status, reply.body, named)

    def _secrets(self) -> list[str]:
        scheme, _, value = self._authorization.partition(" ")
        if scheme == "Basic":
            return [value, base64.b64decode(value).decode().partition(":")[2]]
        return [value]

    @cached_property
    def _authorization(self) -> str:
        """The Authorization header: a token from the environment, else git's own login."""
        if token := next(filter(None, map(os.environ.get, _TOKENS)), ""):
            return f"token {token.strip()}"
        login = self._project.login and ":".join(map(unquote, self._project.login))
        if not login:
            asked = f"url={self._project.url}\n\n".encode()
            result = self._git.attempt("credential", "fill", stdin=asked, timeout=_TIMEOUT)
            rows = dict(
                row.partition("=")[::2]
                for row in result.stdout.decode(errors="replace").splitlines()
            )
            login = f"{rows.get('username', '')}:{rows['password']}" if "password" in rows else ""
        return f"Basic {base64.b64encode(login.encode()).decode()}" if login else ""
