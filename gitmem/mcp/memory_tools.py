"""The tools for what is known. Each docstring is what the agent reads."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from gitmem.api import Gitmem
from gitmem.display import passage_text
from gitmem.errors import InvalidError
from gitmem.mcp import texts
from gitmem.mcp.arguments import Words
from gitmem.mcp.results import Reply
from gitmem.records.ids import PASSAGE_PREFIX

Etag = Annotated[str, Field(description="Write only if it still has this etag")]
Paths = tuple[str, ...]
Cite = Annotated[
    tuple[str, ...],
    Field(description="Code: PATH::symbol, PATH:FIRST-LAST or PATH"),
]


def recall(
    store: Gitmem,
    query: Annotated[str, Field(description="A question or a pasted error")] = "",
    files: Paths = (),
    limit: Annotated[int, Field(ge=1, le=50)] = 8,
    traces: Annotated[bool, Field(description="Also search raw commands and output")] = False,
) -> Reply:
    """Find memories, skills and past work on a question, an error or files.

    `why` opens any id in full.
    """
    hits = store.recall(query, files=files, limit=limit, traces=traces)
    results = [hit.to_json() | {"explain": None} for hit in hits]
    injection = store.context.note_recalled(hits)
    text = texts.framed(map(texts.hit_line, hits), injection) if hits else "Nothing bears on that."
    return Reply({"injection": injection, "results": results}, text)


def context(
    store: Gitmem,
    prompt: Annotated[str, Field(description="What you are about to do")] = "",
    files: Paths = (),
    budget: Annotated[int, Field(ge=0, description="In tokens; 0 for the default")] = 0,
) -> Reply:
    """Get only what is clearly relevant to a prompt or files.

    With no arguments: standing notes, waiting handoffs and the current task.
    """
    packet = store.context.build(prompt, files=files, budget=budget or None)
    memories = [{"id": m.memory.id, "freshness": m.freshness} for m in packet.memories]
    fields = {
        "id": packet.id,
        "text": packet.text,
        "memories": memories,
        "omitted": packet.logged.omitted,
    }
    return Reply(fields, packet.text or "Nothing is clearly relevant.")


def remember(
    store: Gitmem,
    text: Annotated[str, Field(description="One fact, in a sentence or two")],
    type: Literal["fact", "convention", "decision", "warning", "bugfix", "procedure"] = "fact",
    cite: Cite = (),
    key: Annotated[str, Field(description="A subject with one value, as db.engine")] = "",
    tags: Words = (),
    supersedes: Annotated[Words, Field(description="Memory ids")] = (),
) -> Reply:
    """Store a fact for later sessions.

    Cite the code, so that a change to it is flagged. For a bugfix, quote the error. No secrets.
    """
    submitted = store.memories.submit(
        text, type=type, cite=cite, key=key, tags=tags, supersedes=supersedes
    )
    notes = {"outcome": submitted.outcome, "likely_contradictions": submitted.likely_contradictions}
    standing = store.memories.standing(submitted.memory)
    said = f"{submitted.outcome.capitalize()}: {texts.state_of_memory(standing)}"
    return Reply(standing.to_json() | notes, said)


def revise_memory(
    store: Gitmem,
    id: str,
    action: Literal["correct", "retract", "dispute"],
    reason: str,
    text: Annotated[str, Field(description="For correct: the right wording")] = "",
    etag: Etag = "",
) -> Reply:
    """Correct, retract or dispute a wrong memory. A confirmed one can only be disputed."""
    memories = store.memories
    version = etag or None
    if (action == "correct") != bool(text.strip()):
        need = "needs the right wording in" if action == "correct" else "takes no"
        raise InvalidError(f"{action} {need} `text`.", "Nothing was written.")
    if action == "correct":
        memory = memories.correct(id, text, reason=reason, if_version=version)
    else:
        change = memories.retract if action == "retract" else memories.dispute
        memory = change(id, reason=reason, if_version=version)
    standing = memories.standing(memory)
    done = {"correct": "Its successor", "retract": "Withdrawn:", "dispute": "Disputed:"}[action]
    return Reply(standing, f"{done} {texts.state_of_memory(standing)}")


def feedback(
    store: Gitmem,
    memory: str,
    verdict: Literal["used", "helpful", "harmful", "ignored", "corrected"],
    injection: Annotated[str, Field(description="in-…; by default the latest")] = "",
    note: str = "",
) -> Reply:
    """Say how a memory served you. That adjusts later rankings."""
    given = store.feedback.give(memory, verdict, injection=injection, note=note)
    return Reply(given, f"Noted: {given.headline}.")


def why(
    store: Gitmem,
    subject: Annotated[str, Field(description="Any id, a commit, PATH or PATH:LINE")],
) -> Reply:
    """Read a record in full with its evidence, or find the work behind a commit or a line."""
    if subject.startswith(f"{PASSAGE_PREFIX}-"):
        turn = store.passage(subject)
        return Reply(turn, texts.framed(passage_text.page(turn)))
    found = store.why(subject)
    text = texts.framed(texts.why_lines(store, found))
    return Reply(replace(found, stretches=[], files=[]), text)  # the caller can read the code
