"""Source releases from PyPI, as the commits of a git repository."""

import shutil
import subprocess
import tarfile
from pathlib import Path

from packaging.version import InvalidVersion, Version
from pypi_simple import PyPISimple


def git(folder, *args):
    command = ["git", "-c", "user.name=Replay", "-c", "user.email=replay@example.com", *args]
    return subprocess.check_output(command, cwd=folder).decode(errors="surrogateescape")


def download(name, first, last, cache):
    """The archives of its final releases from `first` to `last`, oldest first. None is run."""
    found = {}
    with PyPISimple() as index:
        for package in index.get_project_page(name).packages:
            try:
                version = Version(package.version or "")
            except InvalidVersion:
                continue
            is_wanted = Version(first) <= version <= Version(last) and not version.is_prerelease
            if is_wanted and package.filename.endswith(".tar.gz"):
                found[version] = cache / package.filename
                if not found[version].exists():
                    index.download_package(package, found[version])
    return [found[version] for version in sorted(found)]


def replay(archives, folder):
    """Commit each in turn, and return the commits."""
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    commits = []
    for archive in archives:
        for old in folder.iterdir():
            if old.name != ".git":
                shutil.rmtree(old) if old.is_dir() else old.unlink()
        with tarfile.open(archive) as tar:
            for member in tar:
                parts = Path(member.name).parts[1:]
                is_source = not any(part.endswith(("egg-info", "PKG-INFO")) for part in parts)
                is_safe = not any(part == ".." or part.startswith(".git") for part in parts)
                if member.isfile() and parts and is_source and is_safe:
                    file = folder.joinpath(*parts)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(tar.extractfile(member).read())
        git(folder, "add", "-A")
        git(folder, "commit", "-q", "--allow-empty", "-m", archive.name)
        commits.append(git(folder, "rev-parse", "HEAD").strip())
    return commits
