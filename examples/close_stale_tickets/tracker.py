"""A stand-in for an issue tracker. It reads tickets.json, and notes closed tickets in .data."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from wf_authoring import node

PAGE_SIZE = 3
CLOSED = Path(".data")


@dataclass
class Ticket:
    id: int
    team: str
    title: str
    idle_days: int
    locked: bool = False


@dataclass
class Page:
    tickets: list[Ticket]
    next_cursor: Optional[int]


def open_tickets() -> list[Ticket]:
    tickets = [Ticket(**fields) for fields in json.loads(Path("tickets.json").read_bytes())]
    return [ticket for ticket in tickets if not (CLOSED / str(ticket.id)).exists()]


@node(idempotent=True)
def list_tickets(cursor: int = 0) -> Page:
    """List one page of the open tickets."""
    tickets, end = open_tickets(), cursor + PAGE_SIZE
    return Page(tickets[cursor:end], end if end < len(tickets) else None)


@node(idempotent=True)
def close_ticket(id: int) -> None:
    """Close a ticket, unless it is locked."""
    if any(ticket.id == id and ticket.locked for ticket in open_tickets()):
        raise PermissionError(f"ticket {id} is locked")
    CLOSED.mkdir(exist_ok=True)
    (CLOSED / str(id)).touch()


registry = [list_tickets, close_ticket]
