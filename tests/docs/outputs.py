"""Compares the output that a page shows with the real one.

Blank lines and the width of spaces do not count. `...` stands for any text, and alone on a line
for any lines. A time stands for any time. An id or a hash stands for a real one, and for the
same one all down the page.
"""

import re

ID = r"\b[a-z]{1,2}-[0-9a-z]{11}\b"
HASH = r"\b(?=[a-f]*\d)[0-9a-f]{7,40}\b"
TIME = r"\d{4}-\d\d-\d\d(?:[ T][\d:.]+Z)?"
VARYING = re.compile(rf"({ID}|{HASH}|{TIME}|\.\.\.)")


def match(shown, output, known):
    """`known` with the ids and hashes that this output adds, or None if it is not as shown."""
    return _match(_tidy(shown), _tidy(output.splitlines()), known)


def with_real_ids(command, known):
    """The command with the real value for each one that the page shows, or a prefix of an id."""

    def real(found):
        word = found[0]
        is_prefix = re.fullmatch(r"[a-z]{1,2}-[0-9a-z]{3,}", word)
        ids = [real for shown, real in known.items() if is_prefix and shown.startswith(word)]
        return ids[0] if len(ids) == 1 else known.get(word, word)

    return re.sub(r"[\w./-]+", real, command)


def _tidy(lines):
    return [" ".join(line.split()) for line in lines if line.strip()]


def _match(shown, lines, known):
    if not shown:
        return None if lines else known
    if shown[0] == "...":
        tries = (_match(shown[1:], lines[skip:], known) for skip in range(len(lines) + 1))
        return next((found for found in tries if found is not None), None)
    known = _match_line(shown[0], lines[0], known) if lines else None
    return None if known is None else _match(shown[1:], lines[1:], known)


def _match_line(shown, line, known):
    pattern, names = "", []
    for place, piece in enumerate(VARYING.split(shown)):
        if place % 2 == 0:
            pattern += re.escape(piece)
        elif piece == "...":
            pattern += ".*"
        elif re.fullmatch(TIME, piece):
            pattern += TIME
        else:
            kind, dash, rest = piece.rpartition("-")
            pattern += f"({kind}{dash}[0-9a-z]{{{len(rest)}}})"
            names.append(piece)
    if not (found := re.fullmatch(pattern, line)):
        return None
    known = dict(known)
    for name, real in zip(names, found.groups(), strict=True):
        if name not in known and real in known.values():
            return None
        if known.setdefault(name, real) != real:
            return None
    return known
