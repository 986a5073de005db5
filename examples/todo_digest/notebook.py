"""Read a folder of Markdown notes."""

from pathlib import Path

from wf_authoring import node


@node(idempotent=True)
def list_notes(folder: Path) -> list[str]:
    """List the Markdown files in a folder and below it."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder")
    return sorted(path.as_posix() for path in folder.rglob("*.md") if path.is_file())


@node(idempotent=True)
def read_lines(path: Path) -> list[str]:
    """Read a text file as lines."""
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()


registry = [list_notes, read_lines]
