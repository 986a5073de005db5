"""A stand-in for a warehouse, a payment provider and a carrier. They write to .data/ledger.txt."""

from pathlib import Path

from wf_authoring import node

DATA = Path(".data")


def record(line: str) -> None:
    DATA.mkdir(exist_ok=True)
    with (DATA / "ledger.txt").open("a") as ledger:
        print(line, file=ledger)


@node
def reserve(order: str, sku: str) -> str:
    """Set one item aside, and give the reservation's id."""
    record(f"reserved {sku} for {order}")
    return f"{order}/{sku}"


@node
def release(reservation: str) -> None:
    """Put a reserved item back on its shelf."""
    record(f"released {reservation}")


@node
def charge(order: str, cents: int) -> str:
    """Take a payment, and give its id."""
    record(f"charged {cents} for {order}")
    return f"pay-{order}"


@node
def refund(payment: str) -> None:
    """Give a payment back."""
    record(f"refunded {payment}")


@node
def ship(order: str) -> str:
    """Ship an order, and give its tracking number. It fails while .data/strike exists."""
    if (DATA / "strike").exists():
        raise RuntimeError("the carrier is on strike")
    record(f"shipped {order}")
    return f"track-{order}"


registry = [reserve, release, charge, refund, ship]
