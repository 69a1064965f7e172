"""`gitmem config`: shared settings live in gitmem.yaml, and this clone's in git's config."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from gitmem.capture.githooks import TRAILER_KEY, GitHooks
from gitmem.errors import InvalidError, NotFoundError
from gitmem.git import remote
from gitmem.records import values
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.sync.exchange import what_is_shared
from gitmem.work.claims import DEFAULT_TTL


@dataclass(frozen=True)
class Setting:
    key: str
    value: str
    scope: str  # shared or local
    description: str


@dataclass(frozen=True)
class _Declared:
    scope: str
    stored_as: str  # a field of gitmem.yaml, or a key in git's config
    default: str
    read: Callable[[str], object]
    description: str


def _switch(text: str) -> str:
    word = values.choice("on", "off", "true", "false", "yes", "no", "1", "0")(text)
    return "true" if word in ("on", "true", "yes", "1") else "false"


_SETTINGS = {
    "sync.remote": _Declared(
        "local", remote.REMOTE_KEY, "", str, "The only remote that may receive records"
    ),
    "sync.auto": _Declared(
        "local", "gitmem.autosync", "false", _switch, "Sync in the background on push and pull"
    ),
    "sync.timeout": _Declared(
        "local",
        remote.TIMEOUT_KEY,
        str(remote.DEFAULT_TIMEOUT),
        values.number(1, 86400),
        "Seconds to wait for each fetch or push",
    ),
    "checkpoint.trailer": _Declared(
        "local", TRAILER_KEY, "false", _switch, "Add a Gitmem-Checkpoint trailer to code commits"
    ),
    "claim.ttl": _Declared(
        "shared", "claim_ttl", DEFAULT_TTL, values.duration, "How long a claim lasts unless renewed"
    ),
}


class Settings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Setting]:
        return [self.get(key) for key in _SETTINGS]

    def get(self, key: str) -> Setting:
        declared = _declared(key)
        if declared.scope == "shared":
            value = getattr(self._store.index.manifest(), declared.stored_as)
        else:
            value = self._store.repo.config().get(declared.stored_as)
        return Setting(key, value or declared.default, declared.scope, declared.description)

    def set(self, key: str, value: str | None) -> Setting:
        """None restores the default."""
        declared, repo = _declared(key), self._store.repo
        if key == "sync.auto":
            self._store.tip()  # without a store there are no hooks to run it
        try:
            value = None if value is None else str(declared.read(value))
        except ValueError as error:
            raise InvalidError(f"{key}: {error}", "The setting was not changed.") from None

        def change(tx: Transaction) -> None:
            current = self._store.index.manifest()
            tx.summary = f"{key} = {value or declared.default}"
            tx.put_manifest(replace(current, **{declared.stored_as: value or ""}))  # type: ignore[arg-type]

        if declared.scope == "shared":
            self._store.write("config", change)
        else:
            config = repo.config()
            if key == "sync.remote" and value is not None:
                value = remote.checked_address(config, value)
            config.set(declared.stored_as, value)
        if key == "sync.auto" and value == "true":
            target = remote.find_remote(repo)
            self._store.notify(what_is_shared(self._store, target.label if target else "origin"))
        if key == "checkpoint.trailer" and (hooks := GitHooks(repo)).set_up:
            hooks.install()
        return self.get(key)


def _declared(key: str) -> _Declared:
    if key not in _SETTINGS:
        close = get_close_matches(key, _SETTINGS, 1, 0.5)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise NotFoundError(f"There is no setting {key!r}.", f"{hint}`gitmem config` lists them.")
    return _SETTINGS[key]
