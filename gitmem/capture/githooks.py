"""Installing gitmem's git hooks beside whatever is there, and removing only ours.

A shell hook gains a marked block at its top, so it keeps its own path, which tools such as
husky depend on. Any other hook moves to a sibling folder and is run from there.
"""

import json
import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.git.repo import Repo
from gitmem.resources import read_resource
from gitmem.store.actor import VARIABLES

TRAILER_KEY = "gitmem.trailer"
_ALWAYS = ("post-commit", "post-merge", "post-applypatch", "post-rewrite", "pre-push")
_OPT_IN = "commit-msg"
_WITH_INPUT = ("post-rewrite", "pre-push")
_STUB = b"#!/bin/sh\n# Created by gitmem.\n"
_BLOCK = re.compile(
    rb"^# >>> gitmem [a-z-]+ >>>.*?^# <<< gitmem <<<\r?\n", re.MULTILINE | re.DOTALL
)
_SHELL = re.compile(rb"#![^\n]*[ /](?:ba|da|k|z)?sh(?: [^\r\n]*)?\n")
_USERS = ".gitmem-repositories"


class GitHooks:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._runner = repo.location.state_dir / "run.sh"
        folder = repo.git.text("rev-parse", "--git-path", "hooks")
        self.folder = (repo.git.folder / folder).resolve()
        self._wanted = (*_ALWAYS, _OPT_IN) if repo.config().flag(TRAILER_KEY) else _ALWAYS

    @property
    def disabled(self) -> bool:
        """`core.hooksPath` can name /dev/null to turn every hook off."""
        return self.folder.exists() and not self.folder.is_dir()

    @property
    def in_working_tree(self) -> bool:
        return not self._is_shared() and not self.folder.is_relative_to(
            self._repo.location.common_dir
        )

    @property
    def set_up(self) -> bool:
        return self._runner.exists()

    def install(self) -> list[Path]:
        """Returns the hook files that changed."""
        system.write_durably(self._runner, _runner_script())
        if self.disabled:
            return []
        self.folder.mkdir(parents=True, exist_ok=True)
        if self._is_shared():
            self._set_users(self._other_users() | {str(self._runner)})
        changed = [path for name in self._wanted if (path := self._install(name))]
        if _OPT_IN not in self._wanted and not self._other_users():
            changed += _remove(self.folder, _OPT_IN)
        return changed

    def uninstall(self) -> list[Path]:
        """A hooks folder that other repositories still use keeps its blocks, idle for this one."""
        self._runner.unlink(missing_ok=True)
        folders = {self.folder, self._repo.location.common_dir / "hooks"}
        if self._is_shared() and not self.disabled:
            self._set_users(others := self._other_users())
            if others:
                folders.remove(self.folder)
        return [path for f in folders for name in (*_ALWAYS, _OPT_IN) for path in _remove(f, name)]

    def missing(self) -> list[str]:
        """The hooks that would not reach gitmem."""
        if not self.set_up:
            return list(self._wanted)
        return [name for name in self._wanted if not self._is_installed(name)]

    def outdated(self) -> bool:
        """Whether the copy of the script is another release's, or names a Python that is gone."""
        installed = self._runner.read_bytes()
        path = python_named_in(installed)
        return installed != _runner_script(path) or not Path(path).exists()

    def _is_installed(self, name: str) -> bool:
        target = _target(self.folder, name)
        runs = target.parent != self.folder or os.access(target, os.X_OK)
        return runs and _block(name) in _content(target)

    def _install(self, name: str) -> Path | None:
        if self._is_installed(name):
            return None
        _remove(self.folder, name)  # an older block, or one in a place that no longer runs
        target = _target(self.folder, name)
        content, by_husky = _content(target), target.parent != self.folder
        shebang = _SHELL.match(content)
        if not os.path.lexists(target):
            system.write_durably(target, _STUB + _block(name), 0o755)
        elif not target.is_symlink() and (by_husky or (shebang and os.access(target, os.X_OK))):
            split = shebang.end() if shebang else 0
            system.rewrite(target, content[:split] + _block(name) + content[split:])
        else:
            _move_aside(target)
            system.write_durably(target, _STUB + _block(name) + _chain(target), 0o755)
        return target

    def _is_shared(self) -> bool:
        location = self._repo.location
        homes = (location.common_dir, location.worktree or location.common_dir)
        return not any(map(self.folder.is_relative_to, homes))

    def _other_users(self) -> set[str]:
        with suppress(OSError, ValueError):
            listed = json.loads((self.folder / _USERS).read_bytes())
            return {runner for runner in listed if Path(runner).exists()} - {str(self._runner)}
        return set()

    def _set_users(self, runners: set[str]) -> None:
        if runners:
            system.write_durably(self.folder / _USERS, json.dumps(sorted(runners)).encode())
        else:
            (self.folder / _USERS).unlink(missing_ok=True)


def python_named_in(script: bytes) -> str:
    """The interpreter that an installed script starts; empty if it names none."""
    line = re.search(rb"^python=(.*)$", script, re.MULTILINE)
    with suppress(ValueError):  # an open quote
        return "".join(shlex.split(os.fsdecode(line[1]))) if line else ""
    return ""


def _target(folder: Path, name: str) -> Path:
    """The file to extend. Hook managers regenerate theirs, but each runs one that is the user's."""
    if folder.name == "_" and (folder / "h").is_file() and (folder / name).is_file():
        return folder.parent / name  # husky 9
    # pre-commit passes no standard input to its legacy hook for post-rewrite.
    if b"generated by pre-commit" in _content(folder / name)[:300] and name != "post-rewrite":
        return folder / f"{name}.legacy"
    return folder / name


def _remove(folder: Path, name: str) -> list[Path]:
    places = [folder / name, folder / f"{name}.legacy"]
    if folder.name == "_":
        places.append(folder.parent / name)
    return [path for path in places if _remove_block(path, name)]


def _remove_block(path: Path, name: str) -> bool:
    rest, blocks = _BLOCK.subn(b"", _content(path))
    if not blocks:
        return False
    # pre-commit may have renamed our file to NAME.legacy since we moved the original aside.
    for original in (_aside(path.parent) / name, _aside(path.parent) / path.name):
        if rest == _STUB + _chain(original) and os.path.lexists(original):
            original.replace(path)
            _tidy(original.parent)
            return True
    if rest == _STUB:
        path.unlink()
    else:
        system.rewrite(path, rest)
    return True


def _move_aside(hook: Path) -> None:
    """The sibling folder keeps the hook's name and depth, and links to the files beside it."""
    aside = _aside(hook.parent)
    aside.mkdir(exist_ok=True)
    moved = aside / hook.name
    if os.path.lexists(moved) and not _is_mirror(moved):
        moved.rename(aside / f"{hook.name}.{os.urandom(3).hex()}")  # superseded, but the user's
    hook.replace(moved)
    for sibling in hook.parent.iterdir():
        system.link_if_possible(aside / sibling.name, f"../{hook.parent.name}/{sibling.name}")


def _tidy(aside: Path) -> None:
    if all(map(_is_mirror, aside.iterdir())):
        for link in aside.iterdir():
            link.unlink()
        aside.rmdir()


def _is_mirror(path: Path) -> bool:
    home = path.parent.name.removesuffix(".pre-gitmem")
    return path.is_symlink() and path.readlink() == Path("..", home, path.name)


def _aside(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.pre-gitmem")


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _block(name: str) -> bytes:
    file = "call-with-input.sh" if name in _WITH_INPUT else "call.sh"
    return read_resource(f"hooks/git/{file}", HOOK=name).encode()


def _chain(hook: Path) -> bytes:
    return read_resource("hooks/git/chain.sh", HOOK=hook.name).encode()


def _runner_script(python: str = sys.executable) -> bytes:
    variables = " ".join(f'"{name}=${name}"' for name in VARIABLES)
    script = read_resource("hooks/git/run.sh", VARIABLES=variables, PYTHON=shlex.quote(python))
    return os.fsencode(script)
