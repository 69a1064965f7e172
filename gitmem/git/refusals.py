"""What a remote means by a refusal, in the words of git and of the common forges."""

import re

_RACE = re.compile(
    r"fetch first|non-fast-forward|cannot lock ref|failed to (update ref|lock)|stale info"
)
_SIZE = re.compile(
    r"(?i)\bGH001\b|(HTTP|error:) 413\b|too (large|big)|larger than|size limit|\bquota\b"
    r"|exceed\w* .{0,40}(size|[0-9] ?[KMG]i?B)"
)
_PROTECTION = re.compile(
    r"(?i)protected (branch|ref)|branch \S* ?is protected|(through|use) (a )?(pull|merge) request"
)
# The last is all that an older git says where the remote is empty.
_ID_FORMAT = re.compile(r"mismatched algorithms|'s hash algorithm|unexpected capabilities\^")
_CUT_OFF = re.compile(r"RPC failed|hung up unexpectedly|unexpected disconnect|Broken pipe")


def is_race(message: str) -> bool:
    """Return whether another push came first, or held the ref."""
    return bool(_RACE.search(message))


def is_about_size(message: str) -> bool:
    return bool(_SIZE.search(message))


def is_protection(message: str) -> bool:
    """Return whether the branch takes no direct pushes."""
    return bool(_PROTECTION.search(message))


def is_cut_off(message: str) -> bool:
    """Return whether the upload ended early, which is all that some servers say of a large one."""
    return bool(_CUT_OFF.search(message))


def is_missing_ref(message: str) -> bool:
    return "couldn't find remote ref" in message.lower()


def is_about_id_format(message: str) -> bool:
    """Return whether one end has SHA-1 ids and the other SHA-256 ones."""
    return bool(_ID_FORMAT.search(message))
