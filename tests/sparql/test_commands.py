import io
import json
import sys

import pytest
from rdflib import Graph, Literal, URIRef

from lakegraph.cli.common import Format
from lakegraph.cli.output import print_rows, print_table
from lakegraph.sparql.catalogue import catalogue

FRESHNESS = "Scanned 2026-03-01 06:30 UTC; 1 source is incomplete (see `lakegraph query coverage`).\n"
CONSTRUCT = "CONSTRUCT WHERE { <urn:x:id> lg:position ?n }"
POSITION = "urn:lakegraph:vocab#position"


def test_query_lists_the_catalogue(lakegraph):
    listed = {row["name"]: row for row in json.loads(lakegraph("query", "--format", "json")[1])}

    assert listed.keys() == catalogue().keys()
    assert (listed["columns"]["parameters"], listed["assets"]["parameters"]) == ("table=FQN", "[type=KIND]")


def test_a_repeated_key_binds_each_value(lakegraph):
    status, out, err = lakegraph("query", "assets", "type=View", "type=Catalog", "--format", "json")

    assert (status, [row["name"] for row in json.loads(out)]) == (0, ["Shop", "recent"])
    assert err == (
        "Warning: The answer may be incomplete or out of date: tables is denied in hr, and incomplete in "
        "1 more (see `lakegraph query coverage`): No USE. To read it: GRANT USE\n"
    )


def test_a_table_says_how_fresh_and_complete_the_graph_is(lakegraph):
    status, out, err = lakegraph("query", "tags", "key=tier")

    assert (status, err) == (0, FRESHNESS)
    assert out.splitlines()[::2] == [
        "fqn                    name     type    key    value",
        "shop.sales-eu.orders   orders   Table   tier   gold",
    ]


def test_piped_tables_keep_a_row_on_one_line_with_no_control_codes(capsys):
    print_table(["a", "b"], [{"a": "表\x1b[0m", "b": "x\ny"}, {"a": None, "b": True}])

    assert capsys.readouterr().out.splitlines()[2:] == ["表\ufffd[0m   x y", "         true"]


@pytest.mark.parametrize(
    ("query", "format", "expected"),
    [
        ("SELECT ?c ?none { ?s lg:comment ?c }", "csv", 'c,none\r\n"\'=Käufer\nof it",\r\n'),
        ("SELECT ?s { ?s a lg:App }", "csv", "s\r\n"),
        ("ASK { ?s a lg:App }", "csv", "answer\r\nfalse\r\n"),
        ("SELECT * { VALUES (?z $a) { (1 UNDEF) } }", "csv", "z,a\r\n1,\r\n"),
        ("ASK {}", "table", "answer\n──────\ntrue\n"),
        ("ASK {}", "json", '{"head":{},"boolean":true}\n'),
        (CONSTRUCT, "csv", f"subject,predicate,object\r\nurn:x:id,{POSITION},0\r\n"),
    ],
)
def test_each_form_of_query_prints(lakegraph, query, format, expected):
    assert lakegraph("sparql", query, "--format", format) == (0, expected, FRESHNESS * (format == "table"))


@pytest.mark.parametrize("format", Format)
def test_results_are_utf_8_in_any_locale(monkeypatch, format):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))

    print_rows(["name"], [{"name": "Käufer"}], format)

    assert "Käufer".encode() in sys.stdout.buffer.getvalue()


def test_a_graph_as_json_is_json_ld(lakegraph):
    graph = Graph().parse(data=lakegraph("sparql", CONSTRUCT, "--format", "json")[1], format="json-ld")

    assert set(graph) == {(URIRef("urn:x:id"), URIRef(POSITION), Literal(0))}


def test_a_warning_goes_to_standard_error(lakegraph):
    status, out, err = lakegraph("sparql", "-", "--format", "json", stdin=b"SELECT ?s { ?s a lg:Tabel }")

    assert (status, json.loads(out)["results"]["bindings"]) == (0, [])
    assert err.startswith("Warning: lg:Tabel is not in the vocabulary")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_query_file_saved_on_windows_reads_like_a_clean_one(lakegraph, tmp_path, encoding):
    path = tmp_path / "my query.rq"
    path.write_bytes(
        '# Who?\r\nSELECT ?n { ?s lg:comment """=Käufer\r\nof it""" ; lg:name ?n }'.encode(encoding)
    )

    assert lakegraph("sparql", f"@{path}", "--format", "csv") == (0, "n\r\nbuyer\r\n", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sparql", "@missing.rq"], "Cannot read the query file 'missing.rq': No such file"),
        (["sparql", "mine.rq"], "write @mine.rq"),
        (["sparql", "-"], "Standard input is not UTF-8 at line 2"),
        (["sparql", "DROP ALL"], "read-only"),
        (["query", "columns", "shop.sales-eu.orders"], "KEY=VALUE"),
        (["query", "colums"], "Did you mean columns"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(lakegraph, arguments, message):
    status, out, err = lakegraph(*arguments, stdin='ASK {\n?s ?p "Käufer" }'.encode("cp1252"))

    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
