"""The manifests of the Claude Code plugin and the Gemini CLI extension, from gitmem's own hooks.

`python -m tests.plugins` writes them, after a change to the hooks or to the version.
"""

import json

import gitmem
from gitmem.installers.settings_file import PLUGIN, hook_command
from gitmem.resources import read_resource
from tests.support import ROOT

ABOUT = {
    "name": "gitmem",
    "version": gitmem.__version__,
    "description": "Records your agent's work in git, and recalls it. Run `gitmem init` to start.",
}
MAKER = {"name": "gitmem"}


def hooks(agent):
    command = json.dumps(hook_command(agent, PLUGIN))[1:-1]
    return json.loads(read_resource(f"hooks/agents/{agent}.json", COMMAND=command))


def server(folder, *arguments):
    return {
        "mcpServers": {"gitmem": {"command": "sh", "args": [f"{folder}/server.sh", *arguments]}}
    }


def manifests():
    """Each file's content, by the path at which its client looks for it."""
    listed = ABOUT | {"source": "./hooks/plugin"}
    market = {"name": "gitmem", "description": ABOUT["description"], "owner": MAKER}
    return {
        ".claude-plugin/marketplace.json": market | {"plugins": [listed]},
        "hooks/plugin/.claude-plugin/plugin.json": ABOUT
        | {"author": MAKER, "license": "MIT"}
        | server("${CLAUDE_PLUGIN_ROOT}", "claude-code")
        | hooks("claude-code"),
        "gemini-extension.json": ABOUT
        | server("${extensionPath}/hooks/plugin", "gemini-cli", "${workspacePath}"),
        "hooks/hooks.json": hooks("gemini-cli"),
    }


if __name__ == "__main__":
    for name, content in manifests().items():
        (ROOT / name).write_text(json.dumps(content, indent=2) + "\n")
