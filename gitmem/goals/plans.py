"""Reading a plan: a markdown list, YAML or JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gitmem.errors import InvalidError
from gitmem.records.ids import new_id
from gitmem.records.signatures import uncoloured
from gitmem.records.thread import RULE_FIELDS, Check
from gitmem.records.yaml_read import read_mapping

MOST_STEPS = 100
_KEYS = ("title", "note", *RULE_FIELDS)
_SYNONYMS = {"name": "title", "text": "title", "description": "note", "signoff": "sign_off"}
_ITEM = re.compile(r"(\s*)(?:[-*+•]|[0-9]{1,3}[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
_TERM = re.compile(
    r"(?i)[*_]*(verify|file|contains|absent|git|sign[-_ ]?off|timeout)[*_]*:[*_]*\s*(.*)"
)
_INLINE = re.compile(r"(?i)(.+?)[\s,;—–-]*(?:\(verify:\s*(.+)\)|\bverify:\s*(`.+`)\.?)$")
_NUMBERED = re.compile(r"(?i)#{1,6} +(?:step +[0-9]+[.:)]?|[0-9]+[.:)]) +(?:[—–-] +)?(.+)")
_ASIDE = re.compile(
    r"(?i)#+ +(?:out of scope|non-goals|scope|risks?|background|context|notes?|(?:open )?questions"
    r"|references|assumptions|overview|summary|alternatives|constraints|later|future work)\W*$"
)
_FENCED = re.compile(r"(?ms)^ *(`{3,})\w* *\n(.*?)^ *\1 *$")
_HINT = (
    "Write a numbered list, with `verify: COMMAND` under each step. docs/goals.md has the forms."
)


class Plan(NamedTuple):
    steps: tuple[Check, ...]
    requirements: tuple[Check, ...] = ()


def read_plan(text: str, by: str) -> Plan:
    text = re.sub(r"\r\n?", "\n", uncoloured(text)).removeprefix("\ufeff").replace("\xa0", " ")
    text = whole[2] if (whole := _FENCED.fullmatch(text.strip())) else text
    try:
        data = structured(text) or _listed(text)
        steps, requirements = (_checks(data.get(name), by) for name in Plan._fields)
    except ValueError as error:
        raise InvalidError(f"The plan cannot be read: {error}.", _HINT) from None
    if not steps or len(steps) + len(requirements) > MOST_STEPS:
        raise InvalidError(f"A plan needs from 1 to {MOST_STEPS} steps.", _HINT)
    return Plan(steps, requirements)


def plan_in(answer: str, by: str) -> Plan:
    """An agent's. A list with no rule in it is more likely its reasons for writing none."""
    plan = read_plan(block := last_block(answer), by)
    if not any(step.is_automatic for step in plan.steps) and not structured(block):
        raise InvalidError("The answer holds no plan.")
    return plan


def last_block(answer: str) -> str:
    """An agent's answer may have words around what was asked for."""
    blocks = _FENCED.findall(answer.replace("\r\n", "\n"))
    return str(blocks[-1][1]) if blocks else answer


def structured(text: str) -> dict[str, Any]:
    """Empty for text that is neither JSON nor such YAML as an agent or a plan would have."""
    data: Any = None
    with suppress(ValueError, RecursionError):
        data = json.loads(text)
    if data is None and re.search(r"(?m)^(?:steps|summary):|\A\s*\{", text):
        data = read_mapping(text)
    elif data is None and re.search(r"(?m)^- +(?:title|name):|\A\s*\[", text):
        data = read_mapping("steps:\n" + re.sub(r"(?m)^(?!---)", " ", text).removeprefix("---"))
    return {"steps": data} if isinstance(data, list) else data if isinstance(data, dict) else {}


def _listed(text: str) -> dict[str, Any]:
    """The steps are its numbered headings, or else the outermost items of its lists."""
    rows = [*_rows(text)]
    by_heading = any(_NUMBERED.fullmatch(row) for row, is_code in rows if not is_code)
    found: dict[str, list[dict[str, str]]] = {"steps": [], "requirements": [], "": []}
    section, depth, item = "" if by_heading else "steps", None, None
    for row, is_code in rows:
        bullet, indent = _ITEM.fullmatch(row), len(row) - len(row.lstrip())
        words = (bullet[2] if bullet else row).strip()
        is_under_heading = by_heading and section == "steps"
        if is_code:
            words = row
        elif numbered := _NUMBERED.fullmatch(row):
            section = "steps"
            found[section].append(item := _item(numbered[1]))
            continue
        elif re.match(r"#{1,6} ", row):
            section, depth, item = _section_of(row, by_heading=by_heading), None, None
            continue
        elif (term := _TERM.fullmatch(words)) and item is not None:
            _add_term(item, re.sub("sign.?off", "sign_off", term[1].lower()), _bare(term[2]))
            continue
        elif bullet and not is_under_heading and (depth is None or indent <= depth):
            found[section].append(item := _item(words))
            depth = indent
            continue
        if words and item is not None and (indent or is_under_heading):
            item["note"] = f"{item.get('note', '')}\n{row.strip()}"
    return found


def _rows(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is in a code fence."""
    is_fenced = False
    for row in text.expandtabs(4).split("\n"):
        is_edge = row.lstrip().startswith(("```", "~~~"))
        yield row, is_fenced or is_edge
        is_fenced ^= is_edge


def _section_of(heading: str, *, by_heading: bool) -> str:
    if re.search(r"(?i)\b(?:requirements?|acceptance)\b", heading):
        return "requirements"
    return "" if by_heading or _ASIDE.match(heading) else "steps"


def _item(words: str) -> dict[str, str]:
    inline = _INLINE.fullmatch(words)
    return (
        {"title": inline[1], "verify": _bare(inline[2] or inline[3])}
        if inline
        else {"title": words}
    )


def _add_term(item: dict[str, str], key: str, value: str) -> None:
    if key in item:
        raise ValueError(f"{item['title']!r} has `{key}` twice; steps cannot be nested")
    if not value or value.startswith("```"):
        raise ValueError(f"`{key}` of {item['title']!r} needs its value on the same line")
    item[key] = value


def _bare(value: str) -> str:
    """A value in backticks may have words after it."""
    found = re.fullmatch(r"(`+)([^`].*?)\1[^`]*", value.strip())
    return (found[2] if found else value).strip()


def _checks(items: object, by: str) -> tuple[Check, ...]:
    if not isinstance(items := items or [], list):
        raise ValueError("expected a list of steps")
    checks = []
    for number, item in enumerate(items, 1):
        given = item if isinstance(item, dict) else {"title": item}
        keys = (str(key).lower().replace("-", "_") for key in given)
        data = {
            _SYNONYMS.get(key, key): value for key, value in zip(keys, given.values(), strict=True)
        }
        data.pop("id", None)
        try:
            if unknown := sorted(data.keys() - {*_KEYS}):  # a mistyped `verify` must not pass
                raise ValueError(f"`{unknown[0]}` is not one of {', '.join(_KEYS)}")
            checks.append(Check.load(data | {"id": new_id("i"), "by": by}))
        except ValueError as error:
            raise ValueError(f"item {number}: {error}") from None
    return tuple(checks)
