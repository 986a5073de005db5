"""Python values as JSON values."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import functools
import json
import math
import numbers
import pathlib
import sys
import uuid
from collections.abc import Callable, Collection, Mapping
from typing import Any

import wf_files
from wf_authoring import File


class Mismatch(Exception):
    """A value doesn't fit. The path grows as the exception rises."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.path = ""

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" if self.path else self.reason


def at(key: object, convert: Callable[[Any], Any], value: Any) -> Any:
    """Convert the value that is found under a key or index."""
    try:
        return convert(value)
    except Mismatch as mismatch:
        mismatch.path = f"/{key}{mismatch.path}"
        raise


def is_pydantic(kind: Any) -> bool:
    """Whether pydantic 2 defines this class."""
    marks = ("__pydantic_validator__", "__get_pydantic_core_schema__")
    return isinstance(kind, type) and any(hasattr(kind, mark) for mark in marks)


def dump(value: Any) -> Any:
    """Return the value in JSON's types, or raise Mismatch. Nothing is dropped or rounded."""
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, enum.Enum):
        return dump(value.value)
    if isinstance(value, (int, numbers.Integral)):
        if not -(2**63) <= int(value) < 2**64:
            raise Mismatch("the integer doesn't fit in 64 bits; return it as a string")
        return int(value)
    if isinstance(value, (float, numbers.Real)):
        if not math.isfinite(value):
            raise Mismatch(f"JSON has no number {json.dumps(float(value))}")
        return float(value)
    if isinstance(value, (str, uuid.UUID, pathlib.PurePath, decimal.Decimal)):
        return str(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, File):
        return _dump_file(value)
    return _dump_container(value)


def _dump_file(file: File) -> str:
    scratch = wf_files.current.get()
    if scratch is None:
        raise Mismatch("a File has no JSON form outside a call")
    if not file.path.is_file():
        raise Mismatch(f"there is no file at {file.path}")
    return scratch.add_result(file)


def _dump_container(value: Any) -> Any:
    if isinstance(value, Mapping):
        return _dump_mapping(value)
    if is_pydantic(type(value)):
        return dump(_from_pydantic(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _dump_mapping({f.name: getattr(value, f.name) for f in dataclasses.fields(value)})
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return _dump_mapping(value._asdict())
    if isinstance(value, Collection) and not isinstance(value, (bytes, bytearray, memoryview)):
        # A data frame is a collection too, but of its column names.
        if isinstance(value, (list, tuple)) or type(value).__module__ in _STANDARD:
            items = [at(index, dump, item) for index, item in enumerate(value)]
            return sorted(items, key=_order) if isinstance(value, (set, frozenset)) else items
    raise Mismatch(f"a value of type {type(value).__name__} has no JSON form")


_STANDARD = ("builtins", "collections", "collections.abc")


def _order(item: Any) -> tuple[int, Any]:
    if isinstance(item, (int, float)):
        return 0, item
    return 1, item if isinstance(item, str) else json.dumps(item)


def _dump_mapping(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    dumped = {}
    for key, item in mapping.items():
        name = dump(key)
        if type(name) not in (str, int):
            raise Mismatch(f"a key of type {type(key).__name__} has no JSON form")
        if str(name) in dumped:
            raise Mismatch(f"two keys are both written as {str(name)!r}")
        dumped[str(name)] = at(name, dump, item)
    return dumped


def _from_pydantic(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        write = value.model_dump
    else:
        adapter = sys.modules["pydantic"].TypeAdapter(type(value))
        write = functools.partial(adapter.dump_python, value)
    return _with_nans(write(mode="json", by_alias=True), write(by_alias=True))


def _with_nans(written: Any, original: Any) -> Any:
    """Put back the NaNs and infinities that pydantic turns into null, so that they are refused."""
    if isinstance(written, dict) and isinstance(original, dict):
        return {key: _with_nans(item, original.get(key)) for key, item in written.items()}
    if isinstance(written, list) and isinstance(original, (list, tuple)):
        if len(written) == len(original):
            return list(map(_with_nans, written, original))
    lost = written is None and isinstance(original, float) and not math.isfinite(original)
    return original if lost else written
