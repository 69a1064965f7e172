"""A user's standing rules and corrections. Only what the user typed is read, and only English."""

import re
from collections.abc import Iterator

from gitmem.learn.commands import group_of
from gitmem.learn.lesson import Lesson, subject_of
from gitmem.learn.story import Step, Story
from gitmem.learn.typed import sentences_of
from gitmem.records.wording import wording

_MOST_RULES = 5  # in one prompt; more is a pasted document
_MOST_LENGTH = 240

_LEAD = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|oh|and|but|so|also|btw|fyi|ps|hey|look|again|please|pls|just|actually"
    r"|thanks?(?: you)?|great|good|nice|yes|yeah|ugh|wait|nope|nah|wrong|important|note|reminder"
    r"|no+(?=[,.!:;]| [—–-]| use| we| don)|remember(?: that| this| to)?|keep in mind(?: that)?"
    r"|by the way|one more thing|heads up|for the record|to be clear)\b[\s,:.!—–-]*)*"
)
_CLAUSE = re.compile(r"[,;:] +|\s[—–-]+\s|\s(?=and (?:from|never|always|going|please))")
_ONWARDS = r"from now on|from here on(?: out)?|going forward|(?:in|for) (?:the )?future(?! \w+s\b)"
_OPENS_LASTING = re.compile(
    rf"(?i)(?:for future reference|{_ONWARDS}|as a (?:general )?rule|(?:for )?next time"
    r"|(?:(?:house|team|project|standing|general|new|ground|hard|one) )?(?:rule|policy|convention)"
    r"(?: (?:here|of thumb|for \w+ ?\w*))?(?=:)"
    r"|(?:the|our|my) (?:\w+ )?(?:rule|policy|convention)(?: here)? is(?: that| to)?)\b[\s,:—–-]*"
)
_SAYS_LASTING = re.compile(
    rf"(?i)\b(?:{_ONWARDS}|(?:every|each) time(?= you|\W*$)|ever\W*$|ever again)"
)
_PLACE = r"(?:repo(?:sitory)?|project|code ?base|team|monorepo)"
_HERE = re.compile(rf"(?i)\b(?:(?:in|for|on|across) (?:this|our|the whole) {_PLACE}|around here)\b")
_CONDITION = (
    r"(?:when(?:ever)?|before|after|if|in|for|on|with|(?:every|each|any) ?time)\b[^,;:]{1,80}"
)
_ORDER = re.compile(
    rf"(?i)(?:{_CONDITION}(?:, +| +(?=always|never)))?(?:please )?"
    r"(?:(?:you|we) (?:should |must |need to |have to |can )?"
    r"|(?:make sure|be sure|remember|i want you|i need you|i'd like you) (?:to |you |that you ))?"
    r"(?:always|never(?:,? ever)?|do(?:n't| not) ever|must not ever) +(?P<verb>[\w`-]+)"
)
_NORM = re.compile(r"(?i)\b(?:must|has to|have to|needs? to|should) (?:always|never)\b")
_CUSTOM = re.compile(
    rf"(?i)(?:{_CONDITION},? +)?we (?:only |do(?:n't| not) )?"
    r"(?:use|prefer|allow|write|keep|name|commit|squash)\b"
)
_HABIT = re.compile(
    r"(?i)(?:whenever|(?:every|each|any) ?time) you\b[^,]{3,},(?! (?:it|i|the|my)\b).{5,}"
)
_PLAIN_ORDER = re.compile(
    r"(?i)(?:do(?:n't| not)|stop \w+ing|use|prefer|avoid|keep|put|write|run|only|all|every|no)\b"
)
_CORRECTS = re.compile(
    r"(?i)\W*(?:(?:ugh|wait|oh|hmm|actually|please)\W+)*"
    r"(?:(?:no+|nope|nah|wrong|stop|not \S+)(?:[,.!:;]| [—–-]| (?=use|we|don))"
    r"|stop \w+ing|don't use)"
)
_CHOICE = re.compile(
    r"(?i)(?:(?:do(?:n't| not)|stop) us(?:e|ing) .{1,40}?[,;—–-] *)?"
    r"(?:we |you should |just )?(?:use|prefer) +(?P<what>.+)"
)
# After "always" or "never", these begin a report and not an order.
_NO_ORDER = re.compile(
    r"(?i)mind|been|seen|heard|had|has|was|were|is|got|gets?|knew|thought|said|saw|did|done|made"
    r"|ran|told|gonna|the|a|an|on|in|at|so|seem|happen|see|again|too|ending|\w+[^e]ed|\w+[^su']s"
)
_ONE_OFF = re.compile(
    r"(?i)\b(?:for now|this time|this once|today|tonight|right now|for the moment"
    r"|until (?:i|we|then)|while (?:you|we|i)|(?:for|in|during|on) this (?:one|task|change|pr|fix"
    r"|session|run|ticket|branch|step|demo|refactor|function|test|script|case|file|chat))\b"
)
_POINTS = re.compile(
    r"(?i)\b(?:(?:that|this|the (?:first|second|last|old|new)) one|the other|the one"
    r"|(?:do|did|does|doing) (?:that|this|it)|like (?:that|this)|line [0-9]+)\b"
)


def find(story: Story) -> Iterator[Lesson]:
    last_program = ""
    for step in story.steps:
        if step.trace.kind == "prompt":
            found = [*dict.fromkeys(rules_in(step.whole.text, last_program))]
            yield from (_lesson(text, step) for text in found if len(found) <= _MOST_RULES)
        last_program = step.command.program if step.is_work else last_program


def rules_in(prompt: str, last_program: str = "") -> list[str]:
    """`last_program` is what the agent had just run, which a bare "no, use X" is about."""
    found: list[str] = []
    corrects = joins = False
    for sentence in sentences_of(prompt):
        corrects = corrects or bool(_CORRECTS.match(sentence))
        rule = _rule_within(sentence, last_program, is_correction=corrects)
        if rule and joins:  # "No, use httpx. We don't use requests here" is one rule
            found[-1] += f" {rule}"
        elif rule:
            found.append(rule)
        joins = bool(rule) and corrects
        corrects = corrects and not rule and len(sentence.split()) < 4
    return found


def is_rule_like(text: str) -> bool:
    """Whether it tells its reader what to do from now on."""
    return bool(re.search(r"(?i)\b(?:always|never|must|from now on|do(?:n't| not))\b", text))


def tool_chosen(text: str) -> str:
    """The program that a rule picks from among its rivals, if it does."""
    found = re.search(r"(?i)(?<!not )(?<!never )(?<!n't )\b(?:use|prefer) +`?(\w+)", text)
    return found[1].lower() if found and group_of(found[1].lower()) else ""


def _rule_within(sentence: str, last_program: str, *, is_correction: bool) -> str:
    """It may follow a request, as in "fix it, and never push to main"."""
    if sentence.endswith("?") or _ONE_OFF.search(sentence) or len(sentence) > _MOST_LENGTH:
        return ""
    starts = (0, *(found.end() for found in _CLAUSE.finditer(sentence)))
    clauses = (_without_lead(sentence[start:]) for start in starts)
    said = (_rule(clause, last_program, is_correction=is_correction) for clause in clauses)
    first, _, rest = next(filter(None, said), "").rstrip(" .!,;").partition(" ")
    if not rest or _POINTS.search(f"{first} {rest}"):
        return ""
    is_name = group_of(first) or not first.replace("'", "").isalpha()
    return f"{first if is_name else first[0].upper() + first[1:]} {rest}."


def _rule(clause: str, last_program: str, *, is_correction: bool) -> str:
    if opening := _OPENS_LASTING.match(clause):
        rest = _without_lead(clause[opening.end() :])
        is_report = re.match(
            r"(?i)(?:i\b(?! want| need|'d)|we(?:'ll| will| might| may| could)\b)", rest
        )
        return rest if len(rest.split()) > 1 and not is_report else ""
    if order := _ORDER.match(clause):
        return "" if _NO_ORDER.fullmatch(order["verb"]) else clause
    is_here = bool(_HERE.search(clause))
    is_marked = is_here or is_correction or re.search(r"\b(?:here|not|never|only)\b", clause)
    if (_CUSTOM.match(clause) and is_marked) or (_NORM.search(clause) and is_here):
        return clause
    is_lasting = _SAYS_LASTING.search(clause) or (is_here and is_correction)
    if _HABIT.match(clause) or (_PLAIN_ORDER.match(clause) and is_lasting):
        return clause
    if is_correction and (choice := _CHOICE.match(clause)):
        tool = tool_chosen(clause)
        is_bare = len(clause.split()) < 4 and last_program != tool
        if tool and is_bare and group_of(last_program) == group_of(tool):
            return f"Use {tool}, not {last_program}"
        # "No, use the smaller font" is about the work in hand.
        is_value = re.match(r"(?i)(?:the|an?|my|th[aeio]\w+|[0-9]\S*) ", f"{choice['what']} ")
        return clause if tool or not is_value else ""
    return ""


def _without_lead(clause: str) -> str:
    lead = _LEAD.match(clause)
    return clause[lead.end() if lead else 0 :]


def _lesson(text: str, prompt: Step) -> Lesson:
    return Lesson("rule", subject_of(wording(text).exact), text, (prompt,), "convention", 0.8)
