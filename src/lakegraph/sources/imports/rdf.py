"""People's own triples, for their own queries and shapes. None may speak in lakegraph's vocabulary."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from urllib.parse import unquote

from pyoxigraph import BlankNode, Literal

from lakegraph.model.errors import BadInput
from lakegraph.model.iris import column_of, hashed, parse
from lakegraph.model.kinds import kinds_by_word
from lakegraph.model.names import parse_name
from lakegraph.model.rdf_text import parsed_quads
from lakegraph.model.text import with_plain_line_ends
from lakegraph.model.vocab import PREFIXES, XSD, Term, Triple, text
from lakegraph.sources.imports.addresses import without_passwords
from lakegraph.sources.imports.context import ImportContext
from lakegraph.sources.imports.importer import Importer, ImportFile
from lakegraph.store.manifest import NO_WORKSPACE
from lakegraph.store.records import Record

LARGEST_RDF = 64 * 2**20
_OURS, _BY_NAME, _BLANK = "<urn:lakegraph:", "<urn:lakegraph:name:", "<urn:lakegraph:blank:"
_VOCABULARY = f"<{PREFIXES['lg']}"
# These only say where a property of the user's is used, or point at a term.
_MAY_NAME_A_TERM = {
    f"<{PREFIXES[prefix]}{name}>"
    for prefix, names in {
        "rdfs": ("domain", "range", "seeAlso"),
        "schema": ("domainIncludes", "rangeIncludes"),
        "skos": ("closeMatch", "related"),
    }.items()
    for name in names
}


def read(files: Sequence[ImportFile]) -> Iterator[Record]:
    about: dict[Term, dict[tuple[Term, Term], None]] = {}
    for file in files:
        content, blanks = with_plain_line_ends(file.text(LARGEST_RDF)), dict[object, Term]()
        edition = hashed("file", content)
        for quad in parsed_quads(content, PurePath(file.name), f"{NO_WORKSPACE.host}/"):
            subject, predicate, value = (_term(node, edition, blanks) for node in quad.triple)
            if fault := _fault(subject, predicate, value):
                raise BadInput(f"{file.name} says {subject[:200]} {predicate[:200]} {value[:200]}. {fault}")
            about.setdefault(subject, {})[predicate, value] = None
    for subject, said in about.items():
        record = {"key": [subject], "details": list(said)}
        yield record | ({"about": ".".join(name[:3])} if (name := _name_in(subject)) else {})


def _term(node: object, edition: str, blanks: dict[object, Term]) -> Term:
    """A blank node gets an IRI, since the graph is loaded in parts."""
    if isinstance(node, BlankNode):
        return blanks.setdefault(node, hashed("blank", edition, str(len(blanks))))
    if not isinstance(node, Literal):
        return f"<{without_passwords(str(node)[1:-1])}>"
    value = text(without_passwords(node.value))
    if node.language:
        return f"{value}@{node.language}"
    return value + ("" if str(node.datatype) == XSD.string else f"^^{node.datatype}")


def _fault(subject: Term, predicate: Term, value: Term) -> str | None:
    if predicate.startswith(_OURS):
        return "Only lakegraph states its own properties. Use one of yours, or import edges."
    if value.startswith(_VOCABULARY) and predicate not in _MAY_NAME_A_TERM:
        return "Only lakegraph says what is of its own classes and properties. Use a class of yours."
    if subject.startswith(_OURS) and not subject.startswith((_BY_NAME, _BLANK)) and not _is_asset(subject):
        return "Of lakegraph's own nodes, only assets, columns and principals can be described."
    if any(term.startswith(_BY_NAME) and len(_name_in(term)) < 3 for term in (subject, value)):
        return "A table is named by its catalog, schema and name."
    return None


def _is_asset(term: Term) -> bool:
    return (ref := parse(term)).kind in (*kinds_by_word(), "column", "principal") and bool(ref.key)


def _name_in(term: Term) -> tuple[str, ...]:
    if term.startswith(_BY_NAME):
        return parse_name(unquote(term[len(_BY_NAME) : -1]))
    return ref.key if term.startswith(_OURS) and (ref := parse(term)).kind in ("relation", "column") else ()


def to_triples(record: Record, context: ImportContext) -> Iterator[Triple]:
    [subject] = record["key"]
    for predicate, value in record.get("details", ()):
        # A pack may have been changed since the file was read.
        if not _fault(subject, predicate, value):
            yield _matched(subject, context), predicate, _matched(value, context)


def _matched(term: Term, context: ImportContext) -> Term:
    if not term.startswith(_OURS):
        return term
    name = _name_in(term)
    # An IRI that was copied before the first scan has no metastore in it.
    if term.startswith(_BY_NAME) or (
        len(name) >= 3 and parse(term).owner.endswith(NO_WORKSPACE.workspace_id)
    ):
        table = context.relation(name[:3])
        if name[3:] and context.lacks_column(table, name[3]):
            context.unmatched(".".join(name), "Its table has no such column.")
        node = context.column(table, name[3]) if name[3:] else table
        for field in name[4:]:
            node = column_of(node, field)
        return node
    is_missing = _is_asset(term) and parse(term).kind != "principal" and not context.scanned(term)
    if is_missing and term not in context.shared.assets:
        reason = context.tables.why_not(name) if len(name) == 3 else "The scan has nothing with this IRI."
        context.unmatched(term[1:-1], reason)
    return term


RDF = Importer("rdf", read, to_triples)
