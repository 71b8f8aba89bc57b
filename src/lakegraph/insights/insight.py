"""One suggestion. All kinds have this form, so that any of them can be confirmed or rejected."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from lakegraph.model.iris import hashed
from lakegraph.model.vocab import LG, TYPE, Term, Triple, literal, text

Kind = Literal["domain", "sensitivity", "description", "redundancy", "key", "tier", "product"]

CLASSES: dict[Kind, Term] = {
    "domain": LG.DomainInsight,
    "sensitivity": LG.SensitivityInsight,
    "description": LG.DescriptionInsight,
    "redundancy": LG.RedundancyInsight,
    "key": LG.KeyInsight,
    "tier": LG.TierInsight,
    "product": LG.ProductInsight,
}


@dataclass(frozen=True, slots=True)
class Insight:
    kind: Kind
    # A column for `sensitivity` and `key`, else a table; for `product`, the product's main table.
    subject: Term
    # The domain, category, description, recommendation, tier or product name; empty for a key.
    value: str
    confidence: float
    method: str
    reason: str
    # The column that a key refers to, or the table that makes the subject redundant.
    target: Term | None = None
    # Further statements about the insight, as (predicate, object).
    details: tuple[tuple[Term, Term], ...] = ()

    @property
    def iri(self) -> Term:
        """The same in each scan that suggests the same, however sure it is and for whatever reason."""
        return hashed("insight", self.kind, self.subject, self.value, self.target or "")

    def triples(self) -> Iterator[Triple]:
        node = self.iri
        yield node, TYPE, CLASSES[self.kind]
        yield node, LG.isAbout, self.subject
        if self.value:
            yield node, LG.suggests, text(self.value)
        if self.target:
            yield node, LG.pointsTo, self.target
        yield node, LG.confidence, literal(round(float(self.confidence), 2))
        yield node, LG.method, text(self.method)
        yield node, LG.reason, text(self.reason)
        for predicate, value in self.details:
            yield node, predicate, value
