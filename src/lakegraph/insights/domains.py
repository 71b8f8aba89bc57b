"""The business domain of each table: by a tag, by its own words, or else by the tables around it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory, ScannedTable
from lakegraph.insights.links import Links
from lakegraph.insights.words import Lexicon
from lakegraph.insights.words_schemes import Concept
from lakegraph.model.phrases import listed, sentence
from lakegraph.model.vocab import LG, Term, text

_DOMAIN_TAGS = ("domain", "data_domain", "business_domain", "subject_area")
_SUBDOMAIN_TAGS = ("subdomain", "sub_domain")
_VAGUE = "name, though that has other meanings"
# For each place: what one word there weighs, and the most that the place gives one domain.
_WEIGHTS = {
    "name": (3.0, 4.5),
    _VAGUE: (1.5, 1.5),
    "schema": (3.5, 3.5),
    "catalog": (2.0, 2.0),
    "comment": (1.0, 2.0),
    "schema's comment": (0.5, 1.0),
    "columns": (0.7, 2.8),
}
_ENOUGH = 2.0
_NEIGHBOURS_WEIGHT = 1.0
_MAJORITY = 0.6
_CONFIDENCE_BY_HOP = (0.55, 0.5, 0.45)
# Tables of every domain use this one.
_REFERENCE = "Reference data"
_KEY_ENDINGS = {"id", "key", "sk", "fk"}

# A domain and a subdomain, which may be empty.
Topic = tuple[str, str]


class Taxonomy:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._scheme = lexicon.scheme("domains")
        self.topics = {concept: self._topic(concept) for concept in self._scheme.concepts.values()}
        self.vague_words = lexicon.scheme("vagueWords").words
        self.mentions = cache(self._mentions)
        self.column_mentions = cache(self._column_mentions)

    def _topic(self, concept: Concept) -> Topic:
        above = [concept]
        while (parent := self._scheme.concepts.get(above[-1].broader)) and parent not in above:
            above.append(parent)
        return above[-1].label, above[-2].label if len(above) > 1 else ""

    def _mentions(self, name: str) -> tuple[tuple[str, Topic], ...]:
        words = self._lexicon.tokens(name)
        return tuple(
            (" ".join(words[m.start : m.end]), self.topics[m.concept]) for m in self._scheme.find(words)
        )

    def _column_mentions(self, name: str) -> tuple[tuple[str, Topic], ...]:
        """Tables of every domain have a `customer_id`, a country and a currency."""
        if _KEY_ENDINGS.intersection(self._lexicon.tokens(name)[-1:]):
            return ()
        return tuple(mention for mention in self.mentions(name) if mention[1][0] != _REFERENCE)

    def spelling_of(self, tagged: str) -> str:
        """The taxonomy's spelling of a domain. One that it lacks stays as the tag has it."""
        topics = (self.topics[c] for c in self._scheme.phrases.get(self._lexicon.tokens(tagged), ()))
        return next((domain for domain, subdomain in topics if not subdomain), tagged.strip())


@dataclass(slots=True)
class _DomainEvidence:
    """What one table's words say for one domain."""

    words: dict[str, list[str]] = field(default_factory=dict)
    subdomains: dict[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return sum(min(len(w) * _WEIGHTS[place][0], _WEIGHTS[place][1]) for place, w in self.words.items())

    @property
    def reason(self) -> str:
        quoted = {place: listed([f'"{word}"' for word in words]) for place, words in self.words.items()}
        return "It has " + "; ".join(f"{words} in its {place}" for place, words in quoted.items()) + "."

    @property
    def subdomain(self) -> str:
        best = max(self.subdomains, key=self.subdomains.__getitem__, default="")
        return best if best and self.subdomains[best] > 1 else ""


def domain_insight(table: ScannedTable, topic: Topic, confidence: float, method: str, reason: str) -> Insight:
    tagged = table.tag(*_SUBDOMAIN_TAGS)
    subdomain = tagged.value if tagged else topic[1]
    details = ((LG.subdomain, text(subdomain)),) if subdomain else ()
    return Insight("domain", table.iri, topic[0], confidence, method, reason, details=details)


def domains(inventory: Inventory, lexicon: Lexicon, links: Links) -> list[Insight]:
    taxonomy = Taxonomy(lexicon)
    tables = inventory.tables.values()
    evidence = {table.iri: _evidence(table, inventory, taxonomy) for table in tables}
    scores = {iri: {domain: e.score for domain, e in said.items()} for iri, said in evidence.items()}
    tags = {table.iri: tag for table in tables if (tag := table.tag(*_DOMAIN_TAGS))}
    leaning = {iri: max(said, key=said.__getitem__) for iri, said in scores.items() if said}
    leaning |= {iri: taxonomy.spelling_of(tag.value) for iri, tag in tags.items()}
    found: dict[Term, Insight] = {}

    def suggest(table: ScannedTable, domain: str, confidence: float, method: str, reason: str) -> None:
        subdomain = evidence[table.iri].get(domain, _DomainEvidence()).subdomain
        found[table.iri] = domain_insight(table, (domain, subdomain), confidence, method, reason)

    for table in tables:
        if tag := tags.get(table.iri):
            suggest(table, leaning[table.iri], 1.0, "tag", f"It is tagged {tag.key} = {tag.value}.")
        elif strong := {domain: score for domain, score in scores[table.iri].items() if score >= _ENOUGH}:
            around = [leaning[other.iri] for other in links.neighbours(table) if other.iri in leaning]
            for domain in strong:
                strong[domain] += _NEIGHBOURS_WEIGHT * around.count(domain) / max(len(around), 1)
            best, *others = sorted(strong, key=lambda domain: -strong[domain])
            lead = strong[best] - (strong[others[0]] if others else 0)
            reason = evidence[table.iri][best].reason
            if others and lead < 1:
                reason += f" {others[0]} is nearly as likely."
            suggest(table, best, min(0.9, 0.45 + 0.07 * lead), "words", reason)
    for confidence in _CONFIDENCE_BY_HOP:
        for table, domain, reason in list(_by_lineage(inventory, links, found)):
            suggest(table, domain, confidence, "lineage", reason)
        for table, domain, reason in list(_by_parents(inventory, links, found)):
            suggest(table, domain, confidence - 0.05, "keys", reason)
    for table, domain, reason in list(_by_schema(inventory, found)):
        suggest(table, domain, 0.4, "schema", reason)
    return [found[iri] for iri in inventory.tables if iri in found]


def _evidence(table: ScannedTable, inventory: Inventory, taxonomy: Taxonomy) -> dict[str, _DomainEvidence]:
    in_name = taxonomy.mentions(table.name)
    mentions = {
        "name": [mention for mention in in_name if mention[0] not in taxonomy.vague_words],
        _VAGUE: [mention for mention in in_name if mention[0] in taxonomy.vague_words],
        "schema": taxonomy.mentions(table.schema),
        "catalog": taxonomy.mentions(table.catalog),
        "comment": taxonomy.mentions(table.comment[:300]),
        "schema's comment": taxonomy.mentions(
            inventory.schema_comments.get((table.catalog, table.schema), "")
        ),
        "columns": [mention for column in table.columns for mention in taxonomy.column_mentions(column.name)],
    }
    said: dict[str, _DomainEvidence] = defaultdict(_DomainEvidence)
    for place, found in mentions.items():
        for word, (domain, subdomain) in dict.fromkeys(found):
            evidence = said[domain]
            evidence.words.setdefault(place, []).append(word)
            if subdomain:
                # The table's own name is the more precise.
                weight = _WEIGHTS[place][0] * (2 if place in ("name", _VAGUE) else 1)
                evidence.subdomains[subdomain] = evidence.subdomains.get(subdomain, 0) + weight
    return said


def _by_lineage(
    inventory: Inventory, links: Links, found: dict[Term, Insight]
) -> Iterator[tuple[ScannedTable, str, str]]:
    for table in inventory.tables.values():
        around = () if table.iri in found else links.lineage(table)
        if known := [t for t in around if t.iri in found and found[t.iri].value != _REFERENCE]:
            [(domain, count)] = Counter(found[other.iri].value for other in known).most_common(1)
            if count >= _MAJORITY * len(known):
                names = [other.fqn for other in known if found[other.iri].value == domain]
                yield table, domain, sentence([f"lineage links it to {listed(names)}, of that domain"])


def _by_parents(
    inventory: Inventory, links: Links, found: dict[Term, Insight]
) -> Iterator[tuple[ScannedTable, str, str]]:
    for table in inventory.tables.values():
        if table.iri not in found:
            parents = links.parents[table.iri]
            known = [p for p in parents if p.iri in found and found[p.iri].value != _REFERENCE]
            if len({found[p.iri].value for p in known}) == 1 and 2 * len(known) >= len(parents):
                reason = f"It refers to {listed([parent.fqn for parent in known])}, of that domain."
                yield table, found[known[0].iri].value, reason


def _by_schema(inventory: Inventory, found: dict[Term, Insight]) -> Iterator[tuple[ScannedTable, str, str]]:
    schemas = defaultdict(list)
    for table in inventory.tables.values():
        schemas[table.catalog, table.schema].append(table)
    for tables in schemas.values():
        # Only a table's own evidence votes, or one guess would breed the next.
        insights = (found[table.iri] for table in tables if table.iri in found)
        known = Counter(insight.value for insight in insights if insight.method in ("tag", "words"))
        for domain, count in known.most_common(1):
            if count >= max(3, _MAJORITY * known.total(), len(tables) / 3):
                reason = f"{count:,} of the {len(tables):,} tables in its schema are of that domain."
                yield from ((table, domain, reason) for table in tables if table.iri not in found)
