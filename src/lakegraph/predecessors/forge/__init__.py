"""Forge's estate routes and their shapes."""
