"""The shapes of scalars, choices and containers."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import decimal
import pathlib
import re
import uuid
from collections import abc
from typing import Any

import wf_files
from wf_authoring import File
from wf_records import Unmappable
from wf_values import Mismatch, at, dump

Schema = dict[str, Any]
Load = abc.Callable[[Any], Any]


@dataclasses.dataclass
class Shape:
    """A JSON Schema, and the function that makes the Python value of a JSON value that fits."""

    schema: Schema
    load: Load


JSON_TYPES: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def expect(value: Any, kind: type) -> None:
    if type(value) is not kind:
        raise Mismatch(f"expected {JSON_TYPES[kind]}, got {JSON_TYPES[type(value)]}")


def _scalar(schema: Schema, accepts: tuple[type, ...], make: Load, what: str = "") -> Shape:
    def load(value: Any) -> Any:
        if type(value) not in accepts:
            expect(value, accepts[0])
        try:
            return make(value)
        except (ValueError, ArithmeticError):
            raise Mismatch(f"expected {what or schema['type']}") from None

    return Shape(schema, load)


def _text(json_format: str, make: Load, what: str) -> Shape:
    return _scalar({"type": "string", "format": json_format}, (str,), make, what)


def _whole(number: float) -> int:
    if number != int(number):
        raise ValueError
    return int(number)


def _iso(text: str) -> str:
    """Respell RFC 3339 for Python before 3.11, which takes no Z, and only 3 or 6 decimals."""
    text = re.sub(r"\.(\d+)", lambda match: "." + match[1].ljust(6, "0")[:6], text)
    return re.sub("[Zz]$", "+00:00", text)


def _file(value: Any) -> File:
    scratch = wf_files.current.get()
    file = scratch.load(value) if scratch else None
    if file is None:
        raise Mismatch("expected a stored file")
    return file


ANYTHING = Shape({}, lambda value: value)
SCALARS: dict[type, Shape] = {
    type(None): _scalar({"type": "null"}, (type(None),), lambda _: None),
    bool: _scalar({"type": "boolean"}, (bool,), bool),
    int: _scalar({"type": "integer"}, (int, float), _whole),
    float: _scalar({"type": "number"}, (float, int), float),
    str: _scalar({"type": "string"}, (str,), str),
    pathlib.Path: _scalar({"type": "string"}, (str,), pathlib.Path),
    File: Shape({"$ref": "wf:file"}, _file),
    uuid.UUID: _text("uuid", uuid.UUID, "a UUID"),
    datetime.date: _text("date", datetime.date.fromisoformat, "a date like 2027-03-28"),
    datetime.time: _text(
        "time", lambda text: datetime.time.fromisoformat(_iso(text)), "a time like 14:30:00"
    ),
    datetime.datetime: _text(
        "date-time",
        lambda text: datetime.datetime.fromisoformat(_iso(text)),
        "a time like 2027-03-28T14:30:00Z",
    ),
    datetime.timedelta: _scalar(
        {"type": "number", "description": "Seconds."},
        (float, int),
        lambda seconds: datetime.timedelta(seconds=seconds),
    ),
    decimal.Decimal: _scalar(
        {"type": ["string", "number"]},
        (str, int, float),
        lambda value: decimal.Decimal(str(value)),
        "a decimal number",
    ),
}

# What each annotation is loaded as.
LISTS: dict[type, type] = {
    **{kind: kind for kind in (list, tuple, set, frozenset, collections.deque)},
    **dict.fromkeys((abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
}
MAPS: dict[type, type] = {
    **{kind: kind for kind in (dict, collections.OrderedDict, collections.Counter)},
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
}


def choice(options: abc.Sequence[Any]) -> Shape:
    try:
        values = [dump(option) for option in options]
    except Mismatch as mismatch:
        raise Unmappable(str(mismatch)) from None

    def load(value: Any) -> Any:
        for option, written in zip(options, values):
            if written == value and isinstance(written, bool) == isinstance(value, bool):
                return option
        raise Mismatch(f"expected one of {values}")

    kinds = {JSON_TYPES[type(value)] for value in values}
    return Shape({**({"type": kinds.pop()} if len(kinds) == 1 else {}), "enum": values}, load)


def list_of(make: type, item: Shape) -> Shape:
    def load(value: Any) -> Any:
        expect(value, list)
        return make(at(index, item.load, each) for index, each in enumerate(value))

    return Shape({"type": "array", "items": item.schema}, load)


def tuple_of(items: list[Shape]) -> Shape:
    def load(value: Any) -> Any:
        expect(value, list)
        if len(value) != len(items):
            raise Mismatch(f"expected {len(items)} items, got {len(value)}")
        return tuple(at(index, item.load, value[index]) for index, item in enumerate(items))

    size = {"minItems": len(items), "maxItems": len(items)}
    return Shape({"type": "array", "prefixItems": [item.schema for item in items], **size}, load)


def map_of(make: type, key: Shape, item: Shape) -> Shape:
    schema: Schema = {"type": "object", "additionalProperties": item.schema or True}
    numbered = key.schema.get("type") == "integer"
    if numbered:
        schema["propertyNames"] = {"pattern": "^-?[0-9]+$"}
    elif key.schema and key.schema.get("type") != "string":
        raise Unmappable("the keys of a dict must be strings or integers")
    elif "enum" in key.schema:
        schema["propertyNames"] = key.schema

    def load_key(name: str) -> Any:
        return key.load(int(name) if numbered and re.fullmatch("-?[0-9]+", name) else name)

    def load(value: Any) -> Any:
        expect(value, dict)
        return make({at(n, load_key, n): at(n, item.load, each) for n, each in value.items()})

    return Shape(schema, load)
