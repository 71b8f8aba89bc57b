"""Impact, orphans and cost: typed results over the queries in `queries/`."""
