"""Names and text stay text: what a statement is made of is what the workspace then holds."""

from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lakegraph.actions.writeback.live import live_value
from lakegraph.actions.writeback.statements import Target, statement
from lakegraph.model.errors import BadInput
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sources.databricks.client.connection import connect

AWKWARD = [
    "'",
    "''",
    '"',
    "`",
    "\\",
    "\\'",
    "\\n",
    "\\u0041",
    "\\%",
    "%s",
    "%(x)s",
    "?",
    ":name",
    "--",
    ";",
    "*",
]
_pieces = st.sampled_from([*AWKWARD, "${x}", "$", "{", "}", "\n", "\r", "\t", "\x1a", "/*", " ", "é", "😀"])
texts = st.lists(_pieces | st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=9).map("".join)
names = st.lists(st.sampled_from([*AWKWARD, "a", "é", "#", "$", "-"]), min_size=1, max_size=4).map("".join)
T = ("c", "s", "t")


@pytest.fixture(scope="module")
def connected():
    with Simulator(Estate()) as simulator:
        credentials = {"host": simulator.host, "token": simulator.token}
        client = connect(credentials | {"warehouse_id": simulator.warehouse_id}, Settings())
        with closing(client.warehouse):
            yield simulator.estate, client


@pytest.mark.parametrize(
    ("target", "change", "sql"),
    [
        (
            Target("View", T),
            ("comment", None, "It's\n${x}"),
            r"COMMENT ON TABLE `c`.`s`.`t` IS 'It\'s\n\u0024{x}'",
        ),
        (Target("Table", T, "a`b"), ("comment", None, None), "COMMENT ON COLUMN `c`.`s`.`t`.`a``b` IS NULL"),
        (Target("View", T), ("tag", "k", ""), "ALTER VIEW `c`.`s`.`t` SET TAGS ('k' = '')"),
        (
            Target("View", T, "a"),
            ("tag", "k", None),
            "ALTER TABLE `c`.`s`.`t` ALTER COLUMN `a` UNSET TAGS ('k')",
        ),
        (Target("ForeignCatalog", ("c",)), ("owner", None, "a b"), "ALTER CATALOG `c` OWNER TO `a b`"),
    ],
)
def test_statements_worked_by_hand(target, change, sql):
    assert statement(target, *change) == sql


@pytest.mark.scenario
@settings(max_examples=120)
@given(name=names, column=names, text=texts)
@example(name="t", column="a b.c", text="$${x}{y} \\${z} IDENTIFIER(:t)")
def test_names_and_text_come_back_as_they_went(connected, name, column, text):
    estate, client = connected
    table = estate.table(f"c.s.{name}", [(column, "string")])
    estate.group(name)
    whole, part = Target("Table", ("c", "s", name)), Target("Table", ("c", "s", name), column)
    key, value = f"<{text}>".translate(dict.fromkeys(map(ord, ".,-=/:"))), f"<{text}>"
    changes = [(whole, "comment", None, text), (part, "comment", None, text), (part, "tag", key, value)]

    for target, field, tag, new in [*changes, (whole, "owner", None, name)]:
        client.warehouse.run(statement(target, field, tag, new))
        assert live_value(client.rest, target, table["table_id"], field, tag) == new

    assert (table["comment"], table["columns"][0]["comment"], table["owner"]) == (text, text, name)
    assert estate.column_tags[table["full_name"]] == {column: {key: value}}


def test_a_name_that_would_be_read_as_a_variable_is_refused():
    with pytest.raises(BadInput, match="variable"):
        statement(Target("Table", ("c", "s", "t${x}")), "comment", None, "This would land on c.s.t")
