"""A stand-in for a cloud provider. Each server is a file in .data."""

import json
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from wf_authoring import node

SERVERS = Path(".data")
POLLS_TO_BOOT = 3


def file_of(name: str) -> Path:
    return SERVERS / f"{quote(name, safe='')}.json"


@node
def create_server(name: str, image: Literal["good", "broken", "stuck"]) -> None:
    """Begin to create a server. The image decides how that ends."""
    SERVERS.mkdir(exist_ok=True)
    with file_of(name).open("x") as file:
        json.dump({"name": name, "image": image, "polls": 0}, file)


@node(idempotent=True)
def server_status(name: str) -> Literal["booting", "ready", "crashed"]:
    """Say how far a server has come."""
    with file_of(name).open("r+") as file:
        server = json.load(file)
        server["polls"] += 1
        file.seek(0)
        json.dump(server, file)
    if server["polls"] < POLLS_TO_BOOT or server["image"] == "stuck":
        return "booting"
    return "ready" if server["image"] == "good" else "crashed"


@node(idempotent=True)
def delete_server(name: str) -> None:
    """Delete a server, if it exists."""
    file_of(name).unlink(missing_ok=True)


registry = [create_server, server_status, delete_server]
