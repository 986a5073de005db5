"""Stand-ins for a news feed and a chat channel."""

import json
from dataclasses import dataclass
from pathlib import Path

from wf_authoring import node

CHANNEL = Path(".data/channel.txt")


@dataclass
class Item:
    id: str
    title: str


@node(idempotent=True)
def fetch(path: Path) -> list[Item]:
    """Read the items of a feed."""
    return [Item(item["id"], item["title"]) for item in json.loads(path.read_bytes())]


@node
def announce(text: str) -> None:
    """Post a line to the channel."""
    CHANNEL.parent.mkdir(exist_ok=True)
    with CHANNEL.open("a", encoding="utf-8") as channel:
        print(text, file=channel)


registry = [fetch, announce]
