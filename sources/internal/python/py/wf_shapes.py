"""Annotations as shapes."""

from __future__ import annotations

import decimal
import enum
import importlib
import json
import re
import sys
import types
import typing
from collections import abc
from typing import Any

import wf_simple as simple
from wf_records import Field, Unmappable, docs, fields, is_record, is_typed_dict, qualifier
from wf_simple import Schema, Shape
from wf_values import Mismatch, at, dump, is_pydantic

NoneType = type(None)


class _Refused(Mismatch):
    """A value has a class's shape, and the class says no. A union then tries no lesser fit."""


def members(annotation: Any) -> tuple[Any, ...]:
    """List the alternatives of a union. Any other type is its own only one."""
    if typing.get_origin(annotation) in (typing.Union, getattr(types, "UnionType", typing.Union)):
        return typing.get_args(annotation)
    return (NoneType if annotation is None else annotation,)


class Mapper:
    """Maps the annotations of one schema, and collects the $defs of its recursive types."""

    def __init__(self, namespace: dict[str, Any], output: bool) -> None:
        self._output = output
        self._namespace = namespace
        self._variables: dict[Any, Shape] = {}
        self._definitions: dict[str, Schema] = {}
        self._open: dict[Any, Shape] = {}
        self._shapes: dict[Any, Shape] = {}

    def finish(self, schema: Schema) -> Schema:
        schema = self.resolve(schema)
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def resolve(self, schema: Schema) -> Schema:
        return self._definitions.get(schema.get("$ref", "").rpartition("/")[2], schema)

    def shape(self, annotation: Any) -> Shape:
        kind, args = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if kind is Any or kind is object:
            return simple.ANYTHING
        if isinstance(kind, typing.TypeVar):
            return self._variables.get(kind) or self.shape(kind.__bound__ or Any)
        if isinstance(kind, (str, typing.ForwardRef)):
            return self._forward(getattr(kind, "__forward_arg__", str(kind)))
        if kind is typing.Annotated:
            return self._annotated(annotation, args)
        if kind is typing.Literal:
            return simple.choice(args)
        if len(members(annotation)) > 1:
            return self.union([self.shape(member) for member in args])
        if qualifier(annotation):
            return self.shape(args[0])
        if hasattr(kind, "__supertype__"):
            return self.shape(kind.__supertype__)
        if type(kind).__name__ == "TypeAliasType":
            return self._generic(annotation, lambda: self.shape(kind.__value__))
        return self._class(annotation, NoneType if kind is None else kind, args)

    def _class(self, annotation: Any, kind: Any, args: tuple[Any, ...]) -> Shape:
        if is_pydantic(kind):
            return self._pydantic(annotation)
        if is_record(kind):
            return self._generic(annotation, lambda: self._record(kind))
        if isinstance(kind, type):
            if issubclass(kind, enum.Enum):
                return simple.choice(list(kind))
            if kind is decimal.Decimal and self._output:
                return simple.SCALARS[str]
            if kind in simple.SCALARS:
                return simple.SCALARS[kind]
            if kind is tuple and args and args[-1] is not ...:
                return simple.tuple_of([self.shape(arg) for arg in args])
            if kind in simple.LISTS:
                return simple.list_of(simple.LISTS[kind], self.shape(args[0] if args else Any))
            if kind in simple.MAPS:
                key, item = (*args, int)[:2] if args else (str, Any)  # Counter names no item type.
                return simple.map_of(simple.MAPS[kind], self.shape(key), self.shape(item))
        raise Unmappable(f"the type {getattr(kind, '__name__', kind)} has no JSON form")

    def _forward(self, text: str) -> Shape:
        try:
            target = eval(text, self._namespace)
        except Exception as error:
            raise Unmappable(f"an annotation can't be evaluated: {error}") from None
        if isinstance(target, type):
            return self.shape(target)
        return self._named((text, id(self._namespace)), text, lambda: self.shape(target))

    def _annotated(self, annotation: Any, args: tuple[Any, ...]) -> Shape:
        if any(type(a).__module__.startswith(("pydantic", "annotated_types")) for a in args[1:]):
            return self._pydantic(annotation)
        shape = self.shape(args[0])
        notes = [note for note in args[1:] if isinstance(note, str)]
        return Shape({**shape.schema, "description": notes[-1]}, shape.load) if notes else shape

    def _generic(self, annotation: Any, build: abc.Callable[[], Shape]) -> Shape:
        """Build a class or alias in its own module, with its type variables bound."""
        kind = typing.get_origin(annotation) or annotation
        args = [self.shape(arg) for arg in typing.get_args(annotation)]
        outer = self._namespace, self._variables
        self._namespace = getattr(sys.modules.get(kind.__module__), "__dict__", self._namespace)
        self._variables = dict(zip(getattr(kind, "__parameters__", ()), args))
        try:
            return self._named((kind, *(arg.load for arg in args)), kind.__name__, build)
        finally:
            self._namespace, self._variables = outer

    def _named(self, key: Any, name: str, build: abc.Callable[[], Shape]) -> Shape:
        """Inline a type, unless it turns out to contain itself."""
        if key in self._open:
            reference = self._open[key]
            if not reference.schema:
                name = re.sub(r"\W", "_", name, flags=re.ASCII)
                while name in self._definitions:
                    name += "_"
                self._definitions[name] = {}
                reference.schema["$ref"] = "#/$defs/" + name
            return reference
        if key not in self._shapes:
            shape = simple.choice(())  # Nothing fits until it is built.
            reference = self._open[key] = Shape({}, lambda value: shape.load(value))
            shape = build()
            del self._open[key]
            if reference.schema:
                self.resolve(reference.schema).update(shape.schema)
            self._shapes[key] = reference if reference.schema else shape
        return self._shapes[key]

    def _record(self, kind: Any) -> Shape:
        description, notes = docs(kind)
        shape = self.fields(fields(kind, self._output), notes, keep_others=is_typed_dict(kind))
        schema = {**shape.schema, "description": description} if description else shape.schema
        if is_typed_dict(kind):
            return Shape(schema, shape.load)

        def load(value: Any) -> Any:
            arguments = shape.load(value)
            try:
                return kind(**arguments)
            except (ValueError, TypeError, AssertionError) as error:
                raise _Refused(f"{kind.__name__} refuses it: {error}") from None

        return Shape(schema, load)

    def fields(self, listed: list[Field], notes: dict[str, str], keep_others: bool) -> Shape:
        shapes = {field.name: self._field(field, notes.get(field.name)) for field in listed}
        required = [field.name for field in listed if field.required]
        schema: Schema = {"type": "object", "properties": {n: s.schema for n, s in shapes.items()}}

        def load(value: Any) -> dict[str, Any]:
            simple.expect(value, dict)
            for name in required:
                if name not in value:
                    raise Mismatch(f"the field {name!r} is missing")
            known = {n: at(n, s.load, value[n]) for n, s in shapes.items() if n in value}
            return {**value, **known} if keep_others else known

        return Shape({**schema, "required": required} if required else schema, load)

    def _field(self, field: Field, note: str | None) -> Shape:
        try:
            if type(field.default).__name__ == "FieldInfo":
                raise Unmappable("outside a model, write it as Annotated[type, Field(...)]")
            shape = self.shape(field.annotation)
        except Unmappable as error:
            raise Unmappable(f"{field.name}: {error}") from None
        schema = {"description": note, **shape.schema} if note else dict(shape.schema)
        try:
            shape.load(default := dump(field.default))
            schema["default"] = default
        except Mismatch:
            pass  # There is none, or only Python can make it.
        return Shape(schema, shape.load)

    def union(self, shapes: list[Shape]) -> Shape:
        def load(value: Any) -> Any:
            misses = []
            for shape in sorted(shapes, key=lambda s: _distance(self.resolve(s.schema), value)):
                try:
                    return shape.load(value)
                except _Refused:
                    raise
                except Mismatch as mismatch:
                    misses.append(str(mismatch))
            raise Mismatch(f"it fits no alternative ({'; '.join(misses)})")

        return Shape({"anyOf": [shape.schema for shape in shapes]}, load)

    def _pydantic(self, annotation: Any) -> Shape:
        try:
            pydantic = importlib.import_module("pydantic")
            adapter = pydantic.TypeAdapter(annotation)
            schema = self._pydantic_schema(adapter)
        except Exception as error:
            raise Unmappable(f"pydantic can't describe it: {str(error).splitlines()[0]}") from None

        def load(value: Any) -> Any:
            try:
                return adapter.validate_json(json.dumps(value))
            except pydantic.ValidationError as error:
                problems = [("/".join(map(str, e["loc"])), e["msg"]) for e in error.errors()[:5]]
                raise Mismatch("; ".join(": ".join(filter(None, p)) for p in problems)) from None

        return Shape(schema, load)

    def _pydantic_schema(self, adapter: Any) -> Schema:
        mode, suffix = "serialization" if self._output else "validation", ""
        while True:
            schema: Schema = adapter.json_schema(mode=mode, ref_template="#/$defs/{model}" + suffix)
            own = {name + suffix: part for name, part in schema.pop("$defs", {}).items()}
            if all(self._definitions.get(name, part) == part for name, part in own.items()):
                self._definitions.update(own)
                return schema
            suffix += "_"


def _distance(schema: Schema, value: Any) -> int:
    """Rank a union's alternatives by how much of the value each would lose."""
    if isinstance(value, dict):
        return len(value.keys() - schema.get("properties", value).keys())
    return int(schema.get("type") != simple.JSON_TYPES[type(value)])
