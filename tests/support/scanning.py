"""Scanning a simulator in this process, and asking the graph short questions."""

from pyoxigraph import BlankNode, Literal

from lakegraph.model.vocab import LG, PREFIXES
from lakegraph.scan import run
from lakegraph.scan.keeping import set_retention
from lakegraph.scan.scoping import ScopeOptions
from lakegraph.settings import Settings
from lakegraph.sparql.catalogue import rows
from lakegraph.sparql.values import solutions_as_rows
from lakegraph.store.scope import Scope
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore

OF_THE_SCAN_ITSELF = {LG.durationSeconds, LG.statementCount, LG.requestCount, LG.warehouseSeconds}


class Workspace:
    def __init__(self, simulator, data_dir):
        self.simulator = simulator
        self.faults = simulator.faults
        self.data_dir = data_dir

    def environment(self):
        return {**self.simulator.environment(), "LAKEGRAPH_DATA_DIR": str(self.data_dir)}

    def keep_newest(self, count):
        """From now on, and no others."""
        store = WorkspaceStore.of(self.data_dir, str(self.simulator.estate.workspace_id))
        policy = {"all_days": 0, "daily_days": 0, "monthly_months": 0, "newest": count}
        set_retention(store, UserState(store), "test", policy)

    def scan(self, *scopes, exclude=(), warehouse=True, scope_options=None, **settings):
        credentials = {"host": self.simulator.host, "token": self.simulator.token}
        if warehouse:
            credentials["warehouse_id"] = self.simulator.warehouse_id
        chosen = Settings(data_dir=self.data_dir).model_copy(update={"retry_timeout": 2, **settings})
        result = run.scan(
            credentials,
            chosen,
            Scope.parse(scopes, exclude),
            run.Progress(),
            scope_options=scope_options or ScopeOptions(),
        )
        return Graph(result.snapshot.open(), result.manifest)


class Graph:
    """Assets are spelt by their fqn, or as `Kind:id` where they have none."""

    def __init__(self, store, manifest=None):
        self.store = store
        self.manifest = manifest

    def select(self, query):
        """A set of tuples, or of values if there is one column."""
        columns, found = solutions_as_rows(self.store.query(query, prefixes=PREFIXES))
        return {row[columns[0]] if len(columns) == 1 else tuple(row[c] for c in columns) for row in found}

    def query(self, name, **values):
        return rows(self.store, name, **values)

    def edges(self, predicate):
        return self.select(f"SELECT ?a ?b {{ ?x lg:{predicate} ?y {_spelt('x', 'a')} {_spelt('y', 'b')} }}")

    def values(self, path):
        """For each asset or column, its value at a property path."""
        pairs = self.select(f"SELECT ?a ?value {{ ?x {path} ?value {_spelt('x', 'a')} FILTER BOUND(?a) }}")
        assert len(dict(pairs)) == len(pairs), f"several values in {sorted(pairs, key=str)}"
        return dict(pairs)

    def named(self, kind):
        """Those that are no stubs."""
        return self.select(f"SELECT ?a {{ ?x a lg:{kind} {_spelt('x', 'a')} MINUS {{ ?x lg:stub ?why }} }}")

    def gaps(self):
        return self.select(f"SELECT ?a ?kind {{ ?x lg:hasGap/lg:gapKind ?kind {_spelt('x', 'a')} }}")

    def incomplete(self):
        return {
            (c["source"], c["scope"]): c["state"] for c in self.query("coverage") if c["state"] != "complete"
        }

    def coverage(self, source, scope="*"):
        [row] = [c for c in self.query("coverage") if (c["source"], c["scope"]) == (source, scope)]
        return row


def plain_triples(graph):
    """For comparing two scans: all but what the scan itself cost."""

    def plain(term):
        if isinstance(term, BlankNode):
            return "blank"
        is_double = isinstance(term, Literal) and term.datatype.value.endswith("#double")
        return round(float(term.value), 7) if is_double else str(term)

    found = {(plain(quad.subject), str(quad.predicate), plain(quad.object)) for quad in list(graph.store)}
    return {triple for triple in found if triple[1] not in OF_THE_SCAN_ITSELF}


def _spelt(node, spelling):
    return f"""
        OPTIONAL {{ ?{node} lg:fqn ?{node}Fqn }}
        OPTIONAL {{ ?{node} lg:kind ?{node}Kind ; lg:name ?{node}Name }}
        OPTIONAL {{ ?{node} lg:id ?{node}Id }}
        BIND (COALESCE(?{node}Fqn, CONCAT(?{node}Kind, ":", IF(
            ?{node}Kind IN ("App", "Database", "ServingEndpoint", "StoragePath"), ?{node}Name, ?{node}Id
        ))) AS ?{spelling})"""
