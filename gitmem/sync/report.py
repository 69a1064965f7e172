"""What a sync is asked to do, and what it did."""

from dataclasses import dataclass, field

from gitmem.frozen import frozen


@frozen
class SyncOptions:
    """What a sync may do, and whether anyone watches it."""

    push: bool = True
    allow_first_branch: bool = False
    allow_secrets: bool = False
    is_attended: bool = True  # false in the background, where notices go to the log


@dataclass
class SyncReport:
    """What a sync received, sent, replaced and held back."""

    remote: str
    received: int = 0  # commits
    sent: int = 0
    merged: bool = False
    snapshots_received: list[str] = field(default_factory=list)  # by the handoff's id
    snapshots_sent: list[str] = field(default_factory=list)
    conflicts: int = 0  # unresolved in the whole store, afterwards
    commit: str = ""
    traces_sent: int = 0
    traces_received: int = 0
    private_sent: int = 0  # commits of the private side, to the personal store's remote
    private_received: int = 0
    work_sent: list[str] = field(default_factory=list)  # the ids of worktrees' work, by that remote
    work_received: list[str] = field(default_factory=list)
    purges_applied: int = 0  # made in other clones
    forced: list[str] = field(default_factory=list)  # the refs that a purge replaced there
    proposals_sent: list[str] = field(default_factory=list)
    proposals_merged: list[str] = field(default_factory=list)  # by a forge or plain git
    proposals_rejected: list[str] = field(default_factory=list)  # this clone's own, on the forge
    routed: str = ""  # the proposal that has this clone's work, where the branch is protected
    left_out: list[str] = field(default_factory=list)  # paths of files that were too large
    snapshots_expired: list[str] = field(default_factory=list)  # and so deleted from the remote
    held_back: list[str] = field(default_factory=list)  # what seems to hold a secret, and where
