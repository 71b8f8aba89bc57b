import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.sources.databricks.catalog.struct_fields import StructField, nested_fields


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
        (
            "struct<mix:1:north:bigint,mix:2:south:bigint>",
            [("mix:1:north", "bigint"), ("mix:2:south", "bigint")],
        ),
        ("struct<a:int,... 2 more fields>", [("a", "int")]),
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
        StructField("a", "int", "it's > 1, or <"),
        StructField("b", "int"),
    )


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4))
def test_any_quoted_field_name_comes_back(names):
    members = ",".join(f"`{name.replace('`', '``')}`:array<int>" for name in names)

    assert nested_fields(f"struct<{members}>") == tuple(StructField(name, "array<int>") for name in names)


def test_fields_come_from_the_json_where_the_text_is_cut_or_misleads(estate, workspace):
    fillers = [f"f{number}" for number in range(24)]
    wide = f"struct<{','.join(f'{name}:int' for name in fillers)},phone:string,email:string>"
    table = estate.table(
        "c.s.t",
        [
            ("mix", "struct<`mix:1:north`:bigint,`mix:2:south`:bigint>"),
            ("odd", "array<struct<inner:struct<`a,b`:int,`c<d`:bigint>>>"),
            ("wide", wide),
        ],
    )
    estate.table("c.s.cut", [{"name": "person", "type_text": "struct<id:int,... 2 more fields>"}])
    texts = [column["type_text"] for column in table["columns"]]
    assert texts[0] == "struct<mix:1:north:bigint,mix:2:south:bigint>"
    assert texts[2].endswith(",f23:int,... 2 more fields>")

    graph = workspace.scan(warehouse=False)

    assert graph.select("SELECT ?name ?type { [] lg:hasField [ lg:name ?name ; lg:dataType ?type ] }") == {
        *(("mix:1:north", "bigint"), ("mix:2:south", "bigint")),
        *(("inner", "struct<a,b:int,c<d:bigint>"), ("a,b", "int"), ("c<d", "bigint")),
        *((name, "int") for name in fillers),
        *(("phone", "string"), ("email", "string"), ("id", "int")),
    }
    assert graph.values("lg:dataType")["c.s.t.wide"] == wide
    assert graph.gaps() == {("c.s.cut", "unread")}
