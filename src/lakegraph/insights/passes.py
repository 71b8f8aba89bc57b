"""The default passes, which need no model."""

from lakegraph.insights.insight import Insight
from lakegraph.insights.inventory import Inventory


def default_insights(inventory: Inventory, user_turtle: str) -> list[Insight]:
    return []
