import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.connectors.columns import Field, nested_fields


@pytest.mark.parametrize(
    ("data_type", "expected"),
    [
        ("bigint", []),
        ("array<string>", []),
        ("struct<>", []),
        ("struct<a:int,b:decimal(10,2)>", [("a", "int"), ("b", "decimal(10,2)")]),
        ("STRUCT<a: INT NOT NULL, b STRING>", [("a", "INT"), ("b", "STRING")]),
        ("struct<a struct<b:int>>", [("a", "struct<b:int>")]),
        ("struct<first name:string,x.y:int>", [("first name", "string"), ("x.y", "int")]),
        ("struct<`a:b,``c`:map<string,int>>", [("a:b,`c", "map<string,int>")]),
        ("array<array<struct<sku:string>>>", [("sku", "string")]),
        (
            "map<string,struct<n:int,t:interval day to second>>",
            [("n", "int"), ("t", "interval day to second")],
        ),
    ],
)
def test_nested_fields(data_type, expected):
    assert [(field.name, field.type) for field in nested_fields(data_type)] == expected


def test_a_field_comment_may_hold_commas_brackets_and_quotes():
    assert nested_fields(r"struct<a:int COMMENT 'it\'s > 1, or <',b:int>") == (
        Field("a", "int", "it's > 1, or <"),
        Field("b", "int"),
    )


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4))
def test_any_quoted_field_name_comes_back(names):
    members = ",".join(f"`{name.replace('`', '``')}`:array<int>" for name in names)

    assert nested_fields(f"struct<{members}>") == tuple(Field(name, "array<int>") for name in names)
