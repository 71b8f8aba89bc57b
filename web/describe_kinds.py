"""Writes what the web app needs of the ontology to `src/ui/ontology.json`."""

import json
from pathlib import Path

from lakegraph.model.kinds import container_kinds, kinds_of, kinds_with, listings_of, sources_of
from lakegraph.model.ontology import stated

PATH = Path(__file__).parent / "src" / "ui" / "ontology.json"


def described() -> dict[str, object]:
    in_catalogs = (kind for kind, ways in stated("isNamedAs").items() if "shared" not in ways)
    granted = (
        kind
        for wider, own in stated("hasOwnSource").items()
        for kind in kinds_of(wider)
        if set(own) & set(sources_of("hasGrant"))
    )
    return {
        "groups": {kind: group for kind, [group] in stated("kindGroup").items()},
        "containers": sorted(container_kinds()),
        "relations": list(kinds_of("Relation")),
        "securables": sorted(in_catalogs),
        "grantable": sorted(granted),
        "askers": sorted(
            kinds_with("outlivesItsRuns")
            & {kind for kind, group in stated("kindGroup").items() if group == ["consumer"]}
        ),
        "sources": {
            "bill": list(sources_of("billedCost")),
            "lineage": list(sources_of("feedsInto")),
            "columns": list(sources_of("feedsInto", "hasTag", on="Column")),
            "tables": [*listings_of("Table"), *sources_of("hasTag", on="Relation")],
        },
    }


if __name__ == "__main__":
    PATH.write_text(json.dumps(described(), indent=2) + "\n", encoding="utf-8")
