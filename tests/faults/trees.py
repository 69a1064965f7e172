"""Trees that git's own commands would refuse to write."""

import hashlib
import subprocess
import zlib

from tests.support import BRANCH, FORMAT

FILE, LINK, SUBMODULE, FOLDER = b"100644", b"120000", b"160000", b"40000"


def plant(repo, entries):
    """Commit (path's parts, mode, content) to the branch, past all of git's own checks."""
    tree = bytes.fromhex(repo.tree())
    for parts, mode, content in entries:
        leaf = content if mode in (SUBMODULE, FOLDER) else _store(repo, "blob", content)
        listings = [_listing(repo, tree)]
        for name in parts[:-1]:
            known, inner = listings[-1].get(name, (None, None))
            listings.append(_listing(repo, inner) if known == FOLDER else {})
        for name, listing in zip(parts[::-1], listings[::-1], strict=True):
            mode, leaf = FOLDER, _tree(repo, listing | {name: (mode, leaf)})
        tree = leaf
    commit = repo.git("commit-tree", tree.hex(), "-p", BRANCH, "-m", "Odd files")
    repo.git("update-ref", f"refs/heads/{BRANCH}", commit)


def bomb(repo):
    """Nine small trees that name a billion files."""
    entry = FILE, _store(repo, "blob", b"x")
    for _ in range(9):
        entry = FOLDER, _tree(repo, {b"%d.md" % n: entry for n in range(10)})
    return entry[1]


def _listing(repo, tree):
    data = subprocess.check_output(["git", "ls-tree", "-z", tree.hex()], cwd=repo.path)
    rows = (
        (*meta.split(), name)
        for meta, _, name in (r.partition(b"\t") for r in data.split(b"\0")[:-1])
    )
    return {name: (mode.lstrip(b"0"), bytes.fromhex(id.decode())) for mode, _, id, name in rows}


def _tree(repo, listing):
    names = sorted(listing, key=lambda name: name + b"/" * (listing[name][0] == FOLDER))
    rows = (b"%b %b\0%b" % (listing[name][0], name, listing[name][1]) for name in names)
    return _store(repo, "tree", b"".join(rows))


def _store(repo, kind, content):
    """As a loose object."""
    data = b"%b %d\0%b" % (kind.encode(), len(content), content)
    name = hashlib.new("sha256" if "sha256" in FORMAT else "sha1", data).hexdigest()
    folder = repo.path / ".git" if (repo.path / ".git").exists() else repo.path
    if not (file := folder / "objects" / name[:2] / name[2:]).exists():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(zlib.compress(data))
    return bytes.fromhex(name)
