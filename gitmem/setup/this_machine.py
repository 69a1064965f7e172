"""What would keep hooks from working here: the operating system, or where gitmem runs from."""

import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from gitmem.errors import UnsupportedError
from gitmem.setup.faults import Fault

_DISTRIBUTION = "gitmem-store"


def refuse_windows() -> None:
    """Raise on native Windows, where agents do not run their hooks in a POSIX shell."""
    if sys.platform == "win32":
        raise UnsupportedError(
            "gitmem's hooks need a POSIX shell, so nothing was set up on native Windows.",
            "Use WSL (`wsl --install`): install gitmem and your agent there, and run this again.",
        )


def temporary_copy() -> Fault | None:
    """Return a warning if gitmem runs from a cache, as it does under `uvx` and `pipx run`."""
    prefix = Path(sys.prefix)
    # By convention this file marks a folder that may be deleted at any time.
    if not any((folder / "CACHEDIR.TAG").is_file() for folder in prefix.parents):
        return None
    installer = "pipx install" if (prefix / "pipx_metadata.json").exists() else "uv tool install"
    return Fault(
        "warning",
        "This copy of gitmem is in a cache. Its hooks and MCP server stop when that is cleaned.",
        f"Run `{installer} {shlex.quote(_origin())}`, and then `gitmem init` again.",
    )


def _origin() -> str:
    """Return what this copy was installed from, as an installer takes it."""
    from importlib import metadata  # it is slow to load, and seldom needed

    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "")
        if source := origin.get("vcs_info"):
            revision = f"@{source['requested_revision']}" if "requested_revision" in source else ""
            return f"{source['vcs']}+{origin['url']}{revision}"
        return str(origin["url"])
    return _DISTRIBUTION
