"""GitHub, through `gh`."""

from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from gitmem.git.dirs import BRANCH
from gitmem.review.forges.forge import Answer, PullRequest, expect, text_in
from gitmem.review.forges.issues import Issue, Tracker
from gitmem.review.forges.programs import ProgramForge, input_option


class GitHub(ProgramForge):
    name, program = "GitHub", "gh"

    def first_issues_query(self, since: str) -> str:
        query = {"state": "all", "sort": "created", "direction": "asc", "per_page": "100"}
        return urlencode(query | ({"since": f"{since[:19]}Z"} if since else {}))

    @property
    def _issues(self) -> str:
        return f"repos/{self._full_name}/issues"

    def _read_tracker(self) -> Tracker:
        data = self._call("GET", self._repository)
        return Tracker(expect(int, data["id"]), is_public=not expect(bool, data["private"]))

    def _read_issue(self, data: Any) -> Issue:
        is_dropped = data.get("state_reason") in ("not_planned", "duplicate")
        return Issue(
            number=expect(int, data["number"]),
            url=expect(str, data["html_url"]),
            title=expect(str, data["title"]),
            text=text_in(data, "body"),
            state={"open": "open", "closed": "cancelled" if is_dropped else "done"}[data["state"]],
            author=text_in(data["user"], "login"),
            created=expect(str, data["created_at"]),
            updated=expect(str, data["updated_at"]),
            has_comments=bool(data["comments"]),
            labels=tuple(text_in(each, "name") for each in data["labels"]),
            assignees=tuple(text_in(each, "login") for each in data.get("assignees") or ()),
            milestone=text_in(data.get("milestone"), "title"),
            type=text_in(data.get("type"), "name").lower(),
        )

    def _send(self, method: str, path: str, data: dict[str, str] | None) -> Answer:
        host = (urlsplit(self.url).hostname or "").removeprefix("www.")
        with input_option(data) as body:
            return self._api([f"--hostname={host}", f"--method={method}", *body, path])

    def _read(self, data: Any) -> PullRequest:
        head, base = data["head"], data["base"]
        is_own = head["repo"] and head["repo"]["id"] == base["repo"]["id"]
        closed = "merged" if data["merged_at"] else "closed"
        return PullRequest(
            number=expect(int, data["number"]),
            url=expect(str, data["html_url"]),
            state={"open": "open", "closed": closed}[data["state"]],
            branch=head["ref"] if is_own else "",
            base=base["ref"],
        )

    def _list_open(self, branch: str) -> list[Any]:
        owner = self._full_name.partition("/")[0]
        query = urlencode({"state": "open", "head": f"{owner}:{branch}", "base": BRANCH})
        return expect(list, self._call("GET", f"repos/{self._full_name}/pulls?{query}"))

    def _get(self, number: int) -> Any:
        return self._call("GET", f"{self._repository}/pulls/{number}")

    def _create(self, branch: str, title: str, body: str) -> Any:
        data = {"title": title, "body": body, "head": branch, "base": BRANCH}
        return self._call("POST", f"repos/{self._full_name}/pulls", data)

    def _update(self, number: int, title: str, body: str) -> Any:
        data = {"title": title, "body": body}
        return self._call("PATCH", f"repos/{self._full_name}/pulls/{number}", data)

    @property
    def _repository(self) -> str:
        return f"repos{quote(urlsplit(self.url).path)}"

    @cached_property
    def _full_name(self) -> str:
        """The repository's owner and name, as they are now.

        After a rename or a transfer, the old name is good only for reading.
        """
        return quote(expect(str, self._call("GET", self._repository)["full_name"]))
