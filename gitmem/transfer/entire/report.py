"""The report of an import of Entire's branch."""

from collections import Counter
from dataclasses import dataclass, field

from gitmem.records.schema import Data
from gitmem.sessions.transcript_import import TranscriptReport


@dataclass
class EntireReport(TranscriptReport):
    """What an import of Entire's branch added, whose it is, and what it could not read."""

    known: int = 0  # sessions that are as an earlier import found them
    commits: set[str] = field(default_factory=set)  # whose trailers name the sessions read
    own: int = 0  # of the sessions read
    teammates: Counter[str] = field(default_factory=Counter)  # the others, by person
    left_out: dict[str, str] = field(default_factory=dict)  # by folder, with the reason
    incomplete: dict[str, str] = field(default_factory=dict)  # likewise

    def to_json(self) -> Data:
        return super().to_json() | {"commits": sorted(self.commits)}
