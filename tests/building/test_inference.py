import owlrl
import rdflib
from rdflib import OWL, RDF

from lakegraph.building.inference import entailments
from lakegraph.model.ontology import ontology_files
from lakegraph.model.vocab import PREFIXES, TYPE


def test_the_table_of_entailments_gives_what_a_full_reasoner_gives():
    ontology = rdflib.Graph()
    for path in ontology_files():
        ontology.parse(path)

    def ours(kind):
        return sorted(
            term.n3() for term in ontology.subjects(RDF.type, kind) if term.startswith(PREFIXES["lg"])
        )

    # One use of every class and every property.
    data = [(f"<urn:x:thing{n}>", TYPE, term) for n, term in enumerate(ours(OWL.Class))]
    data += [(f"<urn:x:from{n}>", term, f"<urn:x:to{n}>") for n, term in enumerate(ours(OWL.ObjectProperty))]
    data += [(f"<urn:x:of{n}>", term, '"v"') for n, term in enumerate(ours(OWL.DatatypeProperty))]
    everything = ontology + rdflib.Graph().parse(
        data="".join(f"{s} {p} {o} .\n" for s, p, o in data), format="nt"
    )
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(everything)

    expected = {
        (s.n3(), p.n3(), o.n3())
        for s, p, o in everything
        if s.startswith("urn:x:") and isinstance(p, rdflib.URIRef) and p != OWL.sameAs and o != OWL.Thing
    }
    assert set(entailments().applied_to(data)) == expected
    assert len(expected) > len(data) + 50
