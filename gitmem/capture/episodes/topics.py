"""Whether a prompt starts another piece of work. When in doubt, it does not."""

import re

from gitmem.index import tokens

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
_DROPS = (
    r"never ?mind|forget (?:about )?(?:that|this|it)\b|scrap (?:that|this)\b|drop (?:that|this)\b"
)
_SWITCHES = re.compile(
    rf"(?i)(?:^|[.!:;,] ++|\n)(?:(?:ok(?:ay)?|now|so|and|let'?s|actually),? ){{0,3}}(?:{_DROPS}"
    r"|(?:a |an |on to (?:the |a )?)?(?:new|next|another|different|separate|unrelated) "
    r"(?:task|topic|issue|ticket|thing|question|feature|bug|problem)\b"
    r"|(?:switch(?:ing)?|chang(?:e|ing)) (?:tasks?|topics?|gears|subjects?)\b|mov(?:e|ing) on\b"
    r"|(?:switch(?:ing)? to|for|do|work on) (?:something else|a different|another task)"
    r"|something (?:else|different|unrelated)\b|unrelated\b|separately\b|on another note)"
)
_REFERS_BACK = re.compile(
    r"(?i)^\W{0,3}(?:also|and|but|no|nope|yes|yeah|wait|why|hmm|oops|that|this|it|same)\b"
    r"|\b(?:again|still|instead|too|as well|(?:for|with|to|of|about|do|fix|test|commit|revert|undo"
    r"|make|try) (?:it|that|this|them|those|these)\b(?! \w)|(?:make|do|does|is) it"
    r"|you (?:just|forgot|missed|broke)|your (?:change|fix|edit)s?)\b"
)
_MIN_WORDS = 2
_MAX_SHARED = 0.2


def subject_words(text: str) -> set[str]:
    parts = (
        part for word in tokens.words(text) for part in tokens.parts_of(text[word.start : word.end])
    )
    kept = (part for part in parts if part not in _FILLER and not part.isdigit())
    stems = (_stem(part) for part in kept if len(part) > 2 or not part.isascii())
    return {stem for stem in stems if stem not in _FILLER}


def drops_work(prompt: str) -> bool:
    return bool(
        re.match(rf"(?i)\W{{0,3}}(?:(?:ok(?:ay)?|actually|no),? ){{0,2}}(?:{_DROPS})", prompt)
    )


def switches(prompt: str, known: set[str], *, has_work: bool) -> bool:
    """`known` holds the subject words of the work so far."""
    if _SWITCHES.search(prompt[:200]):
        return True
    words = subject_words(prompt[:600])
    # A question from the agent is often answered in words that are new.
    if not has_work or len(words) < _MIN_WORDS or _REFERS_BACK.search(prompt[:300]):
        return False
    return len(words & known) < _MAX_SHARED * len(words)


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    return word if len(word) <= 3 or word in _FILLER else word.removesuffix("e")
