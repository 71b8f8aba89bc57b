"""Unity Catalog's objects."""
