"""The parts of GitHub's and GitLab's REST APIs for pull requests and issues, on loopback.

A mock is its client's proxy for every host, so a request for any other goes no further than here.
"""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode

KEY = "dummy-key-for-the-mock"
PROJECT_ID, FORK_ID = 7, 8
PAGE = 2  # items, whatever was asked for
BEGAN = "2026-01-01T00:00:00Z"


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    title: str
    body: str
    state: str = "open"
    source: int = PROJECT_ID


@dataclass
class Issue:
    number: int
    title: str
    body: str | None = None
    state: str = "open"  # or closed, or duplicate
    comments: list = field(default_factory=list)
    updated: str = BEGAN
    is_pull: bool = False
    is_confidential: bool = False


class Mock:
    """One private project, whose branches are those of a real bare repository."""

    def __init__(self, origin):
        self.origin, self.path, self.old_paths = origin, "team/shop", []
        self.pulls, self.asked, self.strays = [], [], []
        self.fault = None  # given the method and the path, it may return an answer
        self.issues, self.pages_served = [], 0
        self.project = {"visibility": "private"}
        self.clock = datetime.fromisoformat(BEGAN)  # an hour passes with each request

    def add_issue(self, title, **more):
        self.issues.append(Issue(len(self.issues) + 1, title, **more))

    def edit(self, number, **fields):
        (issue,) = (each for each in self.issues if each.number == number)
        vars(issue).update(fields, updated=f"{self.clock:%FT%TZ}")

    def add(self, branch, base, title="By hand", body="", **more):
        self.pulls.append(Pull(len(self.pulls) + 1, branch, base, title, body, **more))
        return self.pulls[-1]

    def rename(self, path):
        self.old_paths.append(self.path)
        self.path = path

    def answer(self, method, url, headers, content):
        """The status, the body and any further headers."""
        if not url.startswith(self.api):
            self.strays.append(f"{method} {url}")
            return 403, "Not this mock's host", {}
        path, _, query = url.removeprefix(self.api).partition("?")
        self.asked.append((method, unquote(path)))
        if self.fault and (answer := self.fault(method, path)):
            return *answer, {}
        is_json = headers.get("Content-Type", "").startswith("application/json")
        data = json.loads(content) if content and is_json else dict(parse_qsl(query))
        status, body, *more = self.route(method, path, headers, data)
        self.clock += timedelta(hours=1)
        return status, body, dict(*more) | {"Date": format_datetime(self.clock, usegmt=True)}

    def _paged(self, items, query, key):
        """The link to the next page names another host, which a client has no need to ask."""
        number = int(query.get(key, 1))
        link = f'<http://other.test/?{urlencode(query | {key: number + 1})}>; rel="next"'
        more = {"Link": link} if len(items) > number * PAGE else {}
        return 200, items[(number - 1) * PAGE : number * PAGE], more

    def _comments_on(self, number):
        (issue,) = (each for each in self.issues if each.number == int(number))
        about = {"created_at": BEGAN, "user": None, "author": {"username": "user"}}
        return [about | {"id": n, "body": text} for n, text in enumerate(issue.comments, 1)]

    def _find(self, number):
        return next((pull for pull in self.pulls if str(pull.number) == number), None)

    def _open(self, branch, base):
        wanted = ("open", branch, base, PROJECT_ID)
        return next(
            (p for p in self.pulls if (p.state, p.branch, p.base, p.source) == wanted), None
        )

    def _has(self, *branches):
        return all(self.origin.git("branch", "--list", branch) for branch in branches)


class GitHub(Mock):
    # gh speaks plain HTTP to this one host name.
    program, host, api = "gh", "github.localhost", "http://api.github.localhost/"

    def sign_in(self, home, key):
        file = home / ".config/gh/hosts.yml"
        login = {self.host: {"user": "me", "oauth_token": key, "users": {"me": {}}}}
        _write_private(file, login if key else {})
        _write_private(file.with_name("config.yml"), {"version": "1"})

    def url_of(self, pull):
        return f"http://{self.host}/{self.path}/pull/{pull.number}"

    def route(self, method, path, headers, data):
        key = headers.get("Authorization", "").rpartition(" ")[2]
        if key and key != KEY:
            return self._error(401, "Bad credentials")
        if key and (found := re.fullmatch(rf"repos/{self.path}/issues(?:/(\d+)/comments)?", path)):
            return (
                self._paged(self._comments_on(found[1]), data, "page")
                if found[1]
                else self._list_issues(data)
            )
        found = re.fullmatch(r"(?:repos/([^/]+/[^/]+)|repositories/7)(/pulls(?:/(\d+))?)?", path)
        if key and found and found[1] in self.old_paths:
            moved = {"Location": f"{self.api}repositories/7{found[2] or ''}"}
            return *self._error(301 if method == "GET" else 307, "Moved Permanently"), moved
        if not key or not found or found[1] not in (self.path, None):
            return self._error(404, "Not Found")
        if not found[2]:
            return 200, {"id": PROJECT_ID, "full_name": self.path, "private": True}
        if not found[3]:
            return self._list(data) if method == "GET" else self._create(data)
        if not (pull := self._find(found[3])):
            return self._error(404, "Not Found")
        if method == "PATCH":
            pull.title, pull.body = data.get("title", pull.title), data.get("body", pull.body)
        return 200, self._show(pull) | {"merged": pull.state == "merged"}

    def _list_issues(self, query):
        """It pages by a cursor, and refuses a page's number as it does for a large project."""
        if "page" in query:
            return self._error(422, "Pagination with the page parameter is not supported")
        self.pages_served += 1
        shown = [
            {"number": each.number, "title": each.title, "body": each.body}
            | {"html_url": f"http://{self.host}/{self.path}/issues/{each.number}"}
            | {"state": "open" if each.state == "open" else "closed"}
            | {"state_reason": {"closed": "completed", "duplicate": "duplicate"}.get(each.state)}
            | {"user": {"login": "user"}, "labels": [{"name": "bug"}], "assignees": []}
            | {"milestone": None, "comments": len(each.comments)}
            | {"created_at": BEGAN, "updated_at": each.updated}
            | ({"pull_request": {"merged_at": None}} if each.is_pull else {})
            for each in self.issues[:: 1 if query.get("direction") == "asc" else -1]
            if each.updated >= query.get("since", "")
            and (each.state == "open" or query.get("state") == "all")
        ]
        return self._paged(shown, query, "after")

    def _list(self, query):
        """A `head` without its owner is ignored."""
        head = query["head"] if ":" in query.get("head", "") else None
        return 200, [
            shown
            for shown in map(self._show, reversed(self.pulls))
            if query.get("state", "open") in (shown["state"], "all")
            and head in (shown["head"]["label"], None)
            and query.get("base") in (shown["base"]["ref"], None)
        ]

    def _create(self, data):
        if not self._has(data["head"], data["base"]):
            error = {"field": "head", "code": "invalid"}
        elif self._open(data["head"], data["base"]):
            label = f"{self.path.partition('/')[0]}:{data['head']}"
            error = {"code": "custom", "message": f"A pull request already exists for {label}."}
        else:
            pull = self.add(data["head"], data["base"], data["title"], data.get("body"))
            return 201, self._show(pull)
        return self._error(422, "Validation Failed", errors=[{"resource": "PullRequest"} | error])

    def _show(self, pull):
        def end(branch, project):
            name = self.path if project == PROJECT_ID else "stranger/shop"
            label = f"{name.partition('/')[0]}:{branch}"
            return {"label": label, "ref": branch, "repo": {"id": project, "full_name": name}}

        return {
            "id": 1000 + pull.number,
            "number": pull.number,
            "url": f"{self.api}repos/{self.path}/pulls/{pull.number}",
            "html_url": self.url_of(pull),
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": "2026-01-01T00:00:00Z" if pull.state == "merged" else None,
            "title": pull.title,
            "body": pull.body,
            "head": end(pull.branch, pull.source),
            "base": end(pull.base, PROJECT_ID),
        }

    def _error(self, status, message, **more):
        return status, {"message": message, **more, "status": str(status)}


class GitLab(Mock):
    program, host = "glab", "gitlab.test"
    api = f"http://{host}/api/v4/"

    def sign_in(self, home, key, host=None, **settings):
        login = {"api_protocol": "http", "token": key} | settings
        config = {"check_update": False, "telemetry": False, "host": "code.test"}
        config["hosts"] = {host or self.host: login, "code.test": {"token": "another-dummy"}}
        _write_private(home / ".config/glab-cli/config.yml", config)

    def url_of(self, pull):
        return f"http://{self.host}/{self.path}/-/merge_requests/{pull.number}"

    def route(self, method, path, headers, data):
        key = headers.get("Private-Token") or headers.get("Authorization", "").rpartition(" ")[2]
        if key and key != KEY:
            return 401, {"message": "401 Unauthorized"}
        if key and (found := re.fullmatch(r"projects/7/issues(?:/(\d+)/notes)?", path)):
            return self._list_notes(found[1], data) if found[1] else self._list_issues(data)
        if not (found := re.fullmatch(r"projects/([^/]+)(/merge_requests(?:/(\d+))?)?", path)):
            return 404, {"error": "404 Not Found"}
        if key and unquote(found[1]) in self.old_paths:
            if method != "GET":
                return 405, {"message": "Non GET methods are not allowed for moved projects"}
            moved = f"{self.api}projects/{PROJECT_ID}{found[2] or ''}"
            return 301, f"This resource has been moved permanently to {moved}.", {"Location": moved}
        if not key or unquote(found[1]) not in (self.path, str(PROJECT_ID)):
            return 404, {"message": "404 Project Not Found"}
        if not found[2]:
            return 200, {"id": PROJECT_ID, "path_with_namespace": self.path} | self.project
        if not found[3]:
            return self._list(data) if method == "GET" else self._create(data)
        if not (pull := self._find(found[3])):
            return 404, {"message": "404 Not found"}
        if method == "PUT":
            pull.title = data.get("title", pull.title)
            pull.body = data.get("description", pull.body)
        return 200, self._show(pull)

    def _list_issues(self, query):
        self.pages_served += 1
        shown = [
            {"iid": each.number, "title": each.title, "description": each.body}
            | {"web_url": f"http://{self.host}/{self.path}/-/issues/{each.number}"}
            | {"state": "opened" if each.state == "open" else "closed", "issue_type": "issue"}
            | {
                "_links": {
                    "closed_as_duplicate_of": self.api if each.state == "duplicate" else None
                }
            }
            | {"author": {"username": "user"}, "labels": ["bug"], "assignees": []}
            | {"milestone": None, "user_notes_count": len(each.comments)}
            | {"created_at": BEGAN, "updated_at": each.updated}
            | {"confidential": each.is_confidential}
            for each in self.issues[:: 1 if query.get("sort") == "asc" else -1]
            if each.updated >= query.get("updated_after", "") and not each.is_pull
        ]
        return self._paged(shown, query, "page")

    def _list_notes(self, number, query):
        notes = [
            each | {"system": False, "internal": each["body"].startswith("internal:")}
            for each in reversed(self._comments_on(number))
        ]
        change = notes[0] | {"id": 99, "body": "changed the description", "system": True}
        return self._paged([change, *notes], query, "page")

    def _list(self, query):
        filters = query.keys() & {"state", "source_branch", "target_branch"}
        listed = map(self._show, reversed(self.pulls))
        return 200, [each for each in listed if all(query[f] in (each[f], "all") for f in filters)]

    def _create(self, data):
        if missing := sorted({"source_branch", "target_branch", "title"} - data.keys()):
            return 400, {"error": ", ".join(f"{name} is missing" for name in missing)}
        ends = data["source_branch"], data["target_branch"]
        if not self._has(*ends):
            return 400, {"message": {"source_branch": ["does not exist"]}}
        if other := self._open(*ends):
            said = (
                f"Another open merge request already exists for this source branch: !{other.number}"
            )
            return 409, {"message": [said]}
        return 201, self._show(self.add(*ends, data["title"], data.get("description")))

    def _show(self, pull):
        return {
            "id": 1000 + pull.number,
            "iid": pull.number,
            "project_id": PROJECT_ID,
            "source_project_id": pull.source,
            "target_project_id": PROJECT_ID,
            "web_url": self.url_of(pull),
            "state": "opened" if pull.state == "open" else pull.state,
            "title": pull.title,
            "description": pull.body,
            "source_branch": pull.branch,
            "target_branch": pull.base,
        }


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = self.server.mock.answer(
            self.command, self.path, self.headers, content
        )
        if status is None:
            return  # the connection breaks
        is_text = isinstance(body, str)
        data = (body if is_text else json.dumps(body)).encode()
        headers["Content-Type"] = "text/html" if is_text else "application/json; charset=utf-8"
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_CONNECT = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving(mock):
    """Yields the address of the proxy."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.mock = mock
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _write_private(file, settings):
    """JSON is YAML. glab refuses a file that others can read."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))
    file.chmod(0o600)
