"""Outside its family, code learns of a source from its declaration or from the ontology."""

import ast
import re

from lakegraph.model.knowledge import PACKAGE_DIR, WEB_DIR
from lakegraph.model.ontology import stated
from lakegraph.sources.registry import all_sources

NAMES = {source.name for source in all_sources()}
MAY_NAME_THEM = ("sources/databricks/", "simulator/", "predecessors/")
# Plain words that mean something else in these files: a field, a part of a URL, or a kind of link.
OTHER_SENSES = {
    "actions/retire/plans.py": {"tables"},
    "actions/retire/status.py": {"tables"},
    "actions/writeback/restoring.py": {"catalogs", "schemas", "tables"},
    "answers/access/readers.py": {"shares"},
    "answers/cost/changes.py": {"tables"},
    "answers/estate/summary.py": {"tables"},
    "answers/history/access.py": {"shares"},
    "cli/retire.py": {"tables"},
    "exports/scorecard.py": {"delta", "tables"},
    "insights/descriptions.py": {"keys"},
    "insights/domains.py": {"keys"},
    "insights/model/column_task.py": {"keys"},
    "insights/model/table_tasks.py": {"tables"},
    "insights/passes.py": {"tables"},
    "remote/workspace.py": {"catalogs", "warehouses"},
    "server/state/preferences.py": {"catalogs"},
    "sources/imports/matching.py": {"volumes"},
}


def test_no_module_outside_the_family_spells_the_name_of_a_source():
    modules = {path.relative_to(PACKAGE_DIR).as_posix(): path for path in PACKAGE_DIR.rglob("*.py")}
    spelt = {
        name: {
            node.value for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Constant)
        }
        for name, path in modules.items()
    }

    outside = {name: NAMES & words for name, words in spelt.items() if not name.startswith(MAY_NAME_THEM)}

    assert {"table_lineage"} <= spelt["sources/databricks/lineage/lineage.py"]
    assert {name: words for name, words in outside.items() if words} == OTHER_SENSES


def test_the_web_app_spells_none_that_is_not_also_a_plain_word():
    code = "".join(path.read_text(encoding="utf-8") for path in (WEB_DIR.parent / "src").rglob("*.tsx"))

    assert code
    assert {name for name in re.findall(r'"(\w+_\w+)"', code) if name in NAMES} == set()


def test_the_ontology_and_the_declarations_agree():
    named = {
        source
        for annotation in ("listedBy", "comesFrom", "hasOwnSource", "watches")
        for sources in stated(annotation).values()
        for source in sources
    }
    listings = {source for sources in stated("listedBy").values() for source in sources}

    assert named <= NAMES
    assert listings == {source.name for source in all_sources() if source.kind and not source.annotates}
