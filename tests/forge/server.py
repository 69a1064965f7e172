"""A real Gitea on loopback, and a reviewer who works through its API."""

import base64
import json
import os
import pwd
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.support import BRANCH, eventually

PASSWORD = "only-for-this-test"
CONFIG = """\
WORK_PATH = {folder}
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def call(self, user, method, path, **data):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        headers = {"Content-Type": "application/json", "Authorization": f"Basic {login}"}
        content = json.dumps(data).encode() if method != "GET" else None
        request = Request(f"{self.url}/api/v1/{path}", content, headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
            body = reply.read()
            return json.loads(body) if "json" in reply.headers.get("Content-Type", "") else body

    def is_up(self):
        with suppress(OSError):
            return self.call("author", "GET", "version")
        return False


class Project:
    """A repository of the user `author`. The user `reviewer` acts on it."""

    def __init__(self, gitea, name):
        self.gitea, self.path = gitea, f"repos/author/{name}"
        self.url = f"{gitea.url}/author/{name}"
        self.remote = self.url.replace("://", f"://author:{PASSWORD}@") + ".git"
        gitea.call("author", "POST", "user/repos", name=name, default_branch="main")
        gitea.call("author", "PUT", f"{self.path}/collaborators/reviewer", permission="admin")

    def call(self, method, path, **data):
        return self.gitea.call("reviewer", method, f"{self.path}/{path}", **data)

    def pull(self, opened):
        return self.call("GET", f"pulls/{number_of(opened)}")

    def edit(self, opened, path, old=None, new=None):
        """As with the web editor. With no words, it deletes the file."""
        file = self.call("GET", f"contents/{path}?ref={opened['branch']}")
        where = {"branch": opened["branch"], "sha": file["sha"]}
        if old is None:
            commit = self.call("DELETE", f"contents/{path}", **where)
        else:
            text = base64.b64decode(file["content"]).decode()
            assert old in text
            content = base64.b64encode(text.replace(old, new).encode()).decode()
            commit = self.call("PUT", f"contents/{path}", content=content, **where)
        self.await_head(opened, commit["commit"]["sha"])

    def await_head(self, opened, commit):
        """Gitea takes in a push in the background."""
        path = f"git/refs/pull/{number_of(opened)}/head"
        eventually(lambda: self.call("GET", path)[0]["object"]["sha"] == commit)

    def merge(self, opened, style="squash", *, delete=True):
        path = f"pulls/{number_of(opened)}"
        self.call("POST", f"{path}/reviews", event="APPROVED")

        def is_merged():
            try:
                self.call("POST", f"{path}/merge", Do=style, delete_branch_after_merge=delete)
            except HTTPError as error:  # it refuses until it has checked for conflicts
                assert error.code == 405, error.read()
                return False
            return True

        eventually(is_merged)

    def set_state(self, opened, state):
        self.call("PATCH", f"pulls/{number_of(opened)}", state=state)

    def protect(self):
        self.call("POST", "branch_protections", rule_name=BRANCH, enable_push=False)


def number_of(opened):
    return int(opened["url"].rpartition("/")[2])


@contextmanager
def running(program):
    """Gitea will not run as root, so root starts it as nobody, in a folder of that user's."""
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    with TemporaryDirectory(prefix="gitea-") as name:
        folder = Path(name)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        config = folder / "app.ini"
        config.write_text(CONFIG.format(folder=folder, port=port, user=user.pw_name))
        options = {"cwd": folder, "env": {"HOME": name, "USER": user.pw_name}}
        options["env"]["PATH"] = os.environ["PATH"]
        if os.geteuid() == 0:
            program = shutil.copy(program, folder)
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (folder, config):
                os.chown(path, user.pw_uid, user.pw_gid)
        command = [program, "--config", config]
        subprocess.run([*command, "migrate"], check=True, **options)
        for login in ("author", "reviewer"):
            account = (
                f"--username={login}",
                f"--email={login}@example.com",
                f"--password={PASSWORD}",
            )
            create = "admin", "user", "create", "--must-change-password=false"
            subprocess.run([*command, *create, *account], check=True, **options)
        with subprocess.Popen([*command, "web"], **options) as server:
            try:
                gitea = Gitea(port)
                eventually(lambda: server.poll() is not None or gitea.is_up())
                assert server.poll() is None
                yield gitea
            finally:
                server.terminate()
