"""Stand-ins for a shop's mail and its warehouse."""

from pathlib import Path

from wf_authoring import node

LOG = Path(".data/shop.txt")


def note(line: str) -> None:
    LOG.parent.mkdir(exist_ok=True)
    with LOG.open("a", encoding="utf-8") as log:
        print(line, file=log)


@node
def remind(order: int, customer: str) -> None:
    """Ask the customer to pay."""
    note(f"reminded {customer} of order {order}")


@node
def ship(order: int) -> None:
    """Send the goods."""
    note(f"shipped order {order}")


registry = [remind, ship]
