"""Turn typed Python functions into wf capabilities.

from wf_authoring import node

@node(idempotent=True)
def add(a: int, b: int) -> int:
    return a + b

registry = [add]
"""

from __future__ import annotations

import contextvars
import functools
import os
import pathlib
import re
import tempfile
from collections.abc import Callable, Sequence
from typing import IO, Any, Generic, TypeVar, overload

__all__ = ["File", "Outcome", "node"]

_F = TypeVar("_F", bound=Callable[..., Any])
_T_co = TypeVar("_T_co", covariant=True)


class Outcome(Generic[_T_co]):
    """A result that takes one of the node's declared outcomes. Without output, it outputs {}."""

    @overload
    def __init__(self: Outcome[None], name: str) -> None: ...
    @overload
    def __init__(self, name: str, output: _T_co) -> None: ...
    def __init__(self, name: str, output: Any = None) -> None:
        self.name = name
        self.output: _T_co = output

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcome) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Outcome({self.name!r}, {self.output!r})"


# Where File.new puts its files during a call. Outside wf, that is the system's temporary directory.
_directory: contextvars.ContextVar[str | None] = contextvars.ContextVar("directory", default=None)


class File:
    """A file as a parameter or in a result. A parameter is a copy, which lasts as long as the call.

    Args:
        path: Where the content is. wf stores a result's content, and leaves your own file alone.
        name: What people see. Default: the end of the path. Never use a parameter's as a path.
        content_type: Default: that of the name's extension.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, name: str | None = None, content_type: str = ""
    ) -> None:
        self.path = pathlib.Path(path)
        self.name = name or self.path.name
        self.content_type = content_type

    @classmethod
    def new(cls, name: str, *, content_type: str = "") -> File:
        """Make an empty file to write and return. wf deletes its path after the call."""
        directory = _directory.get()
        if directory:
            os.makedirs(directory, mode=0o700, exist_ok=True)
        extension = re.search(r"\.[A-Za-z0-9]{1,10}\Z", name)
        descriptor, path = tempfile.mkstemp(suffix=extension[0] if extension else "", dir=directory)
        os.close(descriptor)
        return cls(path, name=name, content_type=content_type)

    @property
    def size(self) -> int:
        """The number of bytes."""
        return self.path.stat().st_size

    def open(self, mode: str = "rb", **options: Any) -> IO[Any]:
        """Open it as the built-in open does, but for bytes by default, and for text in UTF-8."""
        if "b" not in mode:
            options.setdefault("encoding", "utf-8")
        return self.path.open(mode, **options)

    def __repr__(self) -> str:
        return f"File({str(self.path)!r}, name={self.name!r})"


class _Node:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self._wf_options = options
        self._function = function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)


@overload
def node(function: _F, /) -> _F: ...
@overload
def node(
    *,
    name: str | None = None,
    description: str | None = None,
    idempotent: bool = False,
    outcomes: Sequence[str] = (),
) -> Callable[[_F], _F]: ...
def node(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    idempotent: bool = False,
    outcomes: Sequence[str] = (),
) -> Any:
    """Describe a function as a node. It can still be called as before.

    Args:
        name: The capability's name. Default: the function's.
        description: Default: the docstring.
        idempotent: Whether calling it twice does no harm, so that wf may repeat a lost call.
        outcomes: The names that it may return in an Outcome. A plain result takes the first.
    """
    options = dict(name=name, description=description, idempotent=idempotent, outcomes=outcomes)

    def decorate(target: Any) -> _Node:
        if not callable(target):
            raise TypeError(f"node takes keyword arguments, as in @node(name={target!r})")
        return _Node(target, options)

    return decorate if function is None else decorate(function)
