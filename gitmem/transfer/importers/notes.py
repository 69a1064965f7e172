"""A markdown file of another tool: its header, which is often not quite YAML, and its text."""

import re
from contextlib import suppress
from pathlib import Path

from gitmem.frozen import frozen
from gitmem.records import values
from gitmem.records.document import split_header
from gitmem.records.schema import Data
from gitmem.records.yaml_read import read_mapping
from gitmem.redaction.redactor import Redactor
from gitmem.text.markdown import fenced_lines
from gitmem.transfer import agents_md_markers
from gitmem.transfer.importers.batch import Batch
from gitmem.transfer.importers.file_names import FileNames
from gitmem.transfer.importers.sources import read_text

_KEY = re.compile(r"([^\s#:-][^:\n]{0,80}):(.*)", re.DOTALL)
_MEMBER = re.compile(r"""(?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^,])+""")  # a glob may have {a,b}
_HEADER = re.compile(r"\s*---\n(?:\s*#.*\n)*\s*(?:---|[\w\"'][\w \"'.-]{0,40}:)")


@frozen
class Note:
    """A markdown file, divided into its header and its body."""

    path: Path
    name: str  # in reports and provenance
    key: str  # what its records' ids derive from
    header: Data  # with keys in lower case
    body: str  # a blank line stands for each line of the header
    is_outside: bool = False  # the working tree
    written: str = ""  # the whole file, before anything was redacted or left out
    redacted: str = ""  # the whole file, whose lines are numbered as the body's are
    header_lines: int = 0

    def word(self, *keys: str) -> str:
        """Return the value of the first of these keys that has a plain one, or ""."""
        found = (self.header.get(key) for key in keys)
        return next((values.line(value) for value in found if isinstance(value, str)), "")

    def words(self, *keys: str) -> list[str]:
        """Return the values of all these keys, each of which is a list or is written as `a, b`."""
        found: list[object] = []
        for value in map(self.header.get, keys):
            found += _split_list(value) if isinstance(value, str) else value or ()
        return [*dict.fromkeys(values.line(m) for m in found if isinstance(m, str) and m.strip())]

    def time(self, batch: Batch, *keys: str) -> str:
        """Return the first of these keys' values as a timestamp, and report one that is unclear."""
        written = self.word(*keys)
        if written and not timestamp(written):
            batch.notes["dates that are not ISO 8601 were left out"] += 1
        return timestamp(written)


def timestamp(written: str) -> str:
    """Return a date as a timestamp, or "" unless its year comes first.

    A date such as 01/02/2026 could be in either month.
    """
    if found := re.match(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(.*)", written):
        with suppress(ValueError):
            return values.timestamp(f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}{found[4]}")
    return ""


def read_note(path: Path, names: FileNames, batch: Batch) -> Note:
    """Read a markdown file. A ValueError says why it cannot be imported."""
    text = written = read_text(path)
    if _has_conflict(text):
        raise ValueError("has an unresolved merge conflict")
    # Before it is divided, or the halves of a key or a private passage would not be recognised.
    redactor = Redactor()
    text = redacted = redactor.across_lines(text)
    if redactor.found:
        batch.notes["private keys or <private> passages were redacted"] += redactor.found.total()
    header: Data = {}
    header_lines = 0
    if _HEADER.match(text):
        head, rest = split_header(text + "\n")
        header = read_header(head)
        header_lines = head.count("\n") + 1
        text = "\n" * header_lines + rest.partition("\n")[2]
    body = agents_md_markers.with_block_blanked(text)
    name, key, is_outside = names.of(path), names.key(path), names.is_outside(path)
    return Note(path, name, key, header, body, is_outside, written, redacted, header_lines)


def _has_conflict(text: str) -> bool:
    """Return whether the text has conflict markers. Those in a code fence may be an example."""
    conflicts = [*re.finditer(r"(?m)^<{7} .*\n(?:.*\n){0,500}?={7}\n", text)]
    fenced = fenced_lines(text) if conflicts else set()
    return any(text.count("\n", 0, found.start()) not in fenced for found in conflicts)


def read_header(text: str) -> Data:
    """Read a header as YAML or, failing that, key by key. Its keys are put in lower case.

    The second way takes `@name`, `*.ts` and `a: b` as the text that they are.
    """
    try:
        header = read_mapping(re.sub(r"(?m)^(tags?: +)(#[^\s\"][^\"\n]*)$", r'\1"\2"', text))
    except ValueError as error:
        header = {}
        for entry in re.split(r"\n(?=[^\s-])", text.strip().removeprefix("---").strip()):
            found = _read_entry(entry.replace("\t", "  "))
            if found is None or found.keys() & header.keys():
                raise ValueError(f"its header cannot be read: {error}") from None
            header |= found
    return {key_name(key): value for key, value in header.items()}


def key_name(written: str) -> str:
    """Return a header's key as `Note.header` has it."""
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def _read_entry(entry: str) -> Data | None:
    """Read one key with its value, or return None if that cannot be done."""
    with suppress(ValueError):
        return read_mapping(entry)
    if not (found := _KEY.fullmatch(entry)):
        return None
    rows = [row.strip() for row in found[2].strip().split("\n")]
    if all(row.startswith("- ") for row in rows):
        return {found[1]: [_unquoted(row[2:]) for row in rows]}
    value = " ".join(rows)
    if value.startswith("[") and value.endswith("]"):
        return {found[1]: _split_list(value[1:-1])}
    is_unclosed = value.count("[") > value.count("]") or value.count("{") > value.count("}")
    return None if is_unclosed or len(rows) > 1 else {found[1]: _unquoted(value)}


def _split_list(text: str) -> list[str]:
    return [_unquoted(member) for member in _MEMBER.findall(text)]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
