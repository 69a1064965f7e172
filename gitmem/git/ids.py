"""Object ids, which have 40 digits in a SHA-1 repository and 64 in a SHA-256 one."""

import hashlib

SHA1, SHA256 = "sha1", "sha256"  # as both git and hashlib name them
DIGITS = {SHA1: 40, SHA256: 64}
FULL_ID = "(?:[0-9a-f]{64}|[0-9a-f]{40})"  # these two are regular expressions
SHORT_ID = "[0-9a-f]{7,64}"


def object_id(type: str, data: bytes, id_format: str) -> str:
    """Return the id that git gives to a blob, a tree or a commit with this content."""
    header = b"%b %d\0" % (type.encode(), len(data))
    return hashlib.new(id_format, header + data, usedforsecurity=False).hexdigest()


def blob_id(data: bytes, id_format: str) -> str:
    return object_id("blob", data, id_format)


def empty_tree(id_format: str) -> str:
    return object_id("tree", b"", id_format)


def format_of(full_id: str) -> str:
    return SHA256 if len(full_id) == DIGITS[SHA256] else SHA1


def is_id_of(blob: str, data: bytes) -> bool:
    """Return whether this is the content's id, in whichever format it was taken."""
    return blob == blob_id(data, format_of(blob))
