"""A function as a capability: its contract, its arguments and its output."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable
from typing import Any

from wf_authoring import Outcome
from wf_records import ABSENT, Field, Unmappable, docs, hints, is_record
from wf_shapes import Mapper, NoneType, members
from wf_simple import Schema, Shape
from wf_values import Mismatch, at, dump

_Parameter = inspect.Parameter
_EMPTY: Schema = {"type": "object", "properties": {}}


def name_of(entry: Any) -> str:
    given = getattr(entry, "_wf_options", {}).get("name")
    return str(given or getattr(entry, "__name__", None) or repr(entry))


class Function:
    """Raises Unmappable for an entry of the registry that can't be a capability."""

    def __init__(self, entry: Any) -> None:
        function = inspect.unwrap(entry)
        if not inspect.isroutine(function):
            raise Unmappable("it is not a function")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise Unmappable("it is a generator; return a list")
        options = getattr(entry, "_wf_options", {})
        self._call: Callable[..., Any] = entry
        self.is_async = inspect.iscoroutinefunction(function)
        self._outcomes = _outcomes(options.get("outcomes"))
        self._parameters = list(inspect.signature(entry).parameters.values())
        annotations, namespace = hints(function), getattr(function, "__globals__", {})
        description, notes = docs(function)
        inputs, outputs = Mapper(namespace, output=False), Mapper(namespace, output=True)
        self._input = self._input_shape(inputs, annotations, notes)
        try:
            output, self._wraps = _output_schema(outputs, annotations.get("return", Any))
        except Unmappable as error:
            raise Unmappable(f"its result: {error}") from None
        self.contract = {
            "name": name_of(entry),
            "description": str(options.get("description") or description),
            "input_schema": inputs.finish(self._input.schema),
            "output_schema": outputs.finish(output),
            "outcomes": self._outcomes,
            "idempotent": bool(options.get("idempotent")),
        }

    def _input_shape(self, mapper: Mapper, types: dict[str, Any], notes: dict[str, str]) -> Shape:
        """Return the shape that loads an input as the arguments, by name."""
        if len(self._parameters) == 1:
            only = self._parameters[0]
            if payload := _payload(mapper, only, types.get(only.name, Any)):
                return Shape(payload.schema, lambda value: {only.name: payload.load(value)})
        named = [
            Field(p.name, types.get(p.name, Any), p.default is ABSENT, p.default)
            for p in self._parameters
            if p.kind not in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)
        ]
        shape = mapper.fields(named, notes, keep_others=False)
        rest = [p.name for p in self._parameters if p.kind is _Parameter.VAR_KEYWORD]
        if not rest:
            return Shape({**shape.schema, "additionalProperties": False}, shape.load)
        other = mapper.shape(types.get(rest[0], Any))

        def load(value: Any) -> dict[str, Any]:
            known = shape.load(value)
            return {n: known[n] if n in known else at(n, other.load, v) for n, v in value.items()}

        return Shape({**shape.schema, "additionalProperties": other.schema or True}, load)

    def bind(self, value: Any) -> Callable[[], Any]:
        """Return the call that an input asks for, or raise Mismatch."""
        arguments = self._input.load(value)
        first = [p for p in self._parameters if p.kind is _Parameter.POSITIONAL_ONLY]
        positional = [arguments.pop(p.name, p.default) for p in first]
        return lambda: self._call(*positional, **arguments)

    def answer(self, result: Any) -> tuple[str, Any]:
        """Return a result's outcome and output, or raise Mismatch."""
        outcome = self._outcomes[0]
        if isinstance(result, Outcome):
            outcome, result = result.name, result.output
            if outcome not in self._outcomes:
                raise Mismatch(f"the outcome {outcome!r} is not among outcomes={self._outcomes}")
            if result is None:
                return outcome, {}
        output = dump(result)
        wraps = self._wraps or not isinstance(output, dict)
        return outcome, {"result": output} if wraps else output


def _outcomes(given: Any) -> list[str]:
    names = list(given or ["ok"])
    if isinstance(given, str) or not all(isinstance(name, str) and name for name in names):
        raise Unmappable("outcomes must be a list of names")
    if {"error", "in_doubt"} & set(names):
        raise Unmappable("the outcomes error and in_doubt are wf's own; raise an exception to fail")
    return list(dict.fromkeys(names))


def _is_object(mapper: Mapper, schema: Schema) -> bool:
    schema = mapper.resolve(schema)
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    if alternatives:
        return all(_is_object(mapper, each) for each in alternatives)
    return schema.get("type") == "object"


def _payload(mapper: Mapper, parameter: inspect.Parameter, annotation: Any) -> Shape | None:
    """Return the shape of an only parameter, if it stands for the whole input."""
    if parameter.kind not in (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD):
        return None
    bare = annotation.__origin__ if hasattr(annotation, "__metadata__") else annotation
    kind = typing.get_origin(bare) or bare
    if not (parameter.name == "payload" or is_record(kind) or hasattr(kind, "model_fields")):
        return None
    shape = mapper.shape(annotation)
    if shape.schema and not _is_object(mapper, shape.schema):
        return None
    return Shape({**mapper.resolve(shape.schema), "type": "object"}, shape.load)


def _output_schema(mapper: Mapper, annotation: Any) -> tuple[Schema, bool]:
    """Return the schema, and whether even an object is output under "result"."""
    kinds, may_be_empty = [], False
    for member in members(annotation):
        if (typing.get_origin(member) or member) is Outcome:
            carried = members((typing.get_args(member) or (Any,))[0])
            kinds += [kind for kind in carried if kind is not NoneType]
            may_be_empty |= NoneType in carried
        else:
            kinds.append(member)
    schemas = [mapper.shape(kind).schema for kind in kinds]
    if {} in schemas:
        return {"type": "object", "additionalProperties": True}, False
    wraps = not all(_is_object(mapper, schema) for schema in schemas)
    if wraps:
        result = {"result": _any_of(schemas)}
        schemas = [{"type": "object", "properties": result, "required": ["result"]}]
    output = _any_of(schemas + [_EMPTY] * may_be_empty)
    return {**mapper.resolve(output), "type": "object"}, wraps


def _any_of(schemas: list[Schema]) -> Schema:
    distinct = [schema for index, schema in enumerate(schemas) if schema not in schemas[:index]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
