"""Comparing what two memories say, by their words. The word lists are English.

Taking two facts for one loses a write, so `is_restatement` allows only differences that cannot
change the meaning. The other tests only raise a question for someone to answer.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from gitmem.records.scripts import UNSPACED, fold


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_FILLER = _words(
    """a an the is are we our you your it its this that these those please just really actually
    simply currently always must should do does here also"""
)
_NEGATIONS = _words("not no never without avoid cannot neither nor")
_LINKS = _words("in on of for to with at by as and from via through inside")
_CLAUSES = _words("befor after when whenever if unless whil dur until in on for")  # as stems
_OPPOSITES = [
    frozenset(pair.split("/"))
    for pair in _words(
        """enabl/disabl on/off tru/fals befor/after allow/forbid allow/forbidden allow/deny
        includ/exclud requir/optional sync/async synchronous/asynchronous public/privat min/max
        saf/unsaf first/last up/down mutabl/immutabl valid/invalid support/unsupport"""
    )
]
_REPHRASINGS = (
    (r"\b(?:can['’]t|cannot)\b", "can not"),
    (r"\bwon['’]t\b", "will not"),
    (r"n['’]t\b", " not"),
    (r"(?<=[a-z])['’]s\b", ""),
    (r"\A(?:[-*•] |(?:note|remember|fyi|important|reminder)(?::|,| that\b))", ""),
    (r"\b(?:in this|this|(?<!\w )the) (?:project|repo|repository|codebase)\b(?![/.]\w)", ""),
    (r"\b(?:(?:needs?|ha(?:ve|s)|make sure|be sure) to|in order(?= to))\b", ""),
)
_CHUNK = rf"[{UNSPACED}]|[^\s{UNSPACED}]+"
_EDGES = "\"'`*“”‘’()[],;:?。、，！？—–…"
_MOST_WORDS = 2000  # beyond that, texts are only the same if every word is


class Wording(NamedTuple):
    terms: tuple[str, ...]  # stems, without the filler
    last: str  # as it was written, since it is often the value: "the table is called users"

    @property
    def is_negative(self) -> bool:
        return not _NEGATIONS.isdisjoint(self.terms)

    @property
    def subjects(self) -> frozenset[str]:
        return frozenset(self.terms) - _NEGATIONS - _LINKS


@lru_cache(maxsize=1024)
def wording(text: str) -> Wording:
    for pattern, replacement in _REPHRASINGS:
        text = re.sub(pattern, replacement, text.strip(), flags=re.IGNORECASE)
    chunks = text.split() if text.isascii() else re.findall(_CHUNK, text)
    terms, last = [], ""
    for place, chunk in enumerate(chunks):
        bare = chunk.lstrip(_EDGES).rstrip(_EDGES + ".!")
        if not bare:
            terms += [chunk] * (chunk.strip("`\"'") in ("*", ".", "..", "!", "[]", "()"))
        elif not bare.isalpha():  # a number, a path, an option or a name from the code
            terms.append(last := bare if bare.startswith("-") else fold(bare))
        # In "plan A" and "use a", it is a name.
        elif (
            fold(bare) not in _FILLER
            or (bare in "aA" and place == len(chunks) - 1)
            or (bare == "A" and place)
        ):
            terms.append(_stem(last := fold(bare)))
    return Wording(tuple(terms), last)


def is_restatement(old: str, new: str) -> bool:
    """Whether they say the same, give or take case, filler, inflection and the order of clauses."""
    a, b = wording(old), wording(new)
    if len(a.terms) < 2 or len(b.terms) < 2:
        return fold(old).strip(" \n.!") == fold(new).strip(" \n.!")
    if a.terms == b.terms:
        return a.last == b.last
    if len(a.terms) != len(b.terms) or not 4 <= len(a.terms) <= _MOST_WORDS:
        return False
    # "Before a release, run the tests": only a clause that begins with such a word can move.
    cuts = (at for at, term in enumerate(a.terms) if at and {term, a.terms[0]} & _CLAUSES)
    return any(a.terms[at:] + a.terms[:at] == b.terms for at in cuts)


def overlap(one: str, other: str) -> float:
    """From 0 to 1: how far they are about the same things."""
    a, b = wording(one).subjects, wording(other).subjects
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0


def adds_nothing(longer: str, shorter: str) -> bool:
    """Whether most of `longer` is `shorter`, in the same order and sense."""
    a, b = wording(longer), wording(shorter)
    remaining = iter(a.terms)
    in_order = all(term in remaining for term in b.terms if term not in _LINKS)
    return in_order and a.is_negative == b.is_negative and overlap(longer, shorter) >= 0.7


def disagreement(one: str, other: str) -> str:
    """Why the two are unlikely both to be true. Empty if nothing suggests that."""
    a, b = wording(one), wording(other)
    shared, smaller = a.subjects & b.subjects, min(len(a.subjects), len(b.subjects))
    if (
        len(shared) < 2
        or max(len(a.terms), len(b.terms)) > _MOST_WORDS
        or is_restatement(one, other)
    ):
        return ""
    if a.is_negative != b.is_negative:
        return "one denies what the other says" if len(shared) >= 0.8 * smaller else ""
    if len(shared) < 0.5 * smaller:
        return ""
    mine, theirs = a.subjects - shared, b.subjects - shared
    first, second = (set(each.terms) - set(others.terms) for each, others in ((a, b), (b, a)))
    if len(mine) <= 2 and any(pair & first and pair & second for pair in _OPPOSITES):
        return "they say opposite things"
    from difflib import SequenceMatcher

    changes = SequenceMatcher(
        None, _without_links(a), _without_links(b), autojunk=False
    ).get_opcodes()
    swaps = [change for change in changes if change[0] == "replace"]
    if not mine and not theirs and sorted(a.terms) == sorted(b.terms):
        return "they have the same words in another order"
    if mine and theirs and len(swaps) == 1 and min(len(mine), len(theirs)) <= 2:
        _, start, stop, _, _ = swaps[0]
        is_number = any(character.isdigit() for term in (*mine, *theirs) for character in term)
        # A different first word is more often another subject than another value.
        if (start > 0 or is_number) and stop - start <= 3:
            return "they give different values for one thing"
    return ""


def _without_links(said: Wording) -> list[str]:
    return [term for term in said.terms if term not in _LINKS]


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    """Only regular endings. A full stemmer would also join `general` and `generate`."""
    if word in _NEGATIONS or word in _LINKS or word in ("https", "news", "was", "rails"):
        return word
    stem = re.sub(r"(?<=..[^aeiou])ie[sd]$", "y", word)
    stem = re.sub(r"(?<=..[^su])s$", "", stem)
    bare = re.sub(r"(?<=..)(?:ing|(?<!e)ed)$", "", stem)
    if bare != stem and re.search("[aeiouy]", bare):
        stem = re.sub(r"([^aeioulsfz])\1$", r"\1", bare)
    stem = re.sub(r"(?<=..)e$", "", stem)
    return word if stem in _NEGATIONS or stem in _LINKS else stem
