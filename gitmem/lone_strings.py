"""A lone string where the Python API takes a list, which would be read letter by letter."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")


def takes_lone_strings(cls: type[T]) -> type[T]:
    """Have the public methods read a string or a path as a list of one, for a `Sequence[str]`."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method) and not name.startswith("_"):
            setattr(cls, name, _with_lists(method))
    return cls


def _with_lists(method: Callable[..., Any]) -> Callable[..., Any]:
    declared = inspect.unwrap(method)
    lists = {name for name, type in declared.__annotations__.items() if "Sequence[str" in str(type)}
    if not lists - {"return"}:
        return method
    names = declared.__code__.co_varnames
    places = {names.index(name) for name in lists - {"return"}}

    @wraps(method)
    def call(*values: Any, **options: Any) -> Any:
        return method(
            *(_listed(value) if at in places else value for at, value in enumerate(values)),
            **{name: _listed(value) if name in lists else value for name, value in options.items()},
        )

    return call


def _listed(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return (os.fspath(value),) if value else ()
    return value
