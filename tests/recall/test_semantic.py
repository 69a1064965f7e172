"""Embeddings, with the real model. It is downloaded once, into the user's own cache."""

import json
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from gitmem.errors import GitmemError
from gitmem.recall.semantic import download, model
from gitmem.recall.semantic.word_vectors import by_word
from tests.past_work.scenes import CAUSE, fix_dates, passages
from tests.recall.scenes import FIVE, Listener, load, remember, shown
from tests.support import eventually

PARAPHRASE = "Is money kept with decimals?"
hub = pytest.importorskip("huggingface_hub.constants", reason="needs the semantic extra")
CACHE = hub.HF_HUB_CACHE  # before any test changes HOME


@pytest.fixture
def semantic(repo, monkeypatch):
    monkeypatch.delenv(model.VARIABLE)
    monkeypatch.setenv("HF_HUB_CACHE", CACHE)
    try:
        found = download.prepare(repo.state)
    except GitmemError as error:
        pytest.skip(error.cause)
    (repo.state / model.NOTE).unlink()
    return found


@pytest.mark.slow
def test_a_paraphrase_is_found_once_the_job_has_run(repo, semantic):
    ids = load(repo, *FIVE, *(f"Widget {n} is blue" for n in range(30)))
    assert "not fetched yet" in repo.run("recall", PARAPHRASE).stderr
    assert repo.ids("recall", PARAPHRASE) == []
    assert [job["kind"] for job in repo.json("jobs", "run")] == ["embed"]
    first = repo.json("recall", PARAPHRASE)[0]
    assert (first["id"], "words" in first["explain"]) == (ids[0], False)
    assert shown(repo, "What does an item cost, in dollars or pennies?") == [ids[0]]
    assert shown(repo, "Who painted the Night Watch?") == []

    (cache,) = repo.state.glob("index/vectors-*-records")
    size = cache.stat().st_size
    repo.run("memory", "confirm", ids[0])
    repo.run("reindex")
    assert repo.json("jobs", "run") == [] and cache.stat().st_size == size

    cache.write_bytes(cache.read_bytes() + b"torn")
    new = remember(repo, "Kittens are not allowed in the office", "--global")
    own = remember(repo, "The automobile is parked behind the building")
    assert repo.ids("recall", "cats at work")[0] == new and repo.ids("recall", "my car")[0] == own
    assert cache.stat().st_size == size // 35 * 36
    repo.run("memory", "retract", ids[0])
    assert ids[0] not in repo.ids("recall", PARAPHRASE)


def test_a_folder_serves_and_a_damaged_model_leaves_words(world, repo, semantic):
    ids, folder = load(repo, *FIVE), world.root / "model"
    folder.mkdir()
    repo.run("config", "recall.model", folder)
    assert "has no model.onnx" in repo.refused("jobs", "run")
    shutil.copy(semantic.weights, folder / "model.onnx")
    shutil.copy(semantic.tokenizer, folder)
    repo.run("jobs", "retry")
    repo.run("jobs", "run")
    assert repo.ids("recall", PARAPHRASE)[0] == ids[0]
    (folder / "model.onnx").write_bytes(b"not a model")
    assert "cannot be loaded" in repo.refused("jobs", "run")
    assert repo.ids("recall", "cents") == [ids[0]]
    repo.run("config", "recall.model", "off")
    assert repo.json("jobs", "run") == [] and not repo.run("recall", "cents").stderr


def test_a_hook_never_waits_for_a_download(repo, monkeypatch):
    load(repo, *FIVE)
    monkeypatch.delenv(model.VARIABLE)
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        silent_hub.setblocking(False)
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}"}
        assert FIVE[3] in Listener(repo, process=True, env=env).prompt("webhook").heard
        with pytest.raises(BlockingIOError):
            silent_hub.accept()


def has_only_children_with_the_model(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    with suppress(OSError):  # one has just ended
        maps = [Path(f"/proc/{child}/maps").read_text() for child in children]
        return maps and all("onnxruntime" in each for each in maps)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads /proc")
@pytest.mark.slow
def test_the_daemon_embeds_unasked_and_keeps_the_model_warm(repo, semantic, monkeypatch):
    ids = load(repo, *FIVE)
    monkeypatch.delenv("GITMEM_DAEMON")
    try:
        pid = json.loads(repo.spawn("daemon", "start", "--json").communicate()[0])["pid"]
        eventually(lambda: any(repo.state.glob("index/vectors-*-records")))
        eventually(lambda: has_only_children_with_the_model(pid))
        served = repo.json("daemon", "status")["served"]
        assert ids[0] in repo.spawn("recall", PARAPHRASE).communicate()[0]
        run = Listener(repo, process=True)
        assert FIVE[0] in run.prompt("What does an item cost, in dollars or pennies?").heard
        assert repo.json("daemon", "status")["served"] == served + 2
    finally:
        repo.run("daemon", "stop")


@pytest.mark.slow
def test_a_passage_is_found_by_a_question_in_other_words(repo, semantic):
    fix_dates(repo).end()
    question = "Why did bills show the wrong calendar date, a timezone problem?"
    repo.commit("Paint the fence", {"fence.py": "1\n"})
    repo.run("jobs", "run")
    (first,) = repo.json("recall", question, "--kind", "passage", "--limit", 1)
    assert (first["text"], "meaning" in first["explain"]) == (CAUSE, True)
    assert repo.json("context", "Who painted the Night Watch?")["passages"] == []
    later = "Refunds vanish because the bank batches them overnight."
    Listener(repo, "later").prompt("Look at it.").stop(later)
    assert passages(repo, "money that is paid back goes missing")[0]["text"] == later


@pytest.mark.slow
def test_a_session_may_match_by_meaning_alone(repo, semantic):
    ids = load(repo, *({"text": text, "session": "s"} for text in FIVE))
    repo.run("jobs", "run")
    first = repo.json("recall", PARAPHRASE, "--kind", "memory")[0]
    assert (first["id"], "words" in first["explain"]) == (ids[0], False)


@pytest.mark.slow
def test_a_message_gains_from_what_the_one_before_is_about(repo, semantic):
    talks = {"a": FIVE[0], "b": "The fence is painted."}
    answer = "Money is kept with decimals."
    rows = ({"text": t, "session": name} for name, first in talks.items() for t in (first, answer))
    ids = load(repo, *rows)
    repo.run("jobs", "run")
    hits = {hit["id"]: hit["explain"] for hit in repo.json("recall", PARAPHRASE)}
    gain = hits[ids[1]].get("neighbours", 0) - hits[ids[3]].get("neighbours", 0)
    assert gain > 0.01


@pytest.mark.slow
def test_the_words_of_a_date_are_not_close_to_those_of_another(repo, semantic):
    ids = load(repo, "The router broke", "October 2021 and November 2022")
    repo.run("jobs", "run")
    hits = {hit["id"]: hit["explain"] for hit in repo.json("recall", "router in March 2024")}
    assert hits[ids[0]]["close_words"] > 10 * hits[ids[1]].get("close_words", 0)


@pytest.mark.parametrize(
    "spellings",
    [
        "[CLS] the cafe [UNK] get ##user ##id , cafes [SEP]",
        "<s> ▁The ▁Café <unk> ▁get User Id , ▁cafés </s>",
    ],
)
def test_tokens_are_matched_to_words_however_a_tokenizer_spells_them(spellings):
    numpy = pytest.importorskip("numpy")
    tokens = model.Tokens("The Café ᚠᚢ getUserId, cafés", spellings.split(), numpy.eye(10))
    places = {stem: vector.nonzero()[0].tolist() for stem, vector in by_word(tokens).items()}
    assert places == {"cafe": [2, 8], "get": [4], "user": [5], "id": [6]}


@pytest.mark.slow
def test_word_vectors_find_a_detail_are_rebuilt_when_damaged_and_go_with_a_purge(repo, semantic):
    detail = "The release slipped, the budget was cut, and somebody's puppy chewed the router."
    ids = [remember(repo, detail)]  # before the rest, since a query embeds the latest itself
    load(repo, *FIVE, *(f"The release {n} broke the router" for n in range(20)))

    def close_words():
        hits = repo.json("recall", "dog router", "--limit", 0)
        return {hit["id"]: hit["explain"].get("close_words", 0) for hit in hits}

    repo.run("jobs", "run")
    before = close_words()
    assert max(before, key=before.get) == ids[0]
    assert not any("close_words" in hit["explain"] for hit in repo.json("recall", "what is it?"))

    (file,) = repo.state.glob("index/vectors-*-words.db")
    file.write_bytes(b"damaged" * 1000)
    assert close_words()[ids[0]] < before[ids[0]]
    assert [job["kind"] for job in repo.json("jobs", "run")] == ["embed"]
    assert close_words() == before
    repo.run("purge", ids[0], "--yes")
    assert not file.exists()


@pytest.mark.slow
def test_a_title_is_not_lost_in_a_long_text(repo, semantic):
    ids = load(repo, {"title": "Kittens in the office", "text": " ".join(FIVE * 3)}, *FIVE)
    repo.run("jobs", "run")
    assert shown(repo, "Are cats allowed at the workplace?") == [ids[0]]
