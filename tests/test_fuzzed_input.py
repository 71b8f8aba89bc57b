"""Our own parsers, on mangled samples. Each gives a result or a `BadInput`, and never another error."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lakegraph.answers.impact.impact import impact
from lakegraph.curation import annotations
from lakegraph.curation.annotation_csv import import_csv
from lakegraph.curation.editing import Editor
from lakegraph.model.errors import BadInput
from lakegraph.predecessors.lattice.config import import_lattice_config
from lakegraph.rules.policy_file import read_policy
from lakegraph.server.state.preferences import read_saved
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.sparql.catalogue import NamedQuery
from lakegraph.store.scope import Scope
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import choose_workspace
from tests.support.scanning import Workspace
from tests.support.served_shop import ORDERS, stock

pytestmark = pytest.mark.faults

MANY = settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
# "\udcff" is how a byte that is not UTF-8 arrives from the command line.
PIECES = st.sampled_from(
    [
        *"`\"'.,;:=*?[]{}<>#%\\/ \t\r\n\0\ufeff\udcffİé-0",
        *"null true nan inf 1e999 -1 [] {} 0000-00-00 9999-12-31 job: urn: !!int &a *a \\ud800".split(),
        "9" * 5_000,
        "[" * 2_000,
    ]
)


@st.composite
def mangled(draw, *samples):
    """A sample in which one to three stretches were cut, repeated or replaced."""
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 12))
        text = text[:start] + draw(PIECES | st.sampled_from(["", text[start:end] * 2])) + text[end:]
    return text


def saved(path, text):
    path.write_bytes(text.encode(errors="surrogateescape"))
    return path


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    stock(estate := Estate())
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, tmp_path_factory.mktemp("fuzzed"))
        store = workspace.scan(shallow=True).store
    return Editor(UserState(choose_workspace(workspace.data_dir, None)), store, "ada")


@MANY
@given(mangled("shop.sales.orders", "`my-shop`.`a``b`", "dev.*"), mangled("tmp_*", "*.staging.?"))
def test_scopes_and_exclusions(name, pattern):
    with suppress(BadInput):
        scope = Scope.parse([name], [pattern])
        [request] = scope.requests
        assert len(request.scope) <= 3 and all(request.scope)
        assert type(request).model_validate_json(request.model_dump_json()) == request
        assert scope.covers(request.scope) or scope.excluded_by(request.scope)


@MANY
@given(mangled(ORDERS, "`shop`.`Sales`.orders.amount", "job:7", "Job:Nightly", "<urn:lakegraph:job:1/7>"))
def test_asset_names(editor, name):
    with suppress(BadInput):
        assert impact(editor.store, name).asset.startswith(("shop", "job:7"))


@MANY
@given(
    mangled(
        "#+ summary: What?\n#+ needs: [tables]\n#+ parameters:\n#+   x: {type: integer, default: 3}\n"
        "SELECT * { VALUES ?x {} }"
    )
)
def test_query_headers(tmp_path, text):
    query = NamedQuery(saved(tmp_path / "q.rq", text.replace("\udcff", "")))
    with suppress(BadInput):
        query.describe()
        assert "VALUES ?x {}" not in query.bind()


def test_a_misspelt_key_in_a_header_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"q\.rq has the unknown key 'need'\. Did you mean needs"):
        NamedQuery(saved(tmp_path / "q.rq", "#+ need: [tables]\nASK {}")).describe()


@MANY
@given(
    mangled(
        "format = 1\nrule_timeout = 120\nshapes = []\n[thresholds]\nstale_data_days = 120\n"
        "[rules]\nno_tags = false\n"
        '[[waivers]]\nrule = "no_owner"\nasset = "sandbox.*"\nreason = "Scratch."\nexpires = 2027-03-31\n'
        '[cost]\nteam_tags = ["team"]\nidle = "spread"\n'
        '[[cost.discounts]]\npercent = 12.5\nsku = "A_*"\nfrom = 2026-01-01\n'
    )
)
def test_the_policy_file(tmp_path, text):
    try:
        assert read_policy(saved(tmp_path / "lakegraph.toml", text)).rule_timeout > 0
    except BadInput as refusal:
        assert str(tmp_path) in str(refusal)


@MANY
@given(
    mangled(
        '{"catalogs": ["shop"], "table_limit": 50, "warehouse_id": "abc", "scorecard_notes": "Read.",\n'
        '"profiles": {"eu": {"host": "http://127.0.0.1:9", "token": "t"}}}'
    )
)
def test_lattices_config(tmp_path_factory, text):
    """Importing stores a workspace and does not call it."""
    folder = tmp_path_factory.mktemp("config")
    with suppress(BadInput):
        import_lattice_config(Settings(data_dir=folder), saved(folder / "lattice_config.json", text))
    assert read_saved(folder).active is None


@MANY
@given(mangled(f'asset,tags,note\r\n{ORDERS},"a,b","Two\nlines"\r\njob:7,c,\r\n', f"FQN;Note\n{ORDERS};x\n"))
def test_a_refused_annotation_file_changes_nothing(editor, text):
    before = editor.state.entries(annotations.KIND)
    try:
        assert import_csv(editor, text.encode(errors="surrogateescape"), "notes.csv")
    except BadInput:
        assert editor.state.entries(annotations.KIND) == before
