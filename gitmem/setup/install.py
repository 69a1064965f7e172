"""Starting to use gitmem in a repository, and stopping."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from gitmem.capture.agents import AGENTS, adapter
from gitmem.errors import GitError, GitmemError, InvalidError
from gitmem.git.dirs import BRANCH, BRANCH_REF
from gitmem.git.history import is_ancestor
from gitmem.git.remote import LOOKUP_TIMEOUT, PRIVATE_MARKER, Remote
from gitmem.git.remotes import REMOTE_KEY, checked_address, find_remote, find_upstream
from gitmem.index.follow import read_manifest
from gitmem.installers import worktrees
from gitmem.installers.agent_hooks import AgentHooks, AgentReport, LeftOutError
from gitmem.installers.git_hooks import GitHooks
from gitmem.installers.plugins import PLUGINS, has_plugin
from gitmem.installers.push_guard import PushGuard, needs_guard
from gitmem.local.preferences import UNINSTALLED
from gitmem.purge.eraser import Eraser
from gitmem.records.manifest import Manifest
from gitmem.resources import read_resource
from gitmem.review.checkouts import DRIVER_KEY
from gitmem.review.verdicts import record_merges
from gitmem.setup import local_mode, preview_builds, this_machine
from gitmem.setup.faults import raise_together
from gitmem.setup.hook_gaps import check_gaps
from gitmem.setup.hook_repair import repair_hooks
from gitmem.store.build_opt_outs import files_for
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.sync import private_store
from gitmem.sync.exchange import Exchange
from gitmem.sync.report import SyncOptions


@dataclass
class InitReport:
    """What `gitmem init` did."""

    outcome: str  # created, adopted or existing
    store_id: str
    records: int
    hooks_folder: str
    hooks_changed: list[str] = field(default_factory=list)
    agents: list[AgentReport] = field(default_factory=list)
    detected: list[str] = field(default_factory=list)  # agents that are here and have no hooks
    local: bool = False
    user_wide: list[str] = field(default_factory=list)  # agents set up for every repository


def init(
    store: Store,
    *,
    remote: str | None,
    hooks: bool,
    agents: Sequence[str],
    mcp: bool = True,
    local: bool | None = None,
) -> InitReport:
    """Create or adopt the store, then install the git hooks and set up the agents.

    `local` moves the store into or out of local mode, and None leaves it as it is.
    """
    repo = store.repo
    if hooks or agents:
        this_machine.refuse_windows()
    wanted = _agents_named(store, agents)
    if remote:
        config = repo.config()
        config.set(REMOTE_KEY, checked_address(config, remote))
    if local is None and local_mode.has_lost_its_mark(store):
        local = True
    if local is not None:
        local_mode.set_local(store, local)
    outcome = (
        "existing" if repo.location.read_ref(repo.location.store_ref) else _create_or_adopt(store)
    )
    if remote:
        private_store.mark_if_private(store, is_newly_set=True)
    report = InitReport(outcome, store.index.manifest().store_id, 0, "")
    report.local = repo.location.is_local
    report.records = store.index.count_all()
    with store.locked():  # gives a clone whose branch plain git made its id
        (store.folder / UNINSTALLED).unlink(missing_ok=True)
    if store.index.tombstones():
        _take_over_purges(store, is_new=outcome == "adopted")
    if outcome == "adopted":
        record_merges(store)
    if outcome == "existing":
        preview_builds.add_files_if_possible(store)
    if hooks and not store.is_personal:
        _install_git_hooks(store, report)
    _install_agents(store, wanted, report, mcp=mcp)
    if (report.hooks_folder or wanted) and (fault := this_machine.temporary_copy()):
        store.notify(f"warning: {fault.message} {fault.hint}")
    return report


def uninstall(store: Store, agents: Sequence[str]) -> list[str]:
    """Remove the hooks and the indexes, or only these agents' hooks. All that was stored stays."""
    store.repo.location.head()  # with a git that is too old for it, stop before any change
    named = _agents_named(store, agents)
    hooks = AgentHooks(store.repo)
    changed, refused = hooks.uninstall(named if agents else [*AGENTS])
    if not refused:
        _tell_what_stays(store, hooks, named)
    if not agents:
        if not refused:
            hooks.remove_launcher()
        changed = GitHooks(store.repo).uninstall() + changed
        if needs_guard(store.repo, store.repo.config()) and not store.repo.location.is_local:
            store.notify(
                f"No hook now stops `git push --all` from publishing the private {BRANCH}. "
                f"If it is synced, delete it here with `git branch -D {BRANCH}`."
            )
        store.repo.config().set(DRIVER_KEY, None)
        store.index.database.close()
        shutil.rmtree(store.index.database.folder, ignore_errors=True)
        if store.folder.is_dir():
            (store.folder / UNINSTALLED).touch()
    raise_together(refused)
    return [str(path) for path in changed]


def _tell_what_stays(store: Store, hooks: AgentHooks, agents: list[str]) -> None:
    """Name the hooks of these agents that are not this clone's to remove."""
    for file, agent in hooks.installed().items():
        if agent in agents:
            store.notify(
                f"git tracks {file}, so its hooks stay. `gitmem capture pause` stops them."
            )
    for agent in (each for each in hooks.set_up_everywhere() if each in agents):
        removal = f"gitmem uninstall --agent {agent} --user"
        if has_plugin(agent, store.repo.location.worktree or store.folder):
            _, removal = PLUGINS[agent]
        store.notify(f"{agent} is still set up for all your repositories. `{removal}` ends that.")


def _take_over_purges(store: Store, *, is_new: bool) -> None:
    """Note the store's purges as applied if this clone has only seen the purged history."""
    eraser, location = Eraser(store), store.repo.location
    earlier = {commit for ref in eraser.copies() for commit, _ in location.reflog(ref)}
    is_clean = is_new and all(
        is_ancestor(store.repo.git, commit, store.tip()) for commit in earlier
    )
    is_unused = not any((store.folder / name).exists() for name in ("ledger", "private.git"))
    eraser.note(applied=is_clean and is_unused)


def _agents_named(store: Store, names: Sequence[str]) -> list[str]:
    """Return the named agents, with "auto" standing for those found. Raise for a wrong name."""
    found = AgentHooks(store.repo).detect() if "auto" in names else []
    if "auto" in names and not found:
        store.notify(f"Found no agent here. Name one with --agent: {', '.join(AGENTS)}.")
    found += [name for name in names if name != "auto" and adapter(name)]
    return list(dict.fromkeys(found))


def _install_git_hooks(store: Store, report: InitReport) -> None:
    repo = store.repo
    installer = GitHooks(repo)
    try:
        report.hooks_changed = [str(path) for path in installer.install()]
    except OSError as error:
        raise GitmemError(
            f"The store is ready, but the hooks were not installed: {error}.",
            "Make that folder writable and run `gitmem init` again, or pass --no-hooks.",
        ) from None
    report.hooks_folder = "" if installer.disabled else str(installer.folder)
    if report.hooks_changed and installer.in_working_tree and not repo.location.is_local:
        store.notify(
            "The hooks are in your working tree. They are safe to commit: gitmem's lines "
            "name no path, and do nothing for anyone who has not run `gitmem init`."
        )
    if installer.disabled:
        store.notify("core.hooksPath turns git's hooks off, so commits give no checkpoints.")
    if hook := PushGuard(repo).guard_husky():
        store.notify(f"Added the guard of the private remote to {hook}, for husky to run.")
    repair_hooks(str(repo.git.folder))  # or the next commit would wait for this check
    for fault in check_gaps(repo, installer):
        store.notify(f"warning: {fault.message} {fault.hint}")


def _install_agents(store: Store, agents: list[str], report: InitReport, *, mcp: bool) -> None:
    """Set up these agents, and update any others. An unreadable file stops only its own agent."""
    hooks = AgentHooks(store.repo)
    refused = []
    for agent in agents:
        try:
            _install_agent(store, hooks, agent, report, mcp=mcp)
        except GitmemError as error:
            refused.append(error)
        except OSError as error:
            refused.append(GitmemError(f"No hooks for {agent}: {error}.", "Check that path."))
    _install_in_other_worktrees(store, agents)
    for unreadable in hooks.unreadable_team_settings(agents):
        store.notify(f"warning: {unreadable.cause} Claude Code cannot use it either.")
    installed = hooks.installed()
    for file, agent in installed.items():
        with suppress(InvalidError):  # `status` names it
            if hooks.has_old_command(file, agent) and hooks.may_change(file):
                hooks.update(file, agent)
    captured = hooks.captured()  # also by hooks that a teammate committed
    if not store.is_personal:
        report.user_wide = hooks.set_up_everywhere()
        if captured or hooks.registered() or report.hooks_folder:
            hooks.write_launcher()
    report.detected = [agent for agent in hooks.detect() if agent not in captured]
    if refused:  # the report will not be printed
        for done in report.agents:
            store.notify(f"{done.agent}: the hooks are in {done.file}. {done.trust}")
    raise_together(refused)


def _install_in_other_worktrees(store: Store, agents: list[str]) -> None:
    """Give the other worktrees what these agents have in this one."""
    repo = store.repo
    others = repo.worktrees()[1:]
    if not agents or not others:
        return
    parts = [each for each in AgentHooks(repo).expected_parts() if each[0] in agents]
    for failure in worktrees.set_up(repo, others, parts):
        store.notify(f"warning: {failure.cause} {failure.hint}")
    if not repo.location.is_local:
        store.notify(
            "Your other worktrees get the same, hidden from git by .git/info/exclude. That can "
            "hide the new files here too, so use `git add -f` to commit them."
        )


def _install_agent(
    store: Store, hooks: AgentHooks, agent: str, report: InitReport, *, mcp: bool
) -> None:
    done = None
    with _telling_what_is_left_out(store):
        done = hooks.install(agent)
        report.agents.append(done)
    if not mcp:
        hooks.forgo_server(agent)
        return
    with _telling_what_is_left_out(store):
        file, is_new = hooks.register(agent)
        if done:
            report.agents[-1] = replace(done, changed=done.changed or is_new, mcp_file=str(file))


@contextmanager
def _telling_what_is_left_out(store: Store) -> Iterator[None]:
    try:
        yield
    except LeftOutError as error:
        store.notify(f"warning: {error.cause} {error.hint}")


def _create_or_adopt(store: Store) -> str:
    """Adopt a remote's store or else create one, and return `InitReport.outcome`."""
    repo = store.repo
    if repo.location.read_ref("refs/heads/gitmem") and not repo.location.is_local:
        raise GitmemError(
            f"A branch named `gitmem` exists, so git cannot also have {BRANCH}.",
            "Rename it with `git branch -m gitmem NEW_NAME`, then run `gitmem init` again.",
        )
    remotes = filter(None, (find_upstream(repo), find_remote(repo)))
    theirs = next(filter(None, (_remote_commit(store, remote) for remote in remotes)), None)
    with store.locked():
        if theirs:
            if read_manifest(repo.objects, theirs).personal:  # also refuses a newer format
                raise InvalidError(
                    "The remote holds a personal store, not a project's.",
                    "Name another with `gitmem init --remote`.",
                )
            return "adopted" if store.publish(None, theirs, "init") else "existing"
        tx = Transaction(store, "init", None)
        tx.summary = "start the store"
        tx.put_manifest(Manifest(store_id=os.urandom(12).hex()))
        tx.changes["README.md"] = read_resource("templates/branch-readme.md").encode()
        tx.changes |= files_for(repo)
        return "created" if tx.commit() else "existing"


def _remote_commit(store: Store, remote: Remote) -> str | None:
    """Return the tip of the remote's branch as it is now or, offline, as last fetched."""
    repo = store.repo
    known = repo.location.read_ref(replace(remote, is_read_only=False).tracking_ref)
    try:
        briefly = replace(remote, timeout=min(remote.timeout, LOOKUP_TIMEOUT))
        refs = briefly.refs(BRANCH_REF, PRIVATE_MARKER)
        if BRANCH_REF in refs:
            return Exchange(store, SyncOptions(), remote).fetch()
        if PRIVATE_MARKER in refs and not (repo.location.is_local or repo.config().get(REMOTE_KEY)):
            private_store.refuse_to_start(remote)
        return known
    except GitError as error:
        store.notify(
            f"{error.cause}\nCarrying on without it; `gitmem sync` will merge its records."
        )
        return known
