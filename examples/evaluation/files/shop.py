"""A small business's back office. Every effect is appended to effects.log."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wf_authoring import node

HERE = Path(__file__).parent


def effect(*words: object) -> None:
    with (HERE / "effects.log").open("a", encoding="utf-8") as log:
        log.write(" ".join(str(word) for word in words) + "\n")


@dataclass
class Customer:
    name: str
    plan: Literal["free", "pro"]


@dataclass
class Ticket:
    id: str
    subject: str
    priority: Literal["low", "normal", "urgent"]
    customer: Customer


@dataclass
class Product:
    sku: str
    stock: int
    reorder_level: int


@dataclass
class Products:
    products: list[Product]


@dataclass
class Order:
    id: str
    email: str
    total: float


@dataclass
class Receipt:
    reference: str


TICKETS = [
    Ticket("T-1", "Site is down", "urgent", Customer("Acme", "free")),
    Ticket("T-2", "How do I export?", "normal", Customer("Globex", "free")),
    Ticket("T-3", "Wrong invoice", "low", Customer("Initech", "pro")),
]
WAREHOUSES = {
    "north": [Product("bolt", 2, 10), Product("nut", 50, 10), Product("gear", 0, 4)],
    "south": [Product("cog", 5, 5), Product("belt", 1, 3), Product("pin", 7, 8)],
    "east": [Product("rod", 9, 1)],
}
ORDERS = [
    Order("A-1", "one@example.org", 250.5),
    Order("A-2", "two@example.org", 100),
    Order("A-3", "three@example.org", 900),
]


@node(idempotent=True)
def get_ticket(ticket_id: str) -> Ticket:
    """Read a support ticket."""
    return {ticket.id: ticket for ticket in TICKETS}[ticket_id]


@node()
def page_oncall(ticket_id: str, message: str) -> Receipt:
    """Wake the engineer on call."""
    effect("page", ticket_id, message)
    return Receipt("page-" + ticket_id)


@node()
def auto_reply(ticket_id: str) -> Receipt:
    """Answer a ticket with a link to the help pages."""
    effect("reply", ticket_id)
    return Receipt("reply-" + ticket_id)


@node()
def assign_ticket(ticket_id: str, queue: Literal["support", "sales"]) -> Receipt:
    """Put a ticket in a team's queue."""
    effect("assign", ticket_id, queue)
    return Receipt("assign-" + ticket_id)


@node(idempotent=True)
def list_products(warehouse: str) -> Products:
    """List a warehouse's products with their stock."""
    return Products(WAREHOUSES[warehouse])


@node()
def order_stock(sku: str, quantity: int) -> Receipt:
    """Order units of a product from its supplier."""
    effect("order", sku, quantity)
    return Receipt("po-" + sku)


@node(idempotent=True)
def get_order(order_id: str) -> Order:
    """Read a customer's order."""
    return {order.id: order for order in ORDERS}[order_id]


@node()
def refund_order(order_id: str, amount: float) -> Receipt:
    """Pay money back to a customer."""
    effect("refund", order_id, f"{amount:.2f}")
    return Receipt("refund-" + order_id)


@node()
def send_email(to: str, text: str) -> Receipt:
    """Send an email."""
    effect("email", to)
    return Receipt(f"mail-{len(text)}")


@node()
def book_flight(city: str) -> Receipt:
    """Book a flight. The airline is often busy and refuses; nothing is booked then."""
    busy = HERE / f"busy-{city}"
    if not busy.exists():
        busy.touch()
        raise RuntimeError("the airline is busy; try again")
    effect("flight", city)
    return Receipt("FL-" + city)


@node()
def book_hotel(city: str) -> Receipt:
    """Book a hotel room. It fails if the city is full."""
    if city in ("Oslo", "Lima"):
        raise RuntimeError(f"no rooms in {city}")
    effect("hotel", city)
    return Receipt("HO-" + city)


@node()
def cancel_flight(reference: str) -> Receipt:
    """Cancel a flight by its booking reference."""
    effect("cancel", reference)
    return Receipt(reference)


registry = [
    get_ticket,
    page_oncall,
    auto_reply,
    assign_ticket,
    list_products,
    order_stock,
    get_order,
    refund_order,
    send_email,
    book_flight,
    book_hotel,
    cancel_flight,
]
