"""`gitmem config`: one interface to gitmem.yaml, git's config and the hooks' preferences."""

from dataclasses import replace

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.git import remotes
from gitmem.installers import hook_watch
from gitmem.installers.git_hooks import GitHooks
from gitmem.local.preferences import Preferences, read_preferences, update_preferences
from gitmem.recall.semantic import model
from gitmem.setup.known_settings import LISTS, SETTINGS, declaration_of
from gitmem.store.personal import Personal
from gitmem.store.sharing_rules import only_a_user_shares
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.sync import private_store
from gitmem.sync.private_side import is_following
from gitmem.text import times

_OWN_REMOTES = ("sync.remote", "sync.sha256-remote")  # in the personal store


@frozen
class Setting:
    """A setting with its current value."""

    key: str
    value: str
    scope: str  # shared, local or personal
    description: str


class Settings:
    """The settings of this clone, the project and the user."""

    def __init__(self, store: Store, seen: Store, personal: Personal) -> None:
        """Read from `store`, and write through `seen`, which has the actor's proposals in it.

        A value in those is not in force yet.
        """
        self._store, self._seen, self._personal = store, seen, personal

    def all(self) -> list[Setting]:
        return [self.get(key) for key in SETTINGS]

    def get(self, key: str) -> Setting:
        declared = declaration_of(key)
        if declared.scope != "local":
            stores = (
                self._personal.in_scope("global") if declared.scope == "personal" else [self._store]
            )
            found = (store.index.manifest() for store in stores)
            value = str(getattr(next(found, None), declared.stored_as, "") or "")
        elif declared.stored_as in Preferences._fields:
            value = self._preference(declared.stored_as)
        elif key == "sync.follow":
            value = "true" if is_following(self._store) else "false"
        else:
            value = self._store.repo.config().get(declared.stored_as)
        return Setting(key, value or declared.default, declared.scope, declared.description)

    def set(self, key: str, value: str | None) -> Setting:
        """Check a value, store it and put it into effect. None restores the default."""
        declared = declaration_of(key)
        if key == "sync.auto":
            self._store.tip()  # without a store there are no hooks to run it
        try:
            value = None if value is None else str(declared.read(value))
        except ValueError as error:
            raise InvalidError(f"{key}: {error}", "The setting was not changed.") from None
        if key == "sync.private" and value != "true":
            only_a_user_shares(self._store.actor, "The store may be private")
        if key == "sync.sha256-remote" and not self._store.is_personal:
            raise InvalidError(f"{key} is for all of your projects.", "Add --global.")
        self._write(key, value)
        self._put_into_effect(key, value)
        self._announce(key, value)
        return self.get(key)

    def add(self, key: str, value: str) -> Setting:
        """Add to a setting that is a list."""
        if declaration_of(key).stored_as not in LISTS:
            raise InvalidError(f"{key} has one value, not a list.", "Set it without --add.")
        return self.set(key, f"{self.get(key).value}\n{value}")

    def _write(self, key: str, value: str | None) -> None:
        declared = declaration_of(key)

        def change(tx: Transaction) -> None:
            current = tx.store.index.manifest()
            tx.summary = f"{key} = {value or declared.default}"
            tx.put_manifest(replace(current, **{declared.stored_as: value or ""}))  # type: ignore[arg-type]

        if declared.scope != "local":
            store = self._personal.to_write() if declared.scope == "personal" else self._seen
            transact(store, "config", change)
        elif declared.stored_as in Preferences._fields:
            self._set_preference(declared.stored_as, value or "")
        else:
            config = self._store.repo.config()
            if key.endswith("remote") and value is not None:
                value = remotes.checked_address(config, value)
            config.set(declared.stored_as, value)

    def _put_into_effect(self, key: str, value: str | None) -> None:
        repo = self._store.repo
        if key == "sync.remote" and value and repo.location.read_ref(repo.location.store_ref):
            private_store.mark_if_private(self._store, is_newly_set=True)
        if key in _OWN_REMOTES and value and self._store.is_personal:
            config = repo.config()
            config.set(remotes.FOLLOW_KEY, config.get(remotes.FOLLOW_KEY) or "true")
        if key == "sync.private":
            hook_watch.forget(str(self._store.folder))  # so that the guard comes or goes
        if key == "checkpoint.trailer" and (hooks := GitHooks(repo)).set_up:
            hooks.install()

    def _announce(self, key: str, value: str | None) -> None:
        """Tell the user what the new value sends elsewhere, or still needs."""
        notify = self._store.notify
        if key == "sync.auto" and value == "true":
            target = remotes.find_remote(self._store.repo)
            notify(
                f"From now on, gitmem syncs with {target.label if target else 'origin'} without "
                "asking. `gitmem sync --dry-run` lists what a sync would send."
            )
        is_about_following = key in (*_OWN_REMOTES, "sync.follow") and self._store.is_personal
        if is_about_following and value and is_following(self._store):
            notify(
                "From now on, each project's unpushed commits, uncommitted files and latest "
                "redacted conversation go to your remote by themselves, so keep it private. "
                "`gitmem config sync.follow off` stops that in one clone."
            )
        if key == "recall.model" and value != model.OFF and not model.is_installed():
            notify(f"A model needs the `semantic` extra. {model.INSTALL}")
        if key == "recall.servers" and value:
            notify("From now on, `gitmem recall` sends each query to these servers.")
        if key in ("learn.agent", "learn.url") and value:
            notify(
                "From now on, this model is sent the redacted traces of finished episodes, with "
                "prompts, edits and output. What it writes about them stays private."
            )
        if key == "traces.remote" and value:
            notify(
                "From the next sync on, anyone who can read that remote sees every trace in this "
                "clone's ledger, past ones too: prompts, responses, and tools' input and output, "
                "redacted by pattern."
            )

    def _preference(self, name: str) -> str:
        preferences = read_preferences(self._store.folder)
        if name == "pauses":
            return "false" if preferences.paused else ""
        value = getattr(preferences, name)
        return "\n".join(value) if name in LISTS else str(value)

    def _set_preference(self, name: str, text: str) -> None:
        value: object = tuple(text.splitlines()) if name in LISTS else text
        if name == "pauses":  # kept with their times, so that an import leaves them out too
            current = read_preferences(self._store.folder)
            if current.paused == (text == "false"):
                return
            if current.paused:
                value = (*current.pauses[:-1], (current.pauses[-1][0], times.now()))
            else:
                value = (*current.pauses, (times.now(), ""))
        update_preferences(self._store.folder, **{name: value})
