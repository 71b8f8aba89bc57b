"""The endpoint's SPARQL 1.1 Service Description."""

from pyoxigraph import RdfFormat, parse, serialize

_PREFIXES = {
    "sd": "http://www.w3.org/ns/sparql-service-description#",
    "formats": "http://www.w3.org/ns/formats/",
}
_DESCRIPTION = """
<> a sd:Service ;
    sd:endpoint <> ;
    sd:supportedLanguage sd:SPARQL11Query ;
    sd:resultFormat formats:SPARQL_Results_JSON, formats:SPARQL_Results_XML, formats:SPARQL_Results_CSV,
        formats:SPARQL_Results_TSV, formats:Turtle, formats:N-Triples, formats:RDF_XML, formats:JSON-LD ;
    sd:defaultEntailmentRegime <http://www.w3.org/ns/entailment/Simple> ;
    sd:defaultDataset [ a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ] .
"""


def service_description(endpoint: str, media_type: str) -> bytes:
    declarations = "".join(f"PREFIX {prefix}: <{iri}>\n" for prefix, iri in _PREFIXES.items())
    quads = parse(declarations + _DESCRIPTION, RdfFormat.TURTLE, base_iri=endpoint)
    return serialize(quads, format=RdfFormat.from_media_type(media_type), prefixes=_PREFIXES) or b""
