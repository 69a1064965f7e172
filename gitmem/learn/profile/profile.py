"""Reading and changing the profile."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.learn.profile import page
from gitmem.records import values
from gitmem.records.ids import derived_id
from gitmem.records.schema import Data
from gitmem.records.trait import Trait, field_name
from gitmem.store.personal import Personal
from gitmem.store.transaction import Transaction
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.text.error_lines import uncoloured

QUESTIONS = {
    "name": "What should agents call you?",
    "role": "What do you do, and what do you know well?",
    "verbosity": "How much should they explain (concise, normal, detailed)?",
    "autonomy": "What should they ask about first?",
    "tools": "Which tools do you prefer?",
}
_MOST_VALUE = 300
_BY_AN_AGENT = 0.7


@frozen
class Overview:
    """The profile as it stands, and whether the user lets gitmem infer fields."""

    consent: bool
    fields: list[Trait]  # the value in force for each

    def to_json(self) -> Data:
        return {"consent": self.consent, "fields": [trait.to_json() for trait in self.fields]}


@frozen
class Revision:
    """One change to a field of the profile."""

    id: str  # of the record
    field: str
    value: str  # empty where it was forgotten
    source: str
    confidence: float | None
    op: str
    actor: str
    at: str


class Profile:
    """Reads and changes what agents are told about their user."""

    def __init__(self, personal: Personal) -> None:
        self._personal = personal

    def show(self) -> Overview:
        stores = self._personal.in_scope("global")
        consent = any(store.index.manifest().consent == "on" for store in stores)
        traits = (trait for store in stores for trait in store.index.select(Trait))
        return Overview(consent, page.in_force(traits, consent=consent))

    def get(self, field: str) -> Trait | None:
        """Return the field's value in force, or None."""
        name = _field(field)
        return next((trait for trait in self.show().fields if trait.field == name), None)

    def set(self, field: str, value: str, *, if_version: int | str | None = None) -> Trait:
        """Give a field a value. An agent's stands only where its user has given none.

        `if_version` is that of the value in force, or 0 where none is expected.
        """
        return self._set("profile.set", {field: value}, "explicit", if_version)[0]

    def onboard(self, answers: Mapping[str, str]) -> Sequence[Trait]:
        """Store the answers to `QUESTIONS`, by field. An empty answer is a skipped question."""
        if unknown := sorted(answers.keys() - QUESTIONS.keys()):
            raise InvalidError(
                f"There is no question {unknown[0]!r}.",
                f"They are {', '.join(QUESTIONS)}. `gitmem profile set` takes any field.",
            )
        given = {field: value for field, value in answers.items() if value.strip()}
        return self._set("profile.onboard", given, "onboarding") if given else []

    def forget(self, field: str, *, if_version: int | str | None = None) -> Sequence[Trait]:
        """Forget all of a field's values. It is not inferred again."""
        name = _field(field)
        if not any(each.field == name for each in self.history()):
            raise NotFoundError(f"The profile has no {name}.", "`gitmem profile show` lists it.")

        def change(tx: Transaction) -> list[Trait]:
            self._check_version(name, if_version)
            own = [trait for trait in tx.store.index.select(Trait) if trait.field == name]
            gone = []
            for old in own:
                new = replace(old, status="forgotten", value="", sources=(), conflicts=())
                gone.append(tx.put(checked(tx, old, new)))
            tx.summary = name
            page.render(tx, gone)
            return gone

        return transact(self._personal.to_write(), "profile.forget", change)

    def consent(self, allowed: bool) -> Overview:
        """Allow or forbid inferring fields from behaviour. If forbidden, none such is used."""

        def change(tx: Transaction) -> None:
            if allowed and not tx.actor.is_user:
                raise GitmemError(
                    f"Only a user can consent, and this is {tx.actor.name}.",
                    "Ask the user to run `gitmem profile consent on` in their own terminal.",
                )
            tx.summary = setting = "on" if allowed else "off"
            tx.put_manifest(replace(tx.store.index.manifest(), consent=setting))
            page.render(tx, consent=allowed)

        transact(self._personal.to_write(), "profile.consent", change)
        return self.show()

    def history(self, field: str | None = None) -> Sequence[Revision]:
        """Return the changes to one field or to all, oldest first."""
        name = _field(field) if field else field
        found: list[Revision] = []
        for store in self._personal.in_scope("global"):
            traits = [t for t in store.index.select(Trait) if name in (None, t.field)]
            events = store.index.events_of(trait.id for trait in traits)
            for t in traits:
                found += [
                    Revision(
                        t.id, t.field, e.text, e.item or t.source, e.confidence, e.op, e.actor, e.at
                    )
                    for e in events.get(t.id, [])
                ] or [Revision(t.id, t.field, t.value, t.source, t.confidence, "", "", t.created)]
        return sorted(found, key=lambda revision: revision.at)

    def _check_version(self, field: str, expected: int | str | None) -> None:
        if expected is not None and (current := self.get(field)):
            check_version(current, expected)

    def _set(
        self, op: str, given: Mapping[str, str], source: str, if_version: int | str | None = None
    ) -> list[Trait]:
        cleaned = {_field(field): values.line(uncoloured(value)) for field, value in given.items()}
        for name, value in cleaned.items():
            if not value or len(value) > _MOST_VALUE:
                raise InvalidError(
                    f"The value of {name} must have from 1 to {_MOST_VALUE} characters.",
                    "`profile forget` takes a field out, and `remember --global` keeps more.",
                )

        def change(tx: Transaction) -> list[Trait]:
            own, confidence = (source, 1.0) if tx.actor.is_user else ("agent", _BY_AN_AGENT)
            stored = []
            for name, typed in cleaned.items():
                self._check_version(name, if_version)
                value = tx.scrubber.text(typed)
                # One record for the user's word and one for agents', so that no merge mixes them.
                trait_id = derived_id(Trait.prefix, name, tx.actor.is_user)
                old = tx.get(Trait, trait_id) or Trait(id=trait_id, field=name)
                if tx.is_purged(old):
                    raise GitmemError(f"The field {name} was purged.", "Give it another name.")
                new = replace(
                    old,
                    status="active",
                    value=value,
                    source=own,
                    confidence=confidence,
                    conflicts=(),
                )
                stored.append(tx.put(new, text=value, item=own, confidence=confidence))
            page.render(tx, stored)
            return stored

        store = self._personal.to_write()
        stored = transact(store, op, change)
        in_force_ids = {trait.id for trait in self.show().fields}
        for trait in (each for each in stored if each.id not in in_force_ids):
            store.notify(f"The user's own value for {trait.field} stands.")
        return stored


def checked(tx: Transaction, old: Trait | None, new: Trait) -> Trait:
    """Return the changed trait, or raise if an agent is changing what the user set."""
    is_users = any(each and each.source in ("onboarding", "explicit") for each in (old, new))
    if is_users and not tx.actor.is_user and old != new:
        raise GitmemError(
            f"The user set {new.field}, so {tx.actor.name} cannot change it.", "Tell the user."
        )
    return new


def _field(typed: str) -> str:
    try:
        return field_name(typed)
    except ValueError as error:
        raise InvalidError(f"The field {error}.", "Nothing was written.") from None
