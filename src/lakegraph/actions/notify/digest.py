"""One message for one address."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from lakegraph.actions.notify.news import News

_MOST_LINES = 10
_LONGEST_LINE = 1_000
_HEADINGS = {
    "failed": "Failed scans",
    "breaking": "Breaking changes",
    "access": "Wider access to sensitive data",
    "violations": "New violations",
    "spend": "Unusual spend",
    "coverage": "Lost coverage",
    "retirement": "Retirement",
}
# Where a chat service would begin a mention, a tag or a link with a label. An e-mail address stays whole.
_MARKUP = re.compile(r"<|(?<!\w)@|@(?=everyone|here|channel|all\b)|\](?=[(\[:])", re.IGNORECASE)


class Section(BaseModel):
    # What no command would tell its reader again is never cut or crowded out.
    notices: list[str] = []
    lines: list[str] = []
    more: int = 0


class Digest(BaseModel):
    """What an address has yet to be told. It is stored until it is delivered."""

    sections: dict[str, Section] = {}
    # The scan that the earliest of its changes are counted from.
    since: str | None = None
    # The ids of what was put into this digest or an earlier one.
    told: list[str] = []

    def add(self, news: Sequence[News], since: str | None) -> None:
        """The newest comes first, so that what is waiting cannot crowd it out."""
        fresh = [each for each in news if each.id not in self.told]
        self.told = [*self.told, *(each.id for each in fresh if each.id)]
        for event in {each.event for each in fresh}:
            section = self.sections.setdefault(event, Section())
            own = [each for each in fresh if each.event == event]
            section.notices += [as_text(each.text) for each in own if each.is_notice]
            texts = [_short(as_text(each.text)) for each in own if not each.is_notice]
            lines = list(dict.fromkeys([*texts, *section.lines]))
            section.lines = lines[:_MOST_LINES]
            section.more += len(lines) - len(section.lines)
            self.since = self.since or since

    def title(self) -> str:
        return "lakegraph: " + ", ".join(_HEADINGS[event].lower() for event in self._events())

    def body(self, workspace: str) -> str:
        parts = [f"Workspace: {as_text(workspace)}"]
        for event in self._events():
            section = self.sections[event]
            lines = [*section.notices, *section.lines, *[f"and {section.more:,} more"] * bool(section.more)]
            parts.append("\n".join([_HEADINGS[event], *(f"- {line}" for line in lines)]))
        commands = ["lakegraph retire status"] * ("retirement" in self.sections)
        commands += ["lakegraph validate --rule spend_spike"] * ("spend" in self.sections)
        if self.since and self.sections.keys() - {"retirement", "failed", "spend"}:
            commands.insert(0, f"lakegraph diff {self.since}")
        return "\n\n".join(parts + [f"In full: {'; '.join(commands)}"] * bool(commands))

    def _events(self) -> list[str]:
        return [event for event in _HEADINGS if event in self.sections]


def as_text(text: str) -> str:
    """One line that mentions nobody. apprise escapes it for each service, but passes mentions on."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return _MARKUP.sub("\\g<0>\N{ZERO WIDTH SPACE}", line)


def _short(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
