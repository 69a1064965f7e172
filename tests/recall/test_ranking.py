"""What `gitmem recall` finds, and in which order."""

from datetime import UTC, date, datetime, timedelta

import pytest

from gitmem.recall.dates import period_in
from tests.events import Run
from tests.recall.scenes import CART, FIVE, load, remember
from tests.support import actor


def test_plain_language_finds_memories_and_past_tasks(repo):
    ids = load(repo, *FIVE, "缓存过期之后重新连接数据库", "Call get_user_id in the C++ café module")
    task = repo.task("Migrate the price column", "--objective", "It broke the nightly export.")
    repo.run("task", "done", task)
    for text, wanted in (
        ("how do we store a price?", ids[0]),
        ("what is breaking exports", task),
        ("DB fixture", ids[1]),
        ("缓存", ids[5]),
        ("getUserId", ids[6]),
        ("c++", ids[6]),
        ("cafe", ids[6]),
        ('-webhook "AND (NEAR *', ids[3]),
    ):
        assert repo.ids("recall", text)[0] == wanted, text
    assert repo.ids("recall", "price", "--kind", "task") == [task]
    assert len(repo.ids("recall", "price", "--limit", "1")) == 1
    assert repo.ids("recall", "-", stdin="signed tags") == [ids[2]]
    assert repo.ids("recall", "zebra") == repo.ids("recall", "the of \ud83d") == []
    assert "nothing to recall by" in repo.refused("recall", " ")
    assert "not recalled" in repo.refused("recall", "x", "--kind", "episode")


def test_a_score_is_the_sum_of_its_parts_and_reading_writes_nothing(repo):
    memory = remember(repo, "billing: refunds take a week")
    repo.run("memory", "confirm", memory)
    tip = repo.tip()
    (hit,) = repo.json("recall", "billing refunds")
    assert hit["explain"].keys() == {"words", "subject", "confirmed", "confidence"}
    assert hit["score"] == pytest.approx(sum(hit["explain"].values()))
    assert (hit["origin"], hit["freshness"], hit["source"]["actor"]) == (
        "project",
        "uncited",
        "user",
    )
    assert "words +1.00" in repo.run("recall", "refunds", "--explain").stdout
    repo.run("context", "billing refunds")
    assert repo.tip() == tip


def test_a_label_that_begins_a_title_is_not_counted_twice(repo):
    load(repo, {"title": "billing: refunds are slow", "text": "They take a week."})
    assert "subject" not in repo.json("recall", "billing refunds")[0]["explain"]


def test_withdrawn_expired_and_others_unreviewed_memories_never_appear(repo):
    gone, old, lapsed = load(
        repo, "Tax is 7", "Tax is 16", {"text": "Tax is 5", "expires": "2020-01-01"}
    )
    before = repo.tip()
    repo.run("memory", "retract", gone)
    new = repo.json("memory", "correct", old, "Tax is 19")["id"]
    own = remember(repo, "Tax is due monthly", "--global")
    repo.run("config", "review", "agents")
    proposed = remember(repo, "Tax is waived", env=actor("codex"))
    for env, wanted in ((actor("other"), {new, own}), (actor("codex"), {new, own, proposed})):
        assert {hit["id"] for hit in repo.json("recall", "tax", env=env)} == wanted
        packet = repo.json("context", "tax", env=env)
        assert {memory["id"] for memory in packet["memories"]} == wanted
        assert ("UNREVIEWED" in packet["text"]) == (proposed in wanted)
        assert not any(name in packet["text"] for name in (gone, old, lapsed))
    assert repo.ids("recall", "tax", "--project") == [new]
    assert {*repo.ids("recall", "tax", "--as-of", before)} == {gone, old}


def test_trust_orders_equal_matches(repo):
    repo.commit("Cart", {"cart.py": CART})
    stale = remember(repo, "Rounding goes up", "--cite", "cart.py::tax")
    sure, plain, doubted = (
        remember(repo, f"Rounding goes {way}") for way in ("north", "east", "west")
    )
    repo.run("memory", "confirm", sure)
    repo.run("memory", "dispute", doubted, "-m", "Not so")
    repo.write("cart.py", CART.replace("* 19", "// 7"))
    assert repo.ids("recall", "rounding") == [sure, plain, doubted, stale]


def test_files_find_what_cites_them_or_changes_with_them(repo):
    for n in range(3):
        repo.commit(
            "Both", {"shop/cart.py": f"{CART}# {n}\n", "schema.sql": f"-- {n}\nselect 1;\n"}
        )
    repo.commit("Other", {"lib/cart.py": CART})
    cart, schema, other = (
        remember(repo, text, "--cite", cite)
        for text, cite in (
            ("One", "shop/cart.py::tax"),
            ("Two", "schema.sql"),
            ("Three", "lib/cart.py"),
        )
    )
    hits = repo.json("recall", "--file", repo.path / "shop/cart.py")
    assert [hit["id"] for hit in hits[:2]] == [cart, schema]
    assert "changed_together" in hits[1]["explain"]
    traceback = 'File "/srv/app/lib/cart.py", line 2, in total\nTypeError: unsupported operand'
    assert repo.ids("recall", traceback)[0] == other


def test_an_error_finds_the_fix_that_has_it_as_evidence(repo):
    Run(repo).prompt().shell("make", 2, "ld: error: undefined symbol zmq_send")
    env = actor("claude-code", "run-1")
    fix = remember(repo, "Install the messaging headers first", "--type", "bugfix", env=env)
    sibling = remember(repo, "Builds are slow on laptops", env=env)
    hits = repo.json("recall", "linking...\nld: error: undefined symbol zmq_send\n")
    assert [(hit["id"], next(iter(hit["explain"]))) for hit in hits] == [
        (fix, "error"),
        (sibling, "episode"),
    ]


def test_related_records_and_neighbours_come_after_the_match(repo):
    turns = (
        "Good morning.",
        "Which queue did we pick?",
        "NATS, for its size.",
        "Lunch.",
        "Yes.",
        "No.",
    )
    ids = load(repo, *({"text": text, "session": "s"} for text in turns))
    assert {*repo.ids("recall", "which queue")[:2]} == {ids[1], ids[2]}
    assert ids[5] not in repo.ids("recall", "which queue")
    cause = remember(repo, "Replicas lag by a minute")
    effect = remember(repo, "Read orders from the primary", "--derived-from", cause)
    assert repo.ids("recall", "replica lag") == [cause, effect]
    assert repo.ids("recall", "primary") == [effect, cause]


def test_a_message_is_ranked_by_who_speaks_and_by_whether_it_tells_when(repo):
    turns = {
        "2024-03-05T10:00:00": "Ann: We moved the cluster carefully.",
        "2024-03-06T10:00:00": "Bob: We moved the cluster yesterday.",
    }
    ids = load(repo, *({"text": text, "session": at, "created": at} for at, text in turns.items()))
    hits = {hit["id"]: hit["explain"] for hit in repo.json("recall", "Did Bob move the cluster?")}
    assert [*hits] == ids[::-1] and ["subject" in hits[each] for each in ids] == [False, True]
    assert repo.ids("recall", "Was the cluster moved?") == ids
    assert repo.ids("recall", "When was the cluster moved?") == ids[::-1]


def test_the_first_telling_comes_before_a_later_one(repo):
    told = ("The cluster moved to Oslo.", "To Oslo the cluster moved.")
    days = ("2024-03-05T10:00:00", "2024-09-20T10:00:00")
    rows = ({"text": t, "session": at, "created": at} for t, at in zip(told, days, strict=True))
    ids = load(repo, *rows)
    assert repo.ids("recall", "cluster") == ids


def test_a_sessions_opening_comes_before_an_aside(repo):
    turns = ("Morning.", "Oslo.", "Coffee.", "Lunch.", "Bergen.")
    ids = load(repo, *({"text": text, "session": "s"} for text in turns))
    hits = {hit["id"]: hit["explain"] for hit in repo.json("recall", "Oslo or Bergen")}
    assert hits[ids[1]]["form"] > hits[ids[4]]["form"]


def test_a_conversation_that_matches_poorly_stays_below_a_memory_that_matches_well(repo):
    talk = ("Ann: Is the cache warm?", "Bob: It was warm yesterday, after the nightly import ran.")
    memory = "The cache of invoices is cleared by the billing cron."
    ids = load(repo, memory, *({"text": text, "session": "s"} for text in talk))
    assert repo.ids("recall", "When is the cache of invoices cleared?")[0] == ids[0]


def test_a_date_in_the_query_picks_the_day(repo):
    yesterday = (datetime.now(UTC) - timedelta(1)).isoformat()
    made = ("2024-03-05T10:00:00", "2024-09-20T10:00:00", yesterday)
    ids = load(repo, *({"text": f"Outage {n}", "created": at} for n, at in enumerate(made)))
    for text, wanted in (
        ("outage in March 2024", 0),
        ("2024-09-20", 1),
        ("what happened yesterday?", 2),
    ):
        assert repo.ids("recall", text)[0] == ids[wanted]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 3rd of May, 2023", "2023-05-03", "2023-05-03"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("last Friday", "2026-03-06", "2026-03-06"),
        ("two days ago", "2026-03-09", "2026-03-09"),
        ("1w ago", "2026-03-04", "2026-03-04"),
        ("since 2d", "2026-03-09", "2026-03-11"),
        ("in December", "2025-12-01", "2025-12-31"),
        ("the past 3 days", "2026-03-08", "2026-03-11"),
        ("between August 11 and August 15 2023?", "2023-08-11", "2023-08-15"),
        ("from 20 December to 3rd of January, 2024", "2023-12-20", "2024-01-03"),
        ("from March 2023 until 5 May 2023", "2023-03-01", "2023-05-05"),
        ("from 2026-01-02 to yesterday", "2026-01-02", "2026-03-10"),
        ("from 2026-02-01 to 2026-01-01", "2026-02-01", "2026-02-01"),
        ("the move from Redis to NATS last week", "2026-03-02", "2026-03-08"),
        ("raise the limit from 2000 to 2048", None, None),
        ("it may fail on port 2020, see 2026-01-02T10:00 or 2026-01-02 10:00", None, None),
        ("2023-13-45", None, None),
    ],
)
def test_dates(text, first, last):
    period = period_in(text, date(2026, 3, 11))
    assert (period and (f"{period.first}", f"{period.last}")) == (first and (first, last))


@pytest.mark.parametrize(("text", "day"), [("30 January", "2024-01-30"), ("5 March", "2023-03-05")])
def test_a_day_with_no_year_is_nearest_to_itself(text, day):
    period = period_in(text, date(2024, 2, 10))
    assert (f"{period.first}", period.nearness(day)) == (day, 1)


def test_there_may_be_no_personal_store_to_recall_from(repo):
    assert repo.json("recall", "tax", "--global") == []


def test_damage_to_any_page_of_the_traces_index_is_mended(repo):
    Run(repo).prompt("Bump it").shell("npm ls", 0, "kumquat@1.0").stop()
    found = repo.ids("recall", "kumquat", "--traces")
    file = repo.state / "index/trace-words.db"
    whole, page = file.read_bytes(), 4096
    for start in range(0, len(whole), page):
        file.write_bytes(whole[:start] + bytes(page) + whole[start + page :])
        assert repo.ids("recall", "kumquat", "--traces") == found != []


def test_traces_are_reached_only_on_request_and_follow_the_ledger(repo):
    run = Run(repo).prompt("Bump it").shell("npm ci", 1, "ERESOLVE peer dependency of vitest")
    assert repo.ids("recall", "eresolve") == []
    first = repo.json("recall", "eresolve peer", "--traces")[0]
    assert (first["origin"], first["command"]) == ("traces", "npm ci")
    run.shell("npm ls", 0, "kumquat@1.0").stop()
    assert "npm ls" in repo.run("recall", "kumquat", "--traces").stdout.splitlines()[0]
    (repo.state / "index/trace-words.db").write_bytes(b"damaged" * 1000)
    assert repo.json("recall", "kumquat", "--traces")[0]["command"] == "npm ls"
    repo.run("recall", "kumquat", "--traces")
    repo.run("purge", "--text", "kumquat@1.0", "--yes")
    assert b"kumquat" not in repo.every_state_file()
    assert repo.ids("recall", "kumquat", "--traces") == []
