import subprocess

import pytest

from tests.support import BRANCH


def faults(repo, check, code=0):
    findings = repo.json("doctor", code=code)
    return [
        (f["level"], f["message"]) for f in findings if f["check"] == check and f["level"] != "ok"
    ]


@pytest.mark.parametrize("content", [None, b"\nreason: forged\n"])
def test_a_rewritten_event_is_an_error_until_it_is_put_back(repo, content):
    memory = repo.json("remember", "A fact")["id"]
    repo.run("memory", "confirm", memory)
    path = repo.api.events(memory)[0].path
    repo.by_hand({path: content and repo.file(path) + content})
    assert faults(repo, "provenance", 1) == [
        ("error", f"{path} was edited or deleted, and provenance is never rewritten.")
    ]
    repo.run("revert", repo.tip())
    assert faults(repo, "provenance") == []


def test_broken_links_and_unearned_confirmations_are_named(repo):
    old, new, forged = (repo.json("remember", f"Fact {n}") for n in range(3))
    repo.run("memory", "retract", old["id"], "--by", new["id"])
    repo.amend_by_hand(forged["id"], "active", "confirmed")
    repo.by_hand({new["path"]: None, "memories/ab/m-abcdefghjkm.md": "---\n---\nBy hand\n"})
    lost = "episode: ep-abcdefghjkm\nevidence: [{id: r-abcdefghjkm, kind: tool}]"
    event = f"id: e-abcd\nrecord: {old['id']}\nop: memory.dispute\nat: 2020-01-01\n{lost}\n"
    repo.by_hand({f"provenance/{old['id'][2:4]}/{old['id']}.e-abcd.yaml": event})
    said = "\n".join(message for _, message in faults(repo, "provenance"))
    for words in (
        f"names {new['id']}, which is not",
        f"{new['id']} has provenance, but its file was deleted",
        f"{forged['id']} is confirmed, but no user's",
        "names ep-abcdefghjkm, which is not",
        "m-abcdefghjkm has no provenance",
    ):
        assert words in said


@pytest.mark.slow
def test_signatures_are_verified(repo, world):
    key = world.root / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in (
        ("gpg.format", "ssh"),
        ("user.signingkey", key),
        ("commit.gpgsign", "true"),
    ):
        repo.git("config", name, value)
    repo.run("remember", "A signed fact")
    assert "cannot be checked here" in faults(repo, "signatures")[0][1]
    signers = world.here.write("signers", f"test@example.com {key.with_suffix('.pub').read_text()}")
    repo.git("config", "gpg.ssh.allowedSignersFile", signers)
    assert faults(repo, "signatures") == []
    good = repo.tip()
    repo.by_hand({"notes.txt": "x"})
    assert "1 commit(s) are not signed" in faults(repo, "signatures")[0][1]
    forged = repo.git("cat-file", "commit", good).replace("A signed fact", "A forged fact")
    repo.git(
        "update-ref",
        f"refs/heads/{BRANCH}",
        repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=forged),
    )
    assert [level for level, _ in faults(repo, "signatures", 1)] == ["error"]
