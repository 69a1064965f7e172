"""Reading the plainest YAML, which is most of what gitmem writes, four times as fast as libyaml.

It takes printable ASCII in keys with scalars, lists of scalars and lists of flat mappings. For
anything else, and for any fault, it gives way to libyaml, with which a test compares it.
"""

import re
from typing import Any

_PLAIN = r'[A-Za-z0-9](?:[!-9;-~]++|:(?=[!-~])| ++(?=[!"$-~]))*+'
_ROW = re.compile(
    rf'^(  - |    |)(?:([a-z_]{{1,40}}):(?: |$))?(?:({_PLAIN})|"([ !#-\[\]-~]++)"|)\n', re.M
)
_NULLS = frozenset(("null", "Null", "NULL"))


def read_quickly(text: str) -> dict[str, Any] | None:
    text = text.removeprefix("---\n")
    rows = _ROW.findall(text)
    if len(rows) != text.count("\n") or not text.endswith("\n"):
        return None
    data: dict[str, Any] = {}
    listed, item = "", None  # the key whose list is open, and the mapping that is open in that
    for indent, key, plain, quoted in rows:
        value = plain or quoted or None
        if plain in _NULLS:
            return None
        if not indent and key and key not in data:
            data[key], listed, item = value, "" if value else key, None
        elif indent == "  - " and listed and value:
            item = {key: value} if key else None
            data[listed] = data[listed] or []
            data[listed].append(item or value)
        elif indent == "    " and item and key and value and key not in item:
            item[key] = value
        else:
            return None
    return data
