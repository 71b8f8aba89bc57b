from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyoxigraph import NamedNode, Store

from lakegraph.model.errors import BadInput
from lakegraph.sparql.catalogue import load_query, rows
from lakegraph.sparql.parameters import normalise_fqn

ECHO = """\
#+ summary: What was given?
#+ parameters:
#+   text: {type: string}
#+   whole: {type: integer, default: 5}
#+   real: {type: number}
#+   flag: {type: boolean}
#+   moment: {type: dateTime}
#+   node: {type: iri}
SELECT ?text ?whole ?real ?flag ?moment ?node ?inner {
  VALUES ?text {} VALUES ?whole { } VALUES ?real {} VALUES ?flag {} VALUES ?moment {} values ?node {}
  { SELECT (MAX(?whole) AS ?inner) { VALUES ?whole {} } }
}
"""
NOTHING = {"text": None, "whole": 5, "real": None, "flag": None, "moment": None, "node": None, "inner": 5}
SYNTAX = st.sampled_from(['"', "'", "\\", "\\u0022", "\n", "\r", "}", "#", "VALUES ?real {}", r"\1", "\0"])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    path = tmp_path_factory.mktemp("queries") / "echo.rq"
    path.write_text(ECHO)
    return lambda **values: rows(Store(), load_query(path), **values)


def test_a_parameter_left_out_takes_its_default_or_is_unbound(echo):
    assert echo() == [NOTHING]


@seeded
@given(text=st.lists(SYNTAX | st.text(max_size=4)).map("".join))
@example(text='" } ?s ?p ?o . VALUES ?x { "')
def test_any_text_comes_back_as_it_went_in(echo, text):
    assert echo(text=text) == [NOTHING | {"text": text}]


@seeded
@given(whole=st.integers(-(2**63), 2**63 - 1), real=st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_come_back_as_numbers_from_every_block(echo, whole, real):
    expected = [NOTHING | {"whole": whole, "inner": whole, "real": real}]

    assert echo(whole=whole, real=real) == echo(whole=str(whole), real=str(real)) == expected


def test_a_list_binds_each_distinct_term_and_an_empty_one_binds_none(echo):
    found = echo(node=["urn:a", NamedNode("urn:b"), "<urn:a>"])

    assert sorted(row["node"] for row in found) == ["urn:a", "urn:b"]
    assert echo(node=[]) == []


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("flag", "False", False),
        ("flag", False, False),
        ("flag", "yes", True),
        ("moment", "2026-01-31", "2026-01-31T00:00:00Z"),
        ("moment", "2026-01-31T10:00:00+02:00", "2026-01-31T08:00:00Z"),
        ("moment", datetime(2026, 1, 31, tzinfo=UTC), "2026-01-31T00:00:00Z"),
    ],
)
def test_values_are_read_as_people_type_them(echo, name, typed, expected):
    assert echo(**{name: typed})[0][name] == expected


@pytest.mark.parametrize(
    "values",
    [
        {"whole": "1.5"},
        {"whole": True},
        {"whole": 2**63},
        {"real": "1,5"},
        {"real": "nan"},
        {"flag": "maybe"},
        {"moment": "01/02/2026"},
        {"node": "urn:a> <urn:b"},
        {"node": "relative"},
        {"text": 3},
    ],
)
def test_a_value_of_the_wrong_type_is_refused(echo, values):
    with pytest.raises(BadInput, match=f"The parameter {next(iter(values))} must be"):
        echo(**values)


@seeded
@given(parts=st.lists(st.text("ab`-é .", min_size=1), min_size=1, max_size=4))
def test_quoting_and_letter_case_do_not_change_an_fqn(parts):
    quoted = ".".join("`{}`".format(part.upper().replace("`", "``")) for part in parts)

    assert normalise_fqn(quoted) == ".".join(parts)


def test_a_values_block_that_the_header_forgot_is_an_error(tmp_path):
    (tmp_path / "q.rq").write_text("#+ summary: What?\nSELECT * { VALUES ?x {} }")

    with pytest.raises(BadInput, match="differ from its empty VALUES blocks"):
        load_query(tmp_path / "q.rq").bind()
