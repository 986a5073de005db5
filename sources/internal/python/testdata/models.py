import datetime as dt
from dataclasses import dataclass
from typing import Annotated, Any, Optional

from pydantic import BaseModel, Field, computed_field, field_validator


class Line(BaseModel):
    unit_price: float = Field(alias="unitPrice", gt=0)
    parts: list["Line"] = []


class Order(BaseModel):
    id: int
    on: dt.date
    lines: list[Line]

    @field_validator("id")
    @classmethod
    def not_thirteen(cls, value):
        if value == 13:
            raise ValueError("unlucky")
        return value

    @computed_field
    @property
    def total(self) -> float:
        return sum(line.unit_price for line in self.lines)


class Reading(BaseModel):
    typed: float = 0
    untyped: Any = None


@dataclass
class Wrapper:
    line: Optional[Line]


def echo(order: Order) -> Order:
    return order


def wrap(count: Annotated[int, Field(ge=1)], line: Line) -> list[Wrapper]:
    return [Wrapper(line)] * count


def nan(key: str) -> Reading:
    return Reading(**{key: float("nan")})


registry = [echo, wrap, nan]
