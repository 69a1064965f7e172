"""Running a task's rules, in the calling process, and keeping what they showed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gitmem import programs
from gitmem.git.program import clean_environment
from gitmem.records import times, values
from gitmem.records.redact import Redactor
from gitmem.records.schema import Data
from gitmem.records.signatures import signature
from gitmem.records.task import Task
from gitmem.records.thread import Check, Proof
from gitmem.store import receipts
from gitmem.store.preferences import read_preferences
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.work import approvals, edits
from gitmem.work.conditions import unmet
from gitmem.work.progress import Progress, Sightings, with_proofs

TIMEOUT_KEY, DEFAULT_TIMEOUT = "gitmem.verifytimeout", "10m"
_SHOWN_LINES = 30


@dataclass(frozen=True)
class Result:
    check: Check
    outcome: str  # passed, failed or unapproved
    detail: str = ""
    output: str = ""  # the end of a failed command's; it is not stored
    exit_code: int | None = None
    trace: str = ""

    def to_json(self) -> Data:
        own = {name: value for name, value in vars(self).items() if name != "check"}
        return {"id": self.check.id, "title": self.check.title} | own


@dataclass(frozen=True)
class Verification:
    task: Task  # with its statuses as they are here
    results: list[Result]

    @property
    def passed(self) -> bool:
        """Whether every rule that was asked for held. A sign-off may still be lacking."""
        return all(result.outcome == "passed" for result in self.results)

    def to_json(self) -> Data:
        results = [result.to_json() for result in self.results]
        return self.task.to_json() | {"passed": self.passed, "results": results}


@dataclass
class Verifier:
    store: Store
    sightings: Sightings
    timeout: str = ""  # in place of each rule's own
    goes_on: Callable[[], bool] = lambda: True
    lock: int | None = None

    def verify(self, task: Task, checks: Sequence[Check]) -> Verification:
        receipts.insist_on_caller()
        store = self.store
        store.repo.require_worktree()
        store.refuse_if_checked_out()
        checks = [check for check in checks if check.is_automatic and check.status != "skipped"]
        refused = approvals.lacking(store, task, checks, by_user=False)
        before = Progress(store)
        start, ran, results = before.tree, dict[str, Result](), []
        for command, trace in self.sightings({c.verify for c in checks if c.verify}).items():
            ran[command] = Result(checks[0], "passed", exit_code=0, trace=trace.id)
        for check in checks:
            result = Result(check, "passed")
            if check in refused and not getattr(ran.get(check.verify), "trace", ""):
                result = Result(check, "unapproved", "its command was not written on this machine")
            elif check.verify:
                ran[check.verify] = ran.get(check.verify) or self._run(check)
                result = replace(ran[check.verify], check=check)
            if result.outcome == "passed" and (why := unmet(store.repo, check)):
                result = replace(result, outcome="failed", detail=why)
            results.append(result)
        after = Progress(store) if any(not each.trace for each in ran.values()) else before
        # A test run leaves untracked files of its own. A tracked one that changed voids the run.
        is_steady = start and after.tree and after.tree.tracked == start.tracked
        if not is_steady:
            store.notify("Tracked files changed while the rules ran, so the evidence is outdated.")
        task = self._record(task, results, after if is_steady else before)
        return Verification(after.of(task), results)

    def _run(self, check: Check) -> Result:
        repo = self.store.repo
        limit = self.timeout or check.timeout or repo.config().get(TIMEOUT_KEY) or DEFAULT_TIMEOUT
        # As `verifier`, so that no rule can sign off or approve in its user's name.
        env = clean_environment() | {"GITMEM_ACTOR": "verifier"}
        folder, seconds = repo.require_worktree(), times.seconds_in(limit)
        ran = programs.run(check.verify, folder, env, seconds, goes_on=self.goes_on, lock=self.lock)
        if ran.exit_code == 0:
            return Result(check, "passed", exit_code=0)
        preferences = read_preferences(self.store.folder)
        output = Redactor(preferences.redact).text(ran.output).rstrip()
        how = f"no result within {limit}" if ran.exit_code is None else f"exit {ran.exit_code}"
        error = "" if preferences.share == "none" else signature(output)
        shown = "\n".join(row[:300] for row in output.splitlines()[-_SHOWN_LINES:])
        return Result(check, "failed", f"{how}: {error}" if error else how, shown, ran.exit_code)

    def _record(self, task: Task, results: Sequence[Result], where: Progress) -> Task:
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

        return self.store.write("task.verify", change)
