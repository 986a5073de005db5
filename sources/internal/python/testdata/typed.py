from __future__ import annotations

import datetime as dt
import decimal
import enum
import socket
import uuid
from dataclasses import dataclass, field
from typing import Annotated, Generic, Literal, NamedTuple, Optional, TypedDict, TypeVar, Union

from wf_authoring import Outcome, node

T = TypeVar("T")


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Folder:
    """A folder.

    Attributes:
        name: What it is called.
    """

    name: str
    children: list[Folder] = field(default_factory=list)
    link: Optional[Folder] = None


@dataclass
class Small:
    a: int


@dataclass
class Big:
    a: int
    b: int

    def __post_init__(self):
        if self.b < 0:
            raise ValueError("b is negative")


class Base(TypedDict):
    id: int


class Event(Base, total=False):
    on: dt.date


class Point(NamedTuple):
    x: float
    y: float = 0.0


@dataclass
class Page(Generic[T]):
    items: list[T]


@node(name="sum", idempotent=True)
def add(a: int, b: Annotated[int, "The other."] = 1) -> int:
    """Add two numbers.

    Args:
        a: The first,
            of two.

    Returns:
        Their sum.
    """
    return a + b


@node
def depth(folder: Folder) -> int:
    return 1 + max((depth(child) for child in folder.children), default=0)


def tree(name: str) -> Folder:
    """Make one.

    :param name: Of the root.
    """
    return Folder(name, [Folder("leaf")])


def event(payload: Event) -> Event:
    return {**payload, "on": payload["on"] + dt.timedelta(days=1)}


def reprs(
    f: float = 0.5,
    i: int = 0,
    colour: Colour = Colour.RED,
    mode: Literal["a", "b"] = "a",
    either: Union[Small, Big, None] = None,
    number: Union[float, int] = 0,
    when: Optional[dt.datetime] = None,
    pair: Optional[tuple[int, str]] = None,
    tags: Optional[frozenset[str]] = None,
    by_id: Optional[dict[int, Colour]] = None,
    money: Optional[decimal.Decimal] = None,
    point: Optional[Point] = None,
    show: str = "f",
) -> str:
    return repr(locals()[show])


def rich() -> dict:
    return {
        "set": {3, 10, 2},
        "id": uuid.UUID(int=1),
        "money": decimal.Decimal("0.10"),
        "wait": dt.timedelta(minutes=1),
        "point": Point(1.5),
        "colours": {Colour.RED: (Colour.BLUE,)},
    }


def page(payload: Page[Colour]) -> Page[str]:
    return Page([colour.name for colour in payload.items])


def maybe(found: bool) -> Optional[Small]:
    return Small(1) if found else None


def loose(x, /, **others: float):
    return x if not others else others


def nothing() -> None:
    pass


@node(outcomes=["found", "missing"], description="Look it up.")
async def find(key: str) -> Union[Small, Outcome[None]]:
    return Small(1) if key == "a" else Outcome(key)


def unmappable(connection: socket.socket) -> int:
    return 1


def misspelt(x: Nope) -> int:  # noqa: F821
    return 1


registry = [add, depth, tree, event, reprs, rich, page, maybe, loose, nothing, find]
registry += [unmappable, misspelt, node(name="sum")(tree)]
