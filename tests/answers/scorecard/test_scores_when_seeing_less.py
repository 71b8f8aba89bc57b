"""No score rises because a source was denied."""

import pytest

from lakegraph.answers.scorecard.history import ScoreHistory
from lakegraph.answers.scorecard.scorecard import scorecard
from lakegraph.simulator import Simulator
from lakegraph.store.workspaces import WorkspaceStore
from tests.answers.scorecard.test_scorecard import worked_estate
from tests.answers.use.test_seeing_less import APIS, SYSTEM_TABLES
from tests.support.scanning import Workspace

pytestmark = pytest.mark.faults

LISTINGS = ("unity-catalog/schemas", "unity-catalog/tables", "sql/warehouses", "/clusters")


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    estate = worked_estate()
    # A catalog and a table that are worse than the rest, so that losing sight of them would flatter.
    for number in range(6):
        estate.table(f"z.s.dead_{number}")
    estate.commit("a.s.cooled", "WRITE", 100)

    def scores(*denied):
        simulator.faults.clear()
        for match in denied:
            simulator.faults.deny(match)
        folder = tmp_path_factory.mktemp("scores")
        graph = Workspace(simulator, folder).scan()
        card = scorecard(graph.store, ScoreHistory(WorkspaceStore(folder), [], pytest.fail))
        found = {"workspace": card.score and card.score.composite}
        found |= {each.catalog_name: each.composite for each in card.by_catalog}
        found |= {
            (row["fqn"], s): row[s] for row in graph.query("table-scores") for s in ("health", "governance")
        }
        return {name: score for name, score in found.items() if score is not None}

    with Simulator(estate) as simulator:
        yield scores(), scores


@pytest.mark.parametrize(
    "denied", [*APIS, *SYSTEM_TABLES, *LISTINGS, "table_tags", "column_tags", "describe "]
)
def test_no_score_of_the_workspace_a_catalog_or_a_table_rises(scores, denied):
    whole, scores_without = scores

    less = scores_without(denied)

    assert whole.keys() >= {"workspace", "z", ("a.s.cooled", "health")}
    assert {name: (whole[name], score) for name, score in less.items() if score > whole[name]} == {}


def test_a_catalog_that_cannot_be_listed_leaves_only_the_points_for_compute(scores):
    less = scores[1]("catalog_name=z")

    # One of two compute resources is used, for 50 points at a weight of 10%.
    assert (less["workspace"], less["a"], "z" in less) == (5, 35, False)
