"""Users' own shapes and data."""

import json
import socket

import pytest

from lakegraph.model.errors import BadInput
from lakegraph.rules.gate import gate_of
from lakegraph.rules.validation import validate_file
from tests.rules.estate import PREFIXES, all_read, counts, coverage, failed, judge, reasons, relation

DATA = '<urn:a> a <urn:T> ; <urn:p> "é" .\n<urn:b> a <urn:T> .\n'
SHAPE = "<urn:my:has_p> sh:targetClass <urn:T> ; sh:path <urn:p> ; sh:minCount 1 .\n"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else (PREFIXES + content).encode())
        return path

    return write


@pytest.fixture
def listener():
    """The address of a socket of this test's own, which nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/x"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def check(write, shapes=SHAPE, data=DATA, warn=pytest.fail, data_name="data.ttl"):
    return validate_file(write(data_name, data), [write("shapes.ttl", shapes)], warn)


def sparql_shape(query, more=""):
    return f"<urn:my:q> sh:targetClass <urn:T> ; sh:sparql [ sh:select {json.dumps(query)} {more} ] ."


def test_own_shapes_add_to_the_shipped_ones_and_can_switch_one_off(write, tmp_path):
    write(
        "policy/columns.ttl",
        """
        <urn:my:tagged> sh:targetClass lg:Column ; sh:path lg:hasTag ; sh:minCount 1 ;
            lg:needsSource "column_tags" ; lg:remedy "Tag {?sqlName}." .
        <urn:lakegraph:rule:no_tags> sh:deactivated true .
        """,
    )
    report = judge(
        tmp_path / "snapshot",
        all_read(),
        coverage("column_tags"),
        relation("t", "lg:hasColumn <urn:x>"),
        relation("u", "lg:hasColumn <urn:y>", "lg:isBrowseOnly true"),
        '<urn:x> a lg:Column ; lg:name "A.b" ; lg:fqn "c.s.t.a.b" .',
        '<urn:y> a lg:Column ; lg:name "y" ; lg:fqn "c.s.u.y" .',
        shapes=[tmp_path / "policy"],
    )

    assert [f.remedy for f in report.findings if f.rule == "tagged"] == ["Tag `c`.`s`.`t`.`A.b`."]
    assert (counts(report, "tagged"), failed(report, "no_comment")) == ((1, 1, 1), {"c.s.t"})
    assert (failed(report, "no_tags"), reasons(report, "no_tags")) == (set(), {})


def test_a_sparql_constraint_sees_the_whole_snapshot_but_judges_no_stub(write, tmp_path):
    shapes = write(
        "shapes.ttl",
        """<urn:my:short> sh:targetClass lg:Table ; sh:sparql [ sh:message "{?n} is short." ;
            sh:select "SELECT $this ?n { $this lg:name ?n FILTER (STRLEN(?n) IN (2, 4)) }" ] .""",
    )
    report = judge(tmp_path / "snapshot", relation("ab"), relation("abc"), shapes=[shapes])

    assert [(f.fqn, f.message) for f in report.findings] == [("c.s.ab", "ab is short.")]


def test_a_file_is_checked_by_the_given_shapes_alone_as_the_union_of_its_graphs(write):
    report = check(
        write, data="<urn:g> { <urn:a> a <urn:T> . <urn:b> a <urn:T> } <urn:h> { <urn:a> <urn:p> 1 }"
    )

    assert [(f.rule, f.focus, f.fqn, f.severity) for f in report.findings] == [
        ("has_p", "urn:b", None, "violation")
    ]
    assert [(each.rule, each.checked) for each in report.rules] == [("has_p", 2)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_saved_on_windows_read_like_clean_ones(write, encoding):
    def saved(text):
        return (PREFIXES + text).replace("\n", "\r\n").encode(encoding)

    shape = SHAPE.replace("sh:minCount 1", 'sh:hasValue "é"')
    assert [f.focus for f in check(write, saved(shape), saved(DATA)).findings] == ["urn:b"]


def test_shapes_that_check_nothing_leave_the_gate_undecided(write):
    report = check(
        write,
        "<urn:my:a> sh:targetClass <urn:U> ; sh:path <urn:p> ; sh:minCount 1 ."
        "<urn:my:b> a sh:NodeShape ; sh:class <urn:T> ."
        "<urn:my:c> sh:path <urn:p> ; sh:minCount 1 ."
        "<urn:my:d> sh:targetClass <urn:T> ; sh:property [ sh:path <urn:p> ; <urn:minCount> 1 ] .",
    )

    assert [(each.rule, each.reason) for each in report.not_evaluated] == [
        ("a", "it targets nothing in this graph"),
        ("b", "its shape has no target"),
        ("c", "its shape has no target"),
        ("d", "its shape has no constraint"),
    ]
    assert gate_of(report, "violation").not_run == ("a", "b", "c", "d")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("http://www.w3.org/ns/shacl#", "https://www.w3.org/ns/shacl#", "Declare sh: as <http:"),
        ("http://www.w3.org/ns/shacl#", "http://w3.org/ns/shacl#", "Declare sh:"),
        ("shacl#", "shacl", "Declare sh:"),
        ("shacl#", "SHACL/", "Declare sh:"),
        ("/ns/shacl#", "/TR/shacl/#", "Declare sh:"),
        ("vocab#", "vocab:", "Declare lg: as <urn:lakegraph:vocab#>"),
        ("lg:comment", "<https://purl.org/dc/terms/description>", "Declare dcterms:"),
        ("lg:comment", "<lg:comment>", "without the angle brackets"),
        ("lg:comment", "lg:coment", "Did you mean lg:comment"),
        ("sh:maxCount", "sh:maxcount", "Did you mean sh:maxCount"),
        ("lg:isPaused", "lg:isPasued", "Did you mean lg:isPaused"),
    ],
)
def test_a_misspelt_namespace_or_term_beside_good_shapes_is_refused(write, tmp_path, right, wrong, message):
    shape = """<urn:my:b> sh:targetClass lg:Job ; sh:property [ sh:path lg:comment ; sh:maxCount 0 ] ;
        sh:sparql [ sh:select "SELECT $this { $this lg:isPaused true }" ] ."""
    write("policy/a.ttl", SHAPE)
    write("policy/b.ttl", (PREFIXES + shape).replace(right, wrong).encode())

    with pytest.raises(BadInput, match=rf"b\.ttl: .*{message}"):
        validate_file(write("data.ttl", DATA), [tmp_path / "policy"], pytest.fail)


@pytest.mark.parametrize("name", ["policy/b.ttl.txt", "policy/b.n3", "policy/B.TTL", "linked/b.ttl"])
def test_every_file_of_shapes_in_a_folder_runs(write, tmp_path, name):
    write("policy/a.ttl", SHAPE)
    write("policy/README.md", "Shapes start with sh:targetClass.")
    write("policy/a.ttl~", "<urn:my:old> sh:targetClass <urn:T> ; sh:class <urn:U> .")
    (tmp_path / "linked").mkdir()
    (tmp_path / "policy" / "more").symlink_to(tmp_path / "linked")
    (tmp_path / "linked" / "back").symlink_to(tmp_path / "policy")
    write(name, SHAPE.replace("has_p", "second"))

    report = validate_file(write("data.ttl", DATA), [tmp_path / "policy"], pytest.fail)

    assert [finding.rule for finding in report.findings] == ["has_p", "second"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.txt", SHAPE, "looks like shapes"),
        ("b", SHAPE, "looks like shapes"),
        ("b.ttl", DATA, "holds no SHACL"),
    ],
)
def test_a_file_that_would_not_run_beside_good_shapes_is_refused(write, tmp_path, name, content, message):
    write("policy/a.ttl", SHAPE)
    write(f"policy/{name}", content)

    with pytest.raises(BadInput, match=f"{name} {message}"):
        validate_file(write("data.ttl", DATA), [tmp_path / "policy"], pytest.fail)


def rdf_xml(entities, about):
    return f"""<?xml version="1.0"?><!DOCTYPE rdf:RDF [{entities}]>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:u="urn:">
        <u:T rdf:about="{about}"/></rdf:RDF>""".encode()


NESTED = '<!ENTITY e0 "aaaaaaaaaa">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("entities", "about"),
    [
        (NESTED, "urn:&e10;"),
        (NESTED, "urn:unused"),
        (NESTED.replace("ENTITY ", "ENTITY % "), "urn:&e10;"),
        ('<!ENTITY e "aaaaaaaaaa">' + '<!ENTITY e "&e;&e;&e;&e;&e;">' * 9, "urn:&e;"),
        (f'<!ENTITY e "{"a" * 10_000}">', "urn:" + "&e;" * 1_000),
    ],
    ids=["nested", "unused", "parameters", "redefined", "repeated"],
)
def test_xml_entities_that_swell_are_refused_in_data_and_in_shapes(write, entities, about):
    swelling = write("big.rdf", rdf_xml(entities, about))

    for data, shapes in ((swelling, write("shapes.ttl", SHAPE)), (write("data.ttl", DATA), swelling)):
        with pytest.raises(BadInput, match=r"big\.rdf has XML entities that expand"):
            validate_file(data, [shapes], pytest.fail)


def test_xml_entities_for_namespaces_are_read(write):
    data = rdf_xml('<!ENTITY base "urn:"> <!ENTITY my "&base;my:">', "&my;a&amp;b")

    assert [f.focus for f in check(write, data=data, data_name="data.rdf").findings] == ["urn:my:a&b"]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ("\n<urn:s> sh:path ; .", r"shapes\.ttl, line 3 is not valid Turtle"),
        (b"\n# caf\xe9", r"shapes\.ttl is not UTF-8 at line 2"),
        (b"", "holds no triples"),
        (DATA, "holds no SHACL shape"),
        (SHAPE.replace("1", '"one"'), "has_p cannot be run: .*minCount"),
        (SHAPE.replace("sh:minCount 1", 'sh:pattern "("'), "has_p cannot be run"),
        (sparql_shape("SELECT $this {"), "q cannot be run"),
        (SHAPE + '<urn:my:has_p> sh:js [ sh:jsFunctionName "f" ] .', "SHACL-JS"),
        ("<urn:s> a sh:NodeShape ; sh:target [] .", "Advanced Features"),
        (
            SHAPE + '<urn:my:has_p> lg:ruleId "x" . [] sh:targetNode 1 ; lg:ruleId "x" .',
            "Two rules have the id x",
        ),
    ],
    ids=range(10),
)
def test_bad_shapes_get_one_message(write, shapes, message):
    with pytest.raises(BadInput, match=message):
        check(write, shapes)


def test_absurdly_nested_json_ld_is_refused(write):
    with pytest.raises(BadInput, match="nested too deeply"):
        check(write, data=b'{"urn:p":' * 100_000 + b"1" + b"}" * 100_000, data_name="data.jsonld")


def test_a_missing_file_is_named(write, tmp_path):
    with pytest.raises(BadInput, match=r"nothing\.ttl cannot be read"):
        validate_file(write("data.ttl", DATA), [tmp_path / "nothing.ttl"], pytest.fail)


def test_service_is_refused(write, listener):
    with pytest.raises(BadInput, match=r"shapes\.ttl: SERVICE is refused"):
        check(write, sparql_shape(f"SELECT $this {{ SERVICE <{listener}> {{ ?s ?p ?o }} }}"))


def test_service_is_refused_when_it_comes_in_through_a_prefix(write, listener):
    namespace = f"urn:x> SELECT ?this {{ SERVICE <{listener}> {{ ?s ?p ?o }} }} #"
    typed = f'"{namespace}"^^<http://www.w3.org/2001/XMLSchema#anyURI>'
    prefixes = f'; sh:prefixes [ sh:declare [ sh:prefix "x" ; sh:namespace {typed} ] ]'
    with pytest.raises(BadInput, match="SERVICE is refused"):
        check(write, sparql_shape("# nothing", prefixes))


def test_from_is_refused(write, listener):
    with pytest.raises(BadInput, match="FROM is refused"):
        check(write, sparql_shape(f"SELECT $this FROM <{listener}> {{ ?s ?p ?o }}"), warn=print)


def test_a_remote_context_is_refused(write, listener):
    with pytest.raises(BadInput, match=r"data\.jsonld names a remote JSON-LD context"):
        check(
            write, data=json.dumps({"@context": listener, "@id": "urn:a"}).encode(), data_name="data.jsonld"
        )


def test_an_import_is_ignored_with_a_warning(write, listener):
    warnings = []
    imports = f"<urn:my> <http://www.w3.org/2002/07/owl#imports> <{listener}> ."

    assert len(check(write, SHAPE + imports, warn=warnings.append).findings) == 1
    assert [f"owl:imports <{listener}> is ignored" in warning for warning in warnings] == [True]
