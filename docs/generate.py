"""Rewrite the reference tables of rules.md and vocabulary.md from the shapes and the ontology."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rdflib import OWL, RDF, RDFS, SH, SKOS, BNode, Graph, URIRef
from rdflib.term import Node

from lakegraph.model.knowledge import SHAPES_DIR
from lakegraph.model.ontology import ontology_files
from lakegraph.model.vocab import PREFIXES
from lakegraph.rules.graphs import LG
from lakegraph.rules.literals import BOUNDS
from lakegraph.rules.rulebook import Rule, rules_in
from lakegraph.rules.shape_files import read_shapes
from lakegraph.rules.wording import local_name, spell_path

DOCS = Path(__file__).parent
MARKER = "<!-- The rest of this page is written by `python docs/generate.py`. -->"
_TARGETS = (SH.targetClass, SH.targetSubjectsOf)
_DOMAIN, _RANGE = (URIRef(PREFIXES["schema"] + name) for name in ("domainIncludes", "rangeIncludes"))


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (columns, ["---"] * len(columns), *rows)
    ]
    return f"\n## {title}\n\n" + "\n".join(lines) + "\n"


def _rule_section(rule: Rule, shapes: Graph) -> str:
    within = shapes.cbd(rule.node)
    thresholds = sorted(
        f"`{name}` = {value}"
        for shape, name in within.subject_objects(LG.threshold)
        for bound in BOUNDS
        for value in within.objects(shape, bound)
    )
    facts = {
        "Reported as": "".join(f"`{local_name(main)}`" for main in shapes.objects(rule.node, LG.aliasOf)),
        "Severity": local_name(rule.severity).lower() + (", off by default" if rule.is_deactivated else ""),
        "Deduction": str(rule.deduction or ""),
        "Thresholds": ", ".join(thresholds),
        "Applies to": ", ".join(
            sorted(f"`{spell_path(shapes, o)}`" for p in _TARGETS for o in shapes.objects(rule.node, p))
        ),
        "Sources": ", ".join(f"`{source}`" for source in sorted({*rule.needs, *rule.listed_by})),
        "Remedy": f"`` {rule.remedy} ``" if "{" in str(rule.remedy) else rule.remedy,
        "Difference": rule.difference,
    }
    lines = "".join(f"- {name}: {fact}\n" for name, fact in facts.items() if fact)
    return f"\n### `{rule.id}`\n\n{rule.description}\n\n{lines}"


def rule_reference() -> str:
    shapes = read_shapes([SHAPES_DIR], print)
    mains = rules_in(shapes, print)
    rules = sorted((each for rule in mains for each in (rule, *rule.aliases)), key=lambda rule: rule.id)
    judging = "".join(
        f"\n## {group.capitalize()} rules\n"
        + "".join(_rule_section(r, shapes) for r in rules if r.group == group)
        for group in ("health", "governance", "offender", "policy")
    )
    integrity = [(f"`{rule.id}`", rule.description or "") for rule in rules if rule.group == "integrity"]
    return judging + _table("Integrity rules", ("Rule", "Requires"), integrity)


def vocabulary_reference() -> str:
    graph = Graph()
    for path in ontology_files():
        graph.parse(path)

    def names(term: Node, predicate: Node) -> str:
        spelt = (
            "^" + spell_path(graph, next(graph.objects(o, OWL.inverseOf)))
            if isinstance(o, BNode)
            else spell_path(graph, o)
            for o in graph.objects(term, predicate)
        )
        return ", ".join(f"`{name}`" for name in sorted(spelt))

    def rows(kinds: Sequence[Node], *predicates: Node) -> list[list[str]]:
        terms = {t for kind in kinds for t in graph.subjects(RDF.type, kind) if str(t).startswith(LG)}
        return [
            [
                f"`lg:{local_name(term)}`",
                " ".join(
                    str(text) for p in (SKOS.definition, SKOS.scopeNote) for text in graph.objects(term, p)
                ),
                *(names(term, predicate) for predicate in predicates),
            ]
            for term in sorted(terms, key=str)
        ]

    columns = ("Property", "Meaning", "From", "To", "Implies")
    ends = (_DOMAIN, _RANGE, RDFS.subPropertyOf)
    return (
        _table("Classes", ("Class", "Meaning", "Subclass of"), rows([OWL.Class], RDFS.subClassOf))
        + _table("Links", columns, rows([OWL.ObjectProperty], *ends))
        + _table("Values", columns, rows([OWL.DatatypeProperty, OWL.AnnotationProperty], *ends))
    )


def pages() -> dict[Path, str]:
    """Each page as it should be: its prose, then fresh tables."""
    tables = {
        DOCS / "reference/rules.md": rule_reference(),
        DOCS / "reference/vocabulary.md": vocabulary_reference(),
    }
    return {
        path: path.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n" + table
        for path, table in tables.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
