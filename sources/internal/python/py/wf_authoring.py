"""Turn typed Python functions into wf capabilities.

from wf_authoring import node

@node(idempotent=True)
def add(a: int, b: int) -> int:
    return a + b

registry = [add]
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar, overload

__all__ = ["Outcome", "node"]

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
