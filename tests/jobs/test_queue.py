import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem import ClaimError, system
from gitmem.local.queue import MAX_ATTEMPTS, Queue
from gitmem.local.worker import drain
from gitmem.text import times
from tests.events import Run, on_branch
from tests.support import TOKEN


def test_a_key_makes_one_job_and_a_newer_key_replaces_it(tmp_path):
    queue = Queue(tmp_path)
    assert queue.add("k", "a", "1") == queue.add("k", "a", "1")
    queue.add("k", "b", "1")
    queue.add("k", "a", "2")
    assert [(job.subject, job.key) for job in queue.list()] == [("b", "1"), ("a", "2")]


def test_racing_workers_run_each_job_once(tmp_path):
    queue, ran = Queue(tmp_path), []
    for number in range(30):
        queue.add("k", str(number))
    with ThreadPoolExecutor(4) as pool:
        handlers = {"k": lambda job, _: ran.append(int(job.subject))}
        list(pool.map(lambda _: drain(Queue(tmp_path), handlers, wait=60), range(4)))
    assert sorted(ran) == list(range(30)) and len(queue.list("done")) == 30


def test_a_failing_job_backs_off_dies_and_can_be_retried(tmp_path, monkeypatch):
    def failing(job, _):
        raise RuntimeError(f"no luck with {TOKEN}")

    queue, delays = Queue(tmp_path), []
    queue.add("k")
    for _ in range(MAX_ATTEMPTS):
        now = times.now()
        monkeypatch.setattr(times, "now", lambda now=now: now)
        (job,) = drain(queue, {"k": failing})
        assert drain(queue, {"k": failing}) == []
        delays += [next(s for s in range(999) if times.later(now, s) == job.run_at)]
        monkeypatch.setattr(times, "now", lambda at=job.run_at: at)
    assert delays[:4] == [5, 20, 80, 320]
    assert job.status == "dead" and "no luck" in job.error and TOKEN not in job.error
    assert queue.add("k") == job
    queue.retry(job.id[:6])
    assert [job.status for job in drain(queue, {"k": lambda *_: None})] == ["done"]


def test_a_worker_that_lost_its_lease_cannot_finish(tmp_path):
    queue = Queue(tmp_path, lease=0.01)
    queue.add("k")
    with system.exclusive_lock(queue.workers / "stalled"):
        stalled = queue.take("stalled", ["k"])
        time.sleep(0.05)
        successor = Queue(tmp_path).take("stalled", ["k"])
        for act in (queue.renew, queue.finish, lambda lease: queue.fail(lease, "x")):
            with pytest.raises(ClaimError):
                act(stalled)
        assert Queue(tmp_path).take("other", ["k"]) is None
        assert queue.finish(successor).attempts == 2


def test_a_long_job_renews_its_lease(tmp_path, monkeypatch):
    queue, renewed = Queue(tmp_path, lease=0.3), threading.Event()
    renew = queue.renew
    monkeypatch.setattr(queue, "renew", lambda lease: (renew(lease), renewed.set()))
    queue.add("k")
    (job,) = drain(queue, {"k": lambda *_: renewed.wait(60)})
    assert renewed.is_set() and job.status == "done"


@pytest.mark.parametrize(
    "victim",
    [
        "gitmem.jobs.turns.take_snapshots",
        "gitmem.store.transaction.Transaction.publish",
        "gitmem.jobs.turns._mark_done",
        "gitmem.local.queue.Queue.finish",
    ],
)
@pytest.mark.slow
def test_work_resumes_after_kill_9_with_no_duplicates(repo, victim):
    repo.run("config", "learn.auto", "off")
    Run(repo).fix()
    program = (
        "import os, gitmem, gitmem.jobs.turns, gitmem.local.queue\n"
        f"{victim} = lambda *_, **__: os.kill(os.getpid(), 9)\n"
        "gitmem.open().jobs.run()"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=repo.path).returncode == -9
    assert [(job["status"], job["attempts"]) for job in repo.json("jobs", "run")] == [("done", 2)]
    (checkpoint,) = repo.json("checkpoint", "list")
    assert [entry["op"] for entry in repo.json("log")].count("session.record") == 1
    assert "outcome: succeeded" in on_branch(repo)
    repo.git("checkout", "app.py")
    repo.run("checkpoint", "restore", checkpoint["id"])
    assert repo.read("app.py").startswith("fixed")


def test_a_digest_whose_lease_was_lost_publishes_nothing(repo):
    from gitmem.jobs.turns import record_session

    def lost():
        raise ClaimError("lost")

    Run(repo).fix()
    tip, (session,) = repo.tip(), (file.name for file in (repo.state / "pending").iterdir())
    with pytest.raises(ClaimError):
        record_session(repo.api._store, session, lost)
    assert repo.tip() == tip


def test_a_failed_job_is_shown_and_retried_from_the_command_line(repo):
    repo.run("config", "learn.auto", "off")
    in_the_way = repo.write(".git/gitmem/private.git", "")
    Run(repo).fix()
    assert "private.git" in repo.refused("jobs", "run")
    (job,) = repo.json("jobs", "list", "--status", "queued")
    assert any(job["id"] in finding["message"] for finding in repo.json("doctor"))
    assert "No failed" in repo.refused("jobs", "retry", "j-nope")
    in_the_way.unlink()
    assert repo.ids("jobs", "retry", job["id"]) == repo.ids("jobs", "run") == [job["id"]]
    assert "episodes/" in on_branch(repo)
