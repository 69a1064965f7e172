"""Requests through `gh api` and `glab api`, since those programs hold the user's login.

Their `pr` and `mr` commands are not used: they choose a project by the repository's remotes, and
may add one.
"""

import json
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import ClassVar

from gitmem.errors import GitError
from gitmem.git.program import clean_environment
from gitmem.network import refusals
from gitmem.review.forges.forge import Answer, Forge

_TIMEOUT = 60
# No colour, prompt, update check or telemetry, and no other project than the one in the request.
_SETTINGS = {
    "NO_COLOR": "1",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "false",
    "GLAB_NO_PROMPT": "true",
    "GLAB_CHECK_UPDATE": "false",
    "GLAB_SEND_TELEMETRY": "false",
}
_UNSET = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_REPO", "GITLAB_REPO")
_TOKEN_VARIABLE = r"(?:GH|GITHUB|GITLAB|OAUTH|CI_JOB)_(?:\w+_)?TOKEN"
# Warnings may come before it: glab prints one on stdout for each deprecated variable that is set.
_RESPONSE = rb"(?ms)^HTTP/[0-9.]+ ([0-9]{3})\b(.*?)\n\r?\n(.*)"


class ProgramForge(Forge):
    """A forge that is asked through its own command-line program."""

    program: ClassVar[str]

    def __init__(self, url: str, folder: Path) -> None:
        super().__init__(url)
        self._folder = folder
        self.login_hint = f"Check `{self.program} auth status`."

    def _api(self, args: Sequence[str], env: Mapping[str, str] | None = None) -> Answer:
        result = self._run(["api", "--include", *args], env)
        if response := re.search(_RESPONSE, result.stdout):
            rows = (row.partition(":") for row in response[2].decode(errors="replace").splitlines())
            headers = {name.lower(): value.strip() for name, _, value in rows}
            # It says on stderr why it held a body back, as gh does with one that has escape codes.
            return Answer(int(response[1]), response[3] or result.stderr, headers)
        output = (result.stderr.strip() or result.stdout).decode(errors="replace")
        said = refusals.quote(output, self._secrets()) or f"exit status {result.returncode}."
        raise GitError(
            f"{self.program} got no answer from {self.url}: {said}",
            self.login_hint if re.search(r"(?i)auth login|unauthenticated|oauth", said) else "",
        )

    def _run(
        self, args: Sequence[str], env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        kept = {name: value for name, value in clean_environment().items() if name not in _UNSET}
        try:
            return subprocess.run(
                [self.program, *args],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=self._folder,
                env={**kept, **_SETTINGS, **(env or {})},
                timeout=_TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"{self.program} did not finish within {_TIMEOUT} seconds.") from None
        except OSError as error:
            raise GitError(f"{self.program} could not be run: {error.strerror}.") from None

    def _secrets(self) -> list[str]:
        variables = clean_environment().items()
        return [value for name, value in variables if re.fullmatch(_TOKEN_VARIABLE, name)]


@contextmanager
def input_option(data: dict[str, str] | None) -> Iterator[list[str]]:
    """Yield the options that send `data` as JSON from a file.

    From stdin it would go without a Content-Length.
    """
    if data is None:
        yield []
        return
    with NamedTemporaryFile("w", prefix="gitmem-", suffix=".json") as file:
        json.dump(data, file)
        file.flush()
        yield [f"--input={file.name}", "--header=Content-Type: application/json"]
