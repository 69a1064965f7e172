"""The mcp command."""

import os

import click


@click.command()
@click.option("--agent", default="", metavar="NAME", help="Default: the client's name for itself.")
@click.option(
    "--results",
    type=click.Choice(["text", "both", "json"]),
    help="A short text, that and structured content, or JSON as text. Default: by the client.",
)
@click.pass_obj
def mcp(folder: str, agent: str, results: str | None) -> None:
    """Serve gitmem's tools to an agent, over stdio.

    `gitmem init --agent` registers it. It always acts as an agent, never as a user.
    """
    from gitmem.mcp.late_start import drop_abandoned_probe
    from gitmem.mcp.server import build  # the SDK is slow to load, and help loads this module

    os.chdir(folder)  # an agent's relative paths start here
    server = build(".", agent, results or "")
    drop_abandoned_probe()
    server.run()
