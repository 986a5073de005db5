"""The files of one call. They pass through a directory that wf deletes after it: see scratch.go."""

from __future__ import annotations

import contextvars
import os
import uuid
from typing import Any

import wf_authoring
from wf_authoring import File


class Scratch:
    def __init__(self, setup: dict[str, Any]) -> None:
        self._directory: str = setup["dir"]
        self._inputs: dict[str, dict[str, str]] = setup["inputs"] or {}
        # The files of the result, by the string that stands for each until wf has stored it.
        self.results: dict[str, dict[str, str]] = {}

    def enter(self) -> None:
        """Make this the scratch of the current thread, and of the tasks that it starts."""
        current.set(self)
        wf_authoring._directory.set(self._directory)

    def load(self, value: Any) -> File | None:
        """Return the copy of the stored file that a JSON value refers to, if it does."""
        local = self._inputs.get(str(value.get("id"))) if isinstance(value, dict) else None
        if local is None:
            return None
        return File(local["path"], name=local["name"], content_type=local["content_type"])

    def add_result(self, file: File) -> str:
        """Return the string that stands for the file in the output."""
        placeholder = uuid.uuid4().hex
        self.results[placeholder] = {
            "path": os.path.abspath(file.path),
            "name": str(file.name),
            "content_type": str(file.content_type),
        }
        return placeholder


current: contextvars.ContextVar[Scratch | None] = contextvars.ContextVar("scratch", default=None)
