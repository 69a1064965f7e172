"""Whether a prompt starts another piece of work. When in doubt, it does not."""

import re
from functools import lru_cache

from gitmem.text import tokens

# Words that say nothing of the subject: grammar, and the steps of any piece of work.
_FILLER = frozenset(
    """
    a about above add after again all also am an and any anything are as at be been before being
    both bug but by call can change check clean code commit continue could create did diff do does
    done each else ensure error everything explain fail failure few file fine finish first fix for
    from function get give go good great had has have help here how i if implement in into is issue
    it its just keep left let like line lint look looks make me merge method more my need new next
    no not now of off ok okay on once one only open or other our out over pass please pr problem
    pull push py ready really remain remove request review right run see should show so some still
    suite summarize summary sure task tell test than thank thanks that the their them then there
    these they thing this those to too try up update us use want was we well were what when where
    which while who why will with work would write yes you your
    """.split()  # noqa: SIM905
)
# What is said of any code, and so is no sign of another subject.
_CRAFT = frozenset(
    """
    amend annotation argument branch bump case changelog ci class comment constant coverage debug
    docstring document edge empty exception extract fast format green guard handle helper hint
    import indent inline input log loop main message name none null parameter print python readable
    rebase red refactor regex regression rename return revert simple simplify slow squash string
    style tidy type typo undo unit unused value variable version warning whitespace
    """.split()  # noqa: SIM905
)
_DROPS = r"never ?mind|forget (?:about )?(?:that|this|it)\b|(?:scrap|drop) th(?:at|is)\b(?! \w)"
_OPENING = r"(?i)(?:^|[.!:;,] ++|\n)(?:(?:ok(?:ay)?|now|so|and|let'?s|actually),? ){0,3}"
_OTHER = r"(?:new|next|another|different|separate|unrelated)"
_SWITCHES = re.compile(
    rf"{_OPENING}(?:{_DROPS}|mov(?:e|ing) on\b|on another note"
    r"|(?:switch(?:ing)?|chang(?:e|ing)) (?:task|topic|gear|subject)s?\b"
    r"|(?:completely )?(?:unrelated|separately)(?:[:,]| to | question| -| —)"
    r"|(?:(?:switch(?:ing)? to|on to|start|for|do|work on) )?"
    rf"(?:(?:an? |the )?{_OTHER} (?:task|topic|ticket|feature)"
    r"|something (?:completely )?(?:else|different|unrelated))\b)"
)
_CARRIES_ON = re.compile(
    # How a reaction to the work at hand begins, or an instruction about it.
    r"(?i)^\W{0,3}(?:also|and|but|no|nope|yes|yeah|wait|hmm|oops|it|same|looks? good|lgtm"
    r"|use|prefer|avoid|keep|don'?t|do not|never|always"
    r"|(?:that|this)(?:'s| is| was| does| did| looks| works| broke))\b"
    # A pronoun, before anything that it could stand for.
    r"|^(?:\S++ ){0,6}?(?:it|them|(?:that|this|those|these)(?! \w))\b"
    r"|\b(?:again|still|as well|rather than|did you|you (?:just|forgot|missed|broke|\w+ed)"
    r"|your (?:change|fix|edit)s?)\b|\b(?:too|instead)\W*+$"
)
_AGREES = re.compile(
    # Choosing one of the agent's options, or letting it go ahead.
    r"(?i)^\W{0,3}(?:(?:ok(?:ay)?|great|cool|right|so)\W+){0,2}(?:y(?:es|eah?|ep|up)|sure|agreed"
    r"|(?:(?:let'?s )?(?:do|go with|try|pick|take) )?(?:option \w|#?\d{1,2}(?![.)]))"
    r"|.{0,20}\b(?:sounds? (?:good|great|right|fine)|makes sense|go ahead|go for it|proceed"
    r"|do (?:it|that|so)))\b"
)
_GOES_ON = re.compile(
    r"(?i)^.{0,30}\b(?:continue|carry on|go on|keep going|resume|pick (?:it |this )?up"
    r"|finish (?:it|up|th\w+|what)|le(?:ft|ave) off|where were we)\b"
)
_MIN_WORDS = 2
_MAX_SHARED = 0.2


def subject_words(text: str) -> set[str]:
    """Return the stems of the words that say what a text is about."""
    return set().union(*map(_subject_words_in, tokens.word_pattern(text).findall(text)))


@lru_cache(maxsize=20_000)
def _subject_words_in(word: str) -> tuple[str, ...]:
    kept = (part for part in tokens.parts_of(word) if part not in _FILLER and not part.isdigit())
    stems = (_stem(part) for part in kept if len(part) > 2 or not part.isascii())
    return tuple(stem for stem in stems if stem not in _FILLER)


def drops_work(prompt: str) -> bool:
    """Return whether the prompt opens by dropping the work, as "never mind" does."""
    return bool(
        re.match(rf"(?i)\W{{0,3}}(?:(?:ok(?:ay)?|actually|no),? ){{0,2}}(?:{_DROPS})", prompt)
    )


def carries_on(prompt: str) -> bool:
    """Return whether the prompt reacts to the work at hand, or refers to it."""
    return bool(_CARRIES_ON.search(prompt[:300]))


def agrees(prompt: str) -> bool:
    """Return whether the prompt takes up what the agent has offered, as "yes, go on" does."""
    return bool(_AGREES.match(prompt))


def goes_on(prompt: str, known: set[str]) -> bool:
    """Return whether the prompt asks to continue the work that has these subject words."""
    words = _what_to_go_on_with(prompt[:600])
    return words is not None and (len(words) <= _MIN_WORDS or not words.isdisjoint(known))


@lru_cache(256)  # a recap compares each session's request with every earlier one's
def _what_to_go_on_with(prompt: str) -> frozenset[str] | None:
    asking = _GOES_ON.match(prompt)
    return frozenset(subject_words(prompt[asking.end() :])) if asking else None


def switches(prompt: str, known: set[str], *, has_work: bool) -> bool:
    """Return whether the prompt changes the subject. `known` holds the subject words so far."""
    if _SWITCHES.search(prompt[:200]):
        return True
    words = subject_words(prompt[:600]) - _CRAFT_STEMS
    if not has_work or len(words) < _MIN_WORDS or carries_on(prompt):
        return False
    return len(words & known) < _MAX_SHARED * len(words)


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    return word if len(word) <= 3 or word in _FILLER else word.removesuffix("e")


_CRAFT_STEMS = frozenset(map(_stem, _CRAFT))
