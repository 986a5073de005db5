"""Functions that take and return files."""

from dataclasses import dataclass
from typing import Any, Optional

from wf_authoring import File


@dataclass
class Batch:
    parts: list[File]
    cover: Optional[File] = None


def describe(batch: Batch) -> list[list[Any]]:
    return [[f.name, f.content_type, f.size, f.path.name, f.path.read_text()] for f in batch.parts]


def where(file: File) -> str:
    return str(file.path)


async def shout(file: File) -> Batch:
    loud = File.new("../loud.csv")
    with file.open("r") as source, loud.open("w") as target:
        target.write(source.read().upper())
    return Batch([loud, file])


def scribble(file: File) -> None:
    file.path.write_text("changed")


def own(path: str) -> File:
    return File(path, content_type="text/x-own")


def pass_on(value: Any) -> Any:
    return value


registry = [describe, where, shout, scribble, own, pass_on]
