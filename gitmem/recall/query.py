"""What is asked: its terms, and the files, the error and the days that it names."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import pairwise

from gitmem.frozen import frozen
from gitmem.index.passages import Passage
from gitmem.recall.dates import Period, period_in
from gitmem.text.error_lines import signature, uncoloured
from gitmem.text.stems import stems, stems_of
from gitmem.text.tokens import word_pattern

_ENDS = 3000  # characters read from each end of a long text
_FILE = re.compile(
    r"(?<![\w./@+-])(?:[\w./@+-]{1,300}\.[A-Za-z]\w{0,7}|[\w./@+-]{0,300}[A-Z][a-z]+file)\b"
)
# How any piece of work is asked for. They say little about which.
_REQUEST_WORDS = """add change create enhance ensure fix get handle help implement improve instead
    make need new properly remove support try update use want work"""


@frozen
class Query:
    text: str
    terms: dict[str, float]  # each stem's weight, before its rarity
    pairs: frozenset[tuple[str, str]]  # of stems that follow each other
    files: tuple[str, ...]
    error: str  # its signature, if it has one
    period: Period | None

    def names_subject_of(self, passage: Passage) -> bool:
        """Return whether it names the passage's key, one of its tags or its leading label.

        One that begins the title does not count, since the title's words count for more already.
        """
        subjects = filter(None, passage.subjects.split(","))
        each = (s.split() for s in subjects if not f"{passage.title} ".startswith(f"{s} "))
        return any(all(self.terms.get(term, 0) > 0.5 for term in subject) for subject in each)


def parse(text: str, files: Sequence[str], today: date) -> Query:
    """Read a query from a question or a prompt, and from the files that came with it."""
    text = uncoloured(text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}")
    text = text.encode(errors="replace").decode().strip()
    found = stems(text or " ".join(file.rpartition("/")[2].partition(".")[0] for file in files))
    # The parts of an identifier count for less than a word that stands by itself.
    typed = word_pattern(text).findall(text)
    parts = {part for word in typed for part in stems_of(word)[1:]}
    parts -= {stem for word in typed for stem in stems_of(word)[:1]}
    weights: dict[str, float] = dict.fromkeys(found, 1)
    for stem in weights:
        if stem in _request_stems():
            weights[stem] = 0.3
        elif stem in parts:
            weights[stem] = 0.7
    return Query(
        text=text,
        terms=weights,
        pairs=frozenset(pairwise(found)),
        files=tuple(dict.fromkeys(f.removeprefix("./") for f in (*files, *_FILE.findall(text)))),
        error=signature(text),
        period=period_in(text, today),
    )


@cache
def _request_stems() -> frozenset[str]:
    return frozenset(stems(_REQUEST_WORDS))
