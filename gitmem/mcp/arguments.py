"""Reading a tool's arguments as a model means them, and saying in JSON's words what is wrong."""

import json
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import ErrorDetails

from gitmem.records.schema import Data

_JSON_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "an array",
    "object": "an object",
}


def _split_at_commas(members: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.strip() for each in members for word in each.split(",") if word.strip())


# Labels or ids, which may come as "a, b". A path is never split, since it may have a comma.
Words = Annotated[tuple[str, ...], AfterValidator(_split_at_commas)]


def as_meant(value: Any, schema: Data) -> Any:
    """Return a value with each lone member put in an array, and without its null fields."""
    if schema.get("type") == "array":
        members = _as_array(value)
        if isinstance(members, list):
            return [as_meant(member, schema["items"]) for member in members]
    if "properties" in schema and isinstance(value, dict):
        return {
            name: as_meant(member, schema["properties"].get(name, {}))
            for name, member in value.items()
            if member is not None
        }
    return value


def _as_array(value: object) -> object:
    """Return the array that a string or an object stands for, and anything else as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):  # some clients encode an array a second time
            if isinstance(decoded := json.loads(value), list | dict):
                return _as_array(decoded)
        return [value] if value.strip() else []
    return [value] if isinstance(value, dict) else value


def describe_fault(fault: ErrorDetails, schema: Data) -> str:
    """Return a sentence such as `notes[0].cite: expected an array of strings, but got 7.`"""
    place = ""
    for step in fault["loc"]:
        if isinstance(step, int):
            place += f"[{step}]"
            schema = schema["items"]
        elif step in schema["properties"]:
            place += f".{step}" if place else step
            schema = schema["properties"][step]
        else:
            return f"{place}: {quoted(step)} is not one of its fields."
    found = "it is missing" if fault["type"] == "missing" else f"got {_in_short(fault['input'])}"
    return f"{place}: expected {_wanted(schema)}, but {found}."


def quoted(text: str) -> str:
    """Return the start of a caller's text as a JSON string."""
    return json.dumps(text[:60])


def _wanted(schema: Data) -> str:
    if "enum" in schema:
        return f"one of {', '.join(map(quoted, schema['enum']))}"
    kind = _JSON_TYPES[schema["type"]]
    if "items" in schema:
        return f"{kind} of {schema['items']['type']}s"
    if "maximum" in schema:
        return f"{kind} from {schema['minimum']} to {schema['maximum']}"
    if "minimum" in schema:
        return f"{kind} of {schema['minimum']} or more"
    return kind


def _in_short(value: object) -> str:
    if isinstance(value, list | dict):
        return _JSON_TYPES["array" if isinstance(value, list) else "object"]
    return quoted(value) if isinstance(value, str) else json.dumps(value)[:60]
