"""Load published schemas and dashboards into an estate."""

import json
import re
from pathlib import Path

from lakegraph.simulator.estate import Estate
from lakegraph.simulator.wire import Json, stable_uuid


def load_schema(estate: Estate, path: Path | str, catalog: str, schema: str | None = None) -> list[Json]:
    """Create the tables and keys of a neutral schema file, by default in a schema named after it."""
    described = json.loads(Path(path).read_text(encoding="utf-8"))
    prefix = f"{catalog}.{schema or _storable(described['name'])}"
    return [
        estate.table(
            f"{prefix}.{_storable(table['name'])}",
            columns=[
                (column["name"], column["type"].lower(), column["comment"]) for column in table["columns"]
            ],
            primary_key=table["primary_key"] or (),
            foreign_keys=[
                (key["columns"], f"{prefix}.{_storable(key['ref_table'])}", key["ref_columns"])
                for key in described["foreign_keys"]
                if key["table"] == table["name"]
            ],
            comment=table["comment"],
        )
        for table in described["tables"]
    ]


def load_dashboard(estate: Estate, path: Path | str) -> Json:
    """Publish an exported `.lvdash.json` file, unchanged, under the file's name."""
    name = Path(path).name.removesuffix(".lvdash.json")
    return estate.dashboard(
        stable_uuid(name).replace("-", ""),
        name,
        serialized_dashboard=Path(path).read_text(encoding="utf-8"),
        warehouse_id=estate.warehouse_id,
    )


def _storable(name: str) -> str:
    """Unity Catalog keeps names in lower case, and takes no space, period or slash in them."""
    return re.sub(r"[ ./]", "_", name.lower())
