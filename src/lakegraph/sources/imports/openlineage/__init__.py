"""OpenLineage: each event is cut down to what is kept, folded into jobs and datasets, and mapped."""
