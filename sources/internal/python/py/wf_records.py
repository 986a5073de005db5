"""The named fields of dataclasses, TypedDicts, NamedTuples and signatures, and their docs."""

from __future__ import annotations

import dataclasses
import inspect
import re
import sys
import textwrap
import typing
from typing import Any

ABSENT: Any = inspect.Parameter.empty


class Unmappable(Exception):
    """A function's contract can't be written as JSON Schema."""


@dataclasses.dataclass
class Field:
    name: str
    annotation: Any
    required: bool = True
    default: Any = dataclasses.field(default_factory=lambda: ABSENT)


def is_typed_dict(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, dict) and hasattr(kind, "__total__")


def is_record(kind: Any) -> bool:
    if not isinstance(kind, type):
        return False
    named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    return named_tuple or dataclasses.is_dataclass(kind) or is_typed_dict(kind)


def hints(owner: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, include_extras=True)
    except Exception as error:
        old = sys.version_info < (3, 10) and "for |" in str(error)
        advice = "; before Python 3.10, write Optional[X] or Union[X, Y]" if old else ""
        raise Unmappable(f"an annotation can't be evaluated: {error}{advice}") from None


def qualifier(annotation: Any) -> str | None:
    """Name the wrapper, from typing or typing_extensions, that doesn't change the type."""
    name = getattr(typing.get_origin(annotation), "_name", None)
    return name if name in ("Required", "NotRequired", "ReadOnly", "Final") else None


def fields(kind: Any, output: bool) -> list[Field]:
    """List what makes a record, or with output, what it is dumped as."""
    types = hints(kind)
    if is_typed_dict(kind):
        return [Field(n, t, _required(t, n in kind.__required_keys__)) for n, t in types.items()]
    if output:
        names = getattr(kind, "_fields", None) or [f.name for f in dataclasses.fields(kind)]
        return [Field(name, types.get(name, Any)) for name in names]
    found = []
    for name, parameter in inspect.signature(kind).parameters.items():
        annotation = types.get(name, Any)
        if isinstance(annotation, dataclasses.InitVar):
            annotation = annotation.type
        found.append(Field(name, annotation, parameter.default is ABSENT, parameter.default))
    return found


def _required(annotation: Any, otherwise: bool) -> bool:
    # __required_keys__ is blind to these under `from __future__ import annotations`.
    while (name := qualifier(annotation)) or typing.get_origin(annotation) is typing.Annotated:
        if name in ("Required", "NotRequired"):
            return name == "Required"
        annotation = typing.get_args(annotation)[0]
    return otherwise


_SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Attributes|Parameters|Returns|Raises):[ \t]*$|:(?:param|return|raise))",
    re.MULTILINE,
)
_GOOGLE = re.compile(r"^(?:Args|Arguments|Attributes|Parameters):[ \t]*\n((?:[ \t].*\n?)+)", re.M)
_ENTRY = re.compile(r"^(\w+)(?: \(.*?\))?:(.*(?:\n[ \t].*)*)", re.MULTILINE)
_SPHINX = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*(?:\n[ \t].*)*)", re.MULTILINE)


def docs(owner: Any) -> tuple[str, dict[str, str]]:
    """Split a Google or Sphinx docstring into its description and those of its fields."""
    text = inspect.cleandoc(owner.__doc__ or "")
    if isinstance(owner, type) and text.startswith(owner.__name__ + "("):
        return "", {}  # The signature that dataclass writes when there is no docstring.
    entries = _SPHINX.findall(text)
    for section in _GOOGLE.findall(text):
        entries += _ENTRY.findall(textwrap.dedent(section))
    return _SECTION.split(text)[0].strip(), {n: " ".join(doc.split()) for n, doc in entries}
