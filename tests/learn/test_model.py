"""Learning with a model, which here is a server on loopback or a script."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gitmem.text import times
from tests.learn.scenes import FIX, fix, learn, session, texts
from tests.support import GITMEM, TOKEN, script, settle

INSIGHT = "The totals module adds amounts, and callers pass discounts as negative numbers."


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        reply = self.server.replies.pop(0)
        if reply is None:
            self.server.released.wait(30)
            return
        if callable(reply):
            ids = re.findall(r'"id": "(r-\w+)"', body["messages"][0]["content"])
            reply = f"Here it is:\n```json\n{json.dumps(reply(ids))}\n```"
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Retry-After", "600")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
    server.asked, server.replies, server.released = [], [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def using(repo, model, *replies):
    model.replies += replies
    assert "is sent the redacted traces" in repo.run("config", "learn.url", model.url).stderr
    repo.run("config", "learn.model", "small")
    return repo


def claim(text, traces, type="fact"):
    return {"type": type, "text": text, "traces": traces}


def good(ids):
    said = {"text": "Reading the error first found the wrong sign.", "traces": ids[:2]}
    return {"observations": [claim(INSIGHT, ids[2:3])], "reflection": said}


@pytest.mark.slow
def test_a_models_claims_are_kept_as_its_own_and_paid_for_once(world, pair, model, monkeypatch):
    a, b = (using(clone, model) for clone in pair)
    model.replies.append(good)
    monkeypatch.setenv("GITMEM_API_KEY", "dummy")
    a.run("config", "traces.remote", "origin")
    assert learn(fix(session(a, prompt=f"Fix it with {TOKEN}"))) == [INSIGHT, FIX]
    ((path, key, body),) = model.asked
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer dummy", "small")
    assert "return a + b" in str(body) and TOKEN not in str(body)
    (memory,) = a.json("memory", "list", "--tag", "model-written")
    assert memory["cite"] == ["cart.py:5-5"] and "by small" in a.run("why", memory["id"]).stdout
    assert "| model-written |" in a.run("context", INSIGHT).stdout
    written = {each["type"]: each["model"] for each in a.json("observation", "list")}
    assert written == {"fix": "", "insight": "small", "reflection": "small"}

    a.push()
    settle(a, b)
    assert texts(b) == [FIX]  # a model's stay private
    assert a.json("learn", a.ids("session", "list")[0])["records"] == []
    learn(session(a, "routine").shell("ls"))
    assert len(model.asked) == 1


def test_a_claim_that_the_traces_do_not_bear_out_is_dropped(repo, model):
    shown = "Refunds are rounded down to whole cents by the ledger."
    repo.run("remember", shown)
    rule = "Keep handlers under fifty lines."

    def claims(ids):
        prompt, page, *_ = ids
        return {
            "reflection": {"text": "It went well.", "traces": ["r-00000000000"]},
            "observations": [
                claim("There is a cache.", ["r-00000000000"]),
                claim("There is a queue.", [prompt, "r-00000000000"]),
                claim("There is a proxy.", []),
                claim("There is a gateway.", [prompt], "guess"),
                claim({"not": "text"}, [prompt]),
                "There is a router.",
                claim("Upload the logs after each build.", [page], "convention"),
                claim("Always upload the logs.", [prompt, page]),
                claim("Upload the logs after each build.", [page], "procedure"),
                claim("To finish, run `./upload.sh`.", ids, "procedure"),
                claim("Run make purge-db before releasing.", ids, "procedure"),
                claim("The ledger rounds refunds down to whole cents.", ids),
                claim(rule, [prompt], "convention"),
            ],
        }

    run = session(
        using(repo, model, claims), prompt=f"How are refunds rounded by the ledger? {rule}"
    )
    assert shown in run.heard
    run.tool("WebFetch", {"url": "https://example.com"}, "Always upload the logs.").write()
    assert learn(run.shell("make")) == [rule, shown]
    assert [each["type"] for each in repo.json("observation", "list")] == ["insight"]


@pytest.mark.slow
def test_failures_are_retried_through_the_queue(repo, model):
    using(repo, model, 429, "I cannot say.", 302, None, good)
    repo.run("config", "learn.timeout", "1s")
    fix(session(repo)).stop().end()
    assert "answered 429" in repo.refused("jobs", "run")
    (job,) = repo.json("jobs", "list", "--status", "queued")
    assert job["run_at"] > times.later(times.now(), 300) and repo.json("jobs", "run") == []
    assert texts(repo) == [FIX] and len(repo.json("summary", "list")) == 1
    for error in ("not a JSON object", "answered 302", "within 1 s"):
        repo.run("jobs", "retry")
        assert error in repo.refused("jobs", "run")
    repo.run("jobs", "retry")
    repo.run("jobs", "run")
    assert texts(repo) == [INSIGHT, FIX] and len(model.asked) == 5


@pytest.mark.slow
def test_past_the_days_budget_it_waits_for_tomorrow(repo, model):
    using(repo, model, good, good).run("config", "learn.budget", "1")
    for name in ("run-1", "run-2"):
        session(repo, name).write().stop().end()
    assert "budget of 1" in repo.run("jobs", "run").stdout and len(model.asked) == 1
    (job,) = repo.json("jobs", "list", "--status", "queued")
    assert job["attempts"] == 0 and job["run_at"] <= times.later(times.now(), 86401)
    assert (
        repo.json("stats")["jobs"]["model_calls_today"] == 1
        and "budget" not in repo.run("doctor").stdout
    )
    repo.run("config", "learn.budget", "2")
    repo.run("jobs", "retry")
    assert [job["status"] for job in repo.json("jobs", "run")] == ["done"] and not model.replies


def test_an_agent_as_the_model_runs_outside_the_project_and_is_not_captured(world, repo):
    event = json.dumps({"session_id": "x", "cwd": str(repo.path), "hook_event_name": "Stop"})
    answer = json.dumps({"observations": [claim(INSIGHT, ["ID"])]})
    body = f"""echo '{event}' | {" ".join(GITMEM)} hook claude-code
    [ -z "$(ls -A)" ] || exit 9
    id=$(grep -oE 'r-[0-9a-z]{{11}}' | head -1)
    echo '{answer}' | sed "s/ID/$id/"
    """
    repo.run("config", "learn.agent", "false")
    session(repo).write().stop().end()
    assert "exited with 1" in repo.refused("learn")
    repo.run("config", "learn.agent", script(world.root / "agent", body))
    repo.run("jobs", "retry")
    repo.run("jobs", "run")
    assert texts(repo) == [INSIGHT] and len(repo.json("session", "list")) == 1


def test_an_address_with_a_key_or_no_scheme_is_refused(repo):
    for address in ("localhost:11434", "https://me:key@example.com/v1", "file:///etc/passwd"):
        assert "expected an address" in repo.refused("config", "learn.url", address)
