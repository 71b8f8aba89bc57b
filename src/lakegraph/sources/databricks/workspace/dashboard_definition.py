"""What a Lakeview dashboard reads, from its `serialized_dashboard`."""

import json
from dataclasses import replace
from typing import Any

from lakegraph.sources.databricks.catalog.metric_views import read_metric_view
from lakegraph.sources.databricks.sql.references import References, named_table, references, union, unreadable


def read_dashboard(serialized: str, default_catalog: str | None = None) -> References:
    """The references of all its datasets. Each gap starts with its dataset's display name."""
    try:
        definition = json.loads(serialized.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        return unreadable(
            f"the definition is not valid JSON (line {error.lineno}, column {error.colno})", serialized
        )
    except (RecursionError, ValueError):
        return unreadable(
            "the definition is nested too deeply, or holds a number too long, to read", serialized
        )
    datasets = definition.get("datasets", []) if isinstance(definition, dict) else None
    if not isinstance(datasets, list):
        return unreadable("the definition has no list of datasets", serialized)
    return union(_labelled(dataset, number, default_catalog) for number, dataset in enumerate(datasets, 1))


def _gap(text: str, part: object) -> References:
    return unreadable(text, json.dumps(part))


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value.strip() else None


def _labelled(dataset: object, number: int, default_catalog: str | None) -> References:
    if not isinstance(dataset, dict):
        return _gap(f"dataset {number}: it is not a JSON object", dataset)
    label = _text(dataset.get("displayName")) or _text(dataset.get("name")) or f"dataset {number}"
    found = _read_dataset(dataset, default_catalog)
    if found.doubtful_texts and (parameters := dataset.get("parameters")):
        found = replace(found, doubtful_texts=(*found.doubtful_texts, json.dumps(parameters)))
    return replace(found, gaps=tuple(f"{label}: {gap}" for gap in found.gaps))


def _read_dataset(dataset: dict[str, Any], default_catalog: str | None) -> References:
    catalog = _text(dataset.get("catalog")) or default_catalog
    schema = _text(dataset.get("schema"))
    if lines := dataset.get("queryLines"):
        if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
            return _gap("queryLines is not a list of strings", lines)
        return references(_join(lines), catalog, schema, _defaults(dataset))
    if query := _text(dataset.get("query")):
        return references(query, catalog, schema, _defaults(dataset))
    if asset := _text(dataset.get("asset_name")) or _text(dataset.get("assetName")):
        return named_table(asset, catalog, schema)
    if config := dataset.get("config"):
        return read_metric_view(config, catalog, schema) or _gap("its metric view names no source", config)
    return _gap("it has neither SQL nor the name of an asset", dataset)


def _join(lines: list[str]) -> str:
    """Databricks leaves each line its line break; a file written by hand often has none at all."""
    return ("" if any(line.endswith("\n") for line in lines[:-1]) else "\n").join(lines)


def _defaults(dataset: dict[str, Any]) -> dict[str, str]:
    """The parameters that have exactly one default value: only those can spell a name."""
    declared = dataset.get("parameters")
    defaults = {}
    for parameter in declared if isinstance(declared, list) else ():
        match parameter:
            case {
                "keyword": str(keyword),
                "defaultSelection": {"values": {"values": [{"value": str() | int() as value}]}},
            }:
                defaults[keyword] = str(value)
    return defaults
