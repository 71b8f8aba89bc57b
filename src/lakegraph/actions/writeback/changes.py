"""What a person asks for, by hand or by accepting an insight, checked against Unity Catalog's limits."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pyoxigraph import Store

from lakegraph.actions.writeback.known import target_of
from lakegraph.actions.writeback.statements import KEYWORDS, Field
from lakegraph.curation.decisions import find_insight
from lakegraph.curation.subjects import holder_of, one_asset, value_of
from lakegraph.insights.insight import Insight
from lakegraph.model.errors import BadInput
from lakegraph.model.vocab import Term

MOST_TAGS = 50
LONGEST_NAME = 255
LONGEST_COMMENT = 10_000
_NOT_IN_KEYS = re.compile(r"[.,\-=/:]")
# Databricks defines governed tags with these prefixes.
_GOVERNED = re.compile(r"^(class|system)\.")
_NO_TEXT = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class WantedChange:
    node: Term
    field: Field
    key: str | None
    value: str | None
    insight: Insight | None = None


def by_hand(
    store: Store,
    asset: str,
    owner: str | None = None,
    comment: str | None = None,
    tags: Mapping[str, str] | None = None,
    untag: Sequence[str] = (),
) -> list[WantedChange]:
    """An empty comment clears it."""
    node, tags = one_asset(store, asset), tags or {}
    if both := sorted({key.strip() for key in tags} & {key.strip() for key in untag}):
        raise BadInput(f"The tag {both[0][:60]!r} is both set and removed. Choose one.")
    if max(len(tags), len(untag)) > MOST_TAGS:
        raise BadInput(f"An object takes at most {MOST_TAGS} tags.")
    changes = [WantedChange(node, "tag", key.strip(), None) for key in untag]
    changes += [WantedChange(node, "tag", key.strip(), value.strip()) for key, value in tags.items()]
    if comment is not None:
        changes.append(WantedChange(node, "comment", None, comment.strip() or None))
    if owner is not None:
        changes.append(WantedChange(node, "owner", None, owner.strip()))
    if not changes:
        raise BadInput("Give an owner, a comment, or tags to set or remove.")
    return [_checked(store, change) for change in changes]


def from_insights(store: Store, references: Sequence[str]) -> list[WantedChange]:
    return [_checked(store, change) for reference in references for change in _accepted(store, reference)]


def _accepted(store: Store, reference: str) -> Iterator[WantedChange]:
    """The tags are those that the rules and the insights read."""
    insight = find_insight(store, reference)
    node = insight.subject
    if value_of(store, insight.iri, "isSetAside"):
        raise BadInput(f"The insight {reference} was rejected or replaced. Confirm it first.")
    if insight.kind == "description":
        yield WantedChange(node, "comment", None, insight.value, insight)
    elif insight.kind == "sensitivity":
        table, path = holder_of(node)
        # A field of a struct takes no tag, and the rule pii_untagged asks for one on the table.
        if len(path) == 1:
            yield WantedChange(node, "tag", "sensitive", insight.value, insight)
        yield WantedChange(table, "tag", "sensitive", "true", insight)
    elif insight.kind == "domain":
        yield WantedChange(node, "tag", "domain", insight.value, insight)
        if subdomain := value_of(store, insight.iri, "subdomain"):
            yield WantedChange(node, "tag", "subdomain", subdomain, insight)
    elif insight.kind == "tier" and insight.value != "system":
        yield WantedChange(node, "tag", "layer", insight.value, insight)
    else:
        raise BadInput(
            "Only a description, a sensitive column, a domain, or a tier of bronze, silver or gold can be "
            f"written back, and {reference} is none of these."
        )


def _checked(store: Store, change: WantedChange) -> WantedChange:
    holder, path = holder_of(change.node)
    name = value_of(store, change.node, "fqn") or value_of(store, change.node, "name")
    if target_of(store, change.node).kind not in KEYWORDS or len(path) > 1:
        raise BadInput(f"{name} is no catalog, schema, table, view, volume or top-level column.")
    if value_of(store, holder, "stub"):
        raise BadInput(f"{name} is only mentioned by other assets, and was not read. Scan it first.")
    key, value = change.key or "", change.value or ""
    if _NO_TEXT.search(key + value):
        raise BadInput("The text holds a NUL or a byte that is not Unicode. Type it again.")
    if change.field == "comment" and len(value) > LONGEST_COMMENT:
        raise BadInput(f"The comment has {len(value):,} characters; the limit is {LONGEST_COMMENT:,}.")
    if change.field == "owner" and path:
        raise BadInput(f"{name} is a column, which has no owner. Name its table.")
    if change.field == "owner" and not (0 < len(value) <= LONGEST_NAME and value.isprintable()):
        raise BadInput("An owner is a user's e-mail address, a group's name or a service principal's id.")
    if change.field == "tag" and not (0 < len(key) <= LONGEST_NAME and len(value) <= LONGEST_NAME):
        raise BadInput(f"A tag's key has 1 to {LONGEST_NAME} characters, and its value up to {LONGEST_NAME}.")
    if change.value is not None and _NOT_IN_KEYS.search(_GOVERNED.sub("", key)):
        raise BadInput(f"Databricks takes none of . , - = / : in a tag's key, and so not {key!r}. Use _.")
    return change
