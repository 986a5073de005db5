from dataclasses import dataclass
from typing import NotRequired, Required, TypedDict

type Nested = int | list[Nested]


class Query(TypedDict, total=False):
    text: "Required[str]"
    limit: NotRequired[int | None]


@dataclass
class Box[T]:
    value: T


def total(value: Nested) -> Box[int]:
    return Box(value if isinstance(value, int) else sum(total(each).value for each in value))


def search(query: Query) -> str:
    return query["text"]


registry = [total, search]
