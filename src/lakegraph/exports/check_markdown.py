"""The answer of `check` as a comment on a pull request."""

import re
from collections.abc import Iterator, Sequence

from lakegraph.actions.check.places import Unread
from lakegraph.actions.check.verdicts import ChangeCheck, CheckedChange
from lakegraph.answers.basis import each_once

# GitHub refuses a comment of more than 65,536 characters.
LONGEST_COMMENT = 60_000
_LONGEST_TEXT = 400


def as_markdown(answer: ChangeCheck) -> str:
    most = 64
    while len(text := "\n".join(_lines(answer, most)) + "\n") > LONGEST_COMMENT and most:
        most //= 2
    return text


def place_of(each: CheckedChange | Unread) -> str:
    return ":".join(str(part) for part in (each.file, each.line) if part)


def _lines(answer: ChangeCheck, most: int) -> Iterator[str]:
    is_accepted = answer.passed and answer.verdict in ("breaks", "unknown")
    yield f"## lakegraph check: {answer.verdict}{', accepted' * is_accepted}"
    yield f"\n{answer.reason}"
    titles = {"breaks": "What breaks", "unknown": "What is not known"}
    for verdict, title in titles.items():
        changes = [each for each in answer.changes if each.blocks and each.verdict == verdict]
        yield from _section(f"### {title}", [_change(each, most) for each in changes], most)
    unread = [f"- {_code(place_of(each))} {_code(each.reason)}{_accepted(each)}" for each in answer.unread]
    yield from _section("### Unread", unread, most)
    grave = [each for each in answer.changes if each.verdict in titles]
    yield from _section("### Accepted", [_change(each, most) for each in grave if each.accepted], most)
    stakes: dict[str, dict[str, None]] = {}
    names = {each.ref: each.fqn or each.name for change in grave for each in change.affected}
    for person in (person for change in grave for person in change.people):
        stakes.setdefault(person.name, {}).update(dict.fromkeys(person.assets))
    people = [
        f"- {_code(name)}: {_some([names.get(ref, ref) for ref in assets], 3)}"
        for name, assets in stakes.items()
    ]
    yield from _section("### Who to tell", people, most)
    rest = [_change(each, most) for each in answer.changes if each.verdict not in titles]
    unseen = [str(gap) for gap in each_once(answer.gaps)]
    folded = {
        "Changes that break nothing": rest,
        "Limits of the scan": [f"- {_code(e)}" for e in unseen + answer.notes],
    }
    for title, items in folded.items():
        if items:
            yield from _section(f"<details><summary>{title} ({len(items):,})</summary>", items, most)
            yield "\n</details>"
    when = answer.basis.clock[:16].replace("T", " ")
    yield f"\nFrom the scan of {when} UTC, with a window of {answer.basis.window_days} days."


def _section(heading: str, items: Sequence[str], most: int) -> Iterator[str]:
    if items:
        yield from (f"\n{heading}\n", *items[:most])
        if items[most:]:
            yield f"- and {len(items) - most:,} more, which `--format json` lists"


def _change(change: CheckedChange, most: int) -> str:
    to = f" → {_code(change.to)}" if change.to else ""
    place = f" at {_code(place_of(change))}" if change.file else ""
    lines = [
        f"- **{change.kind}** {_code(change.target)}{to}{place}: {change.verdict}{_accepted(change)}",
        _code(change.reason),
    ]
    lines += [f"{title}: {_some(names, min(most, 10))}" for title, names in change.details().items()]
    return "\n  - ".join(lines)


def _accepted(each: CheckedChange | Unread) -> str:
    return f", accepted: {_code(each.accepted)}" if each.accepted else ""


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(map(_code, names[:most])) + f" and {len(names) - most:,} more" * bool(names[most:])


def _code(text: str) -> str:
    """In a code span nothing is a link, a tag or a mention."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_TEXT]) + "…" * bool(
        text[_LONGEST_TEXT:]
    )
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " * ("`" in text)
    return f"{fence}{space}{text}{space}{fence}" if text.strip() else ""
