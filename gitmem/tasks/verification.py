"""Running a task's rules, in the calling process, and keeping what they showed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gitmem import programs
from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.git.program import clean_environment
from gitmem.git.tree_id import WorkingTree, working_tree
from gitmem.local import receipts
from gitmem.local.preferences import read_preferences
from gitmem.records import values
from gitmem.records.schema import Data
from gitmem.records.task import Task
from gitmem.records.thread import Check, Proof
from gitmem.redaction.places import without_places
from gitmem.redaction.redactor import Redactor
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.tasks import approvals, byproducts, edits, rules
from gitmem.tasks.conditions import unmet
from gitmem.tasks.progress import Progress, with_proofs
from gitmem.text import times
from gitmem.text.error_lines import signature

TIMEOUT_KEY = "gitmem.verifytimeout"
DEFAULT_TIMEOUT = "10m"
_SHOWN_LINES = 30


@frozen
class Result:
    """What running one check's rule showed."""

    check: Check
    outcome: str  # passed, failed, unapproved, or outdated where the files changed as it passed
    detail: str = ""
    output: str = ""  # the end of a failed command's; it is not stored
    exit_code: int | None = None
    trace: str = ""

    def to_json(self) -> Data:
        own = {name: value for name, value in vars(self).items() if name != "check"}
        return {"id": self.check.id, "title": self.check.title} | own


@frozen
class Verification:
    """What `tasks.verify` found."""

    task: Task  # with its statuses as they are here
    results: list[Result]

    @property
    def passed(self) -> bool:
        """Return whether every rule that was asked for held. A sign-off may still be lacking."""
        return all(result.outcome == "passed" for result in self.results)

    def to_json(self) -> Data:
        results = [result.to_json() for result in self.results]
        return self.task.to_json() | {"passed": self.passed, "results": results}


@dataclass
class Verifier:
    """Runs checks' commands and tests their conditions, in this working tree."""

    store: Store
    use_captured: bool
    timeout: str = ""  # in place of each rule's own
    check_in: Callable[[], None] = lambda: None
    lock: int | None = None

    def verify(self, task: Task, checks: Sequence[Check]) -> Verification:
        """Run these checks' rules, store the evidence on the task, and return the results."""
        receipts.require_own_process()
        store = self.store
        store.repo.require_worktree()
        store.refuse_if_checked_out()
        rules.check_readable(None, task)
        checks = [check for check in checks if check.is_automatic and check.status != "skipped"]
        refused = approvals.unapproved(store, task, checks, by_user=False)
        before = Progress(store, use_captured=self.use_captured)
        start = before.tree
        captured = before.captured_runs(task)
        ran: dict[str, Result] = {}  # by command, since checks may share one
        results = []
        for check in checks:
            result = Result(check, "passed")
            if trace := captured.get(check.id):
                result = replace(result, exit_code=0, trace=trace.id)
            elif check in refused:
                result = Result(check, "unapproved", "no user here has approved its command")
            elif check.verify:
                if check.verify not in ran:
                    ran[check.verify] = self._run(check)
                result = replace(ran[check.verify], check=check)
            results.append(result)
        results = [self._with_conditions(result) for result in results]
        after = Progress(store) if ran else before
        changed = self._path_changed_meanwhile(start, after.tree) if start and after.tree else ""
        task = self._record(task, results, before if changed else after)
        if changed:
            why = f"{changed} changed while the rules ran; if a rule writes it, have git ignore it"
            results = [
                replace(each, outcome="outdated", detail=why) if each.outcome == "passed" else each
                for each in results
            ]
        return Verification(after.of(task), results)

    def failing(self, checks: Sequence[Check]) -> list[Check]:
        """Run rules whose commands are approved, keep no evidence, and return those that fail.

        One that ran out of time is not known to fail.
        """
        commands = {check.verify: check for check in checks if check.verify}
        for _ in range(2):  # a formatter fails only the first time
            start = working_tree(self.store.repo)
            exits = {command: self._run(check).exit_code for command, check in commands.items()}
            end = working_tree(self.store.repo)
            byproducts.note(self.store, end.untracked - start.changes.keys())
            if end.id == start.id:
                break
        return [
            check for check in checks if exits.get(check.verify) or unmet(self.store.repo, check)
        ]

    def _with_conditions(self, result: Result) -> Result:
        """Return the result, turned into a failure if a condition on files or git does not hold."""
        if result.outcome != "passed":
            return result
        why = unmet(self.store.repo, result.check)
        return replace(result, outcome="failed", detail=why) if why else result

    def _path_changed_meanwhile(self, start: WorkingTree, end: WorkingTree) -> str:
        """Return a path whose change voids the results, or "". A byproduct's change does not."""
        if start.id == end.id:
            return ""
        if start.commit != end.commit:
            return "HEAD"
        paths = start.changes.keys() | end.changes.keys()
        differing = sorted(p for p in paths if start.changes.get(p, "") != end.changes.get(p, ""))
        byproducts.note(self.store, end.untracked - start.changes.keys())
        own = byproducts.among(self.store, start.untracked | end.untracked)
        return next((path for path in differing if path not in own), "")

    def _run(self, check: Check) -> Result:
        repo = self.store.repo
        limit = self.timeout or check.timeout or repo.config().get(TIMEOUT_KEY) or DEFAULT_TIMEOUT
        try:
            seconds = times.seconds_in(limit)
        except ValueError as error:  # only plain `git config` can have set it so
            raise InvalidError(f"{error}.", "Set it with `gitmem config verify.timeout`.") from None
        # As `verifier`, so that no rule can sign off or approve in its user's name.
        env = clean_environment() | {"GITMEM_ACTOR": "verifier"}
        folder = repo.require_worktree()
        ran = programs.run(
            check.verify, folder, env, seconds, check_in=self.check_in, lock=self.lock
        )
        if ran.exit_code == 0:
            return Result(check, "passed", exit_code=0)
        how = f"no result within {limit}" if ran.exit_code is None else f"exit {ran.exit_code}"
        detail, output = describe_failure(self.store, how, ran.output)
        return Result(check, "failed", detail, output, ran.exit_code)

    def _record(self, task: Task, results: Sequence[Result], where: Progress) -> Task:
        """Store the results as evidence about the working tree that `where` saw."""

        def proof(tx: Transaction, result: Result) -> Proof:
            return replace(
                where.proof(result.check, result.outcome, "verifier", tx.now),
                exit_code=result.exit_code,
                detail=tx.scrubber.text(values.line(result.detail)),
                trace=result.trace,
            )

        def change(tx: Transaction) -> Task:
            current = self.store.index.resolve(Task, task.id)
            proofs = [proof(tx, each) for each in results if each.outcome != "unapproved"]
            failed = (each.detail for each in results if each.outcome == "failed")
            return edits.put(tx, current, with_proofs(current, proofs), "; ".join(failed))

        return transact(self.store, "task.verify", change)


def describe_failure(store: Store, how: str, output: str) -> tuple[str, str]:
    """Return the one line of a failure that `share` lets be stored, and the end of its output."""
    preferences = read_preferences(store.folder)
    output = Redactor(preferences.redact).text(output).strip("\n")
    error = "" if preferences.share == "none" else without_places(signature(output))
    shown = "\n".join(row[:300] for row in output.splitlines()[-_SHOWN_LINES:])
    return f"{how}: {error}" if error else how, shown
