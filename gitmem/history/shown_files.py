"""Which files' lines may be shown: the repository's own, unless ignored, excluded or secret."""

import os
from collections.abc import Sequence

from gitmem.capture.paths import is_excluded
from gitmem.errors import NotFoundError
from gitmem.local.preferences import read_preferences
from gitmem.redaction.redactor import Redactor
from gitmem.redaction.secret_files import holds_secrets
from gitmem.store.store import Store

_LARGEST = 2 * 1024 * 1024  # bytes
_MOST_NAMED = 20  # paths; git compares each of its files with every one


class NotShownError(NotFoundError):
    """The file's lines are not to be shown."""


def among(store: Store, paths: Sequence[str]) -> list[str]:
    """Return those of these paths that may be shown."""
    paths = _without_hidden(store, paths)
    listed = {*_listed(store, paths if len(paths) <= _MOST_NAMED else ())} if paths else ()
    return [path for path in paths if path in listed]


def named(store: Store, name: str) -> list[str]:
    """Return the file that may be shown whose path is `name`, or else all that end with it."""
    name = os.path.normpath(name).removeprefix(f"{store.repo.location.worktree}/")
    listed = _listed(store)
    found = [name] if name in listed else [path for path in listed if path.endswith(f"/{name}")]
    return _without_hidden(store, found)


def read_lines(store: Store, path: str) -> list[str]:
    """Return a file's lines as git counts them, with secrets redacted, or raise NotShownError."""
    if not among(store, [path]):
        raise NotShownError(
            f"The lines of {path!r} are not shown.",
            "Only the repository's own files are, and none that is a link, is ignored or excluded, "
            "or holds secrets.",
        )
    with (store.repo.require_worktree() / path).open("rb") as file:
        data = file.read(_LARGEST + 1)
    if len(data) > _LARGEST or b"\0" in data:
        raise NotShownError(
            f"The lines of {path!r} are not shown: it is not text, or is over 2 MiB.",
            "Its commits can still be listed.",
        )
    preferences = read_preferences(store.folder)
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    redacted = Redactor(preferences.redact, preferences.purged).text(text)
    if redacted.count("\n") != text.count("\n"):
        raise NotShownError(
            f"The lines of {path!r} are not shown: it holds a secret, such as a private key.",
            "Its commits can still be listed.",
        )
    return redacted.removesuffix("\n").split("\n") if text else []


def _listed(store: Store, within: Sequence[str] = ()) -> list[str]:
    """Return the files that git tracks or would add. None is outside the worktree or in .git.

    With `within`, git looks only at those paths.
    """
    if not (root := store.repo.location.worktree):
        return []
    options = ("-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
    git = store.repo.git.using("-C", str(root), "--literal-pathspecs")
    return git.fields("ls-files", *options, "--", *within)


def _without_hidden(store: Store, paths: Sequence[str]) -> list[str]:
    root, exclude = store.repo.location.worktree, read_preferences(store.folder).exclude

    def is_shown(path: str) -> bool:
        if not root or not path.isprintable() or holds_secrets(path) or is_excluded(path, exclude):
            return False
        file = root / path  # a link, or a folder that has become one, may lead anywhere
        is_inside = file.is_relative_to(root) and os.path.realpath(file) == str(file)
        return is_inside and os.path.isfile(file)  # noqa: PTH113  (a long name would raise)

    return [*filter(is_shown, paths)]
