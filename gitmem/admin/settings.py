"""`gitmem config`: one interface to gitmem.yaml, git's config and the hooks' preferences."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from gitmem.admin.autocheckpoints import AUTO_KEY
from gitmem.admin.background import AUTO_SYNC_KEY
from gitmem.capture.githooks import TRAILER_KEY, GitHooks
from gitmem.capture.upkeep import RETENTION_KEY
from gitmem.errors import InvalidError, NotFoundError
from gitmem.git import remote
from gitmem.learn import options as learning
from gitmem.recall import external
from gitmem.recall.semantic import model
from gitmem.records import times, values
from gitmem.records.curated import FILES, USER
from gitmem.records.manifest import REVIEW_LEVELS
from gitmem.records.redact import users_pattern
from gitmem.review import forges
from gitmem.store.personal import Personal
from gitmem.store.preferences import (
    DEFAULT_BUDGET,
    DEFAULT_IDLE,
    DEFAULT_SHARE,
    SHARE_LEVELS,
    Preferences,
    read_preferences,
    update_preferences,
)
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.sync.exchange import what_is_shared
from gitmem.sync.traces import REMOTE_KEY as TRACES_KEY
from gitmem.work import expiry
from gitmem.work.claims import DEFAULT_TTL
from gitmem.work.runs import AGENT_KEY
from gitmem.work.verification import DEFAULT_TIMEOUT, TIMEOUT_KEY


@dataclass(frozen=True)
class Setting:
    key: str
    value: str
    scope: str  # shared, local or personal
    description: str


@dataclass(frozen=True)
class _Declared:
    scope: str
    stored_as: str  # a field of gitmem.yaml or of the preferences, or a key in git's config
    default: str
    read: Callable[[str], object]
    description: str


def _switch(text: str) -> str:
    word = values.choice("on", "off", "true", "false", "yes", "no", "1", "0")(text)
    return "true" if word in ("on", "true", "yes", "1") else "false"


def _retention(text: str) -> str:
    return "forever" if text.strip().lower() == "forever" else values.duration(text)


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+/\S+/\S+", text.strip()):
        raise ValueError("expected an address such as https://HOST/OWNER/REPOSITORY")
    return text.strip()


def _endpoint(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+(?:/[^\s?#]*)?", text.strip()):
        raise ValueError("expected an address such as https://HOST/v1, with no key in it")
    return text.strip()


def _lines(text: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


def _patterns(text: str) -> str:
    for pattern in _lines(text).splitlines():
        users_pattern(pattern)
    return _lines(text)


def _model(text: str) -> str:
    if (name := text.strip()).lower() in (model.OFF, "false", "none"):
        return model.OFF
    is_on_hub = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not Path(name).is_dir()
    return name if is_on_hub else _folders(name)


def _folders(text: str) -> str:
    paths = [Path(os.path.expanduser(line)).resolve() for line in _lines(text).splitlines()]  # noqa: PTH111
    if odd := [path for path in paths if not path.is_dir()]:
        raise ValueError(f"{odd[0]} is not a folder")
    return _lines("\n".join(map(str, paths)))


def _servers(text: str) -> str:
    for line in _lines(text).splitlines():
        external.Server.parse(line)
    return _lines(text)


_LISTS = ("exclude", "redact", external.STORES_KEY, external.SERVERS_KEY)  # one value a line
SETTINGS = {
    "sync.remote": _Declared(
        "local", remote.REMOTE_KEY, "", str, "The only remote that may receive records"
    ),
    "sync.auto": _Declared("local", AUTO_SYNC_KEY, "false", _switch, "Sync in the background"),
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
    "checkpoint.auto": _Declared(
        "local", AUTO_KEY, "true", _switch, "Take checkpoints at agents' turns and compactions"
    ),
    "share": _Declared(
        "local",
        "share",
        DEFAULT_SHARE,
        values.choice(*SHARE_LEVELS),
        "Captured work on the branch: none, metadata or excerpts",
    ),
    "capture.enabled": _Declared("local", "pauses", "true", _switch, "False pauses capture"),
    "capture.exclude": _Declared("local", "exclude", "", _lines, "Paths that are never captured"),
    "capture.redact": _Declared("local", "redact", "", _patterns, "Your own patterns for secrets"),
    "traces.retention": _Declared(
        "local", RETENTION_KEY, "forever", _retention, "How long a session's traces are kept"
    ),
    "snapshots.retention": _Declared(
        "local",
        expiry.RETENTION_KEY,
        expiry.DEFAULT_RETENTION,
        _retention,
        "How long automatic snapshots are kept",
    ),
    "traces.remote": _Declared(
        "local", TRACES_KEY, "", str, "The remote with which sync exchanges whole traces"
    ),
    "daemon.auto": _Declared("local", "daemon_auto", "true", _switch, "Start the daemon on demand"),
    "daemon.idle": _Declared(
        "local", "daemon_idle", DEFAULT_IDLE, values.duration, "How long an idle daemon stays"
    ),
    "context.auto": _Declared(
        "local", "context_auto", "true", _switch, "Have agents' hooks inject context"
    ),
    "context.budget": _Declared(
        "local",
        "context_budget",
        str(DEFAULT_BUDGET),
        values.number(1, 100_000),
        "The most tokens in a packet",
    ),
    "recall.model": _Declared(
        "local", "model", model.DEFAULT, _model, "The embedding model: a hub name, a folder or off"
    ),
    "recall.stores": _Declared(
        "local", external.STORES_KEY, "", _folders, "Other repositories that recall also reads"
    ),
    "recall.servers": _Declared(
        "local", external.SERVERS_KEY, "", _servers, "MCP search tools that recall also asks"
    ),
    "recall.timeout": _Declared(
        "local",
        external.TIMEOUT_KEY,
        external.DEFAULT_TIMEOUT,
        values.duration,
        "How long it waits for those",
    ),
    "learn.auto": _Declared(
        "local", learning.AUTO_KEY, "true", _switch, "Learn from captured work unasked"
    ),
    "learn.rules": _Declared(
        "local", learning.RULES_KEY, "true", _switch, "Keep the rules that you state in prompts"
    ),
    "learn.agent": _Declared(
        "local",
        learning.AGENT_KEY,
        "",
        values.line,
        "A model to learn with: claude-code, codex or a command",
    ),
    "learn.url": _Declared(
        "local", learning.URL_KEY, "", _endpoint, "Or an OpenAI-compatible endpoint"
    ),
    "learn.model": _Declared("local", learning.MODEL_KEY, "", values.line, "The model to ask for"),
    "learn.budget": _Declared(
        "local",
        learning.BUDGET_KEY,
        str(learning.DEFAULT_BUDGET),
        values.number(0, 100_000),
        "The most calls of the model in a day",
    ),
    "learn.timeout": _Declared(
        "local",
        learning.TIMEOUT_KEY,
        learning.DEFAULT_TIMEOUT,
        values.duration,
        "How long a call may take",
    ),
    "review": _Declared(
        "shared",
        "review",
        "off",
        values.choice(*REVIEW_LEVELS),
        "Whose memory changes need a review: off, agents or all",
    ),
    "review.forge": _Declared(
        "local",
        forges.KIND_KEY,
        "auto",
        values.choice(*forges.KINDS),
        "github, gitlab, gitea or none, where the remote's name does not tell",
    ),
    "review.url": _Declared(
        "local",
        forges.URL_KEY,
        "",
        _web_address,
        "The repository's page, where the remote's URL does not tell",
    ),
    "verify.timeout": _Declared(
        "local", TIMEOUT_KEY, DEFAULT_TIMEOUT, values.duration, "A rule's limit, if it sets none"
    ),
    "goal.agent": _Declared(
        "local", AGENT_KEY, "", values.line, "What runs goals: claude-code, codex or a command"
    ),
    "claim.ttl": _Declared(
        "shared", "claim_ttl", DEFAULT_TTL, values.duration, "How long a claim lasts unless renewed"
    ),
    **{
        f"limit.{file.path[:-3].lower()}": _Declared(
            "personal" if file == USER else "shared",
            file.limit_field,
            str(file.default_limit),
            values.number(1, 100_000),
            f"The most characters in {file.path}",
        )
        for file in FILES.values()
    },
}


class Settings:
    def __init__(self, store: Store, seen: Store, personal: Personal) -> None:
        """`seen` has the actor's proposals in it. A value in those is not in force yet."""
        self._store, self._seen, self._personal = store, seen, personal

    def all(self) -> list[Setting]:
        return [self.get(key) for key in SETTINGS]

    def get(self, key: str) -> Setting:
        declared = _declared(key)
        if declared.scope != "local":
            stores = (
                self._personal.in_scope("global") if declared.scope == "personal" else [self._store]
            )
            found = (store.index.manifest() for store in stores)
            value = str(getattr(next(found, None), declared.stored_as, "") or "")
        elif declared.stored_as in Preferences._fields:
            value = self._preference(declared.stored_as)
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
            current = tx.store.index.manifest()
            tx.summary = f"{key} = {value or declared.default}"
            tx.put_manifest(replace(current, **{declared.stored_as: value or ""}))  # type: ignore[arg-type]

        if declared.scope != "local":
            store = self._personal.to_write() if declared.scope == "personal" else self._seen
            store.write("config", change)
        elif declared.stored_as in Preferences._fields:
            self._prefer(declared.stored_as, value or "")
        else:
            config = repo.config()
            if key.endswith(".remote") and value is not None:
                value = remote.checked_address(config, value)
            config.set(declared.stored_as, value)
        if key == "sync.auto" and value == "true":
            target = remote.find_remote(repo)
            self._store.notify(what_is_shared(self._store, target.label if target else "origin"))
        if key == "checkpoint.trailer" and (hooks := GitHooks(repo)).set_up:
            hooks.install()
        if key == "recall.model" and value != model.OFF and not model.is_installed():
            self._store.notify(f"A model needs the `semantic` extra. {model.INSTALL}")
        if key == "recall.servers" and value:
            self._store.notify("From now on, `gitmem recall` sends each query to these servers.")
        if key in ("learn.agent", "learn.url") and value:
            self._store.notify(
                "From now on, this model is sent the redacted traces of finished episodes, with "
                "prompts, edits and output. What it writes about them goes on the branch."
            )
        if key == "traces.remote" and value:
            self._store.notify(
                "From the next sync on, anyone who can read that remote sees every trace in this "
                "clone's ledger, past ones too: prompts, responses, and tools' input and output, "
                "redacted by pattern."
            )
        return self.get(key)

    def add(self, key: str, value: str) -> Setting:
        """Add to a setting that is a list."""
        if _declared(key).stored_as not in _LISTS:
            raise InvalidError(f"{key} has one value, not a list.", "Set it without --add.")
        return self.set(key, f"{self.get(key).value}\n{value}")

    def _preference(self, name: str) -> str:
        preferences = read_preferences(self._store.folder)
        if name == "pauses":
            return "false" if preferences.paused else ""
        value = getattr(preferences, name)
        return "\n".join(value) if name in _LISTS else str(value)

    def _prefer(self, name: str, text: str) -> None:
        value: object = tuple(text.splitlines()) if name in _LISTS else text
        if name == "pauses":  # kept with their times, so that an import leaves them out too
            current = read_preferences(self._store.folder)
            if current.paused == (text == "false"):
                return
            if current.paused:
                value = (*current.pauses[:-1], (current.pauses[-1][0], times.now()))
            else:
                value = (*current.pauses, (times.now(), ""))
        update_preferences(self._store.folder, **{name: value})


def _declared(key: str) -> _Declared:
    if key not in SETTINGS:
        close = get_close_matches(key, SETTINGS, 1, 0.5)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise NotFoundError(f"There is no setting {key!r}.", f"{hint}`gitmem config` lists them.")
    return SETTINGS[key]
