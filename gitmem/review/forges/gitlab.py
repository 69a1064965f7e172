"""GitLab, through `glab`."""

from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from gitmem.git.dirs import BRANCH
from gitmem.review.forges.forge import Answer, PullRequest, expect, text_in
from gitmem.review.forges.issues import Issue, IssueComment, Tracker
from gitmem.review.forges.programs import ProgramForge, input_option

# A merge request is locked while it is being merged.
_STATES = {"opened": "open", "locked": "open", "closed": "closed", "merged": "merged"}


class GitLab(ProgramForge):
    name, program = "GitLab", "glab"

    def first_issues_query(self, since: str) -> str:
        query = {"scope": "all", "order_by": "created_at", "sort": "asc", "per_page": "100"}
        return urlencode(query | ({"updated_after": f"{since[:19]}Z"} if since else {}))

    @property
    def _issues(self) -> str:
        return f"projects/{self._id}/issues"

    def _comments_of(self, number: int) -> str:
        return f"{self._issues}/{number}/notes"

    def _read_tracker(self) -> Tracker:
        data = self._call("GET", self._project)
        is_narrowed = data.get("issues_access_level") == "private"
        return Tracker(
            expect(int, data["id"]),
            is_public=data.get("visibility", "public") == "public",  # not said without a login
            is_for_members=is_narrowed and data["visibility"] != "private",
        )

    def _read_issue(self, data: Any) -> Issue:
        is_dropped = data.get("moved_to_id") or data.get("_links", {}).get("closed_as_duplicate_of")
        return Issue(
            number=expect(int, data["iid"]),
            url=expect(str, data["web_url"]),
            title=expect(str, data["title"]),
            text=text_in(data, "description"),
            state={"opened": "open", "closed": "cancelled" if is_dropped else "done"}[
                data["state"]
            ],
            author=text_in(data["author"], "username"),
            created=expect(str, data["created_at"]),
            updated=expect(str, data["updated_at"]),
            has_comments=bool(data["user_notes_count"]),
            labels=tuple(expect(str, each) for each in data["labels"]),
            assignees=tuple(text_in(each, "username") for each in data.get("assignees") or ()),
            milestone=text_in(data.get("milestone"), "title"),
            type=text_in(data, "issue_type").removeprefix("issue"),
            due=text_in(data, "due_date"),
            is_confidential=expect(bool, data["confidential"]),
        )

    def _read_comment(self, data: Any) -> IssueComment | None:
        if data["system"]:  # such as "changed the description"
            return None
        return IssueComment(
            id=expect(int, data["id"]),
            author=text_in(data["author"], "username"),
            created=expect(str, data["created_at"]),
            text=text_in(data, "body"),
            is_confidential=bool(data.get("internal") or data.get("confidential")),
        )

    def _send(self, method: str, path: str, data: dict[str, str] | None) -> Answer:
        # --hostname refuses a port, and the variable alone does the same job.
        host = [] if ":" in self._host else [f"--hostname={self._host}"]
        with input_option(data) as body:
            args = [*host, f"--method={method}", *body, path]
            return self._api(args, {"GITLAB_HOST": self._host})

    def _read(self, data: Any) -> PullRequest:
        is_own = data.get("source_project_id") == data.get("target_project_id")
        return PullRequest(
            number=expect(int, data["iid"]),
            url=expect(str, data["web_url"]),
            state=_STATES[data["state"]],
            branch=data["source_branch"] if is_own else "",
            base=data["target_branch"],
        )

    def _list_open(self, branch: str) -> list[Any]:
        query = urlencode({"state": "opened", "source_branch": branch, "target_branch": BRANCH})
        return expect(list, self._call("GET", f"{self._requests}?{query}"))

    def _get(self, number: int) -> Any:
        return self._call("GET", f"{self._project}/merge_requests/{number}")

    def _create(self, branch: str, title: str, body: str) -> Any:
        ends = {"source_branch": branch, "target_branch": BRANCH}
        return self._call("POST", self._requests, {"title": title, "description": body} | ends)

    def _update(self, number: int, title: str, body: str) -> Any:
        data = {"title": title, "description": body}
        return self._call("PUT", f"{self._requests}/{number}", data)

    @property
    def _requests(self) -> str:
        return f"projects/{self._id}/merge_requests"

    @cached_property
    def _id(self) -> int:
        """The project's id. After a move, its old path is good only for reading."""
        return expect(int, self._call("GET", self._project)["id"])

    @cached_property
    def _project(self) -> str:
        """The API's path for the project, without any folder that GitLab is installed in."""
        path = urlsplit(self.url).path.strip("/")
        if path.count("/") > 1:
            in_api_host = self._setting("api_host", self._host).partition("/")[2]
            folder = self._setting("subfolder", self._host) or in_api_host
            path = path.removeprefix(f"{folder.strip('/')}/")
        return f"projects/{quote(path, safe='')}"

    @cached_property
    def _host(self) -> str:
        """The host as glab's settings name it: with its port, unless `api_host` holds that."""
        parts = urlsplit(self.url)
        host, bare = parts.netloc.lower().removeprefix("www."), parts.hostname or ""
        if ":" in host and self._setting("api_host", bare).startswith(host):
            return bare
        return host

    def _setting(self, name: str, host: str) -> str:
        """Return one of glab's settings, which it prints as one word after any warnings."""
        output = self._run(["config", "get", name, f"--host={host}"]).stdout.decode(
            errors="replace"
        )
        last = output.strip().rpartition("\n")[2]
        return "" if " " in last else last
