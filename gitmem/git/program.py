"""Running the git program."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO

from gitmem import system
from gitmem.errors import GitError
from gitmem.git.config import Config
from gitmem.git.quick_status import clean_environment as clean_environment

FLUSH = ("-c", "core.fsync=committed,reference")
WAIT_FOR_REFS = ("-c", "reftable.lockTimeout=3000")  # ms; there, any ref's update locks them all
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Git:
    """The git program, bound to a folder, global options and environment variables."""

    def __init__(
        self,
        folder: Path,
        *options: str,
        env: Mapping[str, str] | None = None,
        is_detached: bool = False,
    ) -> None:
        self.folder = folder
        self._options = options
        self._env = dict(env or {})
        self._is_detached = is_detached

    def using(self, *options: str, **env: str) -> "Git":
        """Return the same program with more global options and environment variables."""
        options = (*self._options, *options)
        return Git(self.folder, *options, env=self._env | env, is_detached=self._is_detached)

    def detached(self) -> "Git":
        """Return the same program, set to outlive a kill of this process's group.

        Use it for brief commands whose lock files, if left behind, would stop the user's own git.
        """
        return Git(self.folder, *self._options, env=self._env, is_detached=True)

    def flushing(self) -> "Git":
        """Return the same program, set to flush each object and ref that it writes to disk."""
        return self.using(*FLUSH)

    def config(self) -> Config:
        """Read git's configuration as it is now."""
        return Config(self)

    def id_format(self) -> str:
        return self.text("rev-parse", "--show-object-format")

    def pack(self, revisions: list[str]) -> bytes:
        """Return a pack of all that these commits lead to. `^commit` leaves out that history."""
        return self.output("pack-objects", "-q", "--revs", "--stdout", stdin=line_joined(revisions))

    def attempt(
        self, *args: str, stdin: bytes = b"", timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and return its result, whatever its exit status."""
        # With no terminal, a session of its own stops ssh from finding one to prompt on.
        detached = timeout is not None and not system.has_terminal()
        process = self._start(args, PIPE, PIPE, in_new_session=detached or self._is_detached)
        with process:
            try:
                output, errors = process.communicate(stdin, timeout)
            except BaseException as stop:
                if detached:
                    system.kill_group(process)
                else:
                    process.terminate()
                if isinstance(stop, subprocess.TimeoutExpired):
                    raise GitError(
                        f"git {args[0]} did not finish within {timeout:g} seconds.",
                        "Check the connection, or raise `gitmem config sync.timeout`.",
                    ) from None
                raise
        return subprocess.CompletedProcess(args, process.returncode, output, errors)

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Start a git that answers questions on its standard input until that is closed."""
        return self._start(args, PIPE, DEVNULL)

    @contextmanager
    def streaming(self, *args: str, stdin: bytes) -> Iterator[IO[bytes]]:
        """Run git and yield its output as it comes. The reader must notice if that ends early."""
        import tempfile

        with tempfile.TemporaryFile() as given:  # a pipe could fill while the output waits
            given.write(stdin)
            given.seek(0)
            with self._start(args, given, DEVNULL) as process:
                assert process.stdout
                try:
                    yield process.stdout
                finally:
                    process.terminate()

    def output(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> bytes:
        """Run git and return its output, or raise GitError if it fails."""
        result = self.attempt(*args, stdin=stdin, timeout=timeout)
        if result.returncode:
            raise GitError(f"git {args[0]} failed: {error_output(result)}")
        return result.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        """Return the output as text, without its last line break."""
        return os.fsdecode(self.output(*args, stdin=stdin)).rstrip("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Return the NUL-terminated fields of a command that is run with `-z`."""
        return os.fsdecode(self.output(*args, stdin=stdin)).split("\0")[:-1]

    def maybe(self, *args: str) -> str | None:
        """Return the output as text, or None if git fails."""
        result = self.attempt(*args)
        return None if result.returncode else os.fsdecode(result.stdout).rstrip("\n")

    def _start(
        self,
        args: Iterable[str],
        stdin: int | IO[bytes],
        stderr: int,
        *,
        in_new_session: bool = False,
    ) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", *self._options, *args],
                cwd=self.folder,
                env=self._environment(),
                stdin=stdin,
                stdout=PIPE,
                stderr=stderr,
                start_new_session=in_new_session,
                # Or a limit on the size of files would kill git, with its lock files in place.
                restore_signals=False,
            )
        except FileNotFoundError:
            if not self.folder.is_dir():
                raise GitError(
                    f"{self.folder} no longer exists.", "Change to a folder of the repository."
                ) from None
            raise GitError("The git program was not found.", "Install git 2.36 or later.") from None

    def _environment(self) -> dict[str, str]:
        # LANGUAGE keeps the messages that are parsed here untranslated.
        env = clean_environment() | {"LANGUAGE": "en", "GIT_OPTIONAL_LOCKS": "0"} | self._env
        if not system.has_terminal():
            env["GIT_TERMINAL_PROMPT"] = "0"
        return env


def error_output(result: subprocess.CompletedProcess[bytes]) -> str:
    """Return the start of git's error output, without hints or credentials."""
    rows = result.stderr.decode(errors="replace").splitlines()
    lines = [row.rstrip() for row in rows if row.strip() and not row.startswith("hint:")]
    return without_credentials("\n".join(lines[:12])) or f"exit status {result.returncode}"


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def nul_joined(items: list[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def line_joined(items: list[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def revision_range(tips: Iterable[str], known: Iterable[str]) -> bytes:
    """Return the input with which `git rev-list --stdin` walks from `tips` back to `known`."""
    return line_joined([*tips, *(f"^{commit}" for commit in known)])


def quoted(path: Path) -> str:
    """Return a path as one item of git's list of alternate object folders."""
    text = str(path)
    return json.dumps(text, ensure_ascii=False) if os.pathsep in text else text
