"""Every page of the viewer, asked of a real `gitmem serve`."""

import re
import subprocess
import time
from contextlib import closing
from urllib.parse import quote
from urllib.request import Request, urlopen

import gitmem
from gitmem.past_work.index import PastIndex
from gitmem.records.kinds import KINDS
from gitmem.web.app import _PAGES
from tests.benchmarks.speed.bench import GITMEM
from tests.web.serving import Site

_ROUNDS = 3
_FIRST_TO_BLAME = "/why?subject="  # later visits to the file reuse its blame
_VARIANTS = ("/stats?since=all", "/memories?status=doubted", "/checkpoints?kind=handoff")


def timings(bench, words):
    """Yield each page's name and timing. A new page that needs an id fails until it has one."""
    command = [GITMEM, "serve", "--port", "0", "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, cwd=bench.repo, **pipes) as viewer:
        try:
            site = Site(viewer.stdout.readline().strip())
            for name, address in _addresses(bench, site, quote(words)).items():
                taken = []

                def step(number, address=address, taken=taken):
                    start = time.perf_counter()
                    _open(site, address)
                    taken.append(time.perf_counter() - start)
                    return taken[-1]

                timing = bench.timing(step, min(bench.rounds, _ROUNDS))
                if name == _FIRST_TO_BLAME:
                    yield f"{name} (first visit)", timing._replace(seconds=taken[0])
                yield name, timing
        finally:
            viewer.terminate()


def _open(site, address):
    """Return a page, however long it takes."""
    request = Request(site.origin + address, headers={"Authorization": f"Bearer {site.token}"})
    with urlopen(request) as answer:
        return answer.read().decode()


def _addresses(bench, site, words):
    with gitmem.open(bench.repo) as store:
        samples = {kind: store.browse.records(kind).items for kind in KINDS}
        ids = {kind: found[len(found) // 2].id for kind, found in samples.items() if found}
        proposal = store.reviews.list()[0].id
        ids["trace"] = store.traces.list(limit=1)[0].id
    del ids["injection"]  # a packet's page is of this clone's own log
    ids["packet"] = re.search(r"/records/(in-\w+)", _open(site, "/packets"))[1]
    with closing(PastIndex(bench.repo / ".git/gitmem")) as past:
        ((ids["passage"],),) = past.query("SELECT id FROM passages ORDER BY row DESC LIMIT 1")
    path = quote(bench.run("git", "show", "--format=", "--name-only").split()[0])
    filled = {
        "/reviews/{name:path}": {"/reviews/ID": f"/reviews/{proposal}"},
        "/records/{name}": {f"/records/{kind}": f"/records/{name}" for kind, name in ids.items()},
        "/records/{name}/edit": {"/records/ID/edit": f"/records/{ids['task']}/edit"},
        "/search": {"/search?q=": f"/search?q={words}"},
        "/why": {"/why?subject=": f"/why?subject={path}"},
        "/file": {"/file?path=": f"/file?path={path}"},
    }
    found = {}
    for page in _PAGES:
        found |= filled.get(page, {page: page})
    found |= {page: page for page in _VARIANTS}
    return found | {f"{page}?q=": f"{page}?q={words}" for page in ("/memories", "/sessions")}
