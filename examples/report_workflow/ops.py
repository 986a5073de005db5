"""Three functions that turn meeting notes into a report."""

import re
from dataclasses import dataclass
from typing import Optional

from wf_authoring import node


@dataclass
class Notes:
    """Meeting notes.

    Attributes:
        text: Markdown with a title and the sections Summary, Action items, Risks and Follow-ups.
    """

    text: str


@dataclass
class ActionItem:
    owner: Optional[str]
    task: str
    due: Optional[str]


@dataclass
class Report:
    title: str
    summary: str
    action_items: list[ActionItem]
    risks: list[str]
    followups: list[str]


@dataclass
class Document:
    markdown: str


# A section's heading, with only its letters, in lower case.
SECTIONS = {
    "summary": "summary",
    "actionitems": "actions",
    "actions": "actions",
    "risks": "risks",
    "followups": "followups",
    "followup": "followups",
}
BULLET = re.compile(r"(?:(?:[-*+–]|\d+[.)])(?:\s+|$)|[•◦▪]\s*)(?:\[[ xX]\]\s*)?|\[[ xX]\]\s+")
HEADING = re.compile(r"#+\s+(.*?)(?: #+)?")
RULE = re.compile(r"[-=*_]{3,}")
OWNER = re.compile(r"([^\s:]+(?: [^\s:]+){0,2}): (.+)")
DUE = re.compile(r"(.+) \(due:? ([^()]+)\)\.?", re.IGNORECASE)


@node(idempotent=True)
def read_notes(payload: Notes) -> Notes:
    """Tidy meeting notes: one kind of line end and bullet, and no stray blanks."""
    lines = [" ".join(line.split()) for line in payload.text.lstrip("\ufeff").splitlines()]
    if not any(lines):
        raise ValueError("the notes are empty")
    tidy = ["- " + line[mark.end() :] if (mark := BULLET.match(line)) else line for line in lines]
    return Notes("\n".join(tidy).strip() + "\n")


@node(idempotent=True)
def extract_report(payload: Notes) -> Report:
    """Find the title, summary, action items, risks and follow-ups in meeting notes."""
    title, sections = split(read_notes(payload).text)
    if not any(sections.values()):
        raise ValueError("the notes have no Summary, Action items, Risks or Follow-ups")
    return Report(
        title=title or "Meeting notes",
        summary=" ".join(sections["summary"]),
        action_items=[action_item(text) for text in sections["actions"]],
        risks=sections["risks"],
        followups=sections["followups"],
    )


@node(idempotent=True)
def render_markdown_report(*, report: Report) -> Document:
    """Write a report as Markdown."""
    actions = [
        f"**{item.owner or 'Unassigned'}**: {item.task}"
        + (f" (due {item.due})" if item.due else "")
        for item in report.action_items
    ]
    parts = [f"# {report.title}", "## Summary", report.summary or "None."]
    lists = {"Action items": actions, "Risks": report.risks, "Follow-ups": report.followups}
    for heading, items in lists.items():
        parts += [f"## {heading}", "\n".join(f"- {item}" for item in items) or "None."]
    return Document("\n\n".join(parts) + "\n")


registry = [read_notes, extract_report, render_markdown_report]


def split(text: str) -> tuple[str, dict[str, list[str]]]:
    """Return the title, and the items of each section. Other sections are not reported."""
    title = ""
    sections: dict[str, list[str]] = {name: [] for name in SECTIONS.values()}
    items = sections["summary"]  # Text before the first section.
    first, in_bullet = True, False
    for line in text.splitlines():
        if not line or RULE.fullmatch(line) or line.strip() == "-":
            in_bullet = False
            continue
        heading = HEADING.fullmatch(line)
        section = SECTIONS.get(re.sub(r"[\W\d_]", "", line.lower()))
        if line.startswith("- "):
            items.append(line[2:])
        elif section:
            items = sections[section]
        elif first:
            title = heading[1] if heading else line
        elif heading:
            items = []
        elif in_bullet:
            items[-1] += " " + line
            continue
        else:
            items.append(line)
        first, in_bullet = False, line.startswith("- ")
    return title, sections


def action_item(text: str) -> ActionItem:
    """Read "Owner: task (due when)", where the owner and the due date may be missing."""
    owner = due = None
    if match := OWNER.fullmatch(text):
        owner, text = match[1].strip("*@"), match[2]
    if match := DUE.fullmatch(text):
        text, due = match[1], match[2]
    return ActionItem(owner, text, due)
