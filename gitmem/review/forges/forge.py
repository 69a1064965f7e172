"""What gitmem asks of a forge. An answer that cannot be read is an error, and never a state."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import field, replace
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, TypeVar
from urllib.parse import parse_qsl, urlencode

from gitmem.errors import GitError
from gitmem.frozen import frozen
from gitmem.git.dirs import BRANCH
from gitmem.network import refusals
from gitmem.review.forges.issues import Issue, IssueComment, IssuePage, Tracker
from gitmem.text import times

CHECK_URL = "Check `gitmem config review.url` and `review.forge`."
_T = TypeVar("_T")


@frozen
class PullRequest:
    """A pull request or merge request, in the same terms for every forge."""

    number: int
    url: str
    state: str  # open, closed or merged
    branch: str  # empty if it comes from a fork
    base: str
    created: bool = False  # by this call


@frozen
class Answer:
    """A forge's HTTP response."""

    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)  # by their names in lower case

    @property
    def location(self) -> str:
        return self.headers.get("location", "")

    @property
    def following(self) -> str:
        """Return the query for the next page, or "". The rest of its address is never followed."""
        link = re.search(r'<([^<>]*)>\s*;\s*rel="?next\b', self.headers.get("link", ""))
        return urlencode(parse_qsl(link[1].partition("?")[2]), errors="replace") if link else ""

    @property
    def served(self) -> str:
        """Return the time by the server's clock, or "" if it gave none."""
        with suppress(ValueError, OverflowError):
            return times.from_epoch(parsedate_to_datetime(self.headers.get("date", "")).timestamp())
        return ""


class Forge(ABC):
    """One project's pull requests and issues, through the forge's REST API."""

    name: ClassVar[str]
    login_hint: str

    def __init__(self, url: str) -> None:
        self.url = url

    def open(self, branch: str, title: str, body: str) -> PullRequest:
        """Open a pull request for the branch, or update the one that is open."""
        with self._reading():
            if found := self._open_for(branch):
                return self._read(self._update(found.number, title, body))
            return replace(self._read(self._create(branch, title, body)), created=True)

    def is_declined(self, number: int, branch: str) -> bool:
        """Return whether it was closed unmerged, and no other is open in its place."""
        with self._reading():
            found = self._read(self._get(number))
            if found.branch != branch:
                raise GitError(
                    f"Number {number} at {self.url} is not the pull request of {branch}.",
                    "If the remote has moved, `gitmem review open` opens a new one there.",
                )
            return found.state == "closed" and not self._open_for(found.branch)

    def tracker(self) -> Tracker:
        with self._reading():
            return self._read_tracker()

    @abstractmethod
    def first_issues_query(self, since: str) -> str:
        """Return the query for the issues that have changed since then, or with "" for all.

        They are in the order of their numbers, so that an edit moves none to another page.
        """

    def issue_page(self, query: str) -> IssuePage:
        """Return one page of issues, without the pull requests that some forges list among them."""
        with self._reading():
            listed, answer = self._page(self._issues, query)
            issues = [self._read_issue(each) for each in listed if not each.get("pull_request")]
            return IssuePage(issues, answer.following, answer.served)

    def issue_comments(self, number: int) -> list[IssueComment]:
        """Return what people wrote on an issue, oldest first."""
        found: dict[int, IssueComment] = {}
        query, asked = "per_page=100", set()
        with self._reading():
            while query and query not in asked:
                asked.add(query)
                listed, answer = self._page(self._comments_of(number), query)
                found |= {each.id: each for each in filter(None, map(self._read_comment, listed))}
                query = answer.following
        return sorted(found.values(), key=lambda each: (each.created, each.id))

    @property
    @abstractmethod
    def _issues(self) -> str:
        """The API's path for the project's issues."""

    def _comments_of(self, number: int) -> str:
        return f"{self._issues}/{number}/comments"

    @abstractmethod
    def _read_tracker(self) -> Tracker: ...

    @abstractmethod
    def _read_issue(self, data: Any) -> Issue: ...

    def _read_comment(self, data: Any) -> IssueComment | None:
        """Read a comment as GitHub and Gitea give it. None stands for one that nobody wrote."""
        return IssueComment(
            id=expect(int, data["id"]),
            author=text_in(data, "original_author") or text_in(data["user"], "login"),
            created=expect(str, data["created_at"]),
            text=text_in(data, "body"),
        )

    @abstractmethod
    def _send(self, method: str, path: str, data: dict[str, str] | None) -> Answer:
        """Make one request. Raises GitError if no answer comes."""

    @abstractmethod
    def _read(self, data: Any) -> PullRequest:
        """Read one of the forge's pull requests, as the next four methods return them."""

    @abstractmethod
    def _list_open(self, branch: str) -> list[Any]:
        """Return the branch's open pull requests, and perhaps others."""

    @abstractmethod
    def _get(self, number: int) -> Any: ...

    @abstractmethod
    def _create(self, branch: str, title: str, body: str) -> Any: ...

    @abstractmethod
    def _update(self, number: int, title: str, body: str) -> Any: ...

    def _secrets(self) -> list[str]:
        """Return what must not be shown if the server repeats it."""
        return []

    def _open_for(self, branch: str) -> PullRequest | None:
        listed = map(self._read, self._list_open(branch))
        return next((each for each in listed if (each.branch, each.base) == (branch, BRANCH)), None)

    def _call(self, method: str, path: str, data: dict[str, str] | None = None) -> Any:
        return self._parsed(self._send(method, path, data))

    def _page(self, path: str, query: str) -> tuple[list[Any], Answer]:
        answer = self._send("GET", f"{path}?{query}", None)
        return expect(list, self._parsed(answer)), answer

    def _parsed(self, answer: Answer) -> Any:
        if answer.status >= 300:
            raise self._refusal(answer)
        try:
            return json.loads(answer.body)
        except (ValueError, RecursionError):  # such as the sign-in page of a proxy
            raise self._refusal(answer) from None

    def _refusal(self, answer: Answer) -> GitError:
        hint = ""
        if refusals.blames_key(answer.status, answer.body):
            hint = self.login_hint
        elif answer.status == 404:
            hint = f"{CHECK_URL} A private project is hidden without a login. {self.login_hint}"
        elif answer.status < 400:
            hint = CHECK_URL
        said = refusals.describe(answer.status, answer.body, self._secrets(), answer.location)
        return GitError(f"{self.url} answered {said}", hint)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Report JSON that lacks a field, or has a value that this forge never sends."""
        try:
            yield
        except (LookupError, TypeError, AttributeError) as error:
            detail = refusals.quote(f"{type(error).__name__}: {error}", self._secrets())
            raise GitError(
                f"{self.url} does not answer as {self.name} does. {detail}", CHECK_URL
            ) from None


def text_in(data: Any, key: str) -> str:
    """Return a string from a forge's JSON, where it or the object that has it may be null."""
    return expect(str, (data or {}).get(key) or "")


def expect(kind: type[_T], value: object) -> _T:
    """Return a value from a forge's JSON, if it has this type."""
    if type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}, got {json.dumps(value)}")
    return value
