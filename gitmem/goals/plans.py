"""Reading a plan: a markdown list, YAML or JSON."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from gitmem.errors import InvalidError
from gitmem.records.ids import new_id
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
_FENCED = re.compile(r"(?ms)^ *(`{3,})\w* *\n(.*?)^ *\1 *$")
_HINT = (
    "Write a numbered list, with `verify: COMMAND` under each step. docs/goals.md has the forms."
)


class Plan(NamedTuple):
    steps: tuple[Check, ...]
    requirements: tuple[Check, ...] = ()


def read_plan(text: str, by: str) -> Plan:
    text = re.sub(r"\r\n?", "\n", text).removeprefix("\ufeff").replace("\xa0", " ")
    try:
        data = structured(text) or _listed(text)
        steps, requirements = (_checks(data.get(name), by) for name in Plan._fields)
    except ValueError as error:
        raise InvalidError(f"The plan cannot be read: {error}.", _HINT) from None
    if not steps or len(steps) + len(requirements) > MOST_STEPS:
        raise InvalidError(f"A plan needs from 1 to {MOST_STEPS} steps.", _HINT)
    return Plan(steps, requirements)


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
    """Its outermost items are the steps, or under such a heading the requirements."""
    found: dict[str, list[dict[str, str]]] = {"steps": [], "requirements": []}
    section, depth, item = "steps", None, None
    for row in text.expandtabs(4).split("\n"):
        bullet, indent = _ITEM.fullmatch(row), len(row) - len(row.lstrip())
        words = (bullet[2] if bullet else row).strip()
        if re.match(r"#{1,6} ", row):
            section = "requirements" if "requirement" in row.lower() else "steps"
            depth = item = None
        elif (term := _TERM.fullmatch(words)) and item is not None:
            key = re.sub("sign.?off", "sign_off", term[1].lower())
            if key in item:
                raise ValueError(f"{item['title']!r} has `{key}` twice")
            item[key] = _bare(term[2])
            if not item[key] or item[key].startswith("```"):
                raise ValueError(f"`{key}` of {item['title']!r} needs its value on the same line")
        elif bullet and (depth is None or indent <= depth):
            inline, depth = _INLINE.fullmatch(words), indent
            item = (
                {"title": inline[1], "verify": _bare(inline[2] or inline[3])}
                if inline
                else {"title": words}
            )
            found[section].append(item)
        elif words and item is not None and indent:
            item["note"] = f"{item.get('note', '')}\n{row.strip()}"
    return found


def _bare(value: str) -> str:
    return (
        found[2].strip()
        if (found := re.fullmatch(r"(`+)(.+?)\1", value.strip()))
        else value.strip()
    )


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
