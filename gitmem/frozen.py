"""Frozen dataclasses that are quick to import.

`dataclass(frozen=True)` compiles six methods for each class. Here all classes share one set.

With plain dataclasses in its place, `gitmem show` takes 194 ms of CPU time instead of 135 ms. Those
are the medians of 60 alternating runs of each, by user plus system time, on Python 3.11 with cached
bytecode and no daemon.
"""

import dataclasses
import inspect
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
_PARAMETERS = "__dataclass_params__"


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(cls: type[T]) -> type[T]:
    """Make `cls` a frozen dataclass without compiling any methods for it."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one is worked out from the signature
    for name, method in _METHODS.items():
        setattr(cls, name, vars(cls).get(name) or method)
    bases = [vars(base)[_PARAMETERS] for base in cls.__mro__[1:] if _PARAMETERS in vars(base)]
    try:  # it is marked as frozen only afterwards, or `dataclass` would compile two methods
        _mark(bases, frozen=False)
        bases.append(
            vars(dataclasses.dataclass(init=False, eq=False, repr=False)(cls))[_PARAMETERS]
        )
    finally:
        _mark(bases, frozen=True)
    return cls


def _mark(parameters: list[Any], *, frozen: bool) -> None:
    for each in parameters:
        each.frozen = frozen


@cache
def _defaults(cls: Any) -> tuple[dict[str, Any], dict[str, Any], set[str]]:
    """Return each field's default in order, the factories, and the fields that have neither."""
    fields, none = dataclasses.fields(cls), dataclasses.MISSING
    factories = {f.name: f.default_factory for f in fields if f.default_factory is not none}
    required = {f.name for f in fields if f.default is none} - factories.keys()
    return {f.name: f.default for f in fields}, factories, required


def _init(self: Any, /, *values: Any, **given: Any) -> None:
    defaults, factories, required = _defaults(self.__class__)
    count = len(values) + len(given)
    if values:
        given.update(zip(defaults, values, strict=False))
    own = defaults | given
    if len(own) > len(defaults) or len(given) < count or not required <= given.keys():
        raise TypeError(f"{type(self).__name__} takes {', '.join(defaults)}")
    for name, factory in factories.items():
        if name not in given:
            own[name] = factory()
    object.__setattr__(self, "__dict__", own)


def _values(self: Any) -> tuple[Any, ...]:
    return tuple(map(vars(self).__getitem__, _defaults(self.__class__)[0]))


def _refuse(self: Any, name: str, value: object = None) -> None:
    raise dataclasses.FrozenInstanceError(f"cannot change the field {name!r}")


def _repr(self: Any) -> str:
    fields = (f"{name}={vars(self)[name]!r}" for name in _defaults(self.__class__)[0])
    return f"{type(self).__name__}({', '.join(fields)})"


class _Signature:
    """A descriptor that gives `help` and `inspect` the fields as parameters."""

    def __get__(self, instance: object, cls: Any) -> inspect.Signature:
        kind, (defaults, _, required) = inspect.Parameter.POSITIONAL_OR_KEYWORD, _defaults(cls)
        return inspect.Signature(
            [
                inspect.Parameter(name, kind, **({} if name in required else {"default": value}))
                for name, value in defaults.items()
            ]
        )


_METHODS: dict[str, Any] = {
    "__init__": _init,
    "__setattr__": _refuse,
    "__delattr__": _refuse,
    "__repr__": _repr,
    "__eq__": lambda self, other: type(other) is type(self) and _values(self) == _values(other),
    "__hash__": lambda self: hash(_values(self)),
    "__signature__": _Signature(),
}
