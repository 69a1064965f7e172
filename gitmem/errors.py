"""Expected failures. Each names its cause and the next step; anything else is a bug."""


class GitmemError(Exception):
    """A failure to report to the user: `cause` says what is wrong, and `hint` what to do."""

    exit_code = 1

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(f"{cause}\n{hint}" if hint else cause)
        self.cause = cause
        self.hint = hint


class InvalidError(GitmemError):
    """A value or a file does not fit the schema or a limit."""


class NotFoundError(GitmemError):
    """No single record, repository or store matches."""


class AmbiguousError(NotFoundError):
    """Several records match."""


class UnsupportedError(GitmemError):
    """The repository or the store is in a format that this version cannot use."""


class GitError(GitmemError):
    """git, or the remote behind it, failed."""


class IdFormatError(GitError):
    """One end of a fetch or a push has SHA-1 ids, and the other SHA-256 ones."""


class StaleError(GitmemError):
    """The record changed since the caller read it."""

    exit_code = 3


class ClaimError(GitmemError):
    """Someone else holds the task."""

    exit_code = 3
