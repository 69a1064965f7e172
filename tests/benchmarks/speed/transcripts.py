"""Invented Claude Code transcripts, with about the mix of lines that long real ones have."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

SUBJECTS = ("cart", "invoice", "login", "export", "search", "ledger", "banner", "webhook", "tax")
PARTS = ("rounding", "timeout", "paging", "retries", "caching", "encoding", "ordering", "limits")


def write_transcript(path, cwd, size, seed):
    """Whole turns, until the file has `size` bytes."""
    rng = random.Random(seed)
    run, moment = _id(rng), datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=abs(seed))
    with path.open("w") as file:
        while file.tell() < size:
            turn = _id(rng)
            for line in _turn(rng, cwd):
                moment += timedelta(seconds=2)
                line |= {"sessionId": run, "cwd": cwd, "gitBranch": "main", "promptId": turn}
                line |= {"uuid": _id(rng), "parentUuid": _id(rng), "timestamp": moment.isoformat()}
                file.write(json.dumps(line | {"isSidechain": False, "version": "2.1.0"}) + "\n")
    return path


def _turn(rng, cwd):
    subject, part = rng.choice(SUBJECTS), rng.choice(PARTS)
    prompt = rng.choice([f"Fix the {part} in the {subject} service.", "Yes, go on with that."])
    yield {"type": "user", "message": {"content": prompt}}
    for _ in range(rng.randint(2, 20)):
        file = f"{cwd}/src/{subject}/{rng.choice(PARTS)}.py"
        code = "".join(
            f"    {part}_{n} = load({subject}, {n})\n" for n in range(rng.randint(5, 90))
        )
        failed, details = False, {"stdout": code}
        match rng.choices(("read", "edit", "test", "shell"), (4, 3, 1.5, 2))[0]:
            case "read":
                tool, given, shown = "Read", {"file_path": file}, code
            case "edit":
                given = {"file_path": file, "old_string": code[:80], "new_string": code[:160]}
                tool, shown, details = "Edit", "Updated.", {"originalFile": code}
            case "test":
                tool, given = "Bash", {"command": f"pytest -q tests/test_{subject}.py"}
                failed = rng.random() < 0.35
                shown = (
                    f"Exit code 1\n{code}E   KeyError: '{part}'\n1 failed" if failed else "9 passed"
                )
                details = shown if failed else {"stdout": shown}
            case _:
                tool, given, shown = (
                    "Bash",
                    {"command": f"grep -rn {rng.choice(PARTS)} {file}"},
                    code,
                )
        call_id, usage = f"toolu_{_id(rng)}", {"input_tokens": 9000, "output_tokens": 200}
        use = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
        yield {"type": "assistant", "message": {"model": "m", "content": [use], "usage": usage}}
        yield {"type": "progress", "toolUseID": call_id, "data": {"type": "hook_progress"}}
        result = {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": shown,
            "is_error": failed,
        }
        yield {"type": "user", "message": {"content": [result]}, "toolUseResult": details}
    answer = {"type": "text", "text": f"I changed the {part} of the {subject} service."}
    yield {"type": "assistant", "message": {"model": "m", "content": [answer]}}


def _id(rng):
    return str(uuid.UUID(int=rng.getrandbits(128)))
