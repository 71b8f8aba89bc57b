"""Finding assets by any of their words."""
