"""What a check of `gitmem doctor` reports, and what went wrong in setting several agents up."""

from collections.abc import Callable

from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen

FIX = "Run `gitmem doctor --fix`."


@frozen
class Fault:
    """Something that is wrong, what to do about it and, if `--fix` can do that, how."""

    level: str
    message: str
    hint: str = FIX
    mend: Callable[[], object] | None = None


def raise_together(errors: list[GitmemError]) -> None:
    """Raise one error with all of their causes, if there are any."""
    if errors:
        raise InvalidError("\n".join(error.cause for error in errors), errors[0].hint)
