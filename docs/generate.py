"""Rewrite the manual's lists of rules and terms from the shapes and the ontology."""

import re
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from rdflib import OWL, RDF, RDFS, SKOS, BNode, Graph, URIRef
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
_DOMAIN, _RANGE = (URIRef(PREFIXES["schema"] + name) for name in ("domainIncludes", "rangeIncludes"))


_KINDS = (OWL.Class, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty)
_FLAG = "Present, and true, "
# The terms that a query starts from. The page defines these, and only names the others.
_MAIN_TERMS = re.findall(
    r"\w+",
    """
    Asset Relation Table View Column Job kind fqn name comment createdAt
    hasColumn dataType hasTag tagKey tagValue
    Principal isOwnedBy ownerName login hasGrant isGrantedTo privilege
    Evidence from to origin isCurrent dependsOn feedsInto derivedFrom readsFrom writesTo queries isWithin
    useStatus heat lastReadAt readCount30d whyUnknown sizeBytes lastWriteAt isFailing
    billedCost allocatedCost isSensitive layer
    Finding findingOf ruleId severity isWaived Insight isAbout suggests isSetAside
    Coverage coverageState hasGap stub isStale
    """,
)


def _section(title: str, items: Iterable[str]) -> str:
    return f"\n## {title}\n\n" + "".join(f"- {item}\n" for item in items)


def _rule_item(rule: Rule, shapes: Graph) -> str:
    within = shapes.cbd(rule.node)
    thresholds = sorted(
        f"`{name}` = {value}"
        for shape, name in within.subject_objects(LG.threshold)
        for bound in BOUNDS
        for value in within.objects(shape, bound)
    )
    facts = [
        local_name(rule.severity).lower(),
        "off by default" if rule.is_deactivated else "",
        f"{rule.deduction} points" if rule.deduction else "",
        *thresholds,
    ]
    mains = [f"An alias of `{local_name(main)}`." for main in shapes.objects(rule.node, LG.aliasOf)]
    return f"`{rule.id}` ({', '.join(filter(None, facts))}): {' '.join(mains) or rule.description}"


def rule_lists() -> dict[str, str]:
    shapes = read_shapes([SHAPES_DIR], print)
    mains = rules_in(shapes, print)
    rules = sorted((each for rule in mains for each in (rule, *rule.aliases)), key=lambda rule: rule.id)

    def differences(*groups: str) -> str:
        differing = (rule for rule in rules if rule.group in groups and rule.difference)
        return _section("Rules that differ", (f"`{rule.id}`: {rule.difference}" for rule in differing))

    return {
        "reference/rules.md": "".join(
            _section(
                f"{group.capitalize()} rules", (_rule_item(r, shapes) for r in rules if r.group == group)
            )
            for group in ("health", "governance", "offender", "policy", "integrity")
        ),
        "guides/from-forge.md": differences("health", "governance"),
        "guides/from-lattice.md": differences("offender"),
    }


def _term_item(term: Node, graph: Graph) -> str:
    def names(predicate: Node) -> str:
        spelt = (
            "^" + spell_path(graph, next(graph.objects(o, OWL.inverseOf)))
            if isinstance(o, BNode)
            else spell_path(graph, o)
            for o in graph.objects(term, predicate)
        )
        return ", ".join(sorted(re.sub(r"\b(lg|xsd):", "", name) for name in spelt))

    meaning, values = str(next(graph.objects(term, SKOS.definition))), names(_RANGE)
    if meaning.startswith(_FLAG):
        meaning, values = "Set " + meaning.removeprefix(_FLAG), "flag"
    facts = [
        names(_DOMAIN) + ("" if values in ("", "string") else f" → {values}"),
        (parents := names(RDFS.subClassOf)) and f"subclass of {parents}",
        (implied := names(RDFS.subPropertyOf)) and f"implies {implied}",
    ]
    brackets = f" ({'; '.join(filter(None, facts)).strip()})" if any(facts) else ""
    return f"`lg:{local_name(term)}`{brackets}: {meaning}"


def vocabulary_list() -> str:
    """The main terms with their definitions, and then the names of the rest, by file of the ontology."""
    files = {path.stem: Graph().parse(path) for path in ontology_files()}
    whole = Graph()
    for graph in files.values():
        whole += graph
    main = [LG[name] for name in _MAIN_TERMS]
    topics = []
    for name, graph in files.items():
        terms = {t for kind in _KINDS for t in graph.subjects(RDF.type, kind) if str(t).startswith(LG)}
        if others := sorted(map(local_name, terms.difference(main))):
            title = name.replace("_", " ").capitalize()
            topics.append(f"[{title}](../../ontology/{name}.ttl): `{'`, `'.join(others)}`")
    defined = _section("Terms to start from", (_term_item(term, whole) for term in main))
    return defined + _section("All other terms", topics)


def pages() -> dict[Path, str]:
    """Each page as it should be: its prose, then fresh lists."""
    lists = rule_lists() | {"reference/vocabulary.md": vocabulary_list()}
    return {
        DOCS / name: (DOCS / name).read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n" + text
        for name, text in lists.items()
    }


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--examples", action="store_true", help="also scan the demo and rewrite shown outputs"
    )
    wants_examples = parser.parse_args().examples
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
    if wants_examples:
        from examples import rewrite_outputs

        rewrite_outputs()
