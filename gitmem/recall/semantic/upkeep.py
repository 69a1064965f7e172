"""The job that fetches the model and computes embeddings."""

from collections.abc import Callable, Iterator
from contextlib import closing

from gitmem.past_work.index import PastIndex
from gitmem.recall.semantic import download, model
from gitmem.recall.semantic.passage_vectors import PassageVectors
from gitmem.recall.semantic.record_vectors import RecordVectors
from gitmem.recall.semantic.vectors import Vectors
from gitmem.store.personal import Personal
from gitmem.store.store import Store
from gitmem.text import times


def work_to_do(store: Store) -> str:
    """Return a key for the job, or an empty string if there is nothing to embed.

    The key is new each day, so a job that has died is tried again.
    """
    if not (name := model.wanted(store.folder)):
        return ""
    ready = model.ready(store.folder)
    is_done = ready and not any(each.lacking() for each in _all_vectors(store, ready))
    return "" if is_done else f"{name} {times.now()[:10]}"


def embed_all(store: Store, carry_on: Callable[[], None]) -> None:
    """Embed every record and passage that lacks it.

    `carry_on` is called between batches, and may raise.
    """
    if model.wanted(store.folder):
        ready = model.ready(store.folder) or download.prepare(store.folder)
        for each in _all_vectors(store, ready):
            each.fill(carry_on, store.progress)


def _all_vectors(project: Store, ready: model.Model) -> Iterator[Vectors]:
    with closing(Personal(project)) as personal:
        yield from (RecordVectors(store, ready) for store in personal.in_scope(None))
    with closing(PastIndex(project.folder)) as index:
        yield PassageVectors(index, ready)
