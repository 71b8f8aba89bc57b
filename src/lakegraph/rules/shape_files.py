"""Reading shape files into one graph: refusing what could call out, or would check nothing."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rdflib import OWL, SH, XSD, Graph, Literal, URIRef
from rdflib.term import Node

from lakegraph.model.errors import BadInput
from lakegraph.rules.graphs import LG, GuardedGraph
from lakegraph.rules.rdf_files import read_triples
from lakegraph.rules.shape_terms import fault_of, terms_of_query, words_never_used
from lakegraph.rules.user_files import rdf_files_in
from lakegraph.sparql.advice import warnings_for
from lakegraph.sparql.guard import refuse_unsafe

Warn = Callable[[str], None]

_QUERIES = {SH.select, SH.ask, SH.construct, SH.update}
# Ignoring these would let data pass that the shape's author meant to fail.
_EXTENSIONS: dict[Node, str] = {
    **dict.fromkeys((SH.js, SH.jsFunctionName, SH.jsLibrary, SH.jsLibraryURL), "SHACL-JS"),
    **dict.fromkeys((SH.target, SH.rule, SH.expression), "SHACL Advanced Features"),
}
_DRAFT_TERM = URIRef(f"{SH}nodeShape")
_IN_TEMPLATE = re.compile(r"\{[?$]\w+ lg:(\w+)\}")


def read_shapes(paths: Iterable[Path], warn: Warn) -> Graph:
    graph = GuardedGraph()
    files = {file.resolve(): file for path in paths for file in rdf_files_in(path)}
    contents = {file: read_triples(file) for file in files.values()}
    for file, triples in contents.items():
        for triple in triples:
            _refuse_what_cannot_run(file, triple[1], triple[2])
            graph.add(triple)
    for file, triples in contents.items():
        for iri in dict.fromkeys(iri for triple in triples for iri in _terms(*triple, graph)):
            if fault := fault_of(iri):
                raise BadInput(f"{file}: {fault}")
        for fault in (fault for triple in triples for fault in words_never_used(graph, *triple)):
            raise BadInput(f"{file}: {fault}")
        for warning in dict.fromkeys(w for _, p, o in triples for w in _warnings(p, o)):
            warn(f"{file}: {warning}")
    _refuse_files_without_shapes(contents)
    _bring_in_line_with_the_standard(graph)
    return graph


def _bring_in_line_with_the_standard(graph: Graph) -> None:
    """pySHACL does not follow owl:imports to prefixes that are at hand, and takes "1" for `true`."""
    for holder in set(graph.objects(None, SH.prefixes)):
        for imported in list(graph.transitive_objects(holder, OWL.imports)):
            for declaration in list(graph.objects(imported, SH.declare)):
                graph.add((holder, SH.declare, declaration))
    graph.remove((None, SH.uniqueLang, Literal("1", datatype=XSD.boolean, normalize=False)))


def _refuse_what_cannot_run(file: Path, predicate: Node, value: Node) -> None:
    if predicate in _EXTENSIONS:
        name = str(predicate).replace(str(SH), "sh:")
        raise BadInput(
            f"{file} uses {name}, from {_EXTENSIONS[predicate]}, which lakegraph does not run. "
            "Use SHACL Core or sh:sparql."
        )
    if predicate in _QUERIES:
        try:
            refuse_unsafe(str(value))
        except BadInput as error:
            raise BadInput(f"{file}: {error}") from None


def _terms(subject: Node, predicate: Node, value: Node, graph: Graph) -> Iterator[str]:
    # A draft of SHACL put sh:nodeShape on data, and the W3C's own examples still do.
    if predicate != _DRAFT_TERM or sum(str(p).startswith(str(SH)) for p in graph.predicates(subject)) > 1:
        yield str(predicate)
    if isinstance(value, URIRef) and predicate != OWL.imports:
        yield str(value)
    if predicate in _QUERIES:
        yield from (iri for iri, _ in terms_of_query(str(value), graph))


def _refuse_files_without_shapes(contents: dict[Path, list[tuple[Node, Node, Node]]]) -> None:
    """One that only says more of something in the shapes, such as a list of values, is a part of them."""
    bare = [
        file
        for file, triples in contents.items()
        if not any(
            term.startswith(str(SH)) or term == LG.ruleId
            for _, p, o in triples
            for term in (p, o)
            if isinstance(term, URIRef)
        )
    ]
    used = {node for file in contents.keys() - bare for s, _, o in contents[file] for node in (s, o)}
    for file in bare:
        if used.isdisjoint(subject for subject, _, _ in contents[file]):
            raise BadInput(
                f"{file} holds no SHACL shape. Keep only shapes where the shapes are. "
                "Are --data and --shapes swapped?"
            )


def _warnings(predicate: Node, value: Node) -> Iterator[str]:
    if predicate == OWL.imports:
        yield f"owl:imports <{value}> is ignored: nothing is fetched. Pass a copy with --shapes."
    if predicate in _QUERIES:
        yield from warnings_for(str(value), names_a_dataset=False, has_named_graphs=False)
    if isinstance(value, Literal):
        yield from filter(None, (fault_of(LG[name]) for name in _IN_TEMPLATE.findall(value)))
