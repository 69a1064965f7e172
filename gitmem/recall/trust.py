"""The parts of a score that say how far a memory can be believed. Each is a bounded share of it."""

from collections.abc import Sequence

from gitmem.memory.citations import STALE
from gitmem.memory.standing import Standing
from gitmem.records.feedback import Feedback
from gitmem.store.effects import tally

_CONFIRMED = 0.1
_CONFIDENCE = 0.1  # for each point above or below that of a user's new memory
_STALE = -0.25
_DOUBTED = -0.15
_FEEDBACK = 0.2  # the most, either way


def shares(standing: Standing, feedback: Sequence[Feedback]) -> dict[str, float]:
    said = tally(feedback)
    # One report of harm outweighs one of help. Being shown, or merely used, counts for nothing.
    weight = said.helped + said.praised / 2 - 2 * said.hurt
    return {
        "confirmed": _CONFIRMED * (standing.memory.status == "confirmed"),
        "confidence": _CONFIDENCE * (standing.confidence - 0.8),
        "freshness": _STALE * (standing.freshness in STALE),
        "doubts": _DOUBTED * any(doubt.kind != "code" for doubt in standing.doubts),
        "feedback": _FEEDBACK * weight / (abs(weight) + 2),
    }
