"""Worked by hand. The columns of `a` and `b` are known, and those of `u` and `v` are not."""

import duckdb
import pytest

from lakegraph.sources.databricks.sql.references import references

KNOWN = {"a": ["id", "x", "y", "z"], "b": ["id", "p", "q"]}


def flows(sql):
    return references(sql, "c", "s", columns_of=lambda name: KNOWN.get(name[2])).flows


def spelt(pairs):
    return " ".join(sorted(f"{table[2]}.{name}" for table, name in pairs))


def needs(sql):
    return spelt((table, name) for table, names in flows(sql).needs.items() for name in names)


def outputs(sql):
    return {name: spelt(origins) for name, origins in flows(sql).outputs.items()}


PLAIN = [
    ("with t as (select * from a) select x from t where y > 0", {"x": "a.x"}, "a.x a.y"),
    ("with t as (select x, z from a) select x from t", {"x": "a.x"}, "a.x a.z"),
    ("select x + p as s from a join b on a.id = b.id", {"s": "a.x b.p"}, "a.id a.x b.id b.p"),
    ("select q from a join b using (id)", {"q": "b.q"}, "a.id b.id b.q"),
    ("select count(*) as n from a group by y having max(z) > 1", {"n": ""}, "a.y a.z"),
    ("select x as w, w + 1 as k from a order by k", {"w": "a.x", "k": "a.x"}, "a.x"),
    ("select x from a union all select p from b", {"x": "a.x b.p"}, "a.x b.p"),
    ("select x, y from a union all select 1, q from b", {"x": "a.x", "y": "a.y b.q"}, "a.x a.y b.q"),
    ("select x from a union all select max(p) from b", {"x": "a.x b.p"}, "a.x b.p"),
    ("select x from a except select p from b", {"x": "a.x"}, "a.x b.p"),
    ("select (select max(p) from b where q = y) as m from a", {"m": "b.p"}, "a.y b.p b.q"),
    ("select x from a where y in (select p from b)", {"x": "a.x"}, "a.x a.y b.p"),
    ("select x from a semi join b on y = p", {"x": "a.x"}, "a.x a.y b.p"),
    (
        "select x from a qualify row_number() over (partition by y order by z) = 1",
        {"x": "a.x"},
        "a.x a.y a.z",
    ),
    ("select sum(x) over w as s from a window w as (order by y)", {"s": "a.x"}, "a.x a.y"),
    ("with t(k) as (select x from a) select k from t", {"k": "a.x"}, "a.x"),
    ("select t.k from (select X as K from a) T", {"k": "a.x"}, "a.x"),
    ("(select x from a where y = 1)", {"x": "a.x"}, "a.x a.y"),
]


@pytest.mark.parametrize(
    ("sql", "made_from", "needed"),
    [
        *PLAIN,
        ("with t as (select * from u) select k as j from t where m", {"j": "u.k"}, "u.k u.m"),
        ("select k from u join v on u.i = v.j", {"k": "u.k v.k"}, "u.i u.k v.j v.k"),
        ("select x from a join u on true", {"x": "a.x"}, "a.x"),
        ("select * except (q) from b", {"id": "b.id", "p": "b.p"}, "b.* b.id b.p b.q"),
        ("select k from (select distinct * from u)", {"k": "u.k"}, "u.* u.k"),
        ("select k from (select * from u union all select * from v)", {"k": "u.k v.k"}, "u.* u.k v.* v.k"),
        ("select hash(*) as h from b", {"h": "b.id b.p b.q"}, "b.* b.id b.p b.q"),
        ("select count(distinct *) as n from u", {"n": ""}, "u.*"),
        ("select 1 as n from u natural join v", {"n": ""}, "u.* v.*"),
        ("select x.city, a.y.zip from a", {"city": "a.x", "zip": "a.y"}, "a.x a.y"),
        ("select city from (select x.* from a)", {"city": "a.x"}, "a.x"),
        ("select e from a lateral view explode(x) t as e", {"e": "a.x"}, "a.x"),
        ("select transform(x, i -> i + y) as t from a", {"t": "a.x a.y"}, "a.x a.y"),
        ("select newer from a", {"newer": ""}, "a.newer"),
    ],
)
def test_what_each_column_is_made_from_and_what_the_query_needs(sql, made_from, needed):
    assert (outputs(sql), needs(sql)) == (made_from, needed)


@pytest.mark.parametrize("sql", [case[0] for case in PLAIN])
def test_duckdb_fails_without_just_the_columns_that_are_needed(sql):
    def fails_without(lost):
        tables = (
            f"{table} as (select {', '.join(f'1 as {name}' for name in names if f'{table}.{name}' != lost)})"
            for table, names in KNOWN.items()
        )
        try:
            duckdb.execute(f"with {', '.join(tables)} select * from ({sql})")
        except duckdb.BinderException:
            return True
        return False

    every = sorted(f"{table}.{name}" for table, names in KNOWN.items() for name in names)
    assert " ".join(filter(fails_without, every)) == needs(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "select * from a pivot (sum(x) for y in (1, 2))",
        "select k from a t(k, l, m, n)",
        "with recursive t as (select x from a union all select x from t) select x from t",
        "select x from a; select p from b",
    ],
)
def test_what_cannot_be_followed_has_no_flows(sql):
    assert flows(sql) is None


def test_a_literal_is_never_a_name():
    assert "hunter" not in repr(flows("select 'hunter', cast('hunter' as string), x['hunter'] from a"))
