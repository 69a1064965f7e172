"""Ranking and abstention, beside a BM25 baseline: `python -m tests.benchmarks.recall [FOLDER]`.

FOLDER holds recall sets, each `{"docs": [{id, text, title?, session?, date?}], "queries": [{text,
gold}]}`. Each is imported into a store of its own, and asked through the API with default settings.
Sets whose names begin with `commits` are of issues and commit subjects; the rest are conversations.

Ranking is also scored on two parts of the queries. Choose weights by the first, and report the
second: every other conversation, and the commit subjects of about half of the issues.
"""

import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from statistics import mean
from zlib import crc32

import yaml

import gitmem
from gitmem.recall.semantic import model
from gitmem.text.english import STOP_WORDS

HERE = Path(__file__).parent


def store_of(root, docs):
    folder = tempfile.mkdtemp(dir=root)
    subprocess.run(["git", "init", "-q", folder], check=True)
    store = gitmem.open(folder, actor="user", on_notice=lambda notice: None)
    store.init(hooks=False)
    store.import_records("jsonl", "\n".join(json.dumps(line_of(doc)) for doc in docs).encode())
    assert len(store.memories.list()) == len(docs)
    assert all(job.status == "done" for job in store.jobs.run())
    return store


def line_of(doc):
    line = {"kind": "memory", "external_id": doc["id"], "text": doc["text"] or doc["title"]}
    if doc.get("date"):
        line["created"] = datetime.strptime(doc["date"], "%I:%M %p on %d %B, %Y").isoformat()
    return line | {key: doc[key] for key in ("title", "session") if key in doc}


def bm25(docs):
    """FTS5, Porter stems, stop words dropped, title weight 3."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE docs USING fts5(id UNINDEXED, title, text, tokenize = porter)")
    db.executemany(
        "INSERT INTO docs VALUES (?,?,?)", ((d["id"], d.get("title"), d["text"]) for d in docs)
    )

    def ask(text, limit):
        words = (f'"{word}"' for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS)
        sql = "SELECT id FROM docs WHERE docs MATCH ? ORDER BY bm25(docs, 0, 3, 1) LIMIT ?"
        return [row[0] for row in db.execute(sql, (" OR ".join(words) or '""', limit))]

    return ask


def recalled(store):
    return lambda text, limit: [hit.record.external_id for hit in store.recall(text, limit=limit)]


def shares(ask, queries, limit):
    return [len({*q["gold"]} & {*ask(q["text"], limit)}) / len({*q["gold"]}) for q in queries]


def packet(store, text):
    return {each.memory.external_id for each in store.context.build(text).memories}


def talks_of(sets):
    return [name for name in sets if not name.startswith("commits")]


def is_held_out(sets, name, query):
    talks = talks_of(sets)
    return bool((talks.index(name) if name in talks else crc32(query["gold"][0].encode())) % 2)


def ranking(sets, ask):
    talks, rows = talks_of(sets), {}
    commits = [name for name in sets if name not in talks]
    for label, names, limit in (("LoCoMo", talks, 10), ("commits", commits, 5)):
        parts = {False: [], True: []}
        for name in names:
            queries = sets[name]["queries"]
            for query, share in zip(queries, shares(ask(name), queries, limit), strict=True):
                parts[is_held_out(sets, name, query)].append(share)
        row = f"{label} recall@{limit}"
        rows[row] = mean(parts[False] + parts[True])
        for part, found in (("for choosing", parts[False]), ("held out", parts[True])):
            if found:
                rows[f"{row}, {len(found)} {part}"] = mean(found)
    return rows


def abstention(store, own, questions):
    return {
        "commits: own queries get their record": mean(
            bool(packet(store, q["text"]) & {*q["gold"]}) for q in own
        ),
        "commits: LoCoMo questions get nothing": mean(
            not packet(store, text) for text in questions
        ),
    }


def small_stores(root, size, questions):
    """Each project's memories, dealt into stores of this size."""
    found, quiet, off_topic = [], [], []
    for project in yaml.safe_load((HERE / "prompts.yaml").read_text())["projects"]:
        docs = [{"id": name, "text": text} for name, text in project["memories"].items()]
        for start in range(0, len(docs), size):
            with store_of(root, part := docs[start : start + size]) as store:
                held = {doc["id"] for doc in part}
                asked = (each for each in project["relevant"] if held & {*each["gold"]})
                found += [bool(packet(store, each["prompt"]) & {*each["gold"]}) for each in asked]
                quiet += [not packet(store, text) for text in project["unrelated"]]
                off_topic += [
                    not packet(store, t) for t in random.Random(start).sample(questions, 40)
                ]
    return {
        f"{size} memories: relevant prompts get theirs": mean(found),
        f"{size} memories: other prompts of the project get nothing": mean(quiet),
        f"{size} memories: LoCoMo questions get nothing": mean(off_topic),
    }


def measure(root, sets):
    stores = {name: store_of(root, each["docs"]) for name, each in sets.items()}
    questions = [q["text"] for name in talks_of(sets) for q in sets[name]["queries"]]
    return (
        ranking(sets, lambda name: recalled(stores[name]))
        | abstention(stores["commits"], sets["commits"]["queries"], questions)
        | small_stores(root, 5, questions)
        | small_stores(root, 30, questions)
    )


def main(folder):
    sets = {file.stem: json.loads(file.read_text()) for file in sorted(Path(folder).glob("*.json"))}
    if "commits" not in sets or not talks_of(sets):
        sys.exit(f"{folder} needs commits.json and at least one conversation. Name another folder.")
    columns = {"BM25": ranking(sets, lambda name: bm25(sets[name]["docs"]))}
    with tempfile.TemporaryDirectory() as root:
        os.environ.update(XDG_DATA_HOME=root, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        os.environ[model.VARIABLE] = model.OFF
        columns["without embeddings"] = measure(root, sets)
        del os.environ[model.VARIABLE]
        if model.is_installed():
            columns["with"] = measure(root, sets)
    print(f"| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in columns["without embeddings"]:
        cells = (f"{column[row]:.3f}" if row in column else "" for column in columns.values())
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:2])
