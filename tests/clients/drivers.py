"""Running each real client headless, with an empty environment, a scratch HOME and a dummy key."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from tests.clients.model import SUBTASK

PACKAGES = Path(os.environ.get("CLIENT_PACKAGES", "/nonexistent"))  # set by tests/clients/run
WANTED = os.environ.get("CLIENTS", "").split()


class Client:
    def __init__(self, repo, model):
        self.repo, self.model = repo, model
        self.home = Path(os.environ["HOME"])
        (self.home / "tmp").mkdir(exist_ok=True)
        # The PATH has no gitmem, and no agent that was already on the machine.
        tools = self.home / "bin"
        tools.mkdir(exist_ok=True)
        for name in ("node", "git"):
            (tools / name).unlink(missing_ok=True)
            (tools / name).symlink_to(shutil.which(name))
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": f"{tools}:/usr/bin:/bin",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GITMEM_MODEL": "off",  # or the daemon would try to download it
        }

    def ask(self, prompt, *steps, resume=False, folder=""):
        self.model.prompts.append(prompt)
        self.model.steps[:] = steps
        command = self.command(prompt, resume)
        result = subprocess.run(
            [str(word) for word in command],
            cwd=self.repo.path / folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert (result.returncode, self.model.steps) == (0, []), result.stdout + result.stderr
        return result

    def manage(self, *words):
        """Run one of the client's own subcommands, such as `plugin install`."""
        command = [str(word) for word in (self.command("", False)[0], *words)]
        options = {"capture_output": True, "text": True, "timeout": 240}
        result = subprocess.run(command, cwd=self.home, env=self.env, input="", **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    def ask_and_kill(self, prompt, *steps):
        """Kill the client and its children while it waits for the model, after these steps."""

        def kill():
            os.killpg(process.pid, signal.SIGKILL)
            return "Too late."

        self.model.prompts.append(prompt)
        self.model.steps[:] = [*steps, kill]
        command = [str(word) for word in self.command(prompt, False)]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(
            command, cwd=self.repo.path, env=self.env, start_new_session=True, **quiet
        )
        assert process.wait(240) == -signal.SIGKILL

    def delegate(self, command):
        """The steps by which a subagent runs a command. None for a client without one."""
        return []

    def _configure(self, name, content):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and re.search(
            "gitmem/bin|gitmem-server", file.read_text()
        ):  # now ours too
            return
        file.write_text(content if isinstance(content, str) else json.dumps(content))


class ClaudeCode(Client):
    name = "claude-code"
    allowed = "Bash,Read,Edit,Write,Agent,mcp__gitmem"

    def command(self, prompt, resume):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        program = next(PACKAGES.glob("@anthropic-ai/claude-code-*/claude"))
        allowed = ("--permission-mode", "default", "--allowedTools", self.allowed)
        earlier = {False: [], True: ["--continue"]}.get(resume, ["--resume", resume])
        return [program, "-p", prompt, *earlier, *allowed]

    def shell(self, command):
        return "Bash", {"command": command}

    def mcp(self, tool, **arguments):
        return f"mcp__gitmem__{tool}", arguments

    def edit(self, name, old, new):
        path = {"file_path": str(self.repo.path / name)}
        return [("Read", path), ("Edit", path | {"old_string": old, "new_string": new})]

    def create(self, name, content):
        return "Write", {"file_path": str(self.repo.path / name), "content": content}

    def delegate(self, command):
        self.model.subagent_steps[:] = [self.shell(command), "Listed."]
        task = {"description": "List", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [("Agent", task | {"run_in_background": False})]


class Codex(Client):
    name = "codex"
    sandbox = "danger-full-access"  # its sandbox needs user namespaces, which CI may not have

    def command(self, prompt, resume):
        self.env["MOCK_KEY"] = "dummy"
        self._configure(
            ".codex/config.toml",
            f"""
            model_provider = "mock"
            check_for_update_on_startup = false
            mcp_optional_startup_grace_ms = 30000
            analytics.enabled = false
            features.plugins = false
            tools.update_plan.enabled = true
            [model_providers.mock]
            name = "mock"
            base_url = "{self.model.url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            [projects."{self.repo.path}"]
            trust_level = "trusted"
            """,
        )
        program = next(PACKAGES.glob("@openai/codex-*/vendor/*/bin/codex"))
        options = ("--dangerously-bypass-hook-trust", "-s", self.sandbox, "-m", "gpt-5.5")
        earlier = {False: [], True: ["resume", "--last"]}.get(resume, ["resume", resume])
        return [program, "exec", *options, *earlier, prompt]

    def shell(self, command):
        return "exec_command", {"cmd": command}

    def mcp(self, tool, **arguments):
        return tool, arguments, "mcp__gitmem"

    def edit(self, name, old, new):
        return [self._patch(f"*** Update File: {name}\n@@\n-{old}\n+{new}\n")]

    def create(self, name, content):
        added = "".join(f"+{line}" for line in content.splitlines(keepends=True))
        return self._patch(f"*** Add File: {name}\n{added}")

    def _patch(self, body):
        return "apply_patch", f"*** Begin Patch\n{body}*** End Patch\n"


class GeminiCli(Client):
    name = "gemini-cli"
    allowed = ()  # with none, it may call every tool

    def command(self, prompt, resume):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        if self.allowed:
            settings["tools"] = {"allowed": self.allowed}
        self._configure(".gemini/settings.json", settings)
        approval = ("--approval-mode", "default" if self.allowed else "yolo")
        options = ("-m", "gemini-2.5-flash", *approval, *["--resume", "latest"] * resume)
        return [PACKAGES / ".bin/gemini", *options, "-p", prompt]

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def mcp(self, tool, **arguments):
        return f"mcp_gitmem_{tool}", arguments

    def edit(self, name, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Edit it."}
        return [("replace", {"file_path": name} | change)]

    def create(self, name, content):
        return "write_file", {"file_path": name, "content": content}

    def delegate(self, command):
        done = ("complete_task", {"result": {"response": "Listed."}})
        self.model.subagent_steps[:] = [self.shell(command), done]
        return [("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK})]


class OpenCode(Client):
    name = "opencode"

    def command(self, prompt, resume):
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in off}
        self.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 200000, "output": 8000}}},
        }
        settings = {"model": "mock/m", "share": "disabled", "provider": {"mock": provider}}
        self._configure(".config/opencode/opencode.json", settings)
        program = sorted(PACKAGES.glob("opencode-*-*/bin/opencode"), key=lambda p: len(str(p)))[0]
        return [program, "run", *["--continue"] * resume, prompt]

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def mcp(self, tool, **arguments):
        return f"gitmem_{tool}", arguments

    def edit(self, name, old, new):
        path = {"filePath": str(self.repo.path / name)}
        return [("read", path), ("edit", path | {"oldString": old, "newString": new})]

    def create(self, name, content):
        return "write", {"filePath": str(self.repo.path / name), "content": content}

    def delegate(self, command):
        self.model.subagent_steps[:] = [self.shell(command), "Listed."]
        return [("task", {"description": "List", "prompt": SUBTASK, "subagent_type": "general"})]


class CopilotCli(Client):
    name = "copilot-cli"
    permissions = ("--allow-all",)
    protocol = ("anthropic", "completions", "claude-sonnet-4.6")

    def command(self, prompt, resume):
        kind, api, model = self.protocol
        self.env |= {
            "COPILOT_OFFLINE": "true",  # no login, telemetry or update
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_TYPE": kind,
            "COPILOT_PROVIDER_WIRE_API": api,
            "COPILOT_MODEL": model,
            "COPILOT_PKG_CACHE_HOME": str(PACKAGES / ".copilot"),  # it unpacks 235 MB there
        }
        self._configure(".copilot/config.json", {"trustedFolders": [str(self.repo.path)]})
        program = next(PACKAGES.glob("@github/copilot-*/copilot"))
        earlier = {False: [], True: ["--continue"]}.get(resume, [f"--resume={resume}"])
        return [program, "-p", prompt, *earlier, *self.permissions]

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def mcp(self, tool, **arguments):
        return f"gitmem-{tool}", arguments

    def edit(self, name, old, new):
        path = {"path": str(self.repo.path / name)}
        return [("view", path), ("edit", path | {"old_str": old, "new_str": new})]

    def create(self, name, content):
        return "create", {"path": str(self.repo.path / name), "file_text": content}

    def delegate(self, command):
        self.model.subagent_steps[:] = [self.shell(command), "Listed."]
        task = {"description": "List", "prompt": SUBTASK, "agent_type": "general-purpose"}
        return [("task", task | {"name": "list", "mode": "sync"})]


CLIENTS = {client.name: client for client in (ClaudeCode, Codex, GeminiCli, OpenCode, CopilotCli)}


def turns(client):
    """The requests that were for the work itself, rather than for a title."""
    return [body for body in client.model.requests if json.loads(body).get("tools")]
