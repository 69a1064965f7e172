"""The targets for what is imported from other tools' own stores: Entire's branch, and issues.

`targets.py` says how an input is divided.
"""

from contextlib import suppress

from gitmem.errors import GitmemError
from gitmem.git.dirs import BRANCH_REF
from gitmem.review.forges.forge import Answer, Forge
from gitmem.review.forges.gitea import Gitea
from gitmem.review.forges.github import GitHub
from gitmem.review.forges.gitlab import GitLab
from gitmem.review.forges.issues import Tracker
from gitmem.transfer import entire, issue_import
from gitmem.transfer.entire.importing import import_entire
from tests.fuzz.parsers import as_text, divided

_FORGES = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


class Sources:
    """A part of `Targets`, which has the repository and its store."""

    def entire(self, data):
        """The first line is a session's metadata, and the rest its transcript. None stops it."""
        about, _, transcript = data.partition(b"\n")
        repo, ref = self._store.repo, f"refs/heads/{entire.BRANCH}"
        files = {"a3/b2c4d5e6f7/0/metadata.json": about, "a3/b2c4d5e6f7/0/full.jsonl": transcript}
        tree = repo.objects.write_tree(None, files)
        commit = repo.objects.write_commit(tree, [], "Checkpoint: a3b2c4d5e6f7", ("a", "a@b.c"))
        repo.objects.swap_ref(ref, repo.location.read_ref(ref), commit, "")
        import_entire(self._store, None, dry_run=True)

    def issues(self, data):
        """An issue, a comment and the headers are refused, or else become a task, once."""
        name, content = divided(data)
        if name not in _FORGES:
            return
        store, forge = (
            self._store,
            _answering(_FORGES[name], *[*content.split(b"\n"), b"", b""][:3]),
        )

        def run():
            importing = issue_import._Import(
                store, forge, Tracker(1, True), "a", confidential=False
            )
            importing.run(dry_run=False)
            return store.tip()

        start = store.tip()
        try:
            with suppress(GitmemError):
                assert run() == run()
            assert not self._repo.api.problems()
        finally:
            store.repo.objects.swap_ref(BRANCH_REF, store.tip(), start, "start again")


def _answering(kind, issue, comment, headers):
    """A forge that gives these answers, and is never asked over any connection."""
    date, _, link = as_text(headers).partition("|")

    class Answering(kind):
        _issues, login_hint = "issues", ""

        def __init__(self):
            Forge.__init__(self, "https://forge.example/a/b")

        def _secrets(self):
            return ()

        def _send(self, method, path, data):
            row = issue if path.startswith("issues?") else comment
            return Answer(200, b"[%b]" % row, {"date": date, "link": link})

    return Answering()
