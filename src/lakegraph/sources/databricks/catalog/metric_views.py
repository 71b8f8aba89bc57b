"""What a metric view reads: its source, the sources of its joins, and subqueries in its expressions."""

import re

import yaml

from lakegraph.sources.databricks.sql.references import References, named_table, references, union, unreadable
from lakegraph.sources.databricks.sql.statements import MAX_CHARACTERS, split_name

_LISTS = ("joins", "dimensions", "fields", "measures")
_SUBQUERY = re.compile(r"\bselect\b", re.IGNORECASE)


def read_metric_yaml(text: str, catalog: str | None, schema: str | None) -> References:
    if len(text) > MAX_CHARACTERS:
        return unreadable(f"the YAML is longer than {MAX_CHARACTERS:,} characters and was not read", text)
    try:
        # This loader makes only strings, lists and maps, so the key `on` does not become true.
        definition = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):  # Their messages quote the text.
        return unreadable("the definition is not valid YAML", text)
    found = read_metric_view(definition, catalog, schema)
    return found or unreadable("the metric view, or one of its joins, names no source", text)


def read_metric_view(definition: object, catalog: str | None, schema: str | None) -> References | None:
    """None unless it has the shape of one."""
    parts = []
    pending, seen = [(definition, True)], set()
    while pending:
        node, needs_source = pending.pop()
        # YAML's aliases can repeat a node beyond counting.
        if id(node) in seen or not (needs_source or isinstance(node, dict)):
            continue
        seen.add(id(node))
        if not isinstance(node, dict):
            return None
        if isinstance(source := node.get("source"), str) and source.strip():
            parts.append((named_table if split_name(source) else references)(source, catalog, schema))
        elif needs_source:
            return None
        for expression in (node.get(name) for name in ("filter", "on", "expr")):
            if isinstance(expression, str) and _SUBQUERY.search(expression):
                parts.append(references(f"SELECT ({expression}\n)", catalog, schema))
        for name in _LISTS:
            members = node.get(name) or []
            pending += [
                (each, name == "joins") for each in (members if isinstance(members, list) else [members])
            ]
    return union(parts)
