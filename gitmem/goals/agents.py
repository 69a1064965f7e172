"""The agent that a runner drives. Its command is the caller's, and never the branch's."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gitmem import programs
from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.git.program import clean_environment
from gitmem.store.actor import VARIABLES
from gitmem.text.error_lines import uncoloured

# Each program, how it reads a prompt from stdin, and a default that the user's own options replace.
_PRESETS = {
    "claude-code": (
        "claude",
        "--print",
        "--permission-mode acceptEdits",
        "--permission-mode|--dang",
    ),
    "codex": (
        "codex",
        "exec",
        "--sandbox workspace-write",
        r"--sandbox|(?<!\S)-s\b|--dangerously-bypass-app",
    ),
    "copilot-cli": (
        "copilot",
        "--silent",
        "--allow-tool write",
        r"--allow-tool|--allow-all(?!-(?:path|url|mcp))|--yolo",
    ),
}
_STATEMENT = re.compile(
    r"(?m)^[\s>*_`-]*(DEAD END|DIAGNOSIS|DECISION)[*_]*:[*_]*[ \t]*(.+?)`?[ \t\r]*$"
)


@frozen
class Agent:
    """An agent's name, and the shell command that runs it."""

    name: str
    command: str

    @classmethod
    def named(cls, setting: str) -> "Agent":
        """Return the agent for a setting: a preset with any further options, or a shell command."""
        first, _, rest = setting.strip().partition(" ")
        if not first:
            raise GitmemError(
                "No agent is set to run goals.",
                "Pass --agent, or run `gitmem config goal.agent claude-code`, codex, copilot-cli "
                "or a command.",
            )
        if first not in _PRESETS:
            try:
                word = next((w for w in shlex.split(setting) if "=" not in w), "")
            except ValueError as error:
                raise InvalidError(f"The agent's command cannot be read: {error}.") from None
            return cls(re.sub(r"[^\w.+-]", "", Path(word).name)[:64] or "command", setting)
        program, mode, default, replaced_by = _PRESETS[first]
        if not shutil.which(program):
            raise GitmemError(
                f"`{program}` is not on the PATH.", "Install it, or name another with --agent."
            )
        options = rest if re.search(replaced_by, rest) else f"{default} {rest}"
        return cls(first, f"{program} {mode} {options}".strip())

    @property
    def actor(self) -> str:
        return f"agent:{self.name}"

    def run(
        self,
        prompt: str,
        folder: Path,
        variables: dict[str, str],
        timeout: float,
        check_in: Callable[[], None],
        lock: int,
    ) -> programs.CommandResult:
        """Run the agent with the prompt on stdin and in a file, and `variables` in its environment.

        Its hooks capture its work as usual.
        """
        dropped = (*VARIABLES, "GITMEM_CAPTURE")
        env = {name: value for name, value in clean_environment().items() if name not in dropped}
        with TemporaryDirectory(prefix="gitmem-") as scratch:
            file = Path(scratch, "prompt.md")
            file.write_text(prompt, "utf-8", "replace")
            env |= variables | {"GITMEM_ACTOR": self.actor, "GITMEM_PROMPT_FILE": str(file)}
            ran = programs.run(
                self.command, folder, env, timeout, stdin=prompt, check_in=check_in, lock=lock
            )
        return replace(ran, output=uncoloured(ran.output))


def statements(answer: str) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, text and reason of each line in the answer that the prompt asks for.

    A sandbox may keep an agent from writing to the store, so the runner writes these for it.
    """
    for kind, said in dict.fromkeys(_STATEMENT.findall(answer)[-10:]):
        text, _, reason = (said, "", "") if kind == "DIAGNOSIS" else said.partition(" because ")
        if not text.startswith("<"):  # the prompt's own example, repeated
            yield kind, text.rstrip(" ,"), reason
