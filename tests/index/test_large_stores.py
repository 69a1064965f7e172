"""A new index of a large store, with "large" set to a handful of files."""

import shutil
from contextlib import closing

import pytest

from gitmem.index.needs import Needs, put_off_in
from gitmem.index.queries import Index
from gitmem.records import codec
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.event import Event, Evidence
from gitmem.records.ids import derived_id
from gitmem.records.memory import Memory
from gitmem.records.session import Episode, Session
from gitmem.records.task import Task
from gitmem.store.store import Store
from tests.recall.scenes import Listener
from tests.support import eventually

AT = "2026-03-01T09:30:00.000Z"
EPISODES = [derived_id("ep", number) for number in range(3)]
ERROR = "ImportError: no module named 'señal'"


def files(count):
    made = []
    for number in range(count):
        stamps = {"created": AT, "updated": AT}
        task = Task(id=derived_id("t", number), title=f"Task {number}", **stamps)
        text, error = f"Shelf {number} holds atlases", ERROR if number == 1 else ""
        memory = Memory(id=derived_id("m", number), text=text, type="bugfix", **stamps)
        origin = {"episode": EPISODES[number % 3], "evidence": (Evidence(id="r-1", error=error),)}
        made += [task, Event(id=derived_id("e", task.id), record=task.id, op="task.create")]
        made += [memory, Event(id=derived_id("e", number), record=memory.id, op="x", **origin)]
        own = {"task": task.id, "commit": f"{number + 1:040}", **stamps}
        made.append(Checkpoint(id=derived_id("c", number), **own))
        made.append(session := Session(id=derived_id("s", number), agent="codex", **stamps))
        made.append(Episode(id=derived_id("ep", number), session=session.id, **stamps))
    return {each.path: codec.encode(each) for each in made}


@pytest.fixture
def whole(repo):
    """A finished index, in memory, of a store that is then indexed as a large one."""
    imported = "".join(
        f"M 644 inline {path}\ndata {len(data)}\n{data.decode()}\n"
        for path, data in files(6).items()
    )
    head = "commit refs/heads/gitmem/main\ncommitter T <t@example.com> 0 +0000\ndata 0\n"
    repo.git("fast-import", "--quiet", stdin=f"{head}from {repo.tip()}\n{imported}")
    repo.by_hand({"provenance/00/t-00broken.e-00broken.yaml": "op: ["})
    index = Index(Store(repo.path, None, print).index.database.scratch_copy())
    index.counts()
    return index


@pytest.fixture
def new(repo, whole, monkeypatch):
    monkeypatch.setattr("gitmem.index.follow.MANY_FILES", 5)
    monkeypatch.setattr("gitmem.index.put_off._RECENT_COMMITS", 1)
    repo.api.close()
    shutil.rmtree(repo.state / "index")
    index = Store(repo.path, None, print).index
    with closing(index.database):
        yield index


def indexed_events(index):
    return index.database.query("SELECT count(*) FROM events", needs=Needs())[0][0]


def indexed_history(index):
    sql = "SELECT count(*) FROM records WHERE kind NOT IN ('task', 'memory')"
    return index.database.query(sql, needs=Needs())[0][0]


MEMORY = derived_id("m", 1)
QUESTIONS = {
    "events": lambda index: index.events(MEMORY),
    "one event": lambda index: index.event(derived_id("e", 4)),
    "by episode": lambda index: index.memories_naming(EPISODES[:1]),
    "by error": lambda index: index.memories_about_error(ERROR),
    "of one episode": lambda index: sorted(index.from_one_episode([MEMORY])),
    "duplicates": lambda index: index.memories_like("Shelf 2 holds atlases"),
}


def test_each_question_reads_only_what_it_needs_and_gets_the_whole_answer(new, whole):
    assert new.counts() == whole.counts() and indexed_events(new) == 0
    assert not new.unsettled_proposals() and not new.accepted_though_rejected()
    for name, ask in QUESTIONS.items():
        new.database.discard()
        assert ask(new) == ask(whole) and ask(new), name
        assert indexed_events(new) < indexed_events(whole) / 2, name
    assert new.contents() == whole.contents() and new.problems()


CHECKPOINT = derived_id("c", 2)
OF_HISTORY = {
    "by id": (lambda index: index.find(Checkpoint, CHECKPOINT), 1),
    "by the start of an id": (lambda index: index.resolve(Record, CHECKPOINT[:8]), 1),
    "by task": (lambda index: index.select(Checkpoint, task=derived_id("t", 3)), 1),
    "by commit": (lambda index: index.ids(Checkpoint, commit=[f"{4:040}", f"{5:040}"]), 2),
    "by session": (lambda index: index.count(Episode, session=derived_id("s", 3)), 1),
    "a whole kind": (lambda index: index.select(Session, agent="codex"), 6),
    "tasks": (lambda index: index.select(Task, blocked=False), 0),
    "the number of records": (lambda index: index.count_all(), 0),
    "the numbers by kind": (lambda index: index.counts(), 18),
}


@pytest.mark.parametrize("name", OF_HISTORY)
def test_history_is_read_when_a_question_needs_it(new, whole, name):
    ask, read = OF_HISTORY[name]
    assert ask(new) == ask(whole) and ask(whole)
    assert indexed_history(new) == read
    assert new.count_all() == whole.count_all() == 30


def test_history_that_changes_before_it_is_read_is_indexed_as_it_is_now(repo, new):
    new.find(Checkpoint, CHECKPOINT)
    changed = Checkpoint(id=derived_id("c", 3), note="Changed", created=AT, updated=AT)
    gone = [Checkpoint.path_of(CHECKPOINT), Checkpoint.path_of(derived_id("c", 4))]
    repo.by_hand({changed.path: codec.encode(changed).decode(), **dict.fromkeys(gone)})
    assert new.count_all() == 28
    assert [each.note for each in new.select(Checkpoint) if each.note] == ["Changed"]
    assert new.contents() == Index(new.database.scratch_copy()).contents()


def test_writes_before_the_provenance_is_read_are_indexed_once(repo, new):
    new.events(MEMORY)
    repo.run("memory", "confirm", MEMORY)
    repo.by_hand({next(path for path in files(1) if path.startswith("provenance")): None})
    assert [event.op for event in new.events(MEMORY)] == ["x", "memory.confirm"]
    assert new.contents() == Index(new.database.scratch_copy()).contents()
    assert "t-00broken" in repo.run("doctor", code=1).output


@pytest.mark.parametrize(
    "worker", ["from gitmem.index.row_workers import serve; serve()", "exit(1)"]
)
@pytest.mark.slow
def test_workers_give_the_same_rows_and_a_dead_one_loses_none(new, whole, monkeypatch, worker):
    for name, value in {"_WORTH_WORKERS": 2, "BATCH": 2}.items():
        monkeypatch.setattr(f"gitmem.index.reading.{name}", value)
    monkeypatch.setattr("gitmem.git.objects._STREAM_THRESHOLD", 2)
    monkeypatch.setattr("gitmem.index.row_workers._MAIN", worker)
    assert new.contents() == whole.contents()


@pytest.mark.slow
def test_a_process_of_its_own_finishes_the_index(new, whole, monkeypatch):
    monkeypatch.setattr("gitmem.git.owns_process", True)
    new.count_all()
    eventually(lambda: indexed_events(new) and not put_off_in(new.database.meta))
    assert indexed_events(new) == indexed_events(whole)


def test_an_opening_packet_does_not_wait_for_the_index(repo, new):
    waited_for = repo.task("Order the shelves")
    task = repo.task("Catalogue the atlases", "--after", waited_for)
    repo.run("handoff", task, "--to", "claude-code", "--next", "Start at shelf four")
    repo.run("curated", "add", "memory", "Atlases are never lent")
    repo.task("Something later")
    repo.api.close()
    shutil.rmtree(repo.state / "index")

    packet = Listener(repo).start().heard
    for words in ("Start at shelf four", "Atlases are never lent", waited_for):
        assert words in packet
    assert new.database.last_commit() is None


def test_a_packet_has_the_latest_checkpoint_and_waits_for_no_other_history(repo, new):
    repo.run("task", "claim", task := repo.task("Catalogue the atlases"))
    repo.run("checkpoint", "--task", task, "-m", "Shelf four is half done")
    repo.api.close()
    shutil.rmtree(repo.state / "index")
    new.database.catch_up()

    assert "Shelf four is half done" in Listener(repo).start().heard
    assert indexed_history(new) == 1
