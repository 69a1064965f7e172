"""A project's issues, in the same terms for every forge."""

from gitmem.frozen import frozen


@frozen
class Tracker:
    """What a forge says of the project that has the issues."""

    id: int  # it outlasts a rename
    is_public: bool
    is_for_members: bool = False  # whether fewer people may read the issues than the code


@frozen
class IssueComment:
    """A remark on an issue."""

    id: int
    author: str
    created: str
    text: str
    is_confidential: bool = False


@frozen
class Issue:
    """An issue, without its comments."""

    number: int
    url: str
    title: str
    text: str
    state: str  # open, done, or cancelled if it was closed as not planned or as a duplicate
    author: str
    created: str
    updated: str
    has_comments: bool
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: str = ""
    type: str = ""
    due: str = ""
    is_confidential: bool = False


@frozen
class IssuePage:
    """One page of a list of issues."""

    issues: list[Issue]
    following: str  # the query for the next page; empty after the last
    served: str  # when, by the forge's clock; empty if it does not say
