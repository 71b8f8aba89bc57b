"""The query catalogue, guarded workers and result formats."""
