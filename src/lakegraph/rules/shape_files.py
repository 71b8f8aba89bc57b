"""Reading shape files into one graph: refusing what could call out, warning of what would do nothing."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rdflib import OWL, SH, XSD, Graph, Literal, URIRef
from rdflib.term import Node

from lakegraph.errors import BadInput
from lakegraph.graph.vocab import defined_terms
from lakegraph.names import did_you_mean
from lakegraph.rules.graphs import LG, GuardedGraph
from lakegraph.rules.rdf_files import read_triples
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
_SHACL_TERMS = {str(term).removeprefix(str(SH)) for term in dir(SH)} | {"and", "class", "in", "not", "or"}
_IN_TEMPLATE = re.compile(r"\{[?$]\w+ lg:(\w+)\}")


def read_shapes(paths: Iterable[Path], warn: Warn) -> Graph:
    graph = GuardedGraph()
    files = {file.resolve(): file for path in paths for file in rdf_files_in(path)}
    for file in files.values():
        triples = read_triples(file)
        for triple in triples:
            _refuse_what_cannot_run(file, triple[1], triple[2])
            graph.add(triple)
        for warning in dict.fromkeys(w for _, p, o in triples for w in _warnings(p, o)):
            warn(f"{file}: {warning}")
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


def _warnings(predicate: Node, value: Node) -> Iterator[str]:
    if predicate == OWL.imports:
        yield f"owl:imports <{value}> is ignored: nothing is fetched. Pass a copy with --shapes."
    if predicate in _QUERIES:
        yield from warnings_for(str(value), names_a_dataset=False, has_named_graphs=False)
    terms = [term for term in (predicate, value) if isinstance(term, URIRef)]
    if isinstance(value, Literal):
        terms += [LG[name] for name in _IN_TEMPLATE.findall(value)]
    for term in terms:
        for prefix, namespace, known in (("lg:", str(LG), defined_terms()), ("sh:", str(SH), _SHACL_TERMS)):
            name = term.removeprefix(namespace)
            if term.startswith(namespace) and name and name not in known:
                hint = did_you_mean(name, known, prefix)
                yield f"{prefix}{name} is not in the vocabulary, so it matches nothing.{hint}"
