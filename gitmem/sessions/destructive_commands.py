"""Which shell commands may destroy files or commits. Nothing is executed.

There is no end to the ways of deleting a file, so this knows the commands that are harmless, and
takes any other for a risk. The pre-tool hook imports it, so its imports are light.
"""

import re
from itertools import chain

from gitmem.sessions import shell
from gitmem.sessions.check_commands import recognise

_MAX_DEPTH = 3  # of commands within commands
# They only look, or only add.
_HARMLESS = frozenset(
    """[ [[ : ack ag base64 basename bat break cat cd cmp column comm continue cut date df diff
    dig dirname done du echo egrep esac exit export false fgrep fi file fold for free gitmem
    grep head hexdump hostname id jq kill less ls lsof md5sum mkdir mktemp more netstat nl nproc od
    paste pgrep ping pkill popd printenv printf ps pushd pwd read readlink realpath rev rg seq set
    sha1sum sha256sum shasum sleep ss stat strings tac tail test touch tr true type uname
    unset uptime wait wc whereis which whoami }""".split()  # noqa: SIM905
)
# They are harmless unless an argument matches.
_HARMLESS_UNLESS = {
    "awk": r"inplace|.*(?:system|> *\"|\| *\").*",
    "curl": r"-[a-zA-Z]*[oO].*|--output.*|--remote-name.*",
    "fd": r"-[xX]|--exec.*",
    "find": r"-delete|-fprint.*|-fls",
    "gh": r"checkout|co|merge|sync|download",
    "sed": r"-[a-zA-Z]*[iI].*|--in-place.*|(?:.*[/;{\d$ ])?[gp]*[wW] +\S+\s*}?",
    "sort": r"-[a-zA-Z]*o.*|--output.*",
    "tee": r"(?!-|/dev/).+",
    "tree": r"-o",
    "yq": r"-[a-zA-Z]*i.*|--inplace",
}
# They write over a second file, if they are given one. These options of theirs take a value.
_WRITES_SECOND_FILE = {"uniq": ("-f", "-s", "-w"), "xxd": ("-c", "-g", "-l", "-o", "-s")}
_HARMLESS_GIT = frozenset(
    """add blame cat-file check-ignore cherry clone config count-objects describe diff diff-tree
    fetch for-each-ref fsck grep help init log ls-files ls-remote ls-tree merge-base merge-tree
    name-rev push range-diff remote rev-list rev-parse shortlog show show-ref status tag
    version""".split()  # noqa: SIM905
)
_HARMLESS_GIT_UNLESS = {
    "branch": r"-[a-zA-Z]*[dDfmMC].*|--(?:delete|force|move)",
    "commit": r"--amend",
    "reflog": r"expire|delete|drop",
}
_GIT_TAKES_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_XARGS_TAKES_VALUE = ("-I", "-n", "-P", "-L", "-d", "-s", "-a", "-E")
_KEYWORDS = ("if", "elif", "while", "until", "!")
# With one of these, a test or a lint rewrites or deletes files.
_REWRITES = r"-[uw]|--(?:fix|write|update|apply|snapshot-update).*|(?:\S+:)?(?:fix|clean)"


def risk_in(command: str, depth: int = 0) -> str:
    """Return what in a command line may destroy work, such as `git reset`, or else "".

    The answer names a program and none of its arguments, so it needs no redacting.
    """
    if len(command) > shell.MAX_LENGTH or depth > _MAX_DEPTH:
        return "a long command"
    # Lazily, so that the first one that is nested too deeply ends the search.
    risks = chain(
        (_risk_of(step.words) for step in shell.steps(command)),
        (risk_in(inner, depth + 1) for inner in shell.inner_commands(command)),
        ("a redirection" for file in shell.overwritten(command) if not file.startswith("/dev/")),
    )
    return next(filter(None, risks), "")


def _risk_of(words: list[str], depth: int = 0) -> str:
    """Return the name of one step, if it may destroy work."""
    if not words:
        return ""
    if depth > 2 * _MAX_DEPTH:  # keywords count here too
        return "a long command"
    name, arguments = shell.program(words), words[1:]
    if name in _KEYWORDS:
        return _risk_of(arguments, depth + 1)
    if name in _HARMLESS or arguments in (["--version"], ["--help"]):
        return ""
    if name == "git":
        return _risk_of_git(_after_options(arguments, _GIT_TAKES_VALUE))
    if name == "xargs":
        return _risk_of(_after_options(arguments, _XARGS_TAKES_VALUE), depth + 1)
    if name in _WRITES_SECOND_FILE:
        return name if _after_options(arguments, _WRITES_SECOND_FILE[name])[1:] else ""
    if name == "find" and not _has(arguments, _HARMLESS_UNLESS[name]):
        starts = (n + 1 for n, word in enumerate(words) if word.startswith(("-exec", "-ok")))
        return next(filter(None, (_risk_of(words[start:], depth + 1) for start in starts)), "")
    if name in _HARMLESS_UNLESS:
        return name if _has(arguments, _HARMLESS_UNLESS[name]) else ""
    check = recognise(words)
    if check and check.category != "format" and not _has(arguments, _REWRITES):
        return ""
    return name if re.fullmatch(r"[a-zA-Z][\w.+-]{0,19}", name) else "a command"


def _risk_of_git(words: list[str]) -> str:
    if not words or (words[0] in _HARMLESS_GIT and not _has(words, "--output(?:=.*)?")):
        return ""
    verb, *arguments = words
    if verb in _HARMLESS_GIT_UNLESS and not _has(arguments, _HARMLESS_GIT_UNLESS[verb]):
        return ""
    if verb in ("stash", "worktree", "submodule") and _has(arguments[:1], "list|show|status"):
        return ""
    return f"git {verb}" if re.fullmatch(r"[a-z-]{1,20}", verb) else "git"


def _has(arguments: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, word, re.DOTALL) for word in arguments)


def _after_options(words: list[str], with_value: tuple[str, ...]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in with_value else 1 :]
    return words
