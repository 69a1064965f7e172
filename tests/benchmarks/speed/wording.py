"""Invented prose, whose words are as unevenly used as a real tracker's."""

import itertools

_GLUE = "the the the of to a in is and for when with that on it not be from after by".split()  # noqa: SIM905
_COMMON = """
test file add fix error user update run change data use config check command issue build request
sync cache server database option default version path value return output branch support remove
import export message client status create list flag handle timeout retry token session query index
schema migration deploy log field format parse validate permission worker queue event page login
order price invoice payment webhook refund coupon cart stock email report upload image search limit
""".split()  # noqa: SIM905
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "un", "ar")]
_RARE = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)][::19][:30_000]
WORDS = _COMMON + _RARE
# Zipf's law, with the head flattened as it is once the stop words are gone.
_WEIGHTS = [*itertools.accumulate(1 / (rank + 8) for rank in range(len(WORDS)))]


def words(dice, count):
    return dice.choices(WORDS, cum_weights=_WEIGHTS, k=count)


def sentence(dice, count):
    """About `count` words, two fifths of them glue."""
    said = [dice.choice(_GLUE) if dice.random() < 0.4 else word for word in words(dice, count)]
    return " ".join([*words(dice, 1), *said]).capitalize()


def paragraph(dice, sentences):
    return " ".join(f"{sentence(dice, dice.randint(8, 20))}." for _ in range(sentences))


def topic_of(dice, text, count):
    """Words that someone who half remembers a text would use."""
    own = [word for word in text.lower().replace(".", "").split() if word not in _GLUE]
    return dice.sample(own, min(count, len(own)))
