"""OWL 2 RL entailments, worked out once on the ontology and then applied to data by table look-up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import owlrl
from rdflib import OWL, RDF, RDFS, Graph, URIRef
from rdflib.term import Node

from lakegraph.model.ontology import ontology_files
from lakegraph.model.vocab import TYPE, Term, Triple

_PROBE = "urn:lakegraph:probe:"


@dataclass(frozen=True)
class Entailments:
    superclasses: dict[Term, list[Term]]
    # For a predicate, the predicates that follow from it, and whether each runs the other way.
    predicates: dict[Term, list[tuple[Term, bool]]]

    def applied_to(self, triples: Iterable[Triple]) -> Iterator[Triple]:
        superclasses, predicates = self.superclasses, self.predicates
        for triple in triples:
            yield triple
            subject, predicate, object_ = triple
            if predicate == TYPE:
                for superclass in superclasses.get(object_, ()):
                    yield subject, TYPE, superclass
            elif predicate in predicates:
                for entailed, is_inverse in predicates[predicate]:
                    yield (object_, entailed, subject) if is_inverse else (subject, entailed, object_)


@cache
def entailments() -> Entailments:
    """Close the ontology with one sample triple for each property, and see what follows from each."""
    graph = Graph()
    for path in ontology_files():
        graph.parse(path)
    axioms = _hierarchy_of(graph)
    related = {
        term
        for link in (RDFS.subPropertyOf, OWL.inverseOf)
        for pair in axioms.subject_objects(link)
        for term in pair
    }
    samples = {
        term: (URIRef(f"{_PROBE}from{number}"), URIRef(f"{_PROBE}to{number}"))
        for number, term in enumerate(related)
        if isinstance(term, URIRef)
    }
    for term, (start, end) in samples.items():
        axioms.add((start, term, end))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(axioms)

    superclasses = defaultdict(list)
    for subclass, superclass in axioms.subject_objects(RDFS.subClassOf):
        if _is_news(superclass, subclass):
            superclasses[subclass.n3()].append(superclass.n3())
    predicates = {
        term.n3(): sorted(
            (entailed.n3(), is_inverse)
            for is_inverse, ends in ((False, (start, end)), (True, (end, start)))
            for entailed in axioms.predicates(*ends)
            if _is_news(entailed, term)
        )
        for term, (start, end) in samples.items()
    }
    return Entailments(dict(superclasses), predicates)


def _hierarchy_of(ontology: Graph) -> Graph:
    """The axioms alone: labels and definitions entail nothing, and would triple the closure's time."""
    axioms = Graph()
    for triple in ontology:
        if triple[1] in (RDFS.subClassOf, RDFS.subPropertyOf) or str(triple[1]).startswith(str(OWL)):
            axioms.add(triple)
    return axioms


def _is_news(entailed: Node, given: Node) -> bool:
    return isinstance(entailed, URIRef) and entailed not in (given, OWL.Thing, RDF.type)
