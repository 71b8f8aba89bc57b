from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from lakegraph.store.ledger import Ledger
from lakegraph.store.manifest import Coverage
from lakegraph.store.records import encode, read_records

KEYS = [(schema, table) for schema in "ab" for table in "xyz"]
START = datetime(2026, 1, 1, tzinfo=UTC)

# For each schema, how it was read and which tables came back. A schema that is left out was out of scope.
scans = st.dictionaries(
    st.sampled_from("ab"),
    st.tuples(st.sampled_from(["complete", "partial"]), st.sets(st.sampled_from("xyz"))),
)


@settings(max_examples=60)
@given(st.lists(st.tuples(scans, st.booleans()), min_size=1, max_size=4))
def test_a_scan_removes_only_what_it_read_completely(tmp_path_factory, history):
    directory = tmp_path_factory.mktemp("scans")
    previous, last_read = None, {}
    for number, (parts, saw_all_schemas) in enumerate(history):
        clock = START + timedelta(days=number)
        ledger = Ledger("tables", directory, str(number), clock, previous)
        for schema, (state, tables) in parts.items():
            lines = {(schema, table): encode({"key": [schema, table], "scan": number}) for table in tables}
            coverage = Coverage(source="tables", scope=(schema,), state=state, read_at=clock)
            ledger.add(coverage, lines, replaces=state == "complete")
        if saw_all_schemas:
            ledger.mark((), replaces=True)
        ledger.carry_forward()
        previous = SimpleNamespace(files=ledger.files, coverage=ledger.coverage)

        for schema, table in KEYS:
            state, tables = parts.get(schema, ("complete" if saw_all_schemas else "unread", ()))
            if table in tables:
                last_read[schema, table] = number
            elif state == "complete":
                last_read.pop((schema, table), None)
        stored = [
            (tuple(record["key"]), record["scan"], file.read_at)
            for file in ledger.files
            for record in read_records(directory / file.path)
        ]
        assert sorted(stored) == [(key, n, START + timedelta(days=n)) for key, n in sorted(last_read.items())]
        assert len({c.scope for c in ledger.coverage}) == len(ledger.coverage)
