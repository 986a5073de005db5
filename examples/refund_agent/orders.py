"""A stand-in for a shop. It notes refunds in .data."""

from dataclasses import dataclass
from pathlib import Path

from wf_authoring import node

ORDERS = {("ada", 1042): ("teapot", 3900), ("grace", 1043): ("kettle", 5400)}
REFUNDS = Path(".data")


@dataclass
class Order:
    item: str
    cents: int
    refunded: bool


@node(idempotent=True)
def get_order(customer: str, order: int) -> Order:
    """Look up an order by its number."""
    if (customer, order) not in ORDERS:
        raise LookupError(f"this customer has no order {order}")
    item, cents = ORDERS[customer, order]
    return Order(item, cents, refunded=(REFUNDS / str(order)).exists())


@node
def refund(customer: str, order: int, reason: str) -> Order:
    """Pay back the whole price of an order."""
    if get_order(customer, order).refunded:
        raise ValueError(f"order {order} is already refunded")
    REFUNDS.mkdir(exist_ok=True)
    (REFUNDS / str(order)).write_text(f"{reason}\n", encoding="utf-8")
    return get_order(customer, order)


registry = [get_order, refund]
