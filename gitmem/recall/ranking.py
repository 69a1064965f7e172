"""The order in which the candidates for a query are gathered and scored."""

from gitmem.recall import conversation, structure
from gitmem.recall.pool import Pool
from gitmem.recall.query import Query
from gitmem.recall.semantic.meaning import Meaning
from gitmem.recall.words import Words
from gitmem.text.error_lines import signature

_GATHERED = 150  # candidates from each source by words, and as many by date
_SUBJECT = 0.4  # of the score so far


def rank(
    pool: Pool,
    query: Query,
    meaning: Meaning | None,
    changed_together: structure.ChangedTogether | None,
    limit: int,
) -> Words:
    """Fill the pool and score it by all but trust, which needs the records.

    A `limit` of 0 asks for every match. Returns the statistics of the query's words.
    """
    words = Words(pool, query)
    most = max(_GATHERED, 2 * limit) if limit else 0

    def score_new_candidates() -> None:
        words.score()
        if meaning:
            meaning.score(pool, words)

    words.gather(most)
    if query.period:
        structure.gather_by_date(pool, query.period, most or -1)
    if meaning:
        meaning.gather(pool)
    if query.files:
        structure.by_files(pool, query.files, changed_together)
    if error := query.error or signature(query.text, failed=True):
        structure.by_error(pool, error)
    score_new_candidates()

    conversation.gather_neighbours(pool)
    score_new_candidates()
    own_scores = {each: each.score for each in pool}
    conversation.score(pool, query, own_scores)
    structure.by_links(pool, own_scores)
    score_new_candidates()

    for each in pool:
        if not each.is_message and query.names_subject_of(each.passage):
            each.parts["subject"] = _SUBJECT * each.score
    if query.period:
        structure.by_date(pool, query.period, max([1.0, *own_scores.values()]))
    return words
