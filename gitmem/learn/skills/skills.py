"""A project's skills."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.learn.skills import installing, status_updates
from gitmem.learn.skills.copies import copies_of
from gitmem.lone_strings import takes_lone_strings
from gitmem.records.document import Document
from gitmem.records.schema import Data
from gitmem.records.session import Episode
from gitmem.records.skill import STATUSES, Skill, name_from, skill_name
from gitmem.store.sharing_rules import check_may_share
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.text.error_lines import uncoloured

Version = int | str | None


@frozen
class SkillUsage:
    """A skill, with the episodes that used it."""

    skill: Skill
    uses: list[Episode]  # oldest first
    proposal: str = ""  # set while it has a change that is unreviewed

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(use.outcome for use in self.uses)

    def to_json(self) -> Data:
        uses = [{"episode": e.id, "outcome": e.outcome, "at": e.created} for e in self.uses]
        more = {"uses": uses, "unreviewed": bool(self.proposal), "proposal": self.proposal}
        return self.skill.to_json() | more


@takes_lone_strings
class Skills:
    """Reads, writes and installs a project's skills."""

    def __init__(self, store: Store, reviewed: Store) -> None:
        """Take `store` with the actor's own proposals in it, and `reviewed` without them."""
        self._store, self._reviewed = store, reviewed

    def get(self, name: str) -> Skill:
        """Return the skill with this name, this id or this start of an id."""
        return _find_skill(self._store, name)

    def track(self, skill: Skill) -> SkillUsage:
        """Return the skill with its uses, and any proposal that changes it."""
        uses = status_updates.uses_of(self._store.index, skill)
        return SkillUsage(skill, uses, self._store.pending().get(skill.id, ""))

    def create(
        self, name: str, description: str, text: str, *, goal: str = "", model: str = ""
    ) -> Skill:
        """Create a draft from markdown. A whole SKILL.md may give the name and the description."""
        header, body = _split_header(text)
        name = name or str(header.get("name") or "")
        description = description or str(header.get("description") or "")
        try:
            name = skill_name(name)
        except ValueError as error:
            hint = (
                f"Try {name_from(name)}."
                if name_from(name)
                else "Give it a name such as add-migration."
            )
            raise InvalidError(f"The name {error}.", hint) from None
        if not description.strip():
            raise InvalidError(
                "A skill needs a description.", "Say when to use it, with --description."
            )
        if left_out := sorted(header.keys() - {"name", "description"}):
            self._store.notify(f"Left out of its header: {', '.join(left_out)}.")
        skill = Skill(
            id=Skill.id_for(name), name=name, description=description, goal=goal, model=model
        )

        def change(tx: Transaction) -> Skill:
            if tx.read(skill.path) is not None:
                raise GitmemError(
                    f"There is a skill named {name}.",
                    f"Change it with `gitmem edit {skill.id}`, or choose another name.",
                )
            if tx.is_purged(skill) or tx.scrubber.text(name) != name:
                raise GitmemError(
                    "That name was purged, or looks like a secret.", "Choose another."
                )
            return tx.put(replace(skill, text=body), item=name)

        return transact(self._store, "skill.create", change)

    def promote(self, name: str, *, reason: str = "", if_version: Version = None) -> Skill:
        """Raise a skill's status by one step. A retired one becomes active again."""
        return self._change_status("skill.promote", name, reason, if_version)

    def share(self, name: str, *, if_version: Version = None) -> Skill:
        """Make a private draft the team's, through a review where that is on."""

        def change(tx: Transaction) -> Skill:
            skill = self.get(name)
            check_version(skill, if_version)
            check_may_share(tx, skill)
            return tx.put(tx.share(skill), always=True)

        return transact(self._store, "skill.share", change)

    def retire(self, name: str, *, reason: str = "", if_version: Version = None) -> Skill:
        skill = self._change_status("skill.retire", name, reason, if_version)
        if copies_of(self._store, skill):
            self._store.notify("It is still installed. `gitmem skill install` takes it out.")
        return skill

    def install(
        self, names: Sequence[str] = (), *, agents: Sequence[str] = (), force: bool = False
    ) -> Sequence[installing.Installed]:
        """Write skills into the working tree, where agents look for them.

        With no names, it installs all that are active or proven, and removes the retired ones. By
        default it is for the agents that have gitmem's hooks here, or else for all.
        """
        for skill in map(self.get, names):
            if not self._reviewed.index.find(Skill, skill.id):
                raise GitmemError(
                    f"{skill.name} is only proposed so far.", "See `gitmem review list`."
                )
        chosen = [_find_skill(self._reviewed, name) for name in names]
        return installing.install(self._reviewed, chosen, agents, force=force)

    def list(
        self, *, all: bool = False, status: Sequence[str] = (), limit: int = 0
    ) -> Sequence[Skill]:
        """Return the skills, sorted by name. Retired ones appear only when asked for."""
        wanted = status or (None if all else STATUSES[:-1])
        return self._store.index.select(Skill, status=wanted, order=["name"], limit=limit)

    def _change_status(self, op: str, name: str, reason: str, if_version: Version) -> Skill:
        def change(tx: Transaction) -> Skill:
            skill = self.get(name)
            check_version(skill, if_version)
            upward = "proven" if skill.status in ("active", "proven") else "active"
            new = replace(skill, status="retired" if op == "skill.retire" else upward)
            return tx.put(checked(tx, skill, new), reason=reason)

        return transact(self._store, op, change)


def checked(tx: Transaction, old: Skill | None, new: Skill) -> Skill:
    """Return the changed skill, or raise if an agent is promoting it."""
    if not tx.actor.is_user and new.status not in (old.status if old else "draft", "retired"):
        raise GitmemError(
            f"Only a user, or its successful use, promotes a skill, and this is {tx.actor.name}.",
            "Ask the user to run `gitmem skill promote` in their own terminal.",
        )
    return new


def _find_skill(store: Store, name: str) -> Skill:
    own = Skill.id_for(name.strip().lower())
    is_known = store.index.ids(Skill, id=own) or store.index.problem_named(own)
    try:
        return store.index.resolve(Skill, own if is_known else name)
    except NotFoundError:
        if name.startswith(f"{Skill.prefix}-"):
            raise
        raise NotFoundError(
            f"No skill is named {name!r}.", "`gitmem skill list --all` shows them."
        ) from None


def _split_header(text: str) -> tuple[Data, str]:
    """Return a skill's header and body. The text may be copied from a page or a terminal."""
    text = uncoloured(text).removeprefix("\ufeff").replace("\xa0", " ")
    if not text.strip():
        raise InvalidError("The skill's text is empty.", "Give its steps. Nothing was written.")
    if not text.lstrip().startswith("---"):
        return {}, text
    try:
        document = Document.parse(text.encode(errors="replace"), has_body=True)
        return document.metadata(), document.body
    except ValueError as error:
        raise InvalidError(
            f"The skill's header cannot be read: {error}.", "Mend it, or leave it out."
        ) from None
