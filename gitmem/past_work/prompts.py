"""From a commit or a file back to the prompts whose turns changed it."""

import json
from collections.abc import Collection
from typing import NamedTuple

from gitmem.past_work.index import AMONG, PastIndex
from gitmem.past_work.lines import bare
from gitmem.text.phrases import shorten

_LONGEST = 300  # characters of a prompt


class Prompt(NamedTuple):
    """What an agent was asked, in a turn that changed code."""

    id: str  # what opens it in full: a passage of the turn, or else its session or episode
    text: str  # its start; empty if that was not shared with this clone
    agent: str
    at: str
    session: str
    trace: str = ""
    wrote_them: bool = False  # whether the turn is seen to have written some of the lines at hand


class Edit(NamedTuple):
    """A turn's work on one file."""

    prompt: Prompt
    lines: frozenset[str]  # some of those that it added, bare
    landed: str  # the commit that was found to have the work
    made: tuple[str, ...]  # the starts of the ids of the commits that are said to have it

    def is_in(self, commits: Collection[str]) -> bool:
        is_made = any(each.startswith(self.made) for each in commits)
        return is_made or self.landed in commits


def edits_of(index: PastIndex, paths: Collection[str]) -> list[Edit]:
    """Return the turns' edits to these files, the latest first."""
    return _edits(index, f"path {AMONG}", json.dumps([*paths]))


def prompts_behind(
    index: PastIndex, commits: Collection[str], paths: Collection[str]
) -> list[Prompt]:
    """Return the prompts whose work is in these commits, in order. `paths` keeps to those files."""
    if paths:
        edits = edits_of(index, paths)
    else:
        test = (
            "EXISTS (SELECT 1 FROM json_each(?) WHERE value = landed"
            " OR (made != '' AND instr(' ' || made, ' ' || substr(value, 1, 7))))"
        )
        edits = _edits(index, test, json.dumps([*commits]))
    return [*dict.fromkeys(each.prompt for each in reversed(edits) if each.is_in(commits))]


def _edits(index: PastIndex, test: str, parameter: str) -> list[Edit]:
    first_passage = "(SELECT {} FROM passages WHERE turn = turns.row ORDER BY row LIMIT 1)"
    sql = (
        f"SELECT {first_passage.format('id')}, title, {first_passage.format('text')}, agent, at,"
        " session, id, lines, landed, made, author FROM turns JOIN changes ON turn = row"
        f" WHERE session != '' AND {test} ORDER BY at DESC, row DESC"
    )
    found = []
    for row in index.query(sql, (parameter,)):
        passage, title, start, agent, at, session, trace, lines, landed, made, author = row
        # A prompt that only hands over a plan has no words of the user's own.
        text = title or shorten(" ".join((start or "").split()), _LONGEST)
        asked = f"{agent} for {author}" if author else agent
        prompt = Prompt(passage or session, text, asked, at, session, trace)
        found.append(
            Edit(prompt, frozenset(map(bare, json.loads(lines))), landed, tuple(made.split()))
        )
    return found
