"""Decides what to order."""

import math
from dataclasses import dataclass

from wf_authoring import node


@dataclass
class Product:
    sku: str
    stock: int
    sold_per_day: float


@dataclass
class Shortfall:
    sku: str
    quantity: int


@node(idempotent=True)
def shortfalls(products: list[Product], days: int) -> list[Shortfall]:
    """Find how much more of each product it takes to last so many days."""
    found = [Shortfall(p.sku, math.ceil(p.sold_per_day * days) - p.stock) for p in products]
    return [shortfall for shortfall in found if shortfall.quantity > 0]


registry = [shortfalls]
