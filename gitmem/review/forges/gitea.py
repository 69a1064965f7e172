"""Gitea and Forgejo, through the API that they share."""

import base64
import json
import os
from functools import cached_property
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote
from urllib.request import Request

from gitmem import network
from gitmem.errors import GitError
from gitmem.git.program import Git
from gitmem.git.repo import BRANCH
from gitmem.review.forges import Project, PullRequest

_TOKENS = ("GITMEM_FORGE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN")
_TIMEOUT = 30
_HINT = (
    f"It needs a token that may write there, in the first of {', '.join(_TOKENS)} that is set. "
    "Also check `gitmem config review.url`."
)


class Gitea:
    def __init__(self, project: Project, git: Git) -> None:
        self._project, self._git = project, git
        root, owner, name = ["", "", *project.url.rsplit("/", 2)][-3:]
        self._api, self._pulls = f"{root}/api/v1", f"repos/{owner}/{name}/pulls"

    def answers(self) -> bool:
        """Asked without the login. One that needs a sign-in still refuses in its own words."""
        try:
            return "version" in self._call("GET", "version", signed_in=False)
        except GitError as error:
            return "signed in user" in error.cause or "token is required" in error.cause
        except TypeError:
            return False

    def open(self, branch: str, title: str, body: str) -> PullRequest:
        said = {"title": title, "body": body}
        try:
            if number := self._number_for(branch):
                found = self._call("PATCH", f"{self._pulls}/{number}", said)
            else:
                found = self._call("POST", self._pulls, said | {"head": branch, "base": BRANCH})
            return PullRequest(int(found["number"]), str(found["html_url"]), not number)
        except (KeyError, TypeError, ValueError):
            raise GitError(f"{self._api} does not answer as Gitea does.", _HINT) from None

    def is_declined(self, number: int) -> bool:
        found = self._call("GET", f"{self._pulls}/{number}")
        return (
            isinstance(found, dict) and found.get("state") == "closed" and not found.get("merged")
        )

    def _number_for(self, branch: str) -> int:
        for page in count(1):
            listed = self._call("GET", f"{self._pulls}?state=open&limit=50&page={page}")
            if not listed or page > 100:
                break
            for request in listed:
                if (request["head"]["ref"], request["base"]["ref"]) == (branch, BRANCH):
                    return int(request["number"])
        return 0

    def _call(self, method: str, path: str, data: object = None, *, signed_in: bool = True) -> Any:
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        headers |= {"Authorization": self._login} if signed_in and self._login else {}
        content = None if data is None else json.dumps(data).encode()
        try:
            request = Request(f"{self._api}/{path}", content, headers, method=method)
            with network.send(request, _TIMEOUT if signed_in else 5) as reply:
                return json.load(reply)
        except HTTPError as error:
            said = error.read(300).decode(errors="replace").strip()
            raise GitError(f"{self._project.url} answered {error.code}: {said}", _HINT) from None
        except (OSError, ValueError, HTTPException) as error:
            raise GitError(f"Could not use {self._api}: {type(error).__name__}.", _HINT) from None

    @cached_property
    def _login(self) -> str:
        """A token from the environment, else what git would sign in with."""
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
        return login and f"Basic {base64.b64encode(login.encode()).decode()}"
