def test_each_table_has_one_row_with_what_is_known_and_suggested(estate, workspace):
    tags = {"domain": "Treasure", "layer": "gold"}
    estate.table("c.s.tagged", ["x int"], tags=tags, column_tags={"x": {"pii": "email"}}, size_bytes=500)
    estate.table("c.s.customers", ["email string"])
    estate.view("c.s.zzz", ["c.s.customers"], ["n int"])
    estate.steady_lineage()
    estate.lineage("c.s.tagged")

    rows = {row["fqn"]: row for row in workspace.scan().query("inventory")}

    assert [(fqn, row["status"], row["sensitive"]) for fqn, row in rows.items()] == [
        ("c.s.customers", "orphan", "suggested"),
        ("c.s.tagged", "in-use", "tagged"),
        ("c.s.zzz", "orphan", "not-seen"),
    ]
    assert [rows["c.s.tagged"][key] for key in ("domain", "tier", "size_bytes")] == ["Treasure", "gold", 500]
    assert rows["c.s.zzz"]["size_bytes"] is None
