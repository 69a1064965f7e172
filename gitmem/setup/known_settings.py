"""Every setting: where it is kept, its default and the values that it takes."""

import os
import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path

from gitmem.checkpoints.autosave import AUTO_KEY
from gitmem.checkpoints.goal_runs import AGENT_KEY
from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.git import remote, remotes
from gitmem.git.remotes import AUTO_SYNC_KEY, TRACES_KEY
from gitmem.installers.git_hooks import TRAILER_KEY
from gitmem.learn import options as learning
from gitmem.local.preferences import DEFAULT_BUDGET, DEFAULT_IDLE, DEFAULT_SHARE, SHARE_LEVELS
from gitmem.outgoing import retention
from gitmem.recall import external
from gitmem.recall.semantic import model
from gitmem.records import values
from gitmem.records.curated import FILES, USER
from gitmem.records.manifest import REVIEW_LEVELS
from gitmem.redaction.redactor import users_pattern
from gitmem.review import forges
from gitmem.sessions.ledger_upkeep import PROSE_RETENTION_KEY, RETENTION_KEY
from gitmem.tasks.claims import DEFAULT_TTL
from gitmem.tasks.verification import DEFAULT_TIMEOUT, TIMEOUT_KEY
from gitmem.text import times


@frozen
class Declaration:
    """One setting. `read` checks a typed value, and returns it as it is to be stored."""

    scope: str
    stored_as: str  # a field of gitmem.yaml or of the preferences, or a key in git's config
    default: str
    read: Callable[[str], object]
    description: str


def _switch(text: str) -> str:
    word = values.choice("on", "off", "true", "false", "yes", "no", "1", "0")(text)
    return "true" if word in ("on", "true", "yes", "1") else "false"


def _retention(text: str) -> str:
    return "forever" if text.strip().lower() == "forever" else values.duration(text)


def _seconds_up_to_a_day(text: str) -> int:
    if (seconds := times.seconds_in(text)) > 86400:
        raise ValueError(f"{text!r} is longer than 1d")
    return seconds


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+/\S+/\S+", text.strip()):
        raise ValueError("expected an address such as https://HOST/OWNER/REPOSITORY")
    return text.strip()


def _endpoint(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+(?:/[^\s?#]*)?", text.strip()):
        raise ValueError("expected an address such as https://HOST/v1, with no key in it")
    return text.strip()


def _lines(text: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


def _patterns(text: str) -> str:
    for pattern in _lines(text).splitlines():
        users_pattern(pattern)
    return _lines(text)


def _model(text: str) -> str:
    if (name := text.strip()).lower() in (model.OFF, "false", "none"):
        return model.OFF
    is_on_hub = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not Path(name).is_dir()
    return name if is_on_hub else _folders(name)


def _folders(text: str) -> str:
    paths = [Path(os.path.expanduser(line)).resolve() for line in _lines(text).splitlines()]  # noqa: PTH111
    if odd := [path for path in paths if not path.is_dir()]:
        raise ValueError(f"{odd[0]} is not a folder")
    return _lines("\n".join(map(str, paths)))


def _servers(text: str) -> str:
    names = [external.Server.parse(line).name for line in _lines(text).splitlines()]
    if len({*names}) < len(names):
        raise ValueError("each server needs a name of its own")
    return _lines(text)


LISTS = ("exclude", "redact", external.STORES_KEY, external.SERVERS_KEY)  # one value a line
SETTINGS = {
    "sync.remote": Declaration(
        "local", remotes.REMOTE_KEY, "", str, "The only remote that may receive records"
    ),
    "sync.sha256-remote": Declaration(
        "local", remotes.SHA256_KEY, "", str, "With --global, your own remote for SHA-256 projects"
    ),
    "sync.private": Declaration(
        "shared", "private", "false", _switch, "Keep the records off the code's remote"
    ),
    "sync.auto": Declaration("local", AUTO_SYNC_KEY, "false", _switch, "Sync in the background"),
    "sync.follow": Declaration(
        "local", remotes.FOLLOW_KEY, "false", _switch, "Send unfinished work to your own remote"
    ),
    "sync.timeout": Declaration(
        "local",
        remotes.TIMEOUT_KEY,
        str(remote.DEFAULT_TIMEOUT),
        _seconds_up_to_a_day,
        "How long to wait for each fetch or push",
    ),
    "checkpoint.trailer": Declaration(
        "local", TRAILER_KEY, "false", _switch, "Add a Gitmem-Checkpoint trailer to code commits"
    ),
    "checkpoint.auto": Declaration(
        "local", AUTO_KEY, "true", _switch, "Take rewind points, and checkpoints at agents' turns"
    ),
    "share": Declaration(
        "local",
        "share",
        DEFAULT_SHARE,
        values.choice(*SHARE_LEVELS),
        "Captured work on the branch: none, metadata or excerpts",
    ),
    "capture.enabled": Declaration("local", "pauses", "true", _switch, "False pauses capture"),
    "capture.exclude": Declaration("local", "exclude", "", _lines, "Paths that are never captured"),
    "capture.redact": Declaration(
        "local", "redact", "", _patterns, "Your own patterns for secrets"
    ),
    "traces.retention": Declaration(
        "local", RETENTION_KEY, "forever", _retention, "How long a session's traces are kept"
    ),
    "prose.retention": Declaration(
        "local",
        PROSE_RETENTION_KEY,
        "forever",
        _retention,
        "How long a session's prompts and answers are kept, once its traces have expired",
    ),
    "snapshots.retention": Declaration(
        "local",
        retention.RETENTION_KEY,
        retention.DEFAULT_RETENTION,
        _retention,
        "How long automatic snapshots, and finished tasks' handoffs, are kept",
    ),
    "traces.remote": Declaration(
        "local", TRACES_KEY, "", str, "The remote with which sync exchanges whole traces"
    ),
    "daemon.auto": Declaration(
        "local", "daemon_auto", "true", _switch, "Start the daemon on demand"
    ),
    "daemon.idle": Declaration(
        "local", "daemon_idle", DEFAULT_IDLE, values.duration, "How long an idle daemon stays"
    ),
    "context.auto": Declaration(
        "local", "context_auto", "true", _switch, "Have agents' hooks inject context"
    ),
    "context.budget": Declaration(
        "local",
        "context_budget",
        str(DEFAULT_BUDGET),
        values.number(1, 100_000),
        "The most tokens in a packet",
    ),
    "recall.model": Declaration(
        "local", "model", model.DEFAULT, _model, "The embedding model: a hub name, a folder or off"
    ),
    "recall.stores": Declaration(
        "local", external.STORES_KEY, "", _folders, "Other repositories that recall also reads"
    ),
    "recall.servers": Declaration(
        "local", external.SERVERS_KEY, "", _servers, "MCP search tools that recall also asks"
    ),
    "recall.timeout": Declaration(
        "local",
        external.TIMEOUT_KEY,
        external.DEFAULT_TIMEOUT,
        values.duration,
        "How long it waits for those",
    ),
    "learn.auto": Declaration(
        "local", learning.AUTO_KEY, "true", _switch, "Learn from captured work unasked"
    ),
    "learn.rules": Declaration(
        "local", learning.RULES_KEY, "true", _switch, "Keep the rules that you state in prompts"
    ),
    "learn.notes": Declaration(
        "local", learning.NOTES_KEY, "true", _switch, "Ask the working agent for notes"
    ),
    "learn.agent": Declaration(
        "local",
        learning.AGENT_KEY,
        "",
        values.line,
        "A model to learn with: claude-code, codex or a command",
    ),
    "learn.url": Declaration(
        "local", learning.URL_KEY, "", _endpoint, "Or an OpenAI-compatible endpoint"
    ),
    "learn.model": Declaration(
        "local", learning.MODEL_KEY, "", values.line, "The model to ask for"
    ),
    "learn.budget": Declaration(
        "local",
        learning.BUDGET_KEY,
        str(learning.DEFAULT_BUDGET),
        values.number(0, 100_000),
        "The most calls of the model in a day",
    ),
    "learn.timeout": Declaration(
        "local",
        learning.TIMEOUT_KEY,
        learning.DEFAULT_TIMEOUT,
        values.duration,
        "How long a call may take",
    ),
    "review": Declaration(
        "shared",
        "review",
        "off",
        values.choice(*REVIEW_LEVELS),
        "Whose memory changes need a review: off, agents or all",
    ),
    "review.forge": Declaration(
        "local",
        forges.KIND_KEY,
        "auto",
        values.choice(*forges.KINDS),
        "github, gitlab, gitea or none, where the remote's name does not tell",
    ),
    "review.url": Declaration(
        "local",
        forges.URL_KEY,
        "",
        _web_address,
        "The repository's page, where the remote's URL does not tell",
    ),
    "verify.timeout": Declaration(
        "local", TIMEOUT_KEY, DEFAULT_TIMEOUT, values.duration, "A rule's limit, if it sets none"
    ),
    "goal.agent": Declaration(
        "local",
        AGENT_KEY,
        "",
        values.line,
        "What runs goals: claude-code, codex, copilot-cli or a command",
    ),
    "claim.ttl": Declaration(
        "shared", "claim_ttl", DEFAULT_TTL, values.duration, "How long a claim lasts unless renewed"
    ),
    **{
        file.limit_setting: Declaration(
            "personal" if file == USER else "shared",
            file.limit_field,
            str(file.default_limit),
            values.number(1, 100_000),
            f"The most characters in {file.path}",
        )
        for file in FILES.values()
    },
}


def declaration_of(key: str) -> Declaration:
    """Return the setting's declaration, or raise with the nearest name as a hint."""
    if key not in SETTINGS:
        close = get_close_matches(key, SETTINGS, 1, 0.5)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise NotFoundError(f"There is no setting {key!r}.", f"{hint}`gitmem config` lists them.")
    return SETTINGS[key]
