"""How the lines that a turn wrote are looked for in a version of a file."""

import json

from gitmem.past_work.index import PastIndex

ENOUGH = 1 / 3  # of the lines, since later turns rewrite many
_MOST_FILES = 8  # of one turn


def lines_of(index: PastIndex, turn: int) -> dict[str, list[str]]:
    """Return the known lines that the turn wrote, bare, by file."""
    sql = "SELECT path, lines FROM changes WHERE turn = ? AND lines != '[]' LIMIT ?"
    rows = index.query(sql, (turn, _MOST_FILES))
    return {path: [*map(bare, json.loads(lines))] for path, lines in rows if path.isprintable()}


def bare(text: str) -> str:
    """Return code without what a formatter may change."""
    for mark in "'\"`,;()":  # several times as quick as a pattern
        text = text.replace(mark, "")
    return "".join(text.split())
