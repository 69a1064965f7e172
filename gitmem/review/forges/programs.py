"""GitHub and GitLab, through their own programs, which hold the user's login."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from gitmem.errors import GitError
from gitmem.git.program import clean_environment, complaint
from gitmem.git.repo import BRANCH
from gitmem.review.forges import PullRequest

_TIMEOUT = 60
_QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_PROMPT": "1",
    "NO_COLOR": "1",
}


class _Program:
    name: ClassVar[str]

    def __init__(self, url: str, folder: Path) -> None:
        self._url, self._folder = url, folder

    def _run(self, *args: str, stdin: str = "") -> str:
        try:
            result = subprocess.run(
                [self.name, *args, "--repo", self._url],
                input=stdin.encode(),
                capture_output=True,
                cwd=self._folder,
                env=clean_environment() | _QUIET,
                timeout=_TIMEOUT,
                check=False,
            )
        except (subprocess.TimeoutExpired, OSError) as error:
            raise GitError(f"{self.name} did not finish: {type(error).__name__}.") from None
        if result.returncode:
            raise GitError(
                f"{self.name} failed: {complaint(result)}", f"Check `{self.name} auth status`."
            )
        return result.stdout.decode(errors="replace")

    def _first(self, *args: str) -> dict[str, Any]:
        """The object that it prints, or the first of a list of them."""
        output = self._run(*args)
        with suppress(ValueError, IndexError):
            found = json.loads(output)
            found = found[0] if isinstance(found, list) else found
            return found if isinstance(found, dict) else {}
        return {}

    def _created(self, output: str) -> PullRequest:
        numbers = re.findall(r"https?://\S+/([0-9]+)\b", output)
        urls = re.findall(r"https?://\S+", output)
        return PullRequest(int(numbers[-1]) if numbers else 0, urls[-1] if urls else "", True)


class Gh(_Program):
    name = "gh"

    def open(self, branch: str, title: str, body: str) -> PullRequest:
        ends, said = (f"--head={branch}", f"--base={BRANCH}"), (f"--title={title}", "--body-file=-")
        if found := self._first("pr", "list", *ends, "--state=open", "--json=number,url"):
            self._run("pr", "edit", str(found["number"]), *said, stdin=body)
            return PullRequest(found["number"], found["url"], False)
        return self._created(self._run("pr", "create", *ends, *said, stdin=body))

    def is_declined(self, number: int) -> bool:
        return self._first("pr", "view", str(number), "--json=state").get("state") == "CLOSED"


class Glab(_Program):
    name = "glab"

    def open(self, branch: str, title: str, body: str) -> PullRequest:
        ends = (f"--source-branch={branch}", f"--target-branch={BRANCH}")
        said = (f"--title={title}", f"--description={body}", "--yes")
        if found := self._first("mr", "list", *ends, "--output=json"):
            self._run("mr", "update", str(found["iid"]), *said)
            return PullRequest(found["iid"], found["web_url"], False)
        return self._created(self._run("mr", "create", *ends, *said, "--no-editor"))

    def is_declined(self, number: int) -> bool:
        return self._first("mr", "view", str(number), "--output=json").get("state") == "closed"
